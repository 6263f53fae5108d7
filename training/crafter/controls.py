"""Map Crafter's 17 actions to VPT buttons, and back."""

from collections.abc import Collection

# The actions are in Crafter's order, so an action's position is its number.
BUTTON_OF = {
    "noop": None, "move_left": "left", "move_right": "right", "move_up": "forward", "move_down": "back", "do": "attack",
    "sleep": "sneak", "place_stone": "use", "place_table": "hotbar.1", "place_furnace": "hotbar.2",
    "place_plant": "hotbar.3", "make_wood_pickaxe": "hotbar.4", "make_stone_pickaxe": "hotbar.5",
    "make_iron_pickaxe": "hotbar.6", "make_wood_sword": "hotbar.7", "make_stone_sword": "hotbar.8",
    "make_iron_sword": "hotbar.9",
}  # fmt: skip
ACTIONS = tuple(BUTTON_OF)
MOVES = {(-1, 0): "move_left", (1, 0): "move_right", (0, -1): "move_up", (0, 1): "move_down"}


def buttons_of(action: str) -> list[str]:
    return [button] if (button := BUTTON_OF[action]) else []


def action_of(buttons: Collection[str]) -> str:
    """Return the action for these buttons. Crafter does one thing a step, so the first in its order counts."""
    return next((action for action, button in BUTTON_OF.items() if button in buttons), "noop")
