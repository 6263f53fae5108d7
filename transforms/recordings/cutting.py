"""Cut a decoded log and its video into trunks, keeping each tick's frame, action and events together."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from ...schemas.actions import TICKS_PER_SECOND
from ...schemas.errors import BadRecording
from ...schemas.settings import IngestSettings
from ...schemas.trunks import UNKNOWN_SCREEN, Event, Pose, Span, Trunk
from ..logs.actions import NO_ACTION
from ..logs.holdings import held_at, listed_at
from ..logs.lines import Line
from ..logs.log import Log
from ..logs.options import GameWindow
from ..logs.placeholders import cursor_is_logged
from ..logs.plausibility import doubts_about, unknown_keys
from ..logs.resampling import first_lines, in_ticks
from ..logs.screens import screen_at
from ..video.alignment import Motion, check_alignment
from ..video.cursor import cursor_drawn
from ..video.decode import undecodable
from ..video.footage import Footage
from ..video.pictures import Picture, Strip, observation_jpeg
from ..video.timeline import Timeline

T = TypeVar("T")
_BURST = 12
# Observations are stored side by side, so that `pack` gets those of a sample with one request.
_OBSERVATIONS_TOGETHER = 96

# This takes a file name and a JPEG, and tells where it put the image.
SaveImage = Callable[[str, bytes], Span]
Pictures = Iterator[tuple[int, Picture]]


class Cut(NamedTuple):
    lines: int
    trunks: list[Trunk]
    dropped: Counter[str]
    repairs: Counter[str]
    warnings: list[str]


class _Images(NamedTuple):
    ticks: list[int]
    frames: Span
    observation: Span


def cut_recording(
    log: Log, footage: Footage | None, save: SaveImage, settings: IngestSettings, window: GameWindow | None
) -> Cut:
    """Cut one recording. Frames stream through to `save`, so at most one trunk of them is in memory."""
    logged, firsts, motion = log, None, Motion()
    if log.rate != TICKS_PER_SECOND:
        log = in_ticks(log, firsts := first_lines(len(log.lines), log.rate))
    unwanted = ({} if settings.keep_idle else _without_action(log)) | log.off_screen
    if footage:
        pictures = _watched(footage.pictures, motion)
        images = _store_frames(
            log, _on_ticks(pictures, firsts) if firsts else pictures, unwanted, save, settings, window
        )
        _check_pictures(logged, motion, footage.timeline)
        timeline = footage.timeline
    else:
        images = _without_frames(log, unwanted, settings.trunk_length)
        timeline = Timeline(list(range(len(logged.lines))), 0)
    filmed, length = set(timeline.numbers), timeline.length
    if firsts:
        filmed, length = {tick for tick, first in enumerate(firsts) if first in filmed}, bisect_left(firsts, length)

    kept = {tick for part in images for tick in part.ticks}
    dropped = log.rejected + Counter(
        unwanted.get(tick, "damaged_frame") if tick in filmed else "no_frame"
        for tick, line in enumerate(log.lines)
        if line is not None and tick not in kept
    )
    warnings = doubts_about(logged, timeline.rate, motion.width, motion.height) if log.has_state else []
    if not images:
        causes = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
        raise BadRecording("no_play", "; ".join([f"no tick is left to keep ({causes})", *warnings]))
    # The input on the last frame's line shows on the next line. What rose later happened off camera.
    events = [event for event in log.events if event.tick <= length]
    repairs = log.repairs + Counter(
        frame_without_line=timeline.length - len(logged.lines), event_without_frame=len(log.events) - len(events)
    )
    return Cut(
        log.line_count, _trunks(log, events, images, min(length, len(log.lines) - 1)), dropped, repairs, warnings
    )


def _watched(pictures: Pictures, motion: Motion) -> Pictures:
    for number, picture in _in_bursts(pictures):
        motion.add(number, picture.y)
        yield number, picture


def _on_ticks(pictures: Pictures, firsts: list[int]) -> Pictures:
    """Give each tick the frame of its first line."""
    for line, picture in pictures:
        yield from ((tick, picture) for tick in range(bisect_left(firsts, line), bisect_right(firsts, line)))


def _check_pictures(log: Log, motion: Motion, timeline: Timeline) -> None:
    if not motion.numbers:
        raise undecodable("no frame could be read")
    turns = [
        0.0 if line is None or line.is_gui_open else math.hypot(action.pitch, action.yaw)
        for line, action in zip(log.lines, log.actions, strict=True)
    ]
    check_alignment(np.array(turns), motion, timeline.length, timeline.rate, log.rate)


def _without_frames(log: Log, unwanted: dict[int, str], length: int) -> list[_Images]:
    """Cut where a whole video will, so that the quests stay the same when it arrives."""
    ticks = [tick for tick, line in enumerate(log.lines) if line is not None and tick not in unwanted]
    return [_Images(ticks[start : start + length], Span(0, 0), Span(0, 0)) for start in range(0, len(ticks), length)]


def _without_action(log: Log) -> dict[int, str]:
    """Return the ticks that have no action, each with the reason."""
    unknown = unknown_keys(log)
    idle = (tick for tick, action in enumerate(log.actions) if action == NO_ACTION)
    return {tick: "unknown_keys" if tick in unknown else "idle" for tick in idle}


def _store_frames(
    log: Log,
    pictures: Pictures,
    unwanted: dict[int, str],
    save: SaveImage,
    settings: IngestSettings,
    window: GameWindow | None,
) -> list[_Images]:
    strips, observations, unsaved = list[tuple[list[int], Span]](), list[Span](), list[bytes]()
    strip = Strip(settings.trunk_length, settings.frame_size)
    ticks: list[int] = []
    has_cursor = cursor_is_logged(log.lines)

    def save_observations() -> None:
        while unsaved:
            observations.append(save(f"{len(observations):05d}.observation.jpg", unsaved.pop(0)))

    def finish_trunk() -> None:
        strips.append((ticks.copy(), save(f"{len(strips):05d}.frames.jpg", strip.take_jpeg())))
        ticks.clear()
        if len(unsaved) == _OBSERVATIONS_TOGETHER:
            save_observations()

    for tick, picture in pictures:
        line = log.lines[tick] if tick < len(log.lines) else None
        if line is None or tick in unwanted:
            continue
        mouse = line.mouse if line.is_gui_open and has_cursor else None
        with cursor_drawn(picture, mouse.x, mouse.y, window) if mouse else nullcontext():
            if not ticks:
                unsaved.append(observation_jpeg(picture))
            strip.add(picture)
        ticks.append(tick)
        if len(ticks) == settings.trunk_length:
            finish_trunk()
    if ticks:
        finish_trunk()
    save_observations()
    return [_Images(*strip, observation) for strip, observation in zip(strips, observations, strict=True)]


def _in_bursts(frames: Iterator[T]) -> Iterator[T]:
    """Yield frames that were decoded a few at a time, so the decoder and our code share the CPU's caches less often."""
    while burst := list(islice(frames, _BURST)):
        yield from burst


def _trunks(log: Log, events: list[Event], images: list[_Images], end: int) -> list[Trunk]:
    starts = [part.ticks[0] for part in images]
    # A line's state is from before its input, so a counter that rose on it is the work of an earlier tick.
    events_of: list[list[Event]] = [[] for _ in images]
    for event in events:
        events_of[max(bisect_left(starts, event.tick) - 1, 0)].append(event)
    held = {tick: held_at(log, tick) for tick in (*starts, end)}
    listed = {tick: inventory for tick in held if (inventory := listed_at(log, tick)) != held[tick]}
    return [
        Trunk(
            ticks=part.ticks,
            buttons=[log.actions[tick].buttons for tick in part.ticks],
            pitch=[log.actions[tick].pitch for tick in part.ticks],
            yaw=[log.actions[tick].yaw for tick in part.ticks],
            gui=[bool(log.state_at(tick).is_gui_open) for tick in part.ticks],
            events=trunk_events,
            inventory=held[before],
            inventory_after=held[after],
            screen=screen_at(log.lines, log.events, before) if log.has_state else UNKNOWN_SCREEN,
            pose=_pose(log.state_at(before)),
            pose_after=_pose(log.state_at(after)),
            frames=part.frames,
            observation=part.observation,
            listed=listed.get(before),
            listed_after=listed.get(after),
        )
        for part, trunk_events, before, after in zip(images, events_of, starts, [*starts[1:], end], strict=True)
    ]


def _pose(line: Line) -> Pose | None:
    if line.xpos is None or line.ypos is None or line.zpos is None or line.yaw is None or line.pitch is None:
        return None
    return Pose(line.xpos, line.ypos, line.zpos, line.yaw, line.pitch)
