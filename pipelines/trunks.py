"""Read a recording's trunks, images and tokens."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa

from ..schemas.arrow import TOKENS, TRUNKS
from ..schemas.errors import OmnijarvisError
from ..schemas.recordings import Entry, Ingested
from ..schemas.texts import Window
from ..schemas.trunks import FRAME_SIZE, Event, Span, Trunk
from ..transforms.archives import from_parquet
from ..transforms.video.pictures import Pixels, stack_observations, strip_frames, unstack_observations
from ..transforms.windows import totals, windows_of
from . import layout
from .stores import Store

ALL = slice(None)


def read_table(workspace: Store, key: str, schema: pa.Schema, rows: slice = ALL) -> list[dict[str, Any]]:
    return from_parquet(workspace.read(key), schema, workspace.locate(key))[rows].to_pylist(maps_as_pydicts="strict")


def read_trunks(workspace: Store, key: str, rows: slice = ALL) -> list[Trunk]:
    return msgspec.convert(read_table(workspace, layout.trunk_table(key), TRUNKS, rows), list[Trunk])


def read_events(workspace: Store, key: str) -> list[list[Event]]:
    """Those of each trunk."""
    table = layout.trunk_table(key)
    events = from_parquet(workspace.read(table), TRUNKS, workspace.locate(table), ["events"])["events"]
    return msgspec.convert(events.to_pylist(), list[list[Event]])


def read_windows(workspace: Store, entry: Entry, size: int) -> list[Window]:
    history = workspace.require(layout.trunk_marker(entry.key), Ingested).history
    return windows_of(entry.id, entry.listing.task, history, read_trunks(workspace, entry.key), size)


def read_window(workspace: Store, recording: str, key: str, task: str | None, number: int, size: int) -> Window:
    """One window. Of the trunks before it, only the events are decoded."""
    name, start = layout.trunk_table(key), number * size
    table = from_parquet(workspace.read(name), TRUNKS, workspace.locate(name))
    earlier = msgspec.convert(table["events"][:start].to_pylist(), list[list[Event]])
    history = workspace.require(layout.trunk_marker(key), Ingested).history
    trunks = msgspec.convert(table[start : start + size].to_pylist(maps_as_pydicts="strict"), list[Trunk])
    return Window(recording, number, task, totals(chain(history, *earlier)), trunks)


def read_tokens(workspace: Store, tokenizer_id: str, key: str) -> list[list[int]]:
    return [row["behavior"] for row in read_table(workspace, layout.tokens(tokenizer_id, key), TOKENS)]


def read_frames(workspace: Store, key: str, frames: Span, size: int = FRAME_SIZE, into: Pixels | None = None) -> Pixels:
    """One trunk's frames, read without the rest of its recording: (ticks, size, size, 3), RGB."""
    with _decoding(workspace, key):
        return strip_frames(workspace.read(layout.trunk_media(key), frames), size, into)


def read_observation(workspace: Store, key: str, trunk: Trunk) -> Pixels:
    with _decoding(workspace, key):
        return unstack_observations(workspace.read(layout.trunk_media(key), trunk.observation), 1, None)[0]


def read_observations(workspace: Store, key: str, trunks: Sequence[Trunk]) -> bytes:
    """One JPEG with the trunks' observations top to bottom."""
    with _decoding(workspace, key):
        return stack_observations([workspace.read(layout.trunk_media(key), one.observation) for one in trunks])


@contextmanager
def _decoding(workspace: Store, key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        path = workspace.locate(layout.trunk_media(key))
        raise OmnijarvisError(f"{path} is damaged ({error}): delete it and run again") from None
