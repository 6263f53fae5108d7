"""Render the report's page. Every value is escaped, and its policy lets no other script run and nothing be fetched."""

import base64
import hashlib
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...schemas.corpus import Manifest
from ..corpus.samples import texts_of
from .figures import Figures
from .previews import AtlasClip, PairPreview, SamplePreview
from .wording import TINY_NOTE, duration, duration_of_ticks, escaping_environment

_TEMPLATES = Path(__file__).with_name("templates")
# Text from outside has no bound of its own.
_LONGEST_TEXT = 800


def render_page(
    figures: Figures,
    manifest: Manifest,
    samples: Sequence[SamplePreview],
    pairs: Sequence[PairPreview],
    clips: Sequence[Sequence[AtlasClip]],
) -> str:
    """Render the page. `clips` has the clips of each code in the figures' atlas."""
    environment = escaping_environment(_TEMPLATES)
    environment.finalize = lambda value: _shortened(value) if type(value) is str else value
    environment.filters |= {
        "n": lambda number: f"{number:,}",
        "compact": _compact,
        "share": _share,
        "duration": duration,
        "played": duration_of_ticks,
        "words": lambda name: name.replace("_", " ").replace(":", ": "),
        "top": _top,
        "binned": _binned,
        "shell": shlex.quote,
        "writers": lambda sample: sorted({text.writer for text in texts_of(sample) if text.text}),
    }
    script, style = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.js", "report.css"))
    return environment.get_template("index.html").render(
        f=figures,
        manifest=manifest,
        samples=samples,
        pairs=pairs,
        shown=[item.key for item in (*samples, *pairs)],
        atlas=list(zip(figures.atlas, clips, strict=True)),
        tiny_note=TINY_NOTE.replace("`", ""),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _compact(number: float) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M")):
        if abs(number) >= size:
            return f"{number / size:.1f} {unit}"
    return f"{number:,.0f}"


def _share(part: float, whole: float = 1) -> str:
    share = 100 * part / whole if whole else 0
    return f"{share:.{0 if share >= 9.95 or not share else 1}f}\N{NO-BREAK SPACE}%"


def _top(counts: Mapping[str, int], limit: int) -> dict[str, int]:
    """Keep the first `limit` counts, and sum the others."""
    items = list(counts.items())
    return dict(items[:limit]) | ({"all others": sum(count for _, count in items[limit:])} if items[limit:] else {})


def _binned(lengths: Mapping[int, int], width: int, bins: int) -> list[int]:
    """Return a histogram, whose last bin takes all that is longer."""
    counts = Counter[int]()
    for length, count in lengths.items():
        counts[min(length // width, bins - 1)] += count
    return [counts[number] for number in range(bins)]
