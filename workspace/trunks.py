"""Read a recording's trunks, images and tokens."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeVar

import msgspec
import pyarrow as pa

from ..schemas.arrow import TOKENS, TRUNKS
from ..schemas.errors import DamagedError
from ..schemas.recordings import Ingested
from ..schemas.texts import Window
from ..schemas.trunks import Event, Span, Trunk
from ..transforms.corpus.archives import from_parquet
from ..transforms.corpus.windows import windows_of
from ..transforms.video.pictures import Pixels, grey_view, strip_frames, unstack_observations
from . import layout
from .stores import Store

T = TypeVar("T", bound=msgspec.Struct)
ALL = slice(None)
# A real night has up to 11, and a spruce forest by day 15 or more.
_DARK = 12


class _Events(msgspec.Struct):
    events: list[Event]


class _Tokens(msgspec.Struct):
    behavior: list[int]


def read_rows(workspace: Store, key: str, schema: pa.Schema, kind: type[T], rows: slice = ALL) -> list[T]:
    """Return rows of a Parquet file as records of this `kind`. Only the columns that it has fields for are decoded."""
    table = from_parquet(workspace.read(key), schema, workspace.locate(key), list(kind.__struct_fields__))
    return records_of(workspace, key, table[rows], kind)


def records_of(workspace: Store, key: str, table: pa.Table, kind: type[T]) -> list[T]:
    """Convert rows of the file `key`. A file of 1.0.0 has no checksum, so its damage shows only here."""
    with _decoding(workspace, key):
        # Arrow can give maps as dictionaries itself, but then takes twenty times as long for every column.
        rows, maps = table.to_pylist(), [field.name for field in table.schema if pa.types.is_map(field.type)]
        for row in rows:
            row |= {name: dict(row[name]) for name in maps if row[name] is not None}
        records = msgspec.convert(rows, list[kind])
        for record in records:
            if isinstance(record, Trunk) and not _is_whole(record):
                raise ValueError("a trunk's ticks and actions differ in number")
    return records


def read_trunks(workspace: Store, key: str, rows: slice = ALL) -> list[Trunk]:
    return read_rows(workspace, layout.trunk_table(key), TRUNKS, Trunk, rows)


def trunks_by_first_tick(workspace: Store, key: str) -> dict[int, Trunk]:
    """Return none if the trunks are lost or damaged, since a sample can be shown without them."""
    try:
        return {trunk.ticks[0]: trunk for trunk in read_trunks(workspace, key)}
    except (FileNotFoundError, DamagedError):
        return {}


def read_events(workspace: Store, key: str) -> list[list[Event]]:
    """Return each trunk's events, in order."""
    return [row.events for row in read_rows(workspace, layout.trunk_table(key), TRUNKS, _Events)]


class Recording(Protocol):
    """An Entry has these, and so has the smaller record that `pack` sends to its workers."""

    @property
    def id(self) -> str: ...
    @property
    def key(self) -> str: ...
    @property
    def task(self) -> str | None: ...
    @property
    def trunks(self) -> int: ...


def read_windows(workspace: Store, recording: Recording, size: int) -> list[Window]:
    marker = workspace.require(layout.trunk_marker(recording.key), Ingested)
    trunks = read_trunks(workspace, recording.key)
    if len(trunks) != recording.trunks:
        raise DamagedError({workspace.locate(layout.trunk_table(recording.key)): "it has too many or too few trunks"})
    windows = windows_of(recording.id, recording.task, marker.history, trunks, size)
    return [msgspec.structs.replace(window, action_source=marker.summary.action_source) for window in windows]


def read_play(workspace: Store, recording: Recording) -> Window:
    """Return the whole recording as one window."""
    return read_windows(workspace, recording, recording.trunks)[0]


def read_tokens(workspace: Store, tokenizer_id: str, key: str, rows: range) -> list[list[int]]:
    """Return the behaviour tokens of the trunks with these numbers."""
    name = layout.tokens(tokenizer_id, key)
    tokens = [row.behavior for row in read_rows(workspace, name, TOKENS, _Tokens, slice(rows.start, rows.stop))]
    if len(tokens) < len(rows):
        raise DamagedError({workspace.locate(name): "it has too few rows"})
    return tokens


def read_frames(
    workspace: Store, key: str, frames: Span, size: int | None = None, into: Pixels | None = None
) -> Pixels:
    """Read one trunk's frames without the rest of its recording, as RGB (ticks, size, size, 3)."""
    return read_strip(workspace, key, frames, lambda jpeg: strip_frames(jpeg, size, into))


def read_strip(workspace: Store, key: str, frames: Span, decode: Callable[[bytes], Pixels]) -> Pixels:
    with _decoding(workspace, layout.trunk_media(key)):
        return decode(workspace.read(layout.trunk_media(key), frames))


def read_observation(workspace: Store, key: str, trunk: Trunk) -> Pixels:
    with _decoding(workspace, layout.trunk_media(key)):
        return unstack_observations(workspace.read(layout.trunk_media(key), trunk.observation), 1, None)[0]


@contextmanager
def reading_observations(workspace: Store, key: str, observations: Sequence[Span]) -> Iterator[list[bytes]]:
    """Yield these JPEGs. If one of them then does not decode, that is put down to their file."""
    with _decoding(workspace, layout.trunk_media(key)):
        yield workspace.read_spans(layout.trunk_media(key), observations)


def dark_trunks(workspace: Store, key: str, trunks: Sequence[Trunk]) -> set[int]:
    """Return the numbers of the trunks whose observation is dark."""
    with reading_observations(workspace, key, [trunk.observation for trunk in trunks]) as jpegs:
        return {number for number, jpeg in enumerate(jpegs) if grey_view(jpeg).mean() < _DARK}


@contextmanager
def _decoding(workspace: Store, file: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, msgspec.ValidationError) as error:
        raise DamagedError({workspace.locate(file): str(error)}) from None


def _is_whole(trunk: Trunk) -> bool:
    return {len(column) for column in (trunk.buttons, trunk.pitch, trunk.yaw, trunk.gui)} == {len(trunk.ticks)} != {0}
