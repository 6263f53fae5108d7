"""Shuffle the samples of many shards in such a way that only a few shards are in use at a time."""

import functools
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from .data_loading import MOST_WORKERS, shuffled


class ShardOrder:
    def __init__(self, sizes: Sequence[int], mixed: int) -> None:
        """The shards have these `sizes`, and the samples of so many of them are `mixed`."""
        self._sizes, self._mixed, self.total = tuple(sizes), mixed, sum(sizes)
        self._epoch = functools.lru_cache(2 * MOST_WORKERS)(self._shards_in_order)

    def place(self, position: int, epoch: int, seed: int) -> tuple[int, int]:
        """Return a shard and a sample in it. An epoch shuffles the shards, and the samples of those read together."""
        order, starts = self._epoch(epoch, seed)
        first = (bisect_right(starts, position) - 1) // self._mixed * self._mixed
        start, end = starts[first], starts[min(first + self._mixed, len(order))]
        position = start + int(shuffled(end - start, seed, epoch, order[first])[position - start])
        return order[turn := bisect_right(starts, position) - 1], position - starts[turn]

    def _shards_in_order(self, epoch: int, seed: int) -> tuple[list[int], list[int]]:
        order = shuffled(len(self._sizes), seed, epoch).tolist()
        return order, [0, *accumulate(self._sizes[shard] for shard in order)]
