"""A workspace's trunks as the tokenizer's input. Importing this imports torch."""

import functools
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ..training.tokenizer.batches import Batch, example_of
from ..training.tokenizer.fitting import Trunks
from .trunks import read_frames, read_trunks
from .workspace import Workspace


def trunks_of(
    workspace: Workspace, recordings: Sequence[tuple[str, int]], image_size: int, *, cached: int = 0
) -> Trunks:
    """`recordings` gives each one's key and number of trunks. The last `cached` trunks stay in memory."""
    starts = [0, *accumulate(count for _, count in recordings)]

    @functools.lru_cache(maxsize=cached)
    def load(number: int) -> Batch:
        position = bisect_right(starts, number) - 1
        key, row = recordings[position][0], number - starts[position]
        (trunk,) = read_trunks(workspace, key, slice(row, row + 1))
        return example_of(trunk, read_frames(workspace, key, trunk), image_size)

    return Trunks(starts[-1], load)
