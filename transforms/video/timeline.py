"""Give each frame of a video the number of its tick, also when frames are missing.

A recorder's video holds one frame a line, whatever rate it declares. So the unit of time is the usual step between its
own timestamps, and a longer step stands for frames that were lost. Any other video goes by the clock.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...schemas.actions import TICKS_PER_SECOND

# A step counts as usual within this share of the median, and a video as regular with this share of usual steps.
_JITTER, _REGULAR = 0.25, 0.8
# Encoders that reorder frames may start this many steps late without having lost any.
_ENCODER_DELAY = 4


class Timeline(NamedTuple):
    # Each frame's number, in the order of display.
    numbers: list[int]
    # Frames a second, not counting gaps. 0 if there are too few frames to tell.
    rate: float

    @property
    def length(self) -> int:
        """Return how many ticks the video spans, gaps included."""
        return self.numbers[-1] + 1 if self.numbers else 0


def timeline_of(times: list[float], lines: int | None = None) -> Timeline:
    """Number the frames that are shown at these `times`, in seconds and in order, for a log of so many `lines`.

    Timestamps do not always show loss: a recorder may stamp each tick's frame with the clock, pauses included. So the
    reading that makes the video as long as its log wins.
    """
    steps = np.diff(times)
    if not len(steps) or (median := float(np.median(steps))) <= 0:
        return Timeline(list(range(len(times))), 0.0)
    usual = np.abs(steps - median) <= _JITTER * median
    # Containers round their timestamps, and over a long gap the median's error would add up.
    step = float(steps[usual].mean()) if usual.any() else median
    numbers = np.cumsum([0, *np.maximum(np.round(steps / step), 1)]).astype(np.int64)
    timed = Timeline(numbers.tolist(), 1 / step)
    counted = Timeline(list(range(len(times))), len(steps) / (times[-1] - times[0]))
    start = max(round(times[0] / step), 0)
    late = timed._replace(numbers=(numbers + start).tolist())
    if timed.length > counted.length:
        readings = [late, timed, counted]
    else:
        readings = [timed, late] if start > _ENCODER_DELAY else [timed]
    fitting = (reading for reading in readings if lines is not None and abs(reading.length - lines) <= 1)
    return next(fitting, timed if usual.mean() >= _REGULAR else counted)


def ticks_showing(times: list[float]) -> list[range]:
    """Return for each frame the ticks on which it is in view, going by these `times` alone. Many may have none."""
    if not times:
        return []
    step = float(np.median(np.diff(times))) if len(times) > 1 else 1 / TICKS_PER_SECOND
    # Containers round their timestamps to a millisecond, so a frame that is due that much later counts as there.
    starts = [math.ceil((time - times[0] - 0.001) * TICKS_PER_SECOND) for time in (*times, times[-1] + step)]
    longest = max(TICKS_PER_SECOND, round(2 * step * TICKS_PER_SECOND))
    return [range(start, min(stop, start + longest)) for start, stop in pairwise(starts)]
