"""Pictures stay in YUV from the decoder to the JPEG: going through RGB adds a third to decoding."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from av.video import VideoFrame
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray

from ...schemas.tokenizer import Architecture

Pixels = NDArray[np.uint8]

cv2.setNumThreads(0)

_SAMPLING = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
# A frame of 128x128 may take 6,500 bytes.
_BYTES_A_PIXEL = 6500 / 128**2
_FRAME_QUALITIES = (85, 80, 75)
_OBSERVATION_QUALITY = 92
# FFmpeg's numbers for "unspecified" and the two names of BT.601, which is JPEG's colour matrix too.
_BT601 = (2, 5, 6)
# Video uses 16-235 for luma and 16-240 for chroma; JPEG uses all 256 values.
_LUMA = (255 / 219, -16 * 255 / 219)
_CHROMA = (255 / 224, 128 - 128 * 255 / 224)


class Picture(NamedTuple):
    """A picture holds the planes of limited-range BT.601 in 4:2:0."""

    y: Pixels
    u: Pixels
    v: Pixels


def picture_of(frame: VideoFrame) -> Picture:
    """Return views of the frame's own memory where possible. The decoder still needs it, so undo any change."""
    if frame.format.name != "yuv420p" or frame.colorspace not in _BT601 or frame.color_range == ColorRange.JPEG:
        frame = frame.reformat(
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
    return Picture(
        *(np.ndarray((p.height, p.width), np.uint8, memoryview(p), 0, (p.line_size, 1)) for p in frame.planes)
    )


class Strip:
    """A strip collects a trunk's frames as squares of one `size`, to store them top to bottom as one JPEG."""

    def __init__(self, capacity: int, size: int) -> None:
        self._planes = [np.empty((capacity, side, side), np.uint8) for side in (size, size // 2, size // 2)]
        self._length = 0

    def add(self, picture: Picture) -> None:
        for source, plane in zip(picture, self._planes, strict=True):
            grid = _sampling_grid(*source.shape, len(plane[0]))
            cv2.warpAffine(source, grid, plane.shape[1:], plane[self._length], _SAMPLING, cv2.BORDER_REPLICATE)
        self._length += 1

    def take_jpeg(self) -> bytes:
        """Encode the frames so far and start again. A busy scene gets a lower quality, to bound its size."""
        count, self._length = self._length, 0
        planes = _full_range([plane[:count].reshape(-1, plane.shape[2]) for plane in self._planes])
        jpeg = b""
        for quality in _FRAME_QUALITIES:
            jpeg = simplejpeg.encode_jpeg_yuv_planes(*planes, quality=quality)
            if len(jpeg) <= planes[0].size * _BYTES_A_PIXEL:
                break
        return jpeg


@functools.lru_cache(maxsize=8)
def _sampling_grid(height: int, width: int, size: int) -> NDArray[np.float64]:
    """Return where `cv2.resize` with INTER_LINEAR samples, as for VPT's agents. Warping takes half its time."""
    across, down = width / size, height / size
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def strip_shape(jpeg: bytes) -> tuple[int, int, int, int]:
    """Return the shape of a strip's frames, as `strip_frames` gives them at their stored size."""
    rows, size = map(int, simplejpeg.decode_jpeg_header(jpeg)[:2])
    return rows // size, size, size, 3


def strip_frames(jpeg: bytes, size: int | None = None, into: Pixels | None = None) -> Pixels:
    """Decode a strip as RGB (frames, size, size, 3), by default at its stored size. It may use the memory of `into`."""
    stored = strip_shape(jpeg)[1]
    size = size or stored
    # The decoder itself shrinks by eighths, which saves time.
    decoded = stored * min(math.ceil(8 * size / stored), 8) // 8
    pixels = simplejpeg.decode_jpeg(jpeg, min_width=decoded, min_height=1, buffer=into if decoded == size else None)
    frames = pixels.reshape(-1, decoded, decoded, 3)
    if decoded == size:
        return frames
    return np.array([cv2.resize(frame, (size, size), interpolation=cv2.INTER_AREA) for frame in frames], np.uint8)


def unstack_observations(jpeg: bytes, count: int, size: int | None) -> Pixels:
    """Decode RGB (count, height, width, 3). With a `size`, they are halved for as long as both sides keep that."""
    stacked, width = map(int, simplejpeg.decode_jpeg_header(jpeg)[:2])
    height, rest = divmod(stacked, count)
    if rest:
        raise ValueError(f"its {stacked} rows are not those of {count} observations")
    fitting = (factor for factor in (8, 4, 2) if size and height % factor == 0 and min(height, width) >= factor * size)
    shrink = next(fitting, 1)
    pixels = simplejpeg.decode_jpeg(jpeg, min_height=stacked // shrink, min_width=width // shrink)
    return pixels.reshape(count, -1, *pixels.shape[1:])


def grey_view(jpeg: bytes, least_width: int = 1) -> Pixels:
    """Return an observation above its hotbar, in grey. It shrinks by up to eight, but not below `least_width`."""
    grey = simplejpeg.decode_jpeg(jpeg, colorspace="gray", min_height=1, min_width=least_width)
    return grey[: max(len(grey) * 4 // 5, 1)]


def observation_jpeg(picture: Picture) -> bytes:
    height, width = (max(size // 2, 1) for size in picture.y.shape)
    # An odd last row or column has no whole chroma sample.
    even = (picture.y[: 2 * height, : 2 * width], picture.u[:height, :width], picture.v[:height, :width])
    planes = _full_range([plane.copy() for plane in even])
    return simplejpeg.encode_jpeg_yuv_planes(*planes, quality=_OBSERVATION_QUALITY)


def stack_observations(jpegs: list[bytes]) -> bytes:
    """Return one JPEG with the given ones top to bottom."""
    if len(jpegs) == 1:
        return jpegs[0]
    return _observation_of(np.concatenate([simplejpeg.decode_jpeg(jpeg) for jpeg in jpegs]))


def separate_observations(jpeg: bytes, count: int) -> list[bytes]:
    """Undo `stack_observations`."""
    return [jpeg] if count == 1 else list(map(_observation_of, unstack_observations(jpeg, count, None)))


def _observation_of(pixels: Pixels) -> bytes:
    return simplejpeg.encode_jpeg(pixels, quality=_OBSERVATION_QUALITY, colorsubsampling="420")


def as_stored(frames: Sequence[Pixels], shape: Architecture) -> Pixels:
    """Return RGB frames as a tokenizer would get them from a trunk, so that play sees what training saw."""
    strip = Strip(len(frames), shape.stored_size)
    for frame in frames:
        strip.add(_from_rgb(frame))
    return strip_frames(strip.take_jpeg(), shape.vision.image_size)


def as_observed(frame: Pixels, size: int) -> Pixels:
    """Return an RGB frame as a policy would get it from a shard."""
    return unstack_observations(observation_jpeg(_from_rgb(frame)), 1, size)[0]


def _full_range(planes: list[Pixels]) -> list[Pixels]:
    """Stretch `planes` to JPEG's range, in place. Of OpenCV's ways to scale and clip, this is the fastest by far."""
    for plane, (gain, offset) in zip(planes, (_LUMA, _CHROMA, _CHROMA), strict=True):
        cv2.addWeighted(plane, gain, plane, 0, offset, plane)
    return planes


def _from_rgb(frame: Pixels) -> Picture:
    return picture_of(VideoFrame.from_ndarray(np.array(frame), "rgb24"))
