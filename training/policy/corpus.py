"""Read a release's shards as the policy's batches."""

import functools
import math
import os
import tarfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

import msgspec

from ...schemas.corpus import Manifest, Sample, Shard
from ...schemas.errors import OmnijarvisError
from ...schemas.qa import QaSample
from ...transforms.video.pictures import Pixels, unstack_observations
from ..files import Files
from ..loop.feeding import MOST_WORKERS, shuffled
from .batches import Batch, collate
from .sequences import Composer, Stretch, Turn

_OPEN_SHARDS = 2 * MOST_WORKERS


class Read(NamedTuple):
    sample: Sample | QaSample
    images: Sequence[Pixels]


class _OpenShard:
    """Its samples can be read in any order, and by forked workers, since no read moves the file's position."""

    def __init__(self, release: Files, shard: Shard) -> None:
        self._file = release.open(shard.path)
        members: dict[str, dict[str, tuple[int, int]]] = {}
        with tarfile.open(fileobj=self._file, mode="r:") as archive:
            for member in archive:
                key, _, extension = member.name.partition(".")
                members.setdefault(key, {})[extension] = (member.size, member.offset_data)
        if len(members) != shard.samples:
            raise ValueError(f"it has {len(members)} samples, and the manifest says {shard.samples}")
        self._members = list(members.values())

    def read(self, number: int, extension: str) -> bytes:
        """Empty if the sample has no such member."""
        return os.pread(self._file.fileno(), *self._members[number].get(extension, (0, 0)))

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


class Pool:
    """The samples of one kind and split. They lie in the order of a hash, so the first `share` is a random choice."""

    def __init__(self, release: Files, manifest: Manifest, kind: str, split: str, share: float = 1.0) -> None:
        self._release, self._tokenizer = release, manifest.tokenizer
        self._shards = [shard for shard in manifest.of_kind(kind) if shard.split == split and shard.samples]
        self._sizes = [math.ceil(share * shard.samples) for shard in self._shards]
        self._open = functools.lru_cache(_OPEN_SHARDS)(lambda shard: _OpenShard(release, self._shards[shard]))
        self._epoch = functools.lru_cache(_OPEN_SHARDS)(self._shard_order)
        self.total = sum(self._sizes)

    def place(self, position: int, epoch: int, seed: int) -> tuple[int, int]:
        """Which shard, and which of its samples. An epoch shuffles the shards, and the samples within each."""
        order, starts = self._epoch(epoch, seed)
        shard = order[turn := bisect_right(starts, position) - 1]
        return shard, int(shuffled(self._sizes[shard], seed, epoch, shard)[position - starts[turn]])

    def read(self, place: tuple[int, int], image_size: int | None) -> Read:
        """Without an `image_size`, only the texts."""
        shard, number = place
        origin = self._release.locate(self._shards[shard].path)
        try:
            kind = Sample if self._shards[shard].kind == "interaction" else QaSample
            sample = msgspec.json.decode(self._open(shard).read(number, "json"), type=kind)
            if isinstance(sample, Sample):
                self._check(sample, origin)
            if image_size is None:
                return Read(sample, [])
            jpeg = self._open(shard).read(number, "jpg")
            count = len(sample.steps) if isinstance(sample, Sample) else int(bool(jpeg))
            return Read(sample, list(unstack_observations(jpeg, count, image_size)) if count else [])
        except (ValueError, tarfile.TarError, msgspec.DecodeError) as error:
            raise OmnijarvisError(f"{origin} is damaged: {error}") from None

    def _check(self, sample: Sample, origin: str) -> None:
        if sample.tokenizer != self._tokenizer.id:
            raise OmnijarvisError(
                f"{origin} has the tokens of tokenizer {sample.tokenizer}, and its release those of "
                f"tokenizer {self._tokenizer.id}"
            )
        if not sample.steps:
            raise ValueError("a sample has no step")
        for step in sample.steps:
            if not all(0 <= value < size for value, size in zip(step.behavior, self._tokenizer.levels, strict=True)):
                raise ValueError(f"{step.behavior} is no code of the levels {list(self._tokenizer.levels)}")

    def _shard_order(self, epoch: int, seed: int) -> tuple[list[int], list[int]]:
        order = shuffled(len(self._shards), seed, epoch).tolist()
        return order, [0, *accumulate(self._sizes[shard] for shard in order)]


def some_texts(pool: Pool, limit: int) -> Iterator[str]:
    """Those of up to `limit` samples, as sequences spell them."""
    for position in range(min(pool.total, limit)):
        sample = pool.read(pool.place(position, 0, 0), None).sample
        if isinstance(sample, QaSample):
            texts = [sample.question, sample.answer]
        else:
            texts = [
                sample.instruction,
                sample.memory,
                *(t for one in sample.steps for t in (one.caption, one.thought)),
            ]
        yield from (f" {text}" for text in texts)


class Mixture:
    """Interaction samples with QA samples among them, each `qa_weight` times as often as an interaction sample."""

    def __init__(self, play: Pool, qa: Pool, qa_weight: float, composer: Composer, image_size: int) -> None:
        self._pools, self._composer, self._image_size = (play, qa), composer, image_size
        self.total = play.total + qa_weight * qa.total
        self._qa_share = qa_weight * qa.total / self.total

    def keep_in_memory(self) -> None:
        self._sequences = functools.cache(self._sequences)

    def drawn(self, size: int, seed: int, blank_memory: float, processes: int, number: int) -> Batch:
        """Batch `number` of endless passes.

        Batches are dealt to lanes in turn, and each lane reads its own part of a pass. A loader's worker serves
        whole lanes, so the workers fetch different shards.
        """
        lanes, rng = MOST_WORKERS * processes, Random(f"{seed}/{number}")
        turn, lane = divmod(number, lanes)
        sequences: list[Stretch] = []
        for slot in range(turn * size, (turn + 1) * size):
            # The lanes are out of phase, so that even a short run has the right mix.
            before, after = (int((at + lane / lanes) * self._qa_share) for at in (slot, slot + 1))
            kind = after - before
            pool = self._pools[kind]
            part = math.ceil(pool.total / lanes)
            epoch, offset = divmod(before if kind else slot - before, part)
            place = pool.place((lane * part + offset) % pool.total, epoch, seed)
            sequences += self._sequences(kind, place, not kind and rng.random() < blank_memory)
        return collate(sequences)

    def fixed(self, limit: int, size: int) -> Iterator[Batch]:
        """Up to `limit` samples in the mixture's proportions: always the same, and with their memories."""
        questions = math.ceil(limit * self._qa_share)
        for kind, (pool, most) in enumerate(zip(self._pools, (max(limit - questions, 1), questions), strict=True)):
            places = [pool.place(position, 0, 0) for position in range(min(pool.total, most))]
            for start in range(0, len(places), size):
                yield collate([one for at in places[start : start + size] for one in self._sequences(kind, at, False)])

    def _sequences(self, kind: int, place: tuple[int, int], forget: bool) -> list[Stretch]:
        sample, images = self._pools[kind].read(place, self._image_size)
        if isinstance(sample, QaSample):
            return [self._composer.pair(sample.question, images[0] if images else None, sample.answer)]
        turns = (Turn(image, s.caption, s.thought, s.behavior) for image, s in zip(images, sample.steps, strict=True))
        return list(self._composer.interaction(sample.instruction, "" if forget else sample.memory, turns))
