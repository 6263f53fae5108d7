"""Find what a text says of the game's own rules, such as "a table takes four planks"."""

import itertools
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .clauses import Clause
from .mentions import Mention
from .relations import MAKING
from .screens import is_station
from .times import Time, Voice

# `takes` is the recipe itself. `needs` may count all the way down, or only what is missing. `suffices` is a bound.
Strength = Literal["takes", "needs", "suffices"]
_TAKING = ("take", "takes", "take a", "takes a", "took", "taken", "use", "uses", "eats", "consumes", "run")
_GIVING = (*MAKING, "give", "get", "drop", "mine")
_SOURCES = ("from", "with", "without", "per", "by")
_UNSAID = Mention("pronoun", "", modifiers=frozenset(["each"]))


class Recipe(NamedTuple):
    """This says that products take certain parts. A tool, a station or a block that drops it is a part too."""

    products: list[Mention]
    parts: list[Mention]
    # The things of each earlier clause, the nearest first. A pronoun stands for some of them.
    named: list[list[Mention]]
    strength: Strength
    denied: bool
    # It says that the parts are necessary, and not only that they do.
    is_need: bool
    words: str
    # It takes the place of the clauses up to this one. With -1, they make their own claims as well.
    last_clause: int
    # "That makes twelve planks" may be a recipe or a count.
    may_be_fact: bool
    # In "three logs are twelve planks", either side may be the product.
    is_reversible: bool


@dataclass
class _Statement:
    """These are the nouns of a rule by their place in the sentence, and what is said of them."""

    subjects: list[Mention]
    objects: list[Mention]
    sources: list[Mention]
    purposes: list[Mention]
    strength: Strength
    # Its verb is like "takes" or "needs", so that its subject is the product.
    is_taking: bool
    denied: bool
    is_need: bool


def recipe_at(clauses: list[Clause], number: int, time: Time, voice: Voice) -> Recipe | None:
    """Return the rule that this clause states, or that it implies, as "I made sticks from planks" does."""
    clause, after = [*clauses, Clause()][number : number + 2]
    stated = _strength_of(clause, time, voice)
    is_making = clause.verb.role in MAKING or (not clause.verb.form and time == "planned")
    is_making &= not any(noun.denied for noun in clause.direct)
    is_using = clause.verb.role == "use" and after.link == "to" and after.verb.role in MAKING and not clause.negated
    is_using &= not any(is_station(noun) or noun.role == "pronoun" for noun in clause.mentions)
    if not (stated or is_using or (is_making and clause.after("from", "into"))):
        return None
    said = _statement_in(clause, stated)
    end = number + bool((stated or is_using) and _goes_on(said, clause, after))
    products, parts = _sides(said)
    if _is_no_rule(products, parts):
        return None
    is_exact = said.strength == "takes" and not said.is_taking
    is_equation = is_exact and clause.verb.role not in _GIVING
    if is_equation and len(products) > len(parts):
        products, parts = parts, products
    return Recipe(
        products,
        parts,
        [[own for own in other.mentions if own.role == "thing"] for other in clauses[end::-1]],
        said.strength,
        said.denied,
        said.is_need,
        " ".join(token.word for other in clauses[number : end + 1] for token in other.tokens),
        end if stated and not clause.has("have") else -1,
        may_be_fact=is_equation or (is_exact and clause.says("that", "this", "which")),
        is_reversible=is_equation and len(parts) == 1,
    )


def _statement_in(clause: Clause, stated: Strength | None) -> _Statement:
    subjects, objects, sources = _items(clause.subjects), _items(clause.objects), _items(clause.after(*_SOURCES))
    purposes, is_taking = _items(clause.after("for", "into")), clause.verb.role == "need" or clause.verb.word in _TAKING
    # In "ore drops for a stone pickaxe", the pickaxe is the means.
    if clause.verb.role == "drop" or clause.says("weaker", "worse"):
        sources, purposes = [*sources, *(own for own in purposes if own.thing)], []
    if clause.verb.form == "s" and not clause.has("subject") and not clause.subjects:
        subjects = [_UNSAID]
    if not stated:
        # In "turn logs into planks, then a table", the table is no part.
        first = itertools.takewhile(lambda mention: mention.preposition != "into", clause.mentions)
        objects = [mention for mention in first if mention in objects]
    gives_nothing = not clause.negated and any(own.role == "nothing" for own in clause.objects[:1])
    denied = clause.negated != (gives_nothing or any(own.has("no") for own in (*subjects, *objects[:1], *sources)))
    # A station is part of a rule only if it is said to be needed.
    if clause.says("only", "must", "gotta", "have to") or clause.verb.role == "smelt":
        sources += filter(is_station, clause.after("at"))
    is_need = is_taking or (clause.says("only") and clause.tokens[0].word != "only" and bool(sources))
    said = _Statement(subjects, objects, sources, purposes, stated or "suffices", is_taking, denied, is_need)
    # "Not without a table" and "not with anything weaker than iron" tell what it takes.
    if clause.after("without") or (denied and clause.says("weaker", "worse")):
        said.denied, said.is_need, said.strength = not denied, True, "needs"
    if any(mention.has("except") for mention in objects):
        said.denied = said.is_need = False
    return said


def _goes_on(said: _Statement, clause: Clause, after: Clause) -> bool:
    """Add the purpose or the means that the next clause gives, and tell whether it gives any."""
    if after.link == "to" or (after.link == "if" and after.tokens[0].form == "ing"):
        said.purposes += _items(after.after("", "into"))
        said.sources += _items(after.after("from", "with"))
        return True
    if means := _means_in(after):
        said.sources += means
        said.is_need = (said.denied and after.link_word == "unless") or clause.says("only")
        if said.is_need:
            said.denied, said.strength = False, "needs"
    return bool(means)


def _is_no_rule(products: list[Mention], parts: list[Mention]) -> bool:
    """Tell whether a side says too little, as in "that is enough" or "it makes planks"."""
    is_unnamed = not any(mention.thing for mention in (*products, *parts))
    is_enough = any(all(own.has("enough") and not own.thing for own in side) for side in (products, parts))
    is_a_sum = all(part.has("borrowed") for part in parts) and not any(own.thing for own in products)
    return is_unnamed or is_enough or is_a_sum or all(part.words == "it" for part in parts)


def _means_in(clause: Clause) -> list[Mention]:
    """Return the tool in "when mined with a pickaxe" or "unless you use an axe"."""
    if clause.link == "relative" and clause.verb.form == "ing":
        return [mention for mention in clause.mentions if mention.thing and not mention.has("borrowed")]
    if clause.link not in ("if", "when"):
        return []
    by_hand = [mention for mention in clause.direct if mention.role == "hand"]
    named = clause.mentions if clause.verb.role in ("use", "hold", "") else [*clause.after("with"), *by_hand]
    return [mention for mention in named if mention.role in ("thing", "hand")]


def _sides(said: _Statement) -> tuple[list[Mention], list[Mention]]:
    """Return the products and the parts."""
    subjects, objects, sources, purposes = said.subjects, said.objects, said.sources, said.purposes
    is_taking = said.is_taking
    if purposes and not (subjects and objects and not is_taking and all(own.role == "pronoun" for own in purposes)):
        parts = [*subjects, *objects, *sources]
        # "It" is no part of "it takes four planks to make a table", but it is of "turn it into planks".
        return purposes, [part for part in parts if part.role != "pronoun" or part.amount] or parts * (not is_taking)
    if subjects and objects:
        return (subjects, objects + sources) if is_taking else (objects, subjects + sources)
    return subjects or objects, sources


def _items(mentions: list[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.is_item or mention.role == "hand"]


def _strength_of(clause: Clause, time: Time, voice: Voice) -> Strength | None:
    verb, is_own = clause.verb, bool(_items(clause.subjects) and _items(clause.objects)) and not clause.says("it")
    is_personal = clause.has("subject") and not (clause.says("you") and voice != "command")
    if clause.has("enough") and not clause.has("vague") and verb.role in ("", "hold", "get", "give", "act"):
        return "suffices"
    # This is "birch planks do not work for a table".
    if clause.negated and clause.says("work", "used", "good") and clause.after("for"):
        return "suffices"
    if verb.role == "need" and (voice != "command" or clause.subjects):
        return "takes" if is_own and not is_personal else "needs"
    if verb.word in _TAKING and not is_personal and clause.objects and (clause.subjects or verb.form == "s"):
        return "takes" if is_own or not clause.subjects else "needs"
    is_able = clause.says("can", "could") and time == "planned" and verb.role in _GIVING
    if is_able and (clause.after(*_SOURCES) or (clause.says("only") and not is_personal)):
        # "I cannot make it with two ingots" may have any reason.
        is_excuse = clause.negated and is_personal and not clause.after("without") and verb.role != "mine"
        return None if is_excuse else "suffices"
    if not is_personal and verb.role in _GIVING and _is_general(clause, voice):
        return "suffices" if is_able or verb.role in ("mine", "get") else "takes"
    return "takes" if _is_equation(clause) else None


def _is_equation(clause: Clause) -> bool:
    """Tell whether a clause is like "a pickaxe is three ingots" or "four planks per log"."""
    verb = clause.verb
    if verb.role not in ("", "act") or clause.has("subject", "held", "bag", "inventory", "later", "screen", "have"):
        return False
    objects = _items(clause.objects)
    objects += _items(clause.after("at", "with")) if any(own.thing for own in objects) else []
    lists_parts = any(own.amount for own in objects) or sum(bool(own.thing) for own in objects) > 1
    is_joined = not verb.form and clause.says("is", "are", ":") and not clause.says("now", "already")
    has_product = any(not own.thing or own.thing.countable for own in _items(clause.subjects))
    return (is_joined and has_product and lists_parts) or bool(clause.after("per"))


def _is_general(clause: Clause, voice: Voice) -> bool:
    """Tell whether a clause says what always holds, as "logs make planks" and "planks are made from logs" do."""
    is_order = voice == "command" and clause.has("modal") and not clause.objects
    has_subject = _items(clause.subjects) or clause.says("you") or clause.verb.form == "s"
    if is_order or not has_subject or clause.says("themselves", "itself"):
        return False
    if not clause.is_passive:
        return clause.verb.form in ("s", "base", "either") and not clause.has("have")
    is_particular = clause.says("being", "now") or clause.has("later", "my")
    has_source = bool(_items(clause.after(*_SOURCES, "into"))) or clause.says("only", "by")
    return has_source and clause.says("is", "are", "can") and not is_particular
