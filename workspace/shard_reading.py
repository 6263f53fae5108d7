"""Find and decode the samples in a release's shards."""

import io
import os
import tarfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec

from ..schemas.checksums import MISMATCH, sha256_of
from ..schemas.corpus import PlayTrunk, Sample, Shard, TokenizerRef
from ..schemas.errors import DamagedError
from ..schemas.qa import QaSample
from ..schemas.tables import schema_of
from ..schemas.tokenizer import is_code
from ..schemas.trunks import Span
from ..transforms.video.pictures import Pixels, strip_shape, unstack_observations
from .releases import Release
from .stores import Store
from .trunks import read_rows

T = TypeVar("T")
_ABSENT = Span(0, 0)


class Members(NamedTuple):
    """This tells where one sample's files lie in its shard. The span of a file that it lacks is empty."""

    key: str
    json: Span
    jpg: Span


class _Place(msgspec.Struct):
    key: str
    json_at: Span
    image_at: Span | None


class _FileInParts(io.RawIOBase):
    """This file fetches only the bytes that are read from it."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key, self._position = store, key, 0

    def seek(self, offset: int, _whence: int = io.SEEK_SET, /) -> int:
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        # `tarfile` reads the byte before each header, only to see that the file is not cut short.
        data = b"\0" if size == 1 else self._store.read(self._key, Span(self._position, size))
        self._position += size
        return data


def index_shard(file: BinaryIO, shard: Shard) -> list[Members]:
    found: dict[str, dict[str, Span]] = {}
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            key, _, extension = member.name.partition(".")
            found.setdefault(key, {})[extension] = Span(member.offset_data, member.size)
    return _all_of(
        shard, [Members(key, own.get("json", _ABSENT), own.get("jpg", _ABSENT)) for key, own in found.items()]
    )


def find_members(release: Release, shard: Shard) -> list[Members]:
    """Return where a shard's samples lie, without fetching it."""
    folder = release.folder
    with reading_shard(folder.locate(shard.path)):
        if folder.remote and shard.tables:
            table = shard.tables[0].name
            places = read_rows(folder, shard.table_path(table), schema_of(table, release.manifest.settings), _Place)
            return _all_of(shard, [Members(place.key, place.json_at, place.image_at or _ABSENT) for place in places])
        file: Any = _FileInParts(folder, shard.path) if folder.remote else folder.open(shard.path)
        with file:
            return index_shard(file, shard)


def _all_of(shard: Shard, members: list[Members]) -> list[Members]:
    if len(members) != shard.samples:
        raise ValueError(f"it has {len(members)} samples, and the manifest says {shard.samples}")
    return members


def read_members(release: Release, shard: Shard, members: Members) -> tuple[bytes, bytes]:
    """Return a sample's JSON and its image, which may be empty. That takes one request."""
    if not (members.jpg.size and members.json.size):
        return release.folder.read(shard.path, members.json), b""
    text, jpeg = release.folder.read_spans(shard.path, [members.json, members.jpg])
    return text, jpeg


def each_sample(
    release: Release, shard: Shard, decode: Callable[[str, bytes, bytes], T], *, verify: bool = False
) -> Iterator[T]:
    """Yield what `decode` makes of the key, the JSON and the image of each sample in a shard."""
    with reading_shard(origin := release.folder.locate(shard.path)), release.folder.open(shard.path) as file:
        if verify and sha256_of(file) != shard.sha256:
            raise DamagedError({origin: MISMATCH})
        for key, *spans in index_shard(file, shard):
            yield decode(key, *(os.pread(file.fileno(), span.size, span.offset) for span in spans))


def parse_sample(data: bytes, shard: Shard, tokenizer: TokenizerRef) -> Sample | QaSample:
    if shard.kind == "qa":
        return msgspec.json.decode(data, type=QaSample)
    sample = msgspec.json.decode(data, type=Sample)
    if not sample.steps:
        raise ValueError("a sample has no step")
    _check_tokens(sample.tokenizer, [step.behavior for step in sample.steps], tokenizer)
    return sample


def parse_trunk(data: bytes, jpeg: bytes, tokenizer: TokenizerRef) -> PlayTrunk:
    trunk = msgspec.json.decode(data, type=PlayTrunk)
    _check_tokens(trunk.tokenizer, [trunk.behavior], tokenizer)
    if not len(trunk.ticks) == len(trunk.actions) == strip_shape(jpeg)[0] <= tokenizer.trunk_length:
        raise ValueError("a trunk does not have one frame and one action for each tick")
    return trunk


def _check_tokens(made_by: str, codes: list[list[int]], tokenizer: TokenizerRef) -> None:
    if made_by != tokenizer.id:
        raise ValueError(f"it has the tokens of tokenizer {made_by}, and its release those of tokenizer {tokenizer.id}")
    for code in codes:
        if not is_code(code, tokenizer.levels):
            raise ValueError(f"{code} is no code of the levels {list(tokenizer.levels)}")


def observations_of(sample: Sample | QaSample, jpeg: bytes, size: int | None) -> Pixels | None:
    """Decode a sample's image, if it has one. With a `size`, the observations may shrink, but not below that."""
    if isinstance(sample, QaSample):
        return unstack_observations(jpeg, 1, size) if jpeg else None
    return unstack_observations(jpeg, len(sample.steps), size)


@contextmanager
def reading_shard(origin: str) -> Iterator[None]:
    """Name the file in what the functions above raise."""
    try:
        yield
    except (ValueError, tarfile.TarError, msgspec.DecodeError) as error:
        raise DamagedError({origin: str(error)}) from None


class ShardIndex:
    """This finds the samples of some shards by their numbers. It holds no open file, so any process can take it."""

    def __init__(self, release: Release, shards: list[Shard]) -> None:
        self.release, self.shards = release, shards
        # The number of each shard's first sample, and last the number of all.
        self.starts = [0, *accumulate(shard.samples for shard in shards)]
        self._members: dict[int, list[Members]] = {}

    def locate(self, number: int) -> tuple[Shard, Members]:
        position = bisect_right(self.starts, number) - 1
        if position not in self._members:
            self._members[position] = find_members(self.release, self.shards[position])
        return self.shards[position], self._members[position][number - self.starts[position]]
