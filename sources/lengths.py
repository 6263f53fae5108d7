"""Guess how long recordings are, without reading them whole."""

import zlib
from collections.abc import Callable, Sequence

from ..runtime.spooled import SpooledList
from ..schemas.actions import TICKS_PER_SECOND
from ..schemas.errors import BadRecording, OmnijarvisError
from ..schemas.recordings import Listing
from ..schemas.trunks import Span
from ..transforms.corpus.counting import thin_out
from ..transforms.video.decode import declared_seconds
from ..workspace.stores import is_bucket, is_remote, open_parent

_PIECE = 1 << 16
_GZIP = 16 + zlib.MAX_WBITS
# So many logs in buckets are looked into. The others are judged by their size.
_SAMPLE = 32


def line_guesser(listings: Sequence[Listing]) -> Callable[[Listing], int | None]:
    """Return a function that guesses a recording's lines, or gives None if that would take a download."""
    in_buckets = SpooledList(Listing, (one for one in listings if is_bucket(one.log) and one.lacks != "log"))
    sample = {listing: _guess_lines(listing.log) for listing in thin_out(in_buckets, _SAMPLE)}
    lines_a_byte = sum(sample.values()) / (sum(listing.log_size or 0 for listing in sample) or 1)

    def guess(listing: Listing) -> int | None:
        if listing.length is not None:
            return listing.length
        if not is_remote(listing.video):
            return _ticks_in_video(listing.video) if listing.lacks == "log" else _guess_lines(listing.log)
        if is_bucket(listing.log) and listing.lacks != "log":
            return sample.get(listing, round(lines_a_byte * (listing.log_size or 0)))
        return None

    return guess


def _ticks_in_video(video: str) -> int:
    try:
        with open(video, "rb") as file:
            return round(declared_seconds(file) * TICKS_PER_SECOND)
    except (OSError, BadRecording):
        return 0


def _guess_lines(log: str) -> int:
    """Guess from the log's size and a piece out of its middle. A compressed log is sampled at its start."""
    try:
        store, key = open_parent(log)
        file = store.stat(key)
        if not (file and file.size):
            return 0
        packed = key.lower().endswith(".gz")
        piece = store.read(key, Span(0 if packed else max(file.size - _PIECE, 0) // 2, min(file.size, _PIECE)))
        text = zlib.decompressobj(_GZIP).decompress(piece) if packed else piece
    except (OSError, OmnijarvisError, zlib.error):
        return 0
    return round(file.size * text.count(b"\n") / len(piece))
