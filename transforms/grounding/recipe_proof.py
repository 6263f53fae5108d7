"""Hold what a text says of the game's rules against its recipes and tools."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.trunks import Inventory, Tally
from ..game import data
from ..quests.games import Deed, Game, Way
from ..quests.needs import Need, needs_of
from ..text.deeds import TOOL
from .amounts import ONE, Amount
from .mentions import Mention
from .recipes import Recipe
from .things import Names, mined_from

MOST_BATCHES = 64
# Of a word for many kinds of thing, such as "tools", only so many are followed down the recipes.
_MOST_KINDS = 36


class Stock(NamedTuple):
    """This is what the player has, and so what a thing still takes."""

    game: Game
    inventory: Inventory
    life: list[Tally]
    goal: Tally | None = None


def is_true(recipe: Recipe, stock: Stock) -> bool:
    if recipe.is_need and recipe.denied and all(part.has("no") and part.has("vague") for part in recipe.parts):
        return _has_enough(recipe, stock)
    sides = [(recipe.products, recipe.parts), *[(recipe.parts, recipe.products)] * recipe.is_reversible]
    verdicts = [_takes(products, parts, recipe, stock) for products, parts in sides]
    if None in verdicts:
        return not recipe.may_be_fact
    return any(verdicts) != recipe.denied


def _has_enough(recipe: Recipe, stock: Stock) -> bool:
    """A text such as "no more stone is needed for a furnace" denies no rule, but says that enough is held."""
    wanted = frozenset[str]().union(*(product.thing.names for product in recipe.products if product.thing))
    parts = frozenset[str]().union(*(part.thing.names for part in recipe.parts if part.thing))

    def lacks_none(deed: Deed) -> bool:
        needs = needs_of(stock.game, Tally(*deed, 1), 0, stock.inventory, stock.life)
        own = [need for need in needs if parts.intersection(need.names)]
        return bool(own) and all(need.held >= need.wanted for need in own)

    return any(map(lacks_none, _deeds_for(wanted, stock.game)[:_MOST_KINDS]))


def _takes(products: list[Mention], parts: list[Mention], recipe: Recipe, stock: Stock) -> bool | None:
    """Tell whether each part serves a product, or return None if the text does not say what they are."""
    verdicts, made = [], [meant for product in products for meant in _meanings(product, recipe) if meant.thing]
    for part in parts:
        # An amount for several products is a sum, which is not checked.
        meant = _meanings(part._replace(amount=None, modifiers=frozenset()) if len(products) > 1 else part, recipe)
        if pairs := [(own, product) for product in made for own in meant if own.thing != product.thing]:
            is_part = any(_is_part(own, product, recipe, stock) for own, product in pairs)
            # This is "three sticks and no planks".
            verdicts.append(is_part != (part.has("no") and not recipe.denied and recipe.strength == "takes"))
    return all(verdicts) if verdicts else None


def _meanings(mention: Mention, recipe: Recipe) -> list[Mention]:
    """Return a thing itself, or all that a pronoun may stand for, which is nothing that the rule names anyway."""
    if mention.role != "pronoun":
        return [mention]
    taken = frozenset[str]().union(*(own.thing.names for own in (*recipe.products, *recipe.parts) if own.thing))
    named = [[own.thing for own in things if own.thing and not own.thing.names <= taken] for things in recipe.named]
    # A number may count anything that was named, but "it" and "them" look back only a little.
    near = [things for things in named if things][: None if mention.amount else 1 if recipe.denied else 2]
    return [mention._replace(thing=thing) for things in near for thing in things]


def _is_part(part: Mention, product: Mention, recipe: Recipe, stock: Stock) -> bool:
    assert product.thing
    names = part.thing.names if part.thing else frozenset[str]()
    ways = ways_to_get(product.thing.names, stock.game)
    if any(kind == "mine_block" and _is_tool_for(names, way, recipe) for kind, way in ways):
        return True
    # "Stone drops cobblestone" and "a tree gives logs" name the block first.
    blocks = mined_from(product.thing.names) - product.thing.names
    if not part.thing or names & blocks.union(*({*way.stations, *way.fuels} for _, way in ways if not part.amount)):
        return bool(part.thing) or all(kind != "mine_block" for kind, _ in ways)
    slots = [(slot.amount, way) for _, way in ways for slot in way.ingredients if names.intersection(slot.names)]
    if any(_adds_up(part, product, takes, way, recipe) for takes, way in slots):
        return True
    if recipe.denied or (recipe.strength == "takes" and slots):
        return False
    deeds = _deeds_for(product.thing.names, stock.game)[:_MOST_KINDS]
    return any(_covers(part, need, recipe) for deed in deeds for need in _needs(product, deed, part, stock))


@functools.lru_cache(4096)
def ways_to_get(names: Names, game: Game) -> list[tuple[str, Way]]:
    """Return each way to get any of these, with the kind of its counter."""
    ways = [(kind, way) for kind, name in _deeds_for(names, game) for way in game.ways(kind, name)]
    # Nobody who says how ingots are made means from nuggets.
    return [own for own in ways if not any(slot.names[0].endswith("_nugget") for slot in own[1].ingredients)] or ways


@functools.lru_cache(4096)
def _deeds_for(names: Names, game: Game) -> list[Deed]:
    """Return the usual ways to get any of these."""
    mined = [name for name in names if (game.source(name) or ("mine_block",))[0] == "mine_block" or name == "stone"]
    blocks = [block for block in mined_from(mined) if game.counters or block in data.game().blocks_name]
    # Nobody gets obsidian from an ender chest, or stone from an infested block.
    blocks = [block for block in blocks if block in names or not block.startswith(("ender_", "infested_"))]
    # In Crafter, to place a table is to make it.
    kinds = ("craft_item", "use_item") if game.counters else ("craft_item",)
    made = [(kind, name) for name in sorted(names) for kind in kinds if name not in mined or game.counters]
    return [deed for deed in (*made, *(("mine_block", block) for block in sorted(blocks))) if game.ways(*deed)]


def _is_tool_for(names: Names, way: Way, recipe: Recipe) -> bool:
    """Tell whether a tool, or with no names the bare hand, does for a block or is needed for it."""
    if not all(re.fullmatch(f"{TOOL}|shears", name) for name in names):
        return False
    if recipe.is_need and names:
        return bool(way.tools) and way.tools[0] in names
    return not way.tools or bool(names.intersection(way.tools))


def _adds_up(part: Mention, product: Mention, takes: int, way: Way, recipe: Recipe) -> bool:
    def amount_of(mention: Mention) -> Amount | None:
        is_one = mention.preposition == "per" or (mention.has("each", "a") and not mention.words.endswith(("s", "any")))
        is_each_of = mention.has("each") and mention.has("of")
        return ONE if is_each_of else mention.amount or (ONE if is_one and recipe.strength == "takes" else None)

    given, made = amount_of(part), amount_of(product)
    # In "three logs give four planks each", the first number is no part of the recipe. hints.py checks the second.
    given = None if recipe.words.endswith(("each", "apiece")) and not recipe.is_need else given
    if given is None or (part.has("vague") and not recipe.is_need):
        return True
    if recipe.strength == "suffices":
        return given.high >= takes * (-(-made.low // way.batch) if made else 1)
    if made in (None, ONE) and (recipe.is_need or way.batch == 1):
        return given.allows(takes)
    batches = range(1, MOST_BATCHES + 1)
    return any(given.allows(n * takes) and (made is None or made.allows(n * way.batch)) for n in batches)


def _needs(product: Mention, deed: Deed, part: Mention, stock: Stock) -> Iterator[Need]:
    """Yield all that a product takes, from what is held, from a table alone, and from nothing."""
    goals = [Tally(*deed, max(int(product.amount.low), 1) if product.amount else 1)]
    goals += [stock.goal] if stock.goal and part.amount else []
    stocks = ((stock.inventory, stock.life), ({}, [Tally("use_item", "crafting_table", 1)]), ({}, []))
    return (need for goal in goals for held, life in stocks for need in needs_of(stock.game, goal, 0, held, life))


def is_needed_in_all(part: Mention, products: list[Names], stock: Stock) -> bool:
    """Tell whether the goal or one of the products takes just so many of a part from here on, or lacks so many."""
    deeds = (deed for names in set(products) for deed in _deeds_for(names, stock.game)[:_MOST_KINDS])
    goals = [*filter(None, [stock.goal]), *(Tally(*deed, 1) for deed in deeds)]
    needs = (need for goal in goals for need in needs_of(stock.game, goal, 0, stock.inventory, stock.life))
    own = [need for need in needs if part.thing and part.thing.names.intersection(need.names)]
    return any(
        part.amount and part.amount.allows(count) for need in own for count in (need.wanted, need.wanted - need.held)
    )


def _covers(part: Mention, need: Need, recipe: Recipe) -> bool:
    assert part.thing
    # A tool is not made of what its own tools are made of.
    is_on_the_way = need.role != "ingredient" or bool(need.towards)
    if not part.thing.names.intersection(need.names) or (is_on_the_way and recipe.strength != "needs"):
        return False
    if part.amount is None or part.amount.allows(need.wanted):
        return True
    if recipe.strength == "suffices":
        return part.amount.high >= need.wanted
    is_the_rest = part.has("vague") or bool(re.search(r"\b(i|we|still)\b", recipe.words))
    return is_the_rest and part.amount.allows(need.wanted - need.held)
