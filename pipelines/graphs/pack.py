"""Define the transform that groups samples into shards and writes those that are missing."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import apache_beam as beam

from ...schemas.corpus import PackedShard
from ...transforms.corpus.sharding import ShardInputs, ToPack, plan_range, samples_by_range
from ...workspace import packing
from ...workspace.packing import DraftPlace, ToWrite, Wanted
from ..runners.base import Site
from ..runners.work_lists import WorkList
from .coders import coded
from .grouping import GroupByKey
from .steps import StageTransform, count


class Sharding(NamedTuple):
    inputs: ShardInputs
    samples_per_shard: int
    # `range_bits` for each split and generation.
    bits: dict[tuple[str, int], int]
    # The recordings are drafted in so many groups.
    draft_groups: int


class Pack(StageTransform):
    def __init__(self, site: Site, recordings: WorkList, whole_shards: WorkList, sharding: Sharding) -> None:
        super().__init__(site)
        self._recordings, self._whole_shards, self._sharding = recordings, whole_shards, sharding

    def steps(self, root: Any) -> None:
        if self._recordings.parts:
            self._pack_windows(root)
        if self._whole_shards.parts:
            shards = self.read(root, "QaAndPlayShards", self._whole_shards, ToWrite)
            self.attempt(shards, "WriteQaAndPlayShards", partial(_write_whole, self.site, self._sharding), str)

    def _pack_windows(self, root: Any) -> None:
        site, sharding = self.site, self._sharding
        list_samples = beam.FlatMap(partial(samples_by_range, sharding.bits))
        ranges = (
            self.read(root, "Recordings", self._recordings, ToPack)
            | "ListSamples" >> list_samples.with_output_types(tuple[str, ToPack])
            | "GroupByKeyRange" >> GroupByKey(site, ToPack)
        )
        wanted = self.attempt(ranges, "PlanShards", partial(_plan, site, sharding), tuple[str, coded(Wanted)])
        recordings = wanted | "GroupByRecording" >> GroupByKey(site, Wanted)
        drafts = self.attempt(
            recordings, "DraftSamples", partial(_draft, site, sharding), tuple[str, coded(DraftPlace)]
        )
        shards = drafts | "GroupByShard" >> GroupByKey(site, DraftPlace)
        self.attempt(shards, "WriteShards", partial(_write_windows, site, sharding), str)


def _plan(site: Site, sharding: Sharding, group: tuple[str, Iterable[ToPack]]) -> Iterator[tuple[str, Wanted]]:
    planned = list(plan_range(group[1], sharding.inputs, sharding.samples_per_shard, sharding.bits))
    count({"shards_planned": len(planned)})
    for wanted in packing.find_missing(site.workspace, site.folder, planned):
        yield str(zlib.crc32(wanted.sample.key.encode()) % sharding.draft_groups), wanted


def _draft(site: Site, sharding: Sharding, group: tuple[str, Iterable[Wanted]]) -> Iterator[tuple[str, DraftPlace]]:
    return packing.draft_samples(site.workspace, site.folder, sharding.inputs, group[1])


def _write_windows(site: Site, sharding: Sharding, group: tuple[str, Iterable[DraftPlace]]) -> Iterator[str]:
    return _counted(packing.write_window_shard(site.workspace, sharding.inputs, *group))


def _write_whole(site: Site, sharding: Sharding, order: ToWrite) -> Iterator[str]:
    return _counted(packing.write_whole_shard(site.workspace, sharding.inputs, order.shard))


def _counted(marker: PackedShard | None) -> Iterator[str]:
    if marker:
        count({"shards": 1, "samples": marker.samples, "bytes": marker.bytes})
        yield marker.sha256
