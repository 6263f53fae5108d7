"""Give a trunk's frames as a plain array that still knows the JPEG it came from.

A tokenizer is given that JPEG decoded at a smaller size. Shrinking or compressing the RGB frames gives slightly other
pixels, and so at times other tokens.
"""

from typing import Any

import numpy as np

from ..transforms.video.pictures import Pixels, strip_frames, strip_shape


class _Memory(np.ndarray):
    jpeg: bytes


def stored_frames(jpeg: bytes) -> Pixels:
    """Decode a trunk's frames into an array from which `jpeg_of` finds `jpeg` again."""
    shape = strip_shape(jpeg)
    memory = np.empty(shape, np.uint8).view(_Memory)
    memory.jpeg = jpeg
    # By way of a memoryview, the frames are a plain array that does not pass `jpeg` on to its copies.
    frames = np.asarray(memory.data)
    strip_frames(jpeg, into=frames)
    return frames


def jpeg_of(frames: Any) -> bytes | None:
    """Return the JPEG of frames that are still as `stored_frames` gave them, be they one array or a list."""
    owner = frames[0] if isinstance(frames, list | tuple) else frames
    while isinstance(owner, np.ndarray):
        owner = owner.base
    memory = owner.obj if isinstance(owner, memoryview) else None
    return memory.jpeg if isinstance(memory, _Memory) and np.array_equal(strip_frames(memory.jpeg), frames) else None
