"""A workspace's trunks as the tokenizer's input. Importing this imports torch."""

import functools
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ..training.tokenizer.batches import Batch, example_of
from ..training.tokenizer.fitting import Trunks
from .stores import Store
from .trunks import read_frames, read_trunks


def trunks_of(
    workspace: Store, recordings: Sequence[tuple[str, Sequence[int]]], image_size: int, *, cached: int = 0
) -> Trunks:
    """`recordings` gives each one's key and the numbers of its trunks. The last `cached` trunks stay in memory."""
    starts = [0, *accumulate(len(rows) for _, rows in recordings)]
    table_of = functools.lru_cache(maxsize=1)(functools.partial(read_trunks, workspace))

    @functools.lru_cache(maxsize=cached)
    def load(number: int) -> Batch:
        position = bisect_right(starts, number) - 1
        key, rows = recordings[position]
        trunk = table_of(key)[rows[number - starts[position]]]
        return example_of(trunk, read_frames(workspace, key, trunk), image_size)

    return Trunks(starts[-1], load)
