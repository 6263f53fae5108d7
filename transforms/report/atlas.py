"""Find the commonest codes, and what is typical of the play that got each."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from ...schemas.corpus import Manifest
from ...schemas.quality import Profile
from ...schemas.trunks import Trunk
from ..corpus.counting import action_counts
from .figures import CodeProfile

_CODES = 12
_EXAMINED = 24
_TRAITS = 4


def commonest_codes(
    each_shard: Callable[[], Iterable[NDArray[np.int64]]],
) -> list[tuple[int, int, list[tuple[int, int]]]]:
    """Return each such code with its number of steps, and a seeded few of them as (shard, position among its codes).

    `each_shard` gives the codes of one shard at a time, and is called twice.
    """
    totals, rng = Counter[int](), Random(0)
    for codes in each_shard():
        values, counts = np.unique_counts(codes[codes >= 0])
        totals.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
    commonest = sorted(totals, key=lambda code: (-totals[code], code))[:_CODES]
    drawn = {code: rng.sample(range(totals[code]), min(totals[code], _EXAMINED)) for code in commonest}
    places, passed = dict[tuple[int, int], tuple[int, int]](), Counter[int]()
    for shard, codes in enumerate(each_shard()):
        for code in commonest:
            found, start = np.flatnonzero(codes == code), passed[code]
            places |= {(code, n): (shard, int(found[n - start])) for n in drawn[code] if 0 <= n - start < len(found)}
            passed[code] += len(found)
    return [(code, totals[code], [places[code, n] for n in drawn[code]]) for code in commonest]


def code_profile(code: int, steps: int, trunks: Sequence[Trunk], manifest: Manifest, corpus: Profile) -> CodeProfile:
    events = Counter[str]()
    for event in (event for trunk in trunks for event in trunk.events):
        events[f"{event.kind}:{event.name}"] += event.count
    ticks = sum(len(trunk.ticks) for trunk in trunks)
    return CodeProfile(
        behavior=[int(value) for value in np.unravel_index(code, manifest.tokenizer.levels)],
        steps=steps,
        examined=len(trunks),
        actions=_beside(action_counts(trunks), ticks, manifest.actions, manifest.ticks),
        events=_beside(events, len(trunks), corpus.events, corpus.steps),
        menu_share=round(sum(sum(trunk.gui) for trunk in trunks) / max(ticks, 1), 3),
    )


def _beside(own: Counter[str], size: int, overall: Mapping[str, int], whole: int) -> dict[str, tuple[float, float]]:
    return {
        name: (round(count / size, 3), round(overall.get(name, 0) / max(whole, 1), 3))
        for name, count in own.most_common(_TRAITS)
    }
