"""List the steps from a bare hand to a diamond pickaxe."""

import functools
import re

_STEPS = {
    "log": r"mine_block:(\w+_log|tree)",
    "planks": r"craft_item:\w+_planks",
    "crafting table": r"craft_item:crafting_table",
    "wooden pickaxe": r"craft_item:wooden_pickaxe",
    "stone": r"mine_block:stone",
    "stone pickaxe": r"craft_item:stone_pickaxe",
    "furnace": r"craft_item:furnace",
    "iron ore": r"mine_block:iron_ore",
    "iron ingot": r"craft_item:iron_ingot",
    "iron pickaxe": r"craft_item:iron_pickaxe",
    "diamond": r"mine_block:diamond_ore",
    "diamond pickaxe": r"craft_item:diamond_pickaxe",
}
MILESTONES = tuple(_STEPS)


@functools.lru_cache(4096)
def milestone_of(event: str, *, placing_makes: bool) -> str | None:
    """Return the step of the tech tree that an event, given as `kind:name`, stands for.

    In Crafter, to place a table or a furnace is to make it. In Minecraft one is placed again and again.
    """
    deed = event.replace("use_item:", "craft_item:") if placing_makes else event
    return next((name for name, pattern in _STEPS.items() if re.fullmatch(pattern, deed)), None)
