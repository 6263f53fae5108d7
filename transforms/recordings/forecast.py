"""Forecast how much work recordings will be, before any of them is fetched."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from ...schemas.actions import BIT, TICKS_PER_SECOND
from ...schemas.llm import Image
from ...schemas.recordings import Listing, Summary
from ...schemas.texts import Window
from ...schemas.trunks import FRAME_SIZE, Event, Pose, Span, Tally, Trunk

# The most that a contractor recording holds. Many are shorter, so a first forecast errs high.
_LINES = 5 * 60 * TICKS_PER_SECOND
_KEPT_SHARE = 0.91
# A line comes with 27 kB of video, which is 4.3 Mbit/s, and in late play takes 4 kB of log.
_SOURCE_BYTES_A_LINE = 31_000
# A frame of the usual size, and its share of its trunk's observation.
_STORED_BYTES_A_TICK = 5_500
# A frame's bytes grow with this power of its side, which is less than its area does.
_GROWTH = 1.6
# This many ingested recordings say more about the rest than the figures above.
_ENOUGH = 3


class Forecast(NamedTuple):
    # The expected ticks of each recording that has both its files.
    ticks: list[int]
    download_bytes: int
    stored_bytes: int
    measured: bool


def forecast(
    listings: Sequence[Listing], seen: Sequence[Summary], lines_in: Callable[[Listing], int], frame_size: int
) -> Forecast:
    """Judge a recording of known size by the `lines_in` its log, and any other as an average of those `seen`."""
    measured = len(seen) >= _ENOUGH
    lines, size, kept, stored = _LINES, _LINES * _SOURCE_BYTES_A_LINE, _KEPT_SHARE, _STORED_BYTES_A_TICK
    if measured:
        ticks = sum(summary.ticks for summary in seen)
        lines = fmean(summary.lines for summary in seen)
        size = fmean(summary.source_bytes for summary in seen)
        kept, stored = (
            ticks / (lines * len(seen)),
            sum(summary.stored_bytes / _bulk(summary.frame_size) for summary in seen) / ticks,
        )
    new = [
        round(kept * (lines if listing.size is None else lines_in(listing))) for listing in listings if listing.complete
    ]
    download = sum(size if listing.size is None else listing.size for listing in listings if "://" in listing.video)
    return Forecast(new, round(download), round(sum(new) * stored * _bulk(frame_size)), measured)


def _bulk(frame_size: int) -> float:
    return (frame_size / FRAME_SIZE) ** _GROWTH


def typical_window(trunks: int) -> tuple[Window, Image]:
    """Return a window from the middle of a game, and one of its observations, to size requests by."""
    items = "cobblestone dirt oak_planks stick coal torch iron_ore andesite crafting_table stone_pickaxe wooden_axe"
    inventory: dict[str, int] = dict.fromkeys(items.split(), 12)
    nowhere = Span(0, 0)
    history = [Tally(kind, name, 24) for name in inventory for kind in ("mine_block", "craft_item")]
    events = [Event(0, "mine_block", "stone", 4), Event(0, "pickup", "cobblestone", 4)]
    start, end = Pose(0, 40, 0, 0, 30), Pose(9, 36, 0, 0, 30)
    after, buttons = inventory | {"cobblestone": 16}, BIT["attack"] | BIT["forward"]
    trunk = Trunk([0], [buttons], [0], [90], [False], events, inventory, after, "world", start, end, nowhere, nowhere)
    return Window("", 0, None, history, [trunk] * trunks), Image("", "", nowhere)
