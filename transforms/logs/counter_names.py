"""Read the names of the game's counters, and tell those that count deeds from clocks and distances."""

import functools
import re
from collections.abc import Iterable

_KEY = re.compile(r"(?:\w+\.)?(?P<kind>[a-z_]{1,40}):(?:\w+\.)?(?P<name>[a-z0-9_]{1,64})", re.ASCII)
_CLOCK_OR_DISTANCE = re.compile(r".*_one_cm|time_since_.*|.*_time|play_one_minute")
_VALUE = re.compile(rb"\s*:\s*(\d+)")


@functools.lru_cache(maxsize=8192)
def counter_of(key: str) -> tuple[str, str] | None:
    """Return the kind and name, both empty for a key that the game would not write, or None for a clock or distance."""
    match = _KEY.fullmatch(key)
    if not match:
        return "", ""
    if match["kind"] == "custom" and _CLOCK_OR_DISTANCE.fullmatch(match["name"]):
        return None
    return match["kind"], match["name"]


def around_clocks(text: bytes, keys: Iterable[str]) -> list[slice]:
    """Return the stretches of the JSON of some counters that lie between the values of its clocks and distances."""
    stretches, start = [], 0
    for clock in (key for key in keys if counter_of(key) is None):
        if (at := text.find(f'"{clock}"'.encode(), start)) >= 0 and (value := _VALUE.match(text, at + len(clock) + 2)):
            stretches.append(slice(start, value.start(1)))
            start = value.end(1)
    return [*stretches, slice(start, None)]
