"""Join an episode's chunks into one video and one log. A chunk that is missing leaves a gap, and shifts no other."""

import io
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain, repeat
from typing import Any, BinaryIO

import av
import msgspec

from ...schemas.actions import TICKS_PER_SECOND
from ...schemas.errors import BadRecording
from .pickles import load_plain

_TICK = Fraction(1, TICKS_PER_SECOND)
# The header tells all that is needed, so nothing is decoded to find out.
_UNPROBED = {"probesize": "32", "analyzeduration": "0", "fpsprobesize": "0", "codec_whitelist": "none"}


class _State(msgspec.Struct, omit_defaults=True):
    """These fields of a frame have the names of a log's. `hotbar` is left out: the actions have its changes already."""

    xpos: float | None = None
    ypos: float | None = None
    zpos: float | None = None
    yaw: float | None = None
    pitch: float | None = None
    inventory: list[dict[str, str | int]] | None = None
    isGuiOpen: bool | None = None
    isGuiInventory: bool | None = None
    # The cursor is drawn already. Where a set does not say that a menu is open, a cursor does.
    cursor_x: float = 0
    cursor_y: float = 0
    # How much each of the game's counters rose, in the sets that tell.
    events: dict[str, int] | None = None
    # The line gets these two.
    action: Any = None
    stats: Any = None


def write_video(chunks: Iterable[bytes], chunk_size: int, file: BinaryIO) -> None:
    """Copy the chunks' H.264 as it is, so that it loses nothing more and is decoded only once."""
    with av.open(file, "w", format="mp4", container_options={"fflags": "+bitexact"}) as output:
        stream = None
        for number, chunk in enumerate(chunks):
            try:
                with av.open(io.BytesIO(chunk), "r", format="mp4", container_options=_UNPROBED) as source:
                    packets = [packet for packet in source.demux(video=0) if packet.size]
                    if len(packets) != chunk_size:
                        continue
                    if stream is None:
                        stream = output.add_stream_from_template(source.streams.video[0])
                        stream.time_base = _TICK
                    # Frames are numbered by their order, whatever rate the chunk declares.
                    first, shown = number * chunk_size, sorted(packet.pts or 0 for packet in packets)
                    for position, packet in enumerate(packets):
                        packet.pts, packet.dts = first + shown.index(packet.pts or 0), first + position - chunk_size
                        packet.time_base, packet.duration, packet.stream = _TICK, 1, stream
                        output.mux_one(packet)
            except (av.FFmpegError, IndexError):
                continue
    if not file.tell():
        raise BadRecording("undecodable_video", "none of its chunks is a video: fetch the set again")


def write_log(actions: Iterable[bytes], states: Iterable[bytes] | None, chunk_size: int, file: BinaryIO) -> None:
    counters, encoder = Counter[str](), msgspec.json.Encoder()
    for number, (action_chunk, state_chunk) in enumerate(zip(actions, chain(states or (), repeat(b"")), strict=False)):
        if not action_chunk:
            file.write(b"null\n" * chunk_size)
            continue
        try:
            columns = msgspec.convert(load_plain(action_chunk), dict[str, list[int | float | bool | list[float]]])
            known = msgspec.convert(load_plain(state_chunk), list[_State], strict=False) if state_chunk else None
            lines = known or [_State() for _ in range(chunk_size)]
            if {len(lines), *map(len, columns.values())} != {chunk_size}:
                raise ValueError(f"it does not have {chunk_size} frames")
        except ValueError as error:
            raise BadRecording("unreadable_lmdb", f"the chunk at frame {number * chunk_size}: {error}") from None
        for line, values in zip(lines, zip(*columns.values(), strict=True), strict=True):
            line.action = {name: value for name, value in zip(columns, values, strict=True) if value}
            if known and line.isGuiOpen is None:
                line.isGuiOpen = bool(line.cursor_x or line.cursor_y)
            if line.events is not None:
                counters.update({name: rise for name, rise in line.events.items() if rise > 0})
            line.stats, line.events = None if line.events is None else dict(counters), None
        file.write(encoder.encode_lines(lines))
