"""Give a DataLoader an order that depends only on the seed and the epoch, so that it can be taken up anywhere."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from torch.utils.data import Sampler

from ..schemas.errors import UsageError
from ..training.loop.shard_order import ShardOrder

# A shard of the subset `play` holds only a dozen recordings.
_MIXED_SHARDS = 32


class ReleaseSampler(Sampler[int]):
    """`ReleaseDataset.sampler` makes one. All processes get the same number of samples, so a few may be repeated."""

    def __init__(self, sizes: Sequence[int], seed: int, rank: int, ranks: int) -> None:
        if seed < 0 or not 0 <= rank < ranks:
            raise UsageError(f"give a seed of 0 or more and a rank below {ranks}, not {seed} and {rank}")
        self._sizes, self._seed, self._rank, self._ranks = list(sizes), seed, rank, ranks
        self._share = -(-sum(sizes) // ranks)
        self.set_epoch(0)

    def set_epoch(self, epoch: int, *, done: int = 0) -> None:
        """Take the order of this epoch, without the first samples, of which this process has `done` so many."""
        if epoch < 0 or not 0 <= done <= self._share:
            raise UsageError(f"give an epoch of 0 or more and up to {self._share} as done, not {epoch} and {done}")
        self._epoch, self._done = epoch, done

    def __len__(self) -> int:
        return self._share - self._done

    def __iter__(self) -> Iterator[int]:
        order, starts, epoch = ShardOrder(self._sizes, _MIXED_SHARDS), [0, *accumulate(self._sizes)], self._epoch
        for turn in range(self._done, self._share):
            shard, number = order.place((turn * self._ranks + self._rank) % order.total, epoch, self._seed)
            yield starts[shard] + number
