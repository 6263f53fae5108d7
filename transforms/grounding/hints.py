"""Check sentences that sound like a rule of the game, whatever their grammar is.

recipes.py takes a sentence apart, and misses the forms that it does not know. This asks only whether the numbers and
the tools in a sentence go with the other things that the text names.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ..text.deeds import TOOL
from .amounts import Amount
from .clauses import Clause
from .mentions import Mention
from .recipe_proof import MOST_BATCHES, Stock, ways_to_get
from .things import Names, mined_from

_RECIPE_ROLES = ("need", "give", "recipe", "each", "per", "enough")
_RECIPE_WORDS = ("takes", "worth", "combined", "means", "makes", "make", "add up to", "go on")


class Hint(NamedTuple):
    words: str
    is_true: Callable[[Stock], bool]


def hints_in(clauses: list[Clause], claimed: set[str]) -> Iterator[Hint]:
    """Yield what each sentence suggests of the rules. Words that are `claimed` are a count of the player's own."""
    named = [own.thing.names for clause in clauses for own in clause.mentions if own.thing and own.is_item]
    starts = [at for at, clause in enumerate(clauses) if not at or clause.link == "stop"]
    for start, end in zip(starts, [*starts[1:], len(clauses)], strict=False):
        sentence = clauses[start:end]
        yield from _of_tools(sentence, named)
        if any(clause.has(*_RECIPE_ROLES) or clause.says(*_RECIPE_WORDS) for clause in sentence):
            yield from (hint for clause in sentence for hint in _of_parts(clause, named) if hint.words not in claimed)


def _of_parts(clause: Clause, named: list[Names]) -> Iterator[Hint]:
    for noun in clause.mentions:
        if noun.is_item and noun.amount and noun.amount.low > 1 and not noun.has("vague"):
            # "Each gives four" and "four apiece" tell of one batch.
            is_rate = any(own.has("each") and not own.thing for own in (clause.mentions[0], clause.following(noun)))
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


def _of_tools(sentence: list[Clause], named: list[Names]) -> Iterator[Hint]:
    """Yield that the tools of a sentence can mine its blocks, unless it denies something or tells of a sequence."""
    things = [(own.words, own.thing.names) for clause in sentence for own in clause.mentions if own.thing]
    tools = frozenset(name for _, names in things for name in names if re.fullmatch(TOOL, name))
    is_guarded = any(own.negated or own.has("no") or own.says("better") for own in sentence)
    is_at_work = any(own.thing and own.thing.names <= tools for clause in sentence for own in clause.subjects)
    if tools and not is_guarded and (is_at_work or any(own.has("enough", "mine", "drop", "need") for own in sentence)):
        for words, names in things:
            # "That ore" is the one that drops what else is named.
            meant = names & mined_from(name for others in named if others != names for name in others)
            yield Hint(f"{words} with that tool", partial(_can_mine, tools, meant or names))


def _can_mine(tools: Names, names: Names, stock: Stock) -> bool:
    ways = ways_to_get(names, stock.game)
    return not ways or any(not way.tools or tools.intersection(way.tools) for _, way in ways)
