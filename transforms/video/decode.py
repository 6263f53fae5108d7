"""Stream a video's frames, each under its true number even when others are damaged."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

from ...schemas.errors import BadRecording
from ..recordings import limits
from .pictures import Picture, picture_of
from .timeline import Timeline, timeline_of

# FFmpeg goes by content, and some formats (playlists) make it open other files and URLs.
_CONTAINERS = {"format_whitelist": "mov,mp4,matroska,webm,avi", "fpsprobesize": "0"}
# AVI has only the times at which frames are decoded. With these codecs, one may be shown up to so many frames later.
_REORDERING_CODECS, _REORDERED_FRAMES = ("h264", "hevc"), 4


@dataclass(frozen=True)
class Video:
    stream: VideoStream
    # When each frame is shown, in seconds and in order. Damaged frames are among them.
    times: list[float]

    def timeline(self, lines: int | None = None) -> Timeline:
        """Number the frames for a log of so many `lines`."""
        timeline = timeline_of(self.times, lines)
        if lines is not None and timeline.length > limits.FRAMES:
            raise _too_long()
        return timeline

    def pictures(self, timeline: Timeline) -> Iterator[tuple[int, Picture]]:
        """Yield the number and the upright picture of every sound frame."""
        numbers, size, matrix = timeline.numbers, None, None
        # There, a gap shows some frames after its true place, so those just before it have no certain number.
        doubt = _REORDERED_FRAMES if _lacks_display_times(self.stream) and self.stream.codec_context.has_b_frames else 0
        for position, frame in self._frames():
            if size is None:
                size, matrix = (frame.width, frame.height), _display_matrix(frame)
                check_size(*size)
            elif size != (frame.width, frame.height):
                raise undecodable(f"its size changes at frame {position}")
            ahead = min(position + doubt, len(numbers) - 1)
            if position <= ahead and numbers[ahead] - numbers[position] == ahead - position:
                picture = picture_of(frame)
                yield numbers[position], picture if matrix is None else _as_displayed(picture, matrix)

    def _frames(self) -> Iterator[tuple[int, VideoFrame]]:
        """Yield every sound frame with its position in `times`. Damage lasts until the next key frame."""
        # Packets go in in decoding order. Any whose time has passed without a frame coming out was lost.
        waiting: list[int] = []
        damaged_at: int | None = None
        passed, in_avi = 0, self.stream.container.format.name == "avi"
        # None drains the decoder.
        for packet in chain(_packets(self.stream), [None]):
            if packet is not None and packet.pts is not None and not packet.is_discard:
                heapq.heappush(waiting, packet.pts)
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                damaged_at = max(waiting, default=damaged_at)
                continue
            for frame in frames:
                if frame.pts is None or not waiting:
                    continue
                # In AVI, the order in which frames come out is surer than their guessed times, but for a key frame's.
                time = max(frame.pts * frame.key_frame, waiting[0]) if in_avi else frame.pts
                if time < waiting[0]:
                    continue
                while waiting and waiting[0] < time:
                    damaged_at = max(heapq.heappop(waiting), damaged_at or 0)
                    passed += 1
                if waiting:
                    heapq.heappop(waiting)
                passed += 1
                if frame.is_corrupt:
                    damaged_at = max(time, damaged_at or 0)
                elif damaged_at is not None and frame.key_frame and time > damaged_at:
                    damaged_at = None
                if damaged_at is None:
                    yield passed - 1, frame


@contextmanager
def open_video(file: BinaryIO) -> Iterator[Video]:
    start = file.read(256).lstrip()
    if start[:1] in (b"<", b"{") or start.startswith(b"version https://git-lfs"):
        raise BadRecording("not_a_video", "this is text, such as an error page, not a video: download it again")
    # A first pass decodes nothing, and gathers the timestamps: a frame's number may depend on those of later ones.
    with _video_stream(file) as stream:
        stamps = sorted(packet.pts for packet in _packets(stream) if packet.pts is not None and not packet.is_discard)
        unit = float(stream.time_base or 0)
    with _video_stream(file) as stream:
        # Workers supply the parallelism. Without `explode`, the decoder paints over damage and says nothing.
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"err_detect": "explode", "max_pixels": str(2 * limits.WIDTH * limits.HEIGHT)}
        yield Video(stream, [stamp * unit for stamp in stamps])


def declared_seconds(file: BinaryIO) -> float:
    """Return how long a video lasts by its header, or 0 if that does not tell."""
    with _video_stream(file) as stream:
        assert isinstance(stream.container, InputContainer)
        return (stream.container.duration or 0) / av.time_base


@contextmanager
def _video_stream(file: BinaryIO) -> Iterator[VideoStream]:
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=_CONTAINERS, metadata_errors="ignore")
    except av.FFmpegError as error:
        raise undecodable(error.strerror or "unknown format") from None
    with container:
        stream = next(iter(container.streams.video), None)
        if stream is None or stream.codec_context is None:
            raise undecodable("no video stream")
        check_size(stream.width, stream.height)
        if stream.frames > limits.FRAMES:
            raise _too_long()
        yield stream


def _packets(stream: VideoStream) -> Iterator[av.Packet]:
    """Yield every packet that holds something. A file that is cut short just ends."""
    assert isinstance(stream.container, InputContainer)
    by_decoding_time = _lacks_display_times(stream)
    with suppress(av.FFmpegError):
        for count, packet in enumerate(stream.container.demux(stream)):
            if count > limits.FRAMES:
                raise _too_long()
            if by_decoding_time:
                packet.pts = packet.dts
            if packet.size:
                yield packet


def _lacks_display_times(stream: VideoStream) -> bool:
    return stream.container.format.name == "avi" and stream.codec_context.name in _REORDERING_CODECS


def _display_matrix(frame: VideoFrame) -> tuple[int, int, int, int] | None:
    """Return the turn or mirroring that players apply, as FFmpeg's a, b, c, d: (x, y) goes to (ax + cy, bx + dy)."""
    if (data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return None
    a, b, _, c, d = np.frombuffer(bytes(data), np.int32)[:5].tolist()
    if any((a, d)) and any((b, c)):
        raise undecodable("its rotation flag is not a quarter or half turn")
    return a, b, c, d


def _as_displayed(picture: Picture, matrix: tuple[int, int, int, int]) -> Picture:
    a, b, c, d = matrix
    across, down = (-1 if factor < 0 else 1 for factor in (a + c, b + d))
    return Picture(*(np.ascontiguousarray((plane.T if b else plane)[::down, ::across]) for plane in picture))


def check_size(width: int, height: int) -> None:
    if width > limits.WIDTH or height > limits.HEIGHT:
        limit = f"{limits.WIDTH}x{limits.HEIGHT}"
        raise BadRecording("over_limit", f"the video is {width}x{height}, above the {limit} limit: scale it down")


def undecodable(cause: str) -> BadRecording:
    return BadRecording("undecodable_video", f"the video does not decode ({cause}): fetch or encode it again")


def _too_long() -> BadRecording:
    return BadRecording("over_limit", f"the video has more than {limits.FRAMES:,} frames: cut it into parts")
