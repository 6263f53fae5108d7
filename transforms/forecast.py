"""How much work recordings will be, before any of them is fetched."""

from collections.abc import Sequence
from typing import NamedTuple

from ..schemas.actions import TICKS_PER_SECOND
from ..schemas.recordings import Listing, Summary

# The most that a contractor recording holds. Many are shorter, so a first forecast errs high.
_LINES = 5 * 60 * TICKS_PER_SECOND
_KEPT_SHARE = 0.91
# VPT's README gives 150 GB for a BASALT task, whose index lists about 5,000 episodes; with a 4 kB log line a
# frame, five minutes at the same bit rate come to about this.
_SOURCE_BYTES_A_LINE = 15_000
_STORED_BYTES_A_TICK = 5_800
# This many ingested recordings say more about the rest than the figures above.
_ENOUGH = 3


class Forecast(NamedTuple):
    ticks: int
    download_bytes: int
    stored_bytes: int
    measured: bool


def forecast(listings: Sequence[Listing], seen: Sequence[Summary]) -> Forecast:
    """A local recording is judged by its size, a remote one as an average of those `seen`."""
    measured = len(seen) >= _ENOUGH
    if measured:
        ticks, source_bytes = sum(one.ticks for one in seen), sum(one.source_bytes for one in seen)
        usual_size, ticks_a_byte = source_bytes / len(seen), ticks / source_bytes
        stored_a_tick = sum(one.stored_bytes for one in seen) / ticks
    else:
        usual_size, ticks_a_byte = _LINES * _SOURCE_BYTES_A_LINE, _KEPT_SHARE / _SOURCE_BYTES_A_LINE
        stored_a_tick = _STORED_BYTES_A_TICK
    sizes = [usual_size if one.size is None else one.size for one in listings if one.complete]
    new_ticks = sum(sizes) * ticks_a_byte
    remote = sum(one.size is None for one in listings)
    return Forecast(round(new_ticks), round(remote * usual_size), round(new_ticks * stored_a_tick), measured)
