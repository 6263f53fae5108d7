"""Give a video's pictures in step with the lines of a log, or with the game's ticks if no recorder made it."""

from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.actions import TICKS_PER_SECOND
from ...schemas.errors import BadRecording
from ..recordings import limits
from .decode import Video, undecodable
from .pictures import Picture
from .timeline import Timeline, ticks_showing


class Footage(NamedTuple):
    timeline: Timeline
    pictures: Iterator[tuple[int, Picture]]


def by_lines(video: Video, lines: int) -> Footage:
    timeline = video.timeline(lines)
    return Footage(timeline, video.pictures(timeline))


def length_by_clock(video: Video) -> int:
    return shown[-1].stop if (shown := ticks_showing(video.times)) else 0


def by_clock(video: Video) -> Footage:
    """Resample to 20 frames a second: each tick gets the frame that is in view when it begins."""
    if not (length := length_by_clock(video)):
        raise undecodable("no frame could be read")
    if length > limits.LINES:
        longest = limits.LINES // TICKS_PER_SECOND // 60
        raise BadRecording("over_limit", f"the video lasts longer than {longest} minutes: cut it into parts")
    shown = ticks_showing(video.times)
    pictures = video.pictures(Timeline(list(range(len(shown))), 0))
    timeline = Timeline([tick for ticks in shown for tick in ticks], TICKS_PER_SECOND)
    return Footage(timeline, ((tick, picture) for position, picture in pictures for tick in shown[position]))
