"""Trunks as tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...schemas.actions import BUTTONS, CAMERA_BINS, camera_bins
from ...schemas.trunks import Trunk
from ...transforms.video.pictures import Pixels


class Batch(NamedTuple):
    """One trunk, or after `collate` several, padded to the longest."""

    frames: Tensor
    buttons: Tensor
    camera: Tensor
    present: Tensor


def example_of(trunk: Trunk, frames: Pixels, image_size: int) -> Batch:
    # The size divides the stored one, so averaging over the whole strip never mixes two frames.
    strip = frames.reshape(-1, *frames.shape[2:])
    small = cv2.resize(strip, (image_size, len(frames) * image_size), interpolation=cv2.INTER_AREA)
    buttons = (np.array(trunk.buttons)[:, None] >> np.arange(len(BUTTONS))) & 1
    return Batch(
        frames=torch.from_numpy(small).unflatten(0, (len(frames), image_size)),
        buttons=torch.from_numpy(buttons).float(),
        camera=torch.from_numpy(camera_bins(trunk.pitch) * CAMERA_BINS + camera_bins(trunk.yaw)),
        present=torch.ones(len(frames), dtype=torch.bool),
    )


def collate(examples: Sequence[Batch]) -> Batch:
    return Batch(*(pad_sequence(list(field), batch_first=True) for field in zip(*examples, strict=True)))
