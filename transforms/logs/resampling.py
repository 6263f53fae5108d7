"""Turn a log that has more or fewer than 20 lines a second into one with a line for each of the game's ticks."""

import dataclasses
import functools
import math
import operator
from bisect import bisect_left
from collections import Counter

from msgspec.structs import replace

from ...schemas.actions import TICKS_PER_SECOND
from ..recordings import limits
from .actions import LoggedAction
from .lines import too_many_lines
from .log import Log


def first_lines(lines: int, rate: float) -> list[int]:
    """Return for each tick the line that is under way when it begins."""
    if (ticks := math.ceil(round(lines * TICKS_PER_SECOND / rate, 6))) > limits.LINES:
        raise too_many_lines()
    return [int(round(tick * rate / TICKS_PER_SECOND, 6)) for tick in range(ticks)]


def in_ticks(log: Log, firsts: list[int]) -> Log:
    """A tick has its first line's state, and the buttons and the turns of all its lines. Ticks share a long line."""
    sharing, actions = Counter(firsts), []
    for first, stop in zip(firsts, [*firsts[1:], len(log.lines)], strict=True):
        own = log.actions[first : max(stop, first + 1)]
        pitch, yaw = (round(sum(action[axis] for action in own) / sharing[first], 6) for axis in (1, 2))
        actions.append(LoggedAction(functools.reduce(operator.or_, (action.buttons for action in own)), pitch, yaw))
    lines = [log.lines[first] for first in firsts]
    # A damaged line counts only if a tick began with it.
    lost = sum(line is None for line in lines)
    return dataclasses.replace(
        log,
        line_count=len(lines),
        lines=lines,
        actions=actions,
        events=[replace(event, tick=bisect_left(firsts, event.tick)) for event in log.events],
        off_screen={tick: log.off_screen[first] for tick, first in enumerate(firsts) if first in log.off_screen},
        rejected=+Counter(corrupt_line=lost),
        rate=TICKS_PER_SECOND,
    )
