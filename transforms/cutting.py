"""Cut a decoded log and its video into trunks, keeping each tick's frame, action and events together."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from ..schemas.errors import BadRecording
from ..schemas.trunks import Event, Pose, Span, Trunk
from .logs.actions import NO_ACTION
from .logs.counters import inventory_of
from .logs.lines import Line
from .logs.log import Log
from .logs.screens import screen_at
from .video.alignment import Motion, check_alignment
from .video.cursor import cursor_drawn
from .video.decode import Video, check_size, undecodable
from .video.pictures import Strip, observation_jpeg, picture_of

T = TypeVar("T")
_BURST = 12

# Takes a file name and a JPEG, and tells where it put it.
SaveImage = Callable[[str, bytes], Span]


class Cut(NamedTuple):
    trunks: list[Trunk]
    dropped: Counter[str]
    repairs: Counter[str]


class _Images(NamedTuple):
    ticks: list[int]
    frames: Span
    observation: Span


def cut_recording(log: Log, video: Video, save: SaveImage, *, trunk_length: int, keep_idle: bool) -> Cut:
    """Frames stream through to `save`; at most one trunk of them is in memory."""
    unwanted = {
        tick: reason
        for tick, action in enumerate(log.actions)
        if (reason := log.off_screen.get(tick) or (action == NO_ACTION and not keep_idle and "idle"))
    }
    motion = Motion()
    images = _store_frames(log, video, unwanted, motion, save, trunk_length)
    if not motion.numbers:
        raise undecodable("no frame could be read")
    turns = [
        0.0 if line is None or line.is_gui_open else math.hypot(action.pitch, action.yaw)
        for line, action in zip(log.lines, log.actions, strict=True)
    ]
    check_alignment(np.array(turns), motion, video.length, video.rate)

    kept = {tick for part in images for tick in part.ticks}
    dropped = log.rejected + Counter(
        "no_frame" if tick >= video.length else unwanted.get(tick, "damaged_frame")
        for tick, line in enumerate(log.lines)
        if line is not None and tick not in kept
    )
    if not images:
        causes = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
        raise BadRecording("no_play", f"no tick is left to keep ({causes})")
    # The input on the last frame's line shows on the next line. What rose later happened off camera.
    events = [event for event in log.events if event.tick <= video.length]
    repairs = log.repairs + Counter(
        frame_without_line=video.length - len(log.lines), event_without_frame=len(log.events) - len(events)
    )
    return Cut(_trunks(log, events, images, min(video.length, len(log.lines) - 1)), dropped, repairs)


def _store_frames(
    log: Log, video: Video, unwanted: dict[int, str], motion: Motion, save: SaveImage, trunk_length: int
) -> list[_Images]:
    images: list[_Images] = []
    strip = Strip(trunk_length)
    ticks: list[int] = []
    observation = b""
    size = None

    def finish_trunk() -> None:
        name = f"{len(images):05d}"
        frames = save(f"{name}.frames.jpg", strip.take_jpeg())
        images.append(_Images(ticks.copy(), frames, save(f"{name}.observation.jpg", observation)))
        ticks.clear()

    for tick, frame in _in_bursts(video.frames()):
        if size != (frame.width, frame.height):
            if size is not None:
                raise undecodable(f"its size changes at frame {tick}")
            size = frame.width, frame.height
            check_size(*size)
        picture = picture_of(frame)
        motion.add(tick, picture.y)
        line = log.lines[tick] if tick < len(log.lines) else None
        if line is None or tick in unwanted:
            continue
        with cursor_drawn(picture, line.mouse.x, line.mouse.y) if line.is_gui_open and line.mouse else nullcontext():
            if not ticks:
                observation = observation_jpeg(picture)
            strip.add(picture)
        ticks.append(tick)
        if len(ticks) == trunk_length:
            finish_trunk()
    if ticks:
        finish_trunk()
    return images


def _in_bursts(frames: Iterator[T]) -> Iterator[T]:
    """The decoder and our own code evict each other from the processor's caches, so each gets a few frames a turn."""
    while burst := list(islice(frames, _BURST)):
        yield from burst


def _trunks(log: Log, events: list[Event], images: list[_Images], end: int) -> list[Trunk]:
    starts = [part.ticks[0] for part in images]
    # A line's state is from before its input, so a counter that rose on it is the work of an earlier tick.
    events_of: list[list[Event]] = [[] for _ in images]
    for event in events:
        events_of[max(bisect_left(starts, event.tick) - 1, 0)].append(event)
    states = [_state_at(log, tick) for tick in (*starts, end)]
    return [
        Trunk(
            ticks=part.ticks,
            buttons=[log.actions[tick].buttons for tick in part.ticks],
            pitch=[log.actions[tick].pitch for tick in part.ticks],
            yaw=[log.actions[tick].yaw for tick in part.ticks],
            gui=[bool(_state_at(log, tick).is_gui_open) for tick in part.ticks],
            events=trunk_events,
            inventory=inventory_of(before.inventory),
            inventory_after=inventory_of(after.inventory),
            screen=screen_at(log.lines, log.events, part.ticks[0]),
            pose=_pose(before),
            pose_after=_pose(after),
            frames=part.frames,
            observation=part.observation,
        )
        for part, trunk_events, before, after in zip(images, events_of, states, states[1:], strict=False)
    ]


def _state_at(log: Log, tick: int) -> Line:
    """The last readable line up to `tick`."""
    while (line := log.lines[tick]) is None:
        tick -= 1
    return line


def _pose(line: Line) -> Pose | None:
    if line.xpos is None or line.ypos is None or line.zpos is None or line.yaw is None or line.pitch is None:
        return None
    return Pose(line.xpos, line.ypos, line.zpos, line.yaw, line.pitch)
