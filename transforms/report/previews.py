"""Make what the page shows of one sample: pictures, clips and timelines."""

import io
from bisect import bisect_left
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from PIL import Image

from ...schemas.corpus import Sample
from ...schemas.qa import QaSample
from ...schemas.trunks import Trunk
from ..corpus.counting import actions_at
from ..video.encode import video_writer
from ..video.pictures import Pixels

_PICTURE = (400, 400)

# Stretches of ticks, as their start and length.
Runs = list[tuple[int, int]]


class StepView(NamedTuple):
    # The names of its files. There is no clip or timeline if its trunk has left the workspace.
    picture: str | None
    clip: str | None
    timeline: dict[str, Runs]


class SamplePreview(NamedTuple):
    key: str
    shard: str
    # None if it does not fit the schema.
    sample: Sample | None
    log: str
    # Width over height, of the source.
    aspect: float
    steps: list[StepView]
    faults: list[str]


class PairPreview(NamedTuple):
    key: str
    shard: str
    pair: QaSample | None
    picture: str | None
    faults: list[str]


class AtlasClip(NamedTuple):
    clip: str
    picture: str
    aspect: float
    recording: str
    first_tick: int
    in_menu: bool
    # The key of a sample that has this trunk, and its step there.
    key: str
    step: int


def clip_of(frames: Pixels) -> bytes:
    buffer = io.BytesIO()
    with video_writer(buffer, crf="27", g="32") as add:
        for frame in frames:
            add(frame)
    return buffer.getvalue()


def pictures_of(jpeg: bytes, count: int) -> tuple[list[bytes], float]:
    """Return small copies of the observations in a sample's image, if it decodes, and their aspect ratio."""
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            width, height = image.width, image.height // max(count, 1)
            parts = [image.crop((0, n * height, width, (n + 1) * height)).convert("RGB") for n in range(count)]
        return [_small(part) for part in parts], round(width / height, 3)
    except (OSError, ValueError, ZeroDivisionError, Image.DecompressionBombError):
        return [], 1.0


def aspect_of(jpeg: bytes, count: int) -> float:
    """Return the width over the height of one observation in a sample's image, without decoding that."""
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        return round(image.width * count / image.height, 3)


def _small(picture: Image.Image) -> bytes:
    picture.thumbnail(_PICTURE)
    picture.save(buffer := io.BytesIO(), "JPEG", quality=80)
    return buffer.getvalue()


def timeline_of(trunk: Trunk) -> dict[str, Runs]:
    """Return when each action was taken, a menu was open, and events were caused."""
    ticks: dict[str, list[int]] = defaultdict(list)
    for tick, menu in enumerate(trunk.gui):
        for name in (*actions_at(trunk, tick), *(["menu open"] if menu else ())):
            ticks[name].append(tick)
    rows = dict(sorted(ticks.items()))
    if trunk.events:
        rows["events"] = sorted({max(bisect_left(trunk.ticks, event.tick) - 1, 0) for event in trunk.events})
    return {name: _runs(row) for name, row in rows.items()}


def _runs(ticks: list[int]) -> Runs:
    stretches = (list(run) for _, run in groupby(enumerate(ticks), key=lambda pair: pair[1] - pair[0]))
    return [(run[0][1], len(run)) for run in stretches]
