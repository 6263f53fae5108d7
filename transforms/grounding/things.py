"""Find the items, blocks and mobs that a phrase can mean, by the game's names and by everyday ones."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..game.data import OVERWORLD_WOODS, SMELTING, game
from ..text.deeds import TOOL

Names = frozenset[str]

WOODS = tuple(wood.replace("_", " ") for wood in OVERWORLD_WOODS)
# Crafter's names that Minecraft lacks.
_CRAFTER = ("tree", "wood", "iron", "sapling")
# The game has things by these names, but a text that uses the word nearly always means something else.
_PLAIN_WORDS = "air fire player item lead map target chain light painting barrier potion water lava observer book"
# Last words that stand for every name that ends in them.
_HEADS = (
    "log planks leaves sapling pickaxe axe shovel sword hoe ore ingot nugget seeds door trapdoor fence slab stairs "
    "boat bed wool button sign helmet chestplate leggings boots mushroom berries dye carpet tulip stew terracotta "
    "flesh pearl pane gate"
)
_IRREGULAR = {"leaves": "leaf", "loaves": "loaf", "wolves": "wolf", "endermen": "enderman", "cacti": "cactus"}
_DISHES = ("mushroom stew", "rabbit stew", "suspicious stew", "beetroot soup")
_SYNONYMS = {
    "cobble": "cobblestone", "workbench": "crafting_table", "table": "crafting_table", "steak": "cooked_beef",
    "pork": "porkchop", "pork chop": "porkchop", "lapis": "lapis_lazuli", "oven": "furnace",
    "crafting bench": "crafting_table", "bucket of water": "water_bucket", "bucket of lava": "lava_bucket",
    **{f"bowl of {dish}": dish.replace(" ", "_") for dish in _DISHES},
    "bucket of milk": "milk_bucket", "redstone dust": "redstone", "trap door": "oak_trapdoor",
    **dict.fromkeys(("bench", "work bench", "crafter", "crafty", "craft table", "crafting station"), "crafting_table"),
    **dict.fromkeys(("smelter", "furnie", "stove", "cooker"), "furnace"), "cob": "cobblestone", "twig": "stick",
    **dict.fromkeys(("skelly", "skele"), "skeleton"), "endy": "enderman", "zomb": "zombie", "doggo": "wolf",
    "dog": "wolf", "piggy": "pig", "chook": "chicken", "tater": "potato", "spud": "potato", "gapple": "golden_apple",
    "obby": "obsidian", "emmy": "emerald", "netherite": "netherite_ingot", "quartz ore": "nether_quartz_ore",
}  # fmt: skip
# Words that mean more than the one thing, if any, that the game calls so.
_FAMILIES = {
    "wood": r"\w+_(log|wood|planks)|wood|tree",
    "board": r"\w+_planks",
    "woody": r"\w+_(log|planks)|wooden_\w+",
    "shroom": r"\w+_mushroom",
    "foliage": r"\w+_leaves|grass|fern",
    "weed": r"grass|tall_grass|fern",
    "bar": r"\w+_ingot",
    "timber": r"\w+_log|wood|tree",
    "lumber": r"\w+_(log|planks)|wood|tree",
    "stone": r"stone|cobblestone",
    "rock": r"stone|cobblestone|granite|diorite|andesite|sandstone",
    "dirt": r"dirt|coarse_dirt|grass_block|podzol",
    "soil": r"dirt|coarse_dirt|grass_block|podzol",
    "grass": r"grass|tall_grass|grass_block|fern|large_fern",
    "fern": r"fern|large_fern",
    "snow": r"snow|snow_block|snowball",
    "torch": r"torch|wall_torch",
    "bucket": r"\w*bucket",
    "flower": r"poppy|dandelion|allium|lilac|peony|rose_bush|lily_of_the_valley|\w+(tulip|orchid|daisy|bluet|flower)",
    "tool": rf"{TOOL}|shears",
    "weapon": r"\w+_(sword|axe)|\w*bow|trident",
    "armor": r"\w+_(helmet|chestplate|leggings|boots)",
    "armour": r"\w+_(helmet|chestplate|leggings|boots)",
    "meat": r"(cooked_)?(beef|porkchop|mutton|chicken|rabbit)",
    "fish": r"(cooked_)?(cod|salmon)|\w+fish",
    **dict.fromkeys(
        ("animal", "critter", "livestock", "creature"), "cow|pig|sheep|chicken|rabbit|horse|cod|salmon|squid"
    ),
    "monster": r"\w*(zombie|skeleton|spider)\w*|creeper|witch|enderman|drowned|husk|stray|slime|phantom|pillager",
    "iron": r"iron|iron_(ore|ingot|nugget)",
    "gold": r"gold_(ore|ingot|nugget)",
    **{meat: f"(cooked_)?{meat}" for meat in ("beef", "porkchop", "mutton", "chicken", "cod", "salmon")},
    **{f"raw {meat}": meat for meat in ("beef", "porkchop", "mutton", "chicken", "cod", "salmon")},
    **{f"raw {ore}": f"{ore}_ore" for ore in ("iron", "gold")},
    **{f"{ore} bar": f"{ore}_ingot" for ore in ("iron", "gold")},
    **{f"{ore} block": f"{ore}_(ore|block)" for ore in ("coal", "iron", "gold", "diamond", "redstone", "emerald")},
    **{f"{metal} tool": f"{metal}_(pickaxe|axe|shovel|sword|hoe)" for metal in ("wooden", "stone", "iron", "diamond")},
    **{f"{metal} gear": f"{metal}_[a-z]+" for metal in ("wooden", "stone", "iron", "diamond")},
    **{f"{wood} {word}": f"{wood}_(log|wood|planks)" for wood in WOODS for word in ("wood", "timber")},
    **{f"{wood} wood {word}": f"{wood}_{word}s?" for wood in WOODS for word in ("log", "plank")},
    **{f"{wood} {word}": rf"\w+_{word}s?" for wood in ("wood", "wooden") for word in ("log", "plank", "door")},
}
# How many of these were cut is not something that the game counts.
_TREES = {
    **dict.fromkeys(("tree", "trunk", "tree trunk"), r"\w+_log|tree|wood"),
    **{f"{wood}{word}": f"{wood}_(log|planks)" for wood in WOODS for word in ("", " tree", " trunk")},
}
_SCENERY = re.compile(
    r"stone|cobblestone|granite|diorite|andesite|\w*(dirt|sand|sandstone|grass|fern|leaves|_ore|torch|mushroom|flower)"
    r"|grass_block|gravel|clay|snow|ice|vine|poppy|cactus|sugar_cane|crafting_table|furnace|chest|coal|diamond"
)


_BY_CHANCE = re.compile(r"\w+_leaves|(tall_)?grass|(large_)?fern|gravel")


class Thing(NamedTuple):
    names: Names
    countable: bool
    # It may be part of the view, of which the log knows nothing.
    scenery: bool
    mob: bool


@functools.lru_cache(20_000)
def singular(word: str) -> str:
    """Return a word's stem. It need not be English, as both the game's names and the text go through this."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    return re.sub(r"(?<=ch|sh|to|ox|ss)es$|(?<![su])s$", "", re.sub("ies?$", "y", word))


@functools.cache
def phrases() -> dict[tuple[str, ...], Thing]:
    """Return the thing that each phrase means, by its words in the singular."""
    known = game()
    mobs = {entity["name"] for entity in known.entities_list if entity["type"] == "mob"}
    names = {*known.items_name, *known.blocks_name, *mobs, *_CRAFTER} - set(_PLAIN_WORDS.split())
    meanings: dict[str, set[str]] = defaultdict(set)
    for name in names:
        meanings[_key(name)].add(name)
        if (head := name.rpartition("_")[2]) in _HEADS.split():
            meanings[_key(head)].add(name)
    meanings |= {_key(words): {name} for words, name in _SYNONYMS.items()}
    meanings["food"] = set(known.foods_name)
    meanings["mob"] = mobs
    for words, pattern in (_FAMILIES | _TREES).items():
        meanings[_key(words)] = set(filter(re.compile(pattern.replace(" ", "_")).fullmatch, names))
    return {
        tuple(words.split()): Thing(
            names=frozenset(meant),
            countable=words not in _TREES,
            scenery=words in _TREES or any(name in mobs or _SCENERY.fullmatch(name) for name in meant),
            mob=meant <= mobs,
        )
        for words, meant in meanings.items()
    }


@functools.cache
def first_words() -> frozenset[str]:
    return frozenset(words[0] for words in phrases())


def _key(words: str) -> str:
    return " ".join(map(singular, re.split("[_ ]", words)))


@functools.cache
def _sources() -> dict[str, set[str]]:
    sources: dict[str, set[str]] = defaultdict(set, iron={"iron_ore"}, wood={"tree"})
    for block, drops in game().blockLoot.items():
        for drop in drops:
            sources[drop["item"]].add(block)
    # Leaves drop sticks, but nobody calls that mining them.
    return {item: blocks for item, blocks in sources.items() if item != "stick"}


def mined_from(names: Iterable[str]) -> Names:
    """Return the blocks that drop these items: one mines diamonds by breaking their ore."""
    return frozenset(block for name in names for block in (name, *_sources().get(name, ())))


def surely_mined_from(names: Iterable[str]) -> Names:
    """Leave out the blocks that drop an item only now and then, as leaves do apples."""
    return frozenset(
        block for name in names for block in mined_from([name]) if block == name or not _BY_CHANCE.fullmatch(block)
    )


def smelted_into(names: Iterable[str]) -> Names:
    """Return what a furnace gives for these, or they themselves if they come out of one."""
    return frozenset(made for name in names for raw, made in SMELTING.items() if name in (raw, made))
