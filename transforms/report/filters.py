"""Make the template environment that the report and the browser share."""

import shlex
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import jinja2

from ..corpus.samples import texts_of
from ..corpus.windows import totals
from .wording import duration, duration_of_ticks, escaping_environment

TEMPLATES = Path(__file__).with_name("templates")


def viewer_environment(*own_templates: Path) -> jinja2.Environment:
    environment = escaping_environment(*own_templates, TEMPLATES)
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
        "totals": totals,
        "writers": lambda sample: sorted({text.writer for text in texts_of(sample) if text.text}),
    }
    return environment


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
