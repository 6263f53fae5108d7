"""Define the action space, which has MineRL's buttons, and the controls that press them."""

from collections.abc import Iterable
from typing import Literal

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


def button_names(mask: int) -> list[str]:
    return [name for name, bit in BIT.items() if mask & bit]


def button_mask(names: Iterable[str]) -> int:
    """A button of a later release, which this one does not know, is left out."""
    return sum(BIT.get(name, 0) for name in set(names))
