"""Check sentences that sound like a rule of the game, whatever their grammar is.

recipes.py takes a sentence apart, and misses the forms that it does not know. This asks only whether the numbers,
the tools and the stations in a sentence go with the other things that the text names.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ..text.deeds import TOOL
from .amounts import ONE, Amount
from .clauses import Clause
from .mentions import Mention
from .recipe_proof import MOST_BATCHES, Stock, is_needed_in_all, ways_to_get
from .relations import MAKING
from .things import Names, mined_from, smelted_into

_RECIPE_ROLES = ("need", "give", "recipe", "each", "per", "enough")
_RECIPE_WORDS = ("takes", "worth", "combined", "means", "makes", "make", "add up to", "go on", "price", "batch")
# A clause with one of these verbs, or with none, may list what goes into a thing.
_SPENDING = ("", "act", "use", "need", "place")
_SPEED_WORDS = ("fastest", "faster", "quickest", "quicker", "speeds", "speed")
# The blocks that each kind of tool is meant for.
_FASTEST = {"axe": r"\w+_log", "pickaxe": r"stone|\w+_ore", "shovel": "dirt|sand|gravel"}


class Hint(NamedTuple):
    words: str
    is_true: Callable[[Stock], bool]


def hints_in(clauses: list[Clause], plans: list[Clause], claimed: set[str]) -> Iterator[Hint]:
    """Yield what each sentence suggests of the rules. Words that are `claimed` are a count of the player's own."""
    named = _things_in(clauses)
    starts = [at for at, clause in enumerate(clauses) if not at or clause.link == "stop"]
    for start, end in zip(starts, [*starts[1:], len(clauses)], strict=False):
        sentence = clauses[start:end]
        yield from _of_tools(sentence, clauses[:start], named)
        is_rule = any(clause.has(*_RECIPE_ROLES) or clause.says(*_RECIPE_WORDS) for clause in sentence)
        for clause, after in itertools.pairwise([*sentence, Clause()]):
            yield from _of_station(clause, after)
            is_spending = clause in plans and clause.verb.role in _SPENDING and not clause.negated
            hints = list(_of_ingredients(clause, [own for own in sentence if own in plans])) if is_spending else []
            hints += _of_parts(clause, named) if is_rule or clause.after("per") else []
            sums = {noun.words: noun for noun in clause.mentions if clause.has("need") or clause.says("short", "takes")}
            for words, is_true in (hint for hint in hints if hint.words not in claimed):
                yield Hint(words, partial(_or_is_the_sum, is_true, sums.get(words), named))


def _or_is_the_sum(is_true: Callable[[Stock], bool], needed: Mention | None, named: list[Names], stock: Stock) -> bool:
    """What is said to be needed may also be all that a product takes on the way, or what is missing of that."""
    return is_true(stock) or (needed is not None and is_needed_in_all(needed, named, stock))


def _things_in(clauses: list[Clause]) -> list[Names]:
    return [noun.thing.names for clause in clauses for noun in clause.mentions if noun.thing and noun.is_item]


def _of_parts(clause: Clause, named: list[Names]) -> Iterator[Hint]:
    for noun in clause.mentions:
        if noun.is_item and noun.amount and noun.amount.low > 1 and not noun.has("vague"):
            # "Each gives four", "four apiece", "four per log" and "per batch of four" tell of one batch.
            following = clause.following(noun)
            is_rate = any(own.has("each") and not own.thing for own in (clause.mentions[0], following))
            is_rate |= any(own.preposition == "per" and not (own.thing and own.amount) for own in (noun, following))
            yield Hint(noun.words, partial(_is_whole_batches, noun, noun.amount, named, is_rate))
        if noun.role == "thing" and len(named) > 1 and not noun.denied and clause.has("recipe", "each", "per"):
            yield Hint(noun.words, lambda stock, part=noun: any(_batch_sizes(part, named, stock)))


def _is_whole_batches(mention: Mention, amount: Amount, named: list[Names], is_rate: bool, stock: Stock) -> bool:
    sizes = set(_batch_sizes(mention, named, stock))
    multiples = (size * batches for size in sizes for batches in range(1, MOST_BATCHES + 1))
    # Any other number may also be the sum for several products, or what is held.
    figures = sizes if is_rate else [*multiples, sum(sizes), *stock.inventory.values()]
    return not sizes or any(map(amount.allows, figures))


def _batch_sizes(mention: Mention, named: list[Names], stock: Stock) -> Iterator[int]:
    """Yield how many of a thing each recipe between it and another named thing takes or gives."""
    everything = frozenset[str]().union(*named)
    counted = mention.thing.names if mention.thing else everything
    for product in set(named):
        for _, way in ways_to_get(product, stock.game):
            slots = [slot for slot in way.ingredients if everything.intersection(slot.names)]
            yield from (slot.amount for slot in slots if counted.intersection(slot.names))
            # A bare number could always be so many tables, and that would excuse any.
            if slots and counted & product and (mention.thing or way.batch > 1):
                yield way.batch


def _of_ingredients(clause: Clause, plans: list[Clause]) -> Iterator[Hint]:
    """Yield that what a plan counts out, up to the nine that fill a grid, suits the one thing that it makes."""
    singles = [noun for plan in plans for noun in plan.mentions if noun.is_item and noun.amount in (None, ONE)]
    for noun in clause.mentions:
        products = {single.thing.names for single in singles if single.thing and single.thing != noun.thing}
        if noun.thing and noun.amount and noun.amount.low <= 9 and not (noun.has("vague") or clause.has("each")):
            yield Hint(noun.words, partial(_is_ingredient, noun.thing.names, noun.amount, products))


def _is_ingredient(names: Names, amount: Amount, products: set[Names], stock: Stock) -> bool:
    """Tell whether so many go into the product. With several products, or a batch of them, any sum may be meant."""
    made = [product for product in products if any(way.ingredients for _, way in ways_to_get(product, stock.game))]
    ways = [way for product in made for _, way in ways_to_get(product, stock.game)]
    takes = [slot.amount for way in ways for slot in way.ingredients if names.intersection(slot.names)]
    if len(made) != 1 or any(way.batch > 1 for way in ways):
        return True
    # Logs and ore are in few recipes, but lead to many.
    is_aside = not takes and (amount == ONE or bool(_matching(rf"\w+_(log|ore)|\w*coal|{TOOL}", names)))
    return is_aside or any(map(amount.allows, [*takes, sum(stock.inventory.get(name, 0) for name in names)]))


def _of_station(clause: Clause, after: Clause) -> Iterator[Hint]:
    """Yield that a thing can be made in a furnace, on a table or in the inventory's grid, or that it cannot."""
    verb = clause.verb.role
    places = {(noun.preposition, name) for noun in clause.mentions if noun.thing for name in noun.thing.names}
    if verb == "smelt" or (verb in MAKING and ("at", "furnace") in places):
        station = "furnace"
    elif clause.says("inventory grid") or (verb in MAKING and ("without", "crafting_table") in places):
        station = ""
    elif verb in MAKING and ("at", "crafting_table") in places:
        station = "crafting_table"
    else:
        return
    results = clause.after("into") or (after.direct if after.link == "to" and after.verb.role == "get" else [])
    made = results or (clause.direct if verb in ("craft", "smelt") or clause.says("fit", "fits") else [])
    # "I will not make it there" may have any reason.
    is_excuse = clause.negated and (station or (clause.has("subject") and not clause.says("can")))
    for noun in made:
        if noun.role == "thing" and noun.thing and not (is_excuse or station in noun.thing.names):
            # One smelts the ore as well as the ingot.
            names = smelted_into(noun.thing.names) if verb == "smelt" and not results else noun.thing.names
            yield Hint(f"{noun.words} made there", partial(_is_made_at, station, names, clause.negated))


def _is_made_at(station: str, names: Names, denied: bool, stock: Stock) -> bool:
    """No station means the inventory's grid. A table makes all that the grid does."""
    ways = [way for name in names for way in stock.game.ways("craft_item", name)]
    # Nobody who says where ingots are made means from a block of iron.
    ways = [way for way in ways if way.fuels] or ways
    return any(station in way.stations or (not way.stations and station != "furnace") for way in ways) != denied


def _of_tools(sentence: list[Clause], earlier: list[Clause], named: list[Names]) -> Iterator[Hint]:
    """Yield that the tools of a sentence, or bare hands, can mine its blocks, or are the fastest at it."""
    nouns, tools = [noun for clause in sentence for noun in clause.mentions], _tools_in(sentence)
    is_at_work = any(own.thing and own.thing.names <= tools for clause in sentence for own in clause.subjects)
    is_at_work |= any(own.has("enough", "mine", "drop", "need") or own.says("drop") for own in sentence)
    # In "it is good enough for diamonds", the tool was named before.
    if not tools and (sentence[0].has("enough") or any(own.words == "it" for own in sentence[0].subjects)):
        tools = _tools_in(earlier[-2:])
    telling = [own for own in sentence if own.has("drop", "give", "mine", "enough") or _tools_in([own])]
    is_guarded = any(own.negated or own.has("no", "nothing") or own.says("better") for own in telling)
    dropped = [noun for clause in sentence if clause.has("drop", "give") for noun in clause.direct]
    for noun in nouns:
        names = noun.thing.names if noun.thing else frozenset[str]()
        # "That ore" is the one that drops what else is named.
        meant = names & mined_from(name for others in named if others != names for name in others) or names
        if names and noun in dropped and any(own.role == "hand" for own in nouns):
            is_lost = any(own.denied for own in dropped)
            yield Hint(f"{noun.words} by hand", partial(_can_mine, frozenset(), meant, denied=is_lost))
        elif names and tools and is_at_work and not (is_guarded or noun.denied):
            yield Hint(f"{noun.words} with that tool", partial(_can_mine, tools, meant))
    kinds = [kind for kind, blocks in _FASTEST.items() for names in _things_in(sentence) if _matching(blocks, names)]
    if tools and kinds and any(clause.says(*_SPEED_WORDS) for clause in sentence):
        yield Hint("that tool is faster", lambda _: any(tool.rpartition("_")[2] in kinds for tool in tools))


def _tools_in(clauses: list[Clause]) -> Names:
    nouns = [noun for clause in clauses for noun in clause.mentions if noun.words not in ("tool", "tools")]
    return _matching(TOOL, frozenset(name for noun in nouns if noun.thing for name in noun.thing.names))


def _matching(pattern: str, names: Names) -> Names:
    return frozenset(name for name in names if re.fullmatch(pattern, name))


def _can_mine(tools: Names, names: Names, stock: Stock, *, denied: bool = False) -> bool:
    ways = ways_to_get(names, stock.game)
    # In Crafter an ore has its item's name, so "iron for an iron pickaxe" tells what a tool is made of.
    recipes = (way for tool in tools for way in stock.game.ways("craft_item", tool) if stock.game.counters)
    if any(names.intersection(slot.names) for way in recipes for slot in way.ingredients):
        return True
    return not ways or any(not way.tools or tools.intersection(way.tools) for _, way in ways) != denied
