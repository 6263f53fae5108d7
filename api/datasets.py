"""Open a release as a PyTorch dataset."""

import functools
import operator
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, SupportsIndex, get_args

import msgspec
import torch
from torch.utils.data import Dataset

from ..schemas.corpus import SPLITS, Shard, Subset
from ..schemas.errors import UsageError
from ..workspace.releases import Release, open_release, require_play
from ..workspace.remembered import is_workspace
from ..workspace.shard_reading import (
    ShardIndex,
    each_sample,
    observations_of,
    parse_sample,
    parse_trunk,
    read_members,
    reading_shard,
)
from ..workspace.stores import Location, open_store
from .sampler import ReleaseSampler
from .stored_frames import stored_frames


class ReleaseDataset(Dataset[dict[str, Any]]):
    """This holds one subset and split of the release at `location`, or of the latest one if that is a workspace.

    An item is a sample's JSON with its `key`. One of the subset `play` adds `frames`. Any other with an image adds
    `observations`: uint8 RGB, as (steps, height, width, 3).
    """

    def __init__(self, location: Location, subset: str = "interaction", split: str = "train") -> None:
        self._index = ShardIndex(*open_subset(location, subset, split))
        protect_from_prune(self._index.release, self)

    @property
    def manifest(self) -> dict[str, Any]:
        """Return the release's manifest.json."""
        return msgspec.json.decode(msgspec.json.encode(self._index.release.manifest))

    def sampler(self, *, seed: int = 0, rank: int = 0, ranks: int = 1) -> ReleaseSampler:
        """Return a shuffled order for a DataLoader, which can go on in mid-epoch. It is one process's share."""
        return ReleaseSampler([shard.samples for shard in self._index.shards], seed, rank, ranks)

    def __len__(self) -> int:
        return self._index.starts[-1]

    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[SupportsIndex]) -> list[dict[str, Any]]:
        """A DataLoader asks for a batch in this way, so a bucket gets its requests side by side."""
        release = self._index.release
        places = [self._index.locate(range(len(self))[operator.index(index)]) for index in indices]
        files = release.folder.map(lambda place: read_members(release, *place), places)
        return [
            _item_of(release, shard, members.key, *own) for (shard, members), own in zip(places, files, strict=True)
        ]


def open_subset(location: Location, subset: str, split: str) -> tuple[Release, list[Shard]]:
    """Open a release, or a workspace's latest, and return it with the shards of one subset and split."""
    for name, value, choices in (("subset", subset, get_args(Subset)), ("split", split, SPLITS)):
        if value not in choices:
            raise UsageError(f"the {name} is one of {', '.join(choices)}, not {value!r}")
    place = open_store(location)
    release = open_release(place, None if is_workspace(place) else place.root)
    if subset == "play":
        require_play(release)
    return release, release.manifest.of_subset(subset, split)


def protect_from_prune(release: Release, reader: object) -> None:
    """Keep `prune` away while `reader` lives. The lock is kept apart from it, so it can still be pickled."""
    reading = ExitStack()
    reading.enter_context(release.folder.reading_release())
    weakref.finalize(reader, reading.close)


def items_of_shard(release: Release, shard: Shard, *, images: bool) -> Iterator[dict[str, Any]]:
    return each_sample(release, shard, functools.partial(_item_of, release, shard, images=images))


def _item_of(
    release: Release, shard: Shard, key: str, text: bytes, jpeg: bytes, *, images: bool = True
) -> dict[str, Any]:
    with reading_shard(release.folder.locate(shard.path)):
        if shard.subset == "play":
            parse_trunk(text, jpeg, release.manifest.tokenizer)
            pictures = {"frames": stored_frames(jpeg)} if images else {}
        else:
            sample = parse_sample(text, shard, release.manifest.tokenizer)
            pixels = observations_of(sample, jpeg, None) if images else None
            pictures = {} if pixels is None else {"observations": torch.from_numpy(pixels)}
    return {"key": key, **msgspec.json.decode(text), **pictures}
