"""Divide the subset `play` into episodes, and give their frames and statistics as robot-learning tools want them."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...schemas.actions import BUTTONS
from ...schemas.corpus import PlayTrunk
from ...schemas.exports import Moments

ACTION_NAMES = [*BUTTONS, "camera.pitch", "camera.yaw"]
# LeRobot finds a frame by a float32 time, which is too coarse for its tolerance after 1,024 seconds of a video.
_FRAMES_AN_EPISODE, _FRAMES_A_VIDEO = 6_000, 20_000


class TrunkRow(msgspec.Struct):
    """This is a row of the table `trunks`."""

    recording: str
    ticks: int
    sample: str
    step: int
    quest: str | None
    instruction: str


class Episode(msgspec.Struct):
    instruction: str
    trunks: int
    frames: int


def episodes_of(rows: Iterable[TrunkRow]) -> list[Episode]:
    """An episode is a run of trunks that follow one another in one quest, or else in one sample."""
    episodes, last = list[Episode](), None
    for row in rows:
        if last is None or not _follows(row, last) or episodes[-1].frames + row.ticks > _FRAMES_AN_EPISODE:
            episodes.append(Episode(row.instruction, 0, 0))
        episodes[-1].trunks, episodes[-1].frames, last = episodes[-1].trunks + 1, episodes[-1].frames + row.ticks, row
    return episodes


def _follows(row: TrunkRow, last: TrunkRow) -> bool:
    same_aim = row.sample == last.sample or (row.quest is not None and row.quest == last.quest)
    return same_aim and row.recording == last.recording


def in_videos(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    """Yield the episodes of each video file."""
    video, frames = list[Episode](), 0
    for episode in episodes:
        if frames + episode.frames > _FRAMES_A_VIDEO:
            yield video
            video, frames = [], 0
        video.append(episode)
        frames += episode.frames
    yield video


def action_vectors(trunk: PlayTrunk) -> NDArray[np.float32]:
    """Return one row for each tick, with a column for each of ACTION_NAMES."""
    return np.array([[*(name in tick.buttons for name in BUTTONS), *tick.camera] for tick in trunk.actions], np.float32)


def moments_of(rows: NDArray[Any]) -> Moments:
    values = rows.astype(np.float64)
    sums, squares = values.sum(0), np.square(values).sum(0)
    return Moments(len(values), values.min(0).tolist(), values.max(0).tolist(), sums.tolist(), squares.tolist())


def combined(first: Moments | None, second: Moments) -> Moments:
    if first is None:
        return second
    return Moments(
        first.count + second.count,
        np.minimum(first.least, second.least).tolist(),
        np.maximum(first.most, second.most).tolist(),
        np.add(first.sums, second.sums).tolist(),
        np.add(first.squares, second.squares).tolist(),
    )


def statistics(moments: Moments, shape: tuple[int, ...] = (-1,)) -> dict[str, list[Any]]:
    mean = np.divide(moments.sums, moments.count)
    deviation = np.sqrt(np.maximum(np.divide(moments.squares, moments.count) - mean**2, 0))
    figures = {"min": moments.least, "max": moments.most, "mean": mean, "std": deviation}
    return {name: np.reshape(values, shape).tolist() for name, values in figures.items()} | {"count": [moments.count]}
