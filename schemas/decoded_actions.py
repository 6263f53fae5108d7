"""Define an action as the tokenizer's decoder gives it, with the camera in VPT's bins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .actions import BIT

CAMERA_BINS = 11
_CAMERA_LIMIT = 10.0
_MU = 10.0


class Action(NamedTuple):
    """The decoder gives an action as a mask of buttons and a camera class. The default does nothing."""

    buttons: int = 0
    camera: int = CAMERA_BINS**2 // 2


def camera_bins(degrees: ArrayLike) -> NDArray[np.int64]:
    """Return VPT's mu-law bin, 0 to 10, of each angle. Bin 5 is no turn."""
    unit = np.clip(np.asarray(degrees) / _CAMERA_LIMIT, -1, 1)
    squeezed = np.sign(unit) * np.log1p(_MU * np.abs(unit)) / np.log1p(_MU)
    return np.round((squeezed + 1) * (CAMERA_BINS // 2)).astype(np.int64)


def camera_class(pitch: ArrayLike, yaw: ArrayLike) -> NDArray[np.int64]:
    """Return both bins as one number, from 0 to 120."""
    return camera_bins(pitch) * CAMERA_BINS + camera_bins(yaw)


def camera_degrees(number: int) -> tuple[float, float]:
    """Return the pitch and yaw that a class stands for."""
    squeezed = np.array(divmod(number, CAMERA_BINS)) / (CAMERA_BINS // 2) - 1
    pitch, yaw = (np.sign(squeezed) * np.expm1(np.abs(squeezed) * np.log1p(_MU)) / _MU * _CAMERA_LIMIT).tolist()
    return pitch, yaw


def minerl_action(action: Action) -> dict[str, int | tuple[float, float]]:
    """Return the action as MineRL 1.0 takes it. ESC is never pressed, as it would end some episodes."""
    pressed = {name: int(bool(action.buttons & bit)) for name, bit in BIT.items()}
    return {**pressed, "ESC": 0, "camera": camera_degrees(action.camera)}
