"""Read a release's samples of one kind and split, in the order of each epoch."""

import functools
import math
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...schemas.corpus import Manifest, Sample, Shard
from ...schemas.qa import QaSample
from ...schemas.texts import CORE_TEXTS
from ...schemas.trunks import Span
from ...transforms.corpus.samples import texts_of
from ...transforms.video.pictures import Pixels
from ...workspace.shard_reading import index_shard, observations_of, parse_sample, reading_shard
from ...workspace.stores import Store
from ..loop.data_loading import MOST_WORKERS
from ..loop.shard_order import ShardOrder

_OPEN_SHARDS = 2 * MOST_WORKERS
# An appended shard holds one night's recordings, so in such a release this many shards are read at a time.
_MIXED_SHARDS = 4


class Read(NamedTuple):
    sample: Sample | QaSample
    images: Sequence[Pixels]


class _OpenShard:
    """Samples can be read in any order, and by forked workers, since no read moves the file's position."""

    def __init__(self, release: Store, shard: Shard) -> None:
        self._file = release.open(shard.path)
        self.members = index_shard(self._file, shard)

    def read(self, span: Span) -> bytes:
        return os.pread(self._file.fileno(), span.size, span.offset)

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


class SampleReader:
    """Samples lie in the order of a hash, so the first `share` is a random choice."""

    def __init__(self, release: Store, manifest: Manifest, kind: str, split: str, share: float = 1.0) -> None:
        self._release, self._tokenizer = release, manifest.tokenizer
        self._shards = [shard for shard in manifest.of_kind(kind) if shard.split == split and shard.samples]
        mixed = _MIXED_SHARDS if manifest.settings.sharding == "append" else 1
        self._open = functools.lru_cache(mixed * _OPEN_SHARDS)(lambda shard: _OpenShard(release, self._shards[shard]))
        order = ShardOrder([math.ceil(share * shard.samples) for shard in self._shards], mixed)
        self.total, self.place = order.total, order.place

    def read(self, place: tuple[int, int], image_size: int | None) -> Read:
        """Read one sample. Without an `image_size`, only its texts are read."""
        shard, number = place
        with reading_shard(self._release.locate(self._shards[shard].path)):
            file = self._open(shard)
            sample = parse_sample(file.read(file.members[number].json), self._shards[shard], self._tokenizer)
            images = observations_of(sample, file.read(file.members[number].jpg), image_size) if image_size else None
        return Read(sample, [] if images is None else list(images))


def some_texts(pool: SampleReader, limit: int) -> Iterator[str]:
    """Yield the texts of up to `limit` samples, as sequences spell them."""
    for position in range(min(pool.total, limit)):
        sample = pool.read(pool.place(position, 0, 0), None).sample
        if isinstance(sample, QaSample):
            texts = [sample.question, sample.answer]
        else:
            texts = [text.text for text in texts_of(sample) if text.kind in CORE_TEXTS]
        yield from (f" {text}" for text in texts)
