"""Define the action space, which has MineRL's buttons and VPT's camera bins."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

TICKS_PER_SECOND = 20
TICKS_PER_HOUR = TICKS_PER_SECOND * 3600
DEGREES_PER_PIXEL = 0.15

# Buttons are stored as a bit mask in this order, so the order is part of the trunk format.
BUTTONS = (
    "attack", "use", "pickItem", "forward", "back", "left", "right", "jump", "sneak", "sprint",
    "inventory", "drop", "swapHands", *(f"hotbar.{slot}" for slot in range(1, 10)),
)  # fmt: skip
BIT = {name: 1 << position for position, name in enumerate(BUTTONS)}

MOVING = BIT["forward"] | BIT["back"] | BIT["left"] | BIT["right"]
# The recorder logs the buttons under these numbers and names.
MOUSE_BUTTONS = {0: "attack", 1: "use", 2: "pickItem"}
_KEY_NAMES = {
    "w": "forward", "s": "back", "a": "left", "d": "right", "space": "jump", "left.shift": "sneak",
    "left.control": "sprint", "e": "inventory", "q": "drop", "f": "swapHands",
} | {str(slot): f"hotbar.{slot}" for slot in range(1, 10)}  # fmt: skip
KEYS = {f"key.keyboard.{key}": button for key, button in _KEY_NAMES.items()}
ESCAPE = "key.keyboard.escape"
KEY_OF = {button: key for key, button in KEYS.items()} | {"escape": ESCAPE}
# Actions come from the recorder, or from an inverse dynamics model that saw the video. A video alone has none.
ActionSource = Literal["logged", "inferred", "none"]

CAMERA_BINS = 11
_CAMERA_LIMIT = 10.0
_MU = 10.0


class Action(NamedTuple):
    """The decoder gives an action as a mask of buttons and a camera class. The default does nothing."""

    buttons: int = 0
    camera: int = CAMERA_BINS**2 // 2


def button_names(mask: int) -> list[str]:
    return [name for name, bit in BIT.items() if mask & bit]


def button_mask(names: Iterable[str]) -> int:
    """A button of a later release, which this one does not know, is left out."""
    return sum(BIT.get(name, 0) for name in set(names))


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
