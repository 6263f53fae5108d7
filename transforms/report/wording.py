"""Format values for the command line, the dataset card and the HTML pages."""

from pathlib import Path

import jinja2

from ...schemas.actions import TICKS_PER_HOUR
from ...schemas.results import WhereCount


def duration(hours: float) -> str:
    return f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 60:.1f} minutes"


def time_taken(seconds: float) -> str:
    if seconds < 100:
        return f"{max(round(seconds, -1), 10):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:,.1f} hours"


def duration_of_ticks(ticks: int) -> str:
    return duration(ticks / TICKS_PER_HOUR)


def where_line(count: WhereCount) -> str:
    return (
        f"corpus.where keeps {count.samples:,} of {count.candidates:,} samples, with {duration(count.hours)} of play."
    )


def escaping_environment(*templates: Path) -> jinja2.Environment:
    """Return an environment that escapes every value, and raises on a name that is not defined."""
    loader, strict = jinja2.FileSystemLoader(templates), jinja2.StrictUndefined
    return jinja2.Environment(loader=loader, autoescape=True, undefined=strict, trim_blocks=True, lstrip_blocks=True)
