"""Measure a sample's image with Pillow, which is not the library that wrote it."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

# Even in an unlit cave the hotbar is brighter than this, of 255.
_BLACK = 20
# JPEG's noise alone stays below this mean difference.
_FROZEN = 0.75


class StillCounts(NamedTuple):
    black: int
    frozen: int


def measure_image(jpeg: bytes, screens: Sequence[str]) -> StillCounts | None:
    """Count black and frozen observations. Return None unless the image holds one for each of `screens`."""
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            if not screens or image.height % len(screens):
                return None
            # All the compressed data is still read; only the output is smaller. No pixel may span two observations.
            scale = next(
                factor for factor in (8, 4, 2, 1) if not image.height // len(screens) % factor and image.width >= factor
            )
            image.draft("L", (image.width // scale, image.height // scale))
            grey = np.asarray(image.convert("L")).reshape(len(screens), -1).astype(np.int16)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    changes = np.abs(np.diff(grey, axis=0)).mean(axis=1)
    # A menu may well look the same twice.
    frozen = sum(change < _FROZEN and screen == "world" for change, screen in zip(changes, screens[1:], strict=True))
    return StillCounts(int((grey.max(axis=1) < _BLACK).sum()), int(frozen))


def count_frames(jpeg: bytes) -> int | None:
    """Count the square frames that lie top to bottom in an image. Return None if it does not decode as such."""
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            frames, rest = divmod(image.height, image.width)
            image.draft("L", (1, 1))
            image.load()
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return None if rest else frames
