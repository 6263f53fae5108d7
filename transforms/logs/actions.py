"""Decode keys and mouse into the actions that the game really took."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...schemas.actions import BIT, DEGREES_PER_PIXEL, ESCAPE, KEYS, MOUSE_BUTTONS
from .lines import Line, Mouse

_KEY_BITS = {key: BIT[button] for key, button in KEYS.items()}
_MOUSE_BITS = {number: BIT[button] for number, button in MOUSE_BUTTONS.items()}
# These recorders logged the mouse at another scale while a GUI was open.
_GUI_SCALES = {"5.7": 0.5, "5.8": 0.5, "6.7": 2.0, "6.8": 2.0, "6.9": 2.0}


class LoggedAction(NamedTuple):
    buttons: int = 0
    pitch: float = 0.0
    yaw: float = 0.0


NO_ACTION = LoggedAction()


def gui_scale_of(version: str | None) -> float:
    return _GUI_SCALES.get(version or "", 1.0)


def decode_actions(
    lines: Sequence[Line | None], *, degrees: float, gui_scale: float, session_start: bool, repairs: Counter[str]
) -> list[LoggedAction]:
    """Return one action for each line. A line that was lost gets the empty one. A pixel turns by so many `degrees`."""
    mouse_buttons = _mouse_buttons(lines, session_start, repairs)
    keys = _keys(lines, repairs)
    _add_wheel(lines, keys, repairs)
    actions = []
    for line, clicked, pressed in zip(lines, mouse_buttons, keys, strict=True):
        if line is None or line.mouse is None or not (line.mouse.dx or line.mouse.dy):
            actions.append(LoggedAction(clicked | pressed))
        else:
            scale = DEGREES_PER_PIXEL if line.action else degrees * gui_scale if line.is_gui_open else degrees
            actions.append(LoggedAction(clicked | pressed, *_camera(line.mouse, scale, repairs)))
    return actions


def _camera(mouse: Mouse, scale: float, repairs: Counter[str]) -> tuple[float, float]:
    pitch, yaw = mouse.dy and _degrees(mouse.dy * scale), mouse.dx and _degrees(mouse.dx * scale)
    if abs(pitch) > 180 or abs(yaw) > 180:
        repairs["impossible_turn"] += 1
    return pitch if abs(pitch) <= 180 else 0.0, yaw if abs(yaw) <= 180 else 0.0


@functools.lru_cache(maxsize=4096)
def _degrees(exact: float) -> float:
    """Rounding is slow, and a mouse moves by few different amounts."""
    return round(exact, 6)


def _mouse_buttons(lines: Sequence[Line | None], session_start: bool, repairs: Counter[str]) -> list[int]:
    """Decode the mouse buttons. The click that started the session stays logged, though the game saw it released."""
    masks = []
    stale: set[int] | None = None
    for number, line in enumerate(lines):
        mask = 0
        if line is not None and line.mouse is None:
            repairs["null_mouse"] += 1
        elif line is not None and line.mouse is not None:
            held, new = line.mouse.buttons, line.mouse.new_buttons
            if number == 0:
                stale = set(new)
            elif stale is None:
                # Line 0 is lost, and with it the evidence. Nearly every session starts with such a click.
                stale = set(held).difference(new) if session_start else set()
            elif stale:
                stale = stale.intersection(held).difference(new)
            for button in held:
                if button in stale:
                    repairs["stale_button"] += 1
                elif button in _MOUSE_BITS:
                    mask |= _MOUSE_BITS[button]
                else:
                    repairs["unknown_button"] += 1
        masks.append(mask)
    return masks


def _keys(lines: Sequence[Line | None], repairs: Counter[str]) -> list[int]:
    masks = []
    # Escape that was pressed in the world opens the pause menu. Holding it on does not close that menu.
    pausing = False
    for line in lines:
        mask = 0
        if line is not None and line.keyboard is None:
            repairs["null_keyboard"] += 1
        elif line is not None and line.keyboard is not None:
            keys = line.keyboard.keys
            pausing = ESCAPE in keys and (pausing or not line.is_gui_open)
            for key in keys:
                if key in _KEY_BITS:
                    mask |= _KEY_BITS[key]
                elif key != ESCAPE:
                    repairs["unknown_key"] += 1
                elif pausing:
                    repairs["escape_ignored"] += 1
                else:
                    mask |= BIT["inventory"]
                    repairs["escape_as_inventory"] += 1
        masks.append(mask)
    return masks


def _add_wheel(lines: Sequence[Line | None], masks: list[int], repairs: Counter[str]) -> None:
    """Add the wheel, which has no button: a new slot becomes its hotbar key on the line that caused it."""
    before, before_number = None, 0
    for number, line in enumerate(lines):
        if line is None or line.hotbar is None:
            continue
        if before is not None and before.hotbar != line.hotbar:
            # With lost lines in between, only a turned wheel shows that `before` was the cause.
            caused = before_number == number - 1 or (before.mouse is not None and before.mouse.dwheel != 0)
            bit = BIT[f"hotbar.{line.hotbar + 1}"]
            if caused and not masks[before_number] & bit:
                masks[before_number] |= bit
                repairs["wheel_as_hotbar"] += 1
        before, before_number = line, number
