"""Read the trunks of a workspace or a release as the tokenizer's input. Importing this imports torch."""

import functools
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import msgspec
import pyarrow as pa

from ...schemas.actions import button_mask
from ...schemas.arrow import TRUNKS
from ...schemas.errors import DamagedError
from ...schemas.tokenizer import Architecture
from ...schemas.trunks import Event, Span
from ...transforms.corpus.archives import from_parquet
from ...transforms.video.pictures import Pixels, strip_frames
from ...workspace import layout
from ...workspace.shard_reading import ShardIndex, parse_trunk, read_members, reading_shard
from ...workspace.stores import Store
from ...workspace.trunks import read_frames, records_of
from .batches import Example, Trunks, example_of


class _Row(msgspec.Struct):
    buttons: list[int]
    pitch: list[float]
    yaw: list[float]
    frames: Span
    events: list[Event]


def trunks_of(workspace: Store, recordings: Sequence[tuple[str, Sequence[int]]], shape: Architecture) -> Trunks:
    """Return some recordings' trunks. `recordings` gives each one's key and the numbers of its trunks."""
    starts = [0, *accumulate(len(rows) for _, rows in recordings)]

    @functools.lru_cache(maxsize=1)
    def table_of(name: str) -> pa.Table:
        return from_parquet(workspace.read(name), TRUNKS, workspace.locate(name), list(_Row.__struct_fields__))

    def load(number: int, into: Pixels | None) -> Example:
        position = bisect_right(starts, number) - 1
        key, rows = recordings[position]
        name, at = layout.trunk_table(key), rows[number - starts[position]]
        for row in records_of(workspace, name, table_of(name)[at : at + 1], _Row):
            frames = read_frames(workspace, key, row.frames, shape.vision.image_size, into)
            if len(frames) == len(row.buttons) == len(row.pitch) == len(row.yaw) <= shape.trunk_length:
                return example_of(frames, row.buttons, row.pitch, row.yaw, row.events)
        raise DamagedError({workspace.locate(name): f"its trunk {at} is missing, or does not fit its frames"})

    return Trunks(starts[-1], shape.trunk_length, shape.vision.image_size, load)


def released_trunks(index: ShardIndex, shape: Architecture) -> Trunks:
    """Return the trunks in some shards of the subset `play`."""

    def load(number: int, into: Pixels | None) -> Example:
        release, (shard, members) = index.release, index.locate(number)
        text, jpeg = read_members(release, shard, members)
        with reading_shard(release.folder.locate(shard.path)):
            trunk = parse_trunk(text, jpeg, release.manifest.tokenizer)
            buttons = [button_mask(tick.buttons) for tick in trunk.actions]
            pitch, yaw = zip(*(tick.camera for tick in trunk.actions), strict=True)
            return example_of(strip_frames(jpeg, shape.vision.image_size, into), buttons, pitch, yaw, trunk.events)

    return Trunks(index.starts[-1], shape.trunk_length, shape.vision.image_size, load)
