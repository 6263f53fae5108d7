"""Forecast how much work recordings will be, before any of them is fetched."""

from collections import Counter
from collections.abc import Callable, Sequence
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
_VIDEO_BYTES, _LOG_BYTES = 27_000, 4_000
# A frame of the usual size, and its share of its trunk's observation.
_STORED_BYTES_A_TICK = 5_500
_TABLE_BYTES_A_TICK = 10
# A frame's bytes grow with this power of its side, which is less than its area does.
_GROWTH = 1.6
# This many ingested recordings say more about the rest than the figures above.
_ENOUGH = 3


class Forecast(NamedTuple):
    # The expected ticks of each recording.
    ticks: list[int]
    download_bytes: int
    stored_bytes: int
    measured: bool


def forecast(
    listings: Sequence[Listing], seen: Sequence[Summary], lines_in: Callable[[Listing], int | None], frame_size: int
) -> Forecast:
    """Judge a recording by the `lines_in` it if those are known, or by its size, or as an average of those `seen`."""
    usual, kept, stored = _LINES, _KEPT_SHARE, _STORED_BYTES_A_TICK
    bytes_a_line = {"": _VIDEO_BYTES + _LOG_BYTES, "video": _LOG_BYTES, "log": _VIDEO_BYTES}
    lines, sizes, counts, ticks, bulk = Counter[str](), Counter[str](), Counter[str](), Counter[str](), 0.0
    for summary in seen:
        counts[lacks := summary.lacks] += 1
        lines[lacks] += summary.lines
        sizes[lacks] += summary.source_bytes
        ticks[lacks] += summary.ticks
        bulk += 0 if lacks == "video" else summary.stored_bytes / _bulk(summary.frame_size)
    bytes_a_line |= {lacks: sizes[lacks] / lines[lacks] for lacks, count in counts.items() if count >= _ENOUGH}
    if counts.total() >= _ENOUGH:
        usual, kept = lines.total() / counts.total(), ticks.total() / lines.total()
    if counts[""] + counts["log"] >= _ENOUGH:
        stored = bulk / (ticks[""] + ticks["log"])

    new, download, disk = [], 0.0, 0.0
    for listing in listings:
        if (length := lines_in(listing)) is None:
            length = usual if listing.size is None else listing.size / bytes_a_line[listing.lacks]
        new.append(round(length if listing.lacks == "log" else kept * length))
        if "://" in listing.video:
            download += length * bytes_a_line[listing.lacks] if listing.size is None else listing.size
        disk += new[-1] * (_TABLE_BYTES_A_TICK if listing.lacks == "video" else stored * _bulk(frame_size))
    return Forecast(new, round(download), round(disk), counts.total() >= _ENOUGH)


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
