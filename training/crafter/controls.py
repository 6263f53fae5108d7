"""Crafter's 17 actions as VPT buttons, and back."""

from collections.abc import Collection

# In Crafter's order: an action's position is its number.
BUTTON_OF = {
    "noop": None,
    "move_left": "left",
    "move_right": "right",
    "move_up": "forward",
    "move_down": "back",
    "do": "attack",
    "sleep": "sneak",
    "place_stone": "use",
    "place_table": "hotbar.1",
    "place_furnace": "hotbar.2",
    "place_plant": "hotbar.3",
    "make_wood_pickaxe": "hotbar.4",
    "make_stone_pickaxe": "hotbar.5",
    "make_iron_pickaxe": "hotbar.6",
    "make_wood_sword": "hotbar.7",
    "make_stone_sword": "hotbar.8",
    "make_iron_sword": "hotbar.9",
}
ACTIONS = tuple(BUTTON_OF)


def buttons_of(action: str) -> list[str]:
    return [button] if (button := BUTTON_OF[action]) else []


def action_of(buttons: Collection[str]) -> str:
    """Crafter does one thing a step, so of several buttons the first in its order counts."""
    return next((action for action, button in BUTTON_OF.items() if button in buttons), "noop")
