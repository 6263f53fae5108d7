"""List what our Luanti world has, counts and takes as input, in Minecraft's words."""

# A mouse button has its number in X11, and a key its symbol. Menus are not played, and Luanti has no sprint.
CONTROLS = {
    "attack": 1, "use": 3, "forward": ord("w"), "back": ord("s"), "left": ord("a"), "right": ord("d"), "jump": ord(" "),
    "sneak": 0xFFE1, **{f"hotbar.{slot}": ord(str(slot)) for slot in range(1, 10)},
}  # fmt: skip

# Every task starts with all of these, so that the picture does not tell which one is asked for.
STARTING_TOOLS = {"iron_axe": 1, "iron_pickaxe": 1, "iron_shovel": 1}

_MATERIALS = {"wooden": "wood", "stone": "stone", "iron": "steel", "diamond": "diamond"}
_TOOLS = {"axe": "axe", "pickaxe": "pick", "shovel": "shovel"}
# These give the game's own name of each.
_BLOCKS = {
    "oak_log": "default:tree", "oak_leaves": "default:leaves", "oak_sapling": "default:sapling",
    "apple": "default:apple", "dirt": "default:dirt", "grass_block": "default:dirt_with_grass",
    "stone": "default:stone", "cobblestone": "default:cobble", "grass": "default:grass_1",
}  # fmt: skip
LUANTI_ITEMS = {
    **_BLOCKS,
    "wheat_seeds": "farming:seed_wheat",
    **{
        f"{material}_{tool}": f"default:{own_tool}_{own_material}"
        for material, own_material in _MATERIALS.items()
        for tool, own_tool in _TOOLS.items()
    },
}
MINECRAFT_NAMES = {own: name for name, own in LUANTI_ITEMS.items()} | {
    f"default:grass_{height}": "grass" for height in range(2, 6)
}
LUANTI_COUNTERS = (
    *(f"{kind}:{name}" for kind in ("mine_block", "use_item", "pickup") for name in _BLOCKS),
    "pickup:wheat_seeds",
    "custom:deaths",
)
