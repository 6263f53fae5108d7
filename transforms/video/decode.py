"""Stream a video's frames, each under its true number even when others are damaged."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

import av
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

from ...schemas.errors import BadRecording
from .. import limits

# FFmpeg goes by content, and some formats (playlists) make it open other files and URLs.
_CONTAINERS = {"format_whitelist": "mov,mp4,matroska,webm", "fpsprobesize": "0"}


@dataclass
class Video:
    container: InputContainer
    stream: VideoStream
    # How many frames `frames` has passed, damaged ones included.
    length: int = 0

    @property
    def declared_length(self) -> int:
        """0 if the container does not say."""
        return self.stream.frames

    @property
    def rate(self) -> float:
        return float(self.stream.average_rate or self.stream.guessed_rate or 0)

    def frames(self) -> Iterator[tuple[int, VideoFrame]]:
        """Yield (number, frame) for every sound frame. Damage lasts until the next key frame."""
        # Packets go in in decoding order. Any whose time has passed without a frame coming out was lost.
        waiting: list[int] = []
        damaged_at: int | None = None
        for packet in self._packets():
            if packet is not None and packet.pts is not None and not packet.is_discard:
                heapq.heappush(waiting, packet.pts)
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                damaged_at = max(waiting, default=damaged_at)
                continue
            for frame in frames:
                if frame.pts is None or not waiting or frame.pts < waiting[0]:
                    continue
                while waiting and waiting[0] < frame.pts:
                    damaged_at = max(heapq.heappop(waiting), damaged_at or 0)
                    self.length += 1
                if waiting:
                    heapq.heappop(waiting)
                self.length += 1
                if frame.is_corrupt:
                    damaged_at = max(frame.pts, damaged_at or 0)
                elif damaged_at is not None and frame.key_frame and frame.pts > damaged_at:
                    damaged_at = None
                if damaged_at is None:
                    yield self.length - 1, frame
        self.length += len(waiting)

    def _packets(self) -> Iterator[av.Packet | None]:
        """Every packet, then None to drain the decoder. A file that is cut short just ends."""
        try:
            for count, packet in enumerate(self.container.demux(self.stream)):
                if count > limits.FRAMES:
                    raise _too_long()
                if packet.size:
                    yield packet
        except av.FFmpegError:
            pass
        yield None


@contextmanager
def open_video(file: BinaryIO) -> Iterator[Video]:
    start = file.read(256).lstrip()
    file.seek(0)
    if start[:1] in (b"<", b"{") or start.startswith(b"version https://git-lfs"):
        raise BadRecording("not_a_video", "this is text, such as an error page, not a video: download it again")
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
        # Workers supply the parallelism. Without `explode`, the decoder paints over damage and says nothing.
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {
            "err_detect": "explode",
            "max_pixels": str(2 * limits.WIDTH * limits.HEIGHT),
        }
        yield Video(container, stream)


def check_size(width: int, height: int) -> None:
    if width > limits.WIDTH or height > limits.HEIGHT:
        raise BadRecording(
            "over_limit",
            f"the video is {width}x{height}, above the {limits.WIDTH}x{limits.HEIGHT} limit: scale it down",
        )


def undecodable(cause: str) -> BadRecording:
    return BadRecording("undecodable_video", f"the video does not decode ({cause}): fetch or encode it again")


def _too_long() -> BadRecording:
    return BadRecording("over_limit", f"the video has more than {limits.FRAMES:,} frames: cut it into parts")
