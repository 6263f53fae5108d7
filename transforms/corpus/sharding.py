"""Decide which sample goes into which shard.

Samples lie in the order of their keys, which are hashes. The range of keys is halved until no part has too many, so a
new sample changes one shard. Each split, and each generation of an appended corpus, is divided by itself.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from ...schemas.corpus import SPLITS
from ...schemas.settings import CorpusSettings
from ...schemas.stored import fingerprint
from ...schemas.texts import SampleText

K = TypeVar("K", bound=tuple[Any, ...])
# Raise it when the same inputs would give other bytes.
VERSION = 4


class ShardInputs(NamedTuple):
    """All shards of a pack share these."""

    tokenizer: str
    writer: str
    window: int
    step_fields: tuple[str, ...] = ()
    sample_fields: tuple[str, ...] = ()

    @property
    def columns(self) -> CorpusSettings:
        """Return the settings that shape the tables."""
        return CorpusSettings(step_fields=self.step_fields, sample_fields=self.sample_fields)


class ToPack(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """This is a recording, with the numbers of its windows that become samples."""

    id: str
    key: str
    task: str | None
    trunks: int
    split: str
    generation: int
    # It is set if the texts lack an LLM's reply or have imported ones, and changes when they do.
    stamp: str
    windows: list[int]
    # The key of its `Cut`, if it is cut by goals. A window's number is then that of a part there.
    cut: str = ""
    # The number of each trunk that repeats another recording, with that one's id. None if they were not looked for.
    originals: list[tuple[int, str]] | None = None
    # The texts that the user has corrected, each with the number of its window.
    edits: list[tuple[int, SampleText]] = []

    @property
    def texts_key(self) -> str:
        return self.cut or self.key

    def only(self, windows: list[int]) -> "ToPack":
        edits = [edit for edit in self.edits if edit[0] in windows]
        return msgspec.structs.replace(self, windows=windows, edits=edits)


class PlannedShard(msgspec.Struct, frozen=True):
    key: str
    split: str
    generation: int
    first_sample: str
    samples: int


def sample_key(recording: str, window: int) -> str:
    """Return a hash. It has no dot, which would end a WebDataset key, and sorting by it shuffles."""
    return fingerprint(recording, window)


def range_bits(samples: int, size: int) -> int:
    """Return how often the range of so many samples' keys is certain to be halved, for shards of up to `size`.

    Each of the ranges that result can then be divided further without knowing the others.
    """
    # The chance that a range which should hold so many has only `size` is below 1 in 10^30.
    return (samples // (2 * size + 200)).bit_length()


def samples_by_range(bits: dict[tuple[str, int], int], recording: ToPack) -> Iterator[tuple[str, ToPack]]:
    """Yield each window by itself, with the name of its range. `bits` is by split and generation."""
    depth = bits[recording.split, recording.generation]
    for window in recording.windows:
        position = int(sample_key(recording.id, window)[:12], 16) >> (48 - depth)
        yield f"{recording.split} {recording.generation} {position}", recording.only([window])


def plan_range(
    samples: Iterable[ToPack], inputs: ShardInputs, size: int, bits: dict[tuple[str, int], int]
) -> Iterator[tuple[PlannedShard, list[ToPack]]]:
    """Divide the samples of one range into shards. A shard's key is a fingerprint of all that it is made from."""
    keyed = sorted(((sample_key(sample.id, sample.windows[0]), sample) for sample in samples), key=lambda pair: pair[0])
    split, generation = keyed[0][1].split, keyed[0][1].generation
    for part in split_by_key(keyed, size, bits[split, generation]):
        # A window's number stands for all that its cut tells of it, so that a new cut leaves the other shards alone.
        members = [(own.id, own.key, own.task, own.windows, own.stamp, own.originals, own.edits) for _, own in part]
        key = fingerprint(VERSION, inputs, split, members)
        yield PlannedShard(key, split, generation, part[0][0], len(part)), [sample for _, sample in part]


def group_recordings(recordings: Sequence[ToPack], trunks: int) -> Iterator[list[ToPack]]:
    """Divide whole recordings into groups of up to so many trunks. One that is longer stands alone."""
    by_place = defaultdict[tuple[int, int], list[tuple[str, int, int]]](list)
    for number, recording in enumerate(recordings):
        place = SPLITS.index(recording.split), recording.generation
        by_place[place].append((fingerprint(recording.id), number, recording.trunks))
    for _, refs in sorted(by_place.items()):
        for part in split_by_key(sorted(refs), trunks, weigh=lambda part: sum(ref[2] for ref in part)):
            yield [recordings[number] for _, number, _ in part]


def split_by_key(refs: list[K], size: int, bit: int = 0, weigh: Callable[[list[K]], int] = len) -> list[list[K]]:
    """Halve tuples, sorted by a key that comes first, until no part exceeds `size`. They agree before this `bit`."""
    if len(refs) <= 1 or weigh(refs) <= size:
        return [refs] if refs else []
    upper = bisect_left(refs, 1, key=lambda ref: int(ref[0][bit // 4], 16) >> (3 - bit % 4) & 1)
    return split_by_key(refs[:upper], size, bit + 1, weigh) + split_by_key(refs[upper:], size, bit + 1, weigh)
