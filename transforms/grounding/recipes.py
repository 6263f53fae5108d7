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
_TAKING = ("take", "takes", "took", "use", "uses", "eats")
_GIVING = (*MAKING, "give", "get", "drop", "mine")
_SOURCES = ("from", "with", "without", "per", "by")
_UNSAID = Mention("pronoun", "", modifiers=frozenset(["each"]))


class Recipe(NamedTuple):
    """This says that products take certain parts. A tool, a station or a block that drops it is a part too."""

    products: list[Mention]
    parts: list[Mention]
    # Every thing in the text, since a pronoun may stand for any of them.
    named: list[Mention]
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
    before, clause, after = [Clause(), *clauses, Clause()][number : number + 3]
    stated = _strength_of(clause, time, voice)
    is_making = clause.verb.role in MAKING and not any(noun.denied for noun in clause.direct)
    is_using = clause.verb.role == "use" and after.link == "to" and after.verb.role in MAKING and not clause.negated
    is_using &= not any(is_station(noun) or noun.role == "pronoun" for noun in clause.mentions)
    if not (stated or is_using or (is_making and clause.after("from", "into"))):
        return None
    said = _statement_in(clause, stated)
    end = number + bool((stated or is_using) and _goes_on(said, clause, after))
    if end == number and said.is_taking and before.link == "purpose":
        said.purposes += _items(before.objects)
    products, parts = _sides(said)
    if _is_no_rule(products, parts, clause):
        return None
    is_exact = said.strength == "takes" and not said.is_taking
    is_equation = is_exact and clause.verb.role not in _GIVING
    if is_equation and len(products) > len(parts):
        products, parts = parts, products
    keeps_claims = not stated or (said.strength == "suffices" and clause.has("have") and not clause.verb.form)
    return Recipe(
        products,
        parts,
        [mention for other in clauses for mention in other.mentions if mention.role == "thing"],
        said.strength,
        said.denied,
        said.is_need,
        " ".join(token.word for other in clauses[number : end + 1] for token in other.tokens),
        -1 if keeps_claims else end,
        may_be_fact=is_equation or (is_exact and clause.says("that", "this", "which")),
        is_reversible=is_equation and len(parts) == 1,
    )


def _statement_in(clause: Clause, stated: Strength | None) -> _Statement:
    subjects, objects, sources = _items(clause.subjects), _items(clause.objects), _items(clause.after(*_SOURCES))
    purposes, is_taking = _items(clause.after("for", "into")), clause.verb.role == "need" or clause.verb.word in _TAKING
    if clause.verb.form == "s" and not clause.has("subject") and not clause.subjects:
        subjects = [_UNSAID]
    if not stated:
        # In "turn logs into planks, then a table", the table is no part.
        first = itertools.takewhile(lambda mention: mention.preposition != "into", clause.mentions)
        objects = [mention for mention in first if mention in objects and (mention.thing or not purposes)]
    denied = clause.negated != (clause.says("nothing") or any(own.has("no") for own in (*subjects, *objects, *sources)))
    # A station is part of a rule only if it is said to be needed.
    if clause.says("only", "must", "gotta", "have to") or clause.verb.role == "smelt":
        sources += filter(is_station, clause.after("at"))
    is_need = is_taking or (
        clause.says("only") and clause.tokens[0].word != "only" and bool(sources) and not clause.after("per")
    )
    said = _Statement(subjects, objects, sources, purposes, stated or "suffices", is_taking, denied, is_need)
    if clause.after("without"):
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


def _is_no_rule(products: list[Mention], parts: list[Mention], clause: Clause) -> bool:
    if not (products and parts and any(mention.thing for mention in (*products, *parts))):
        return True
    # "I have all that it takes" and "no more logs are needed" tell of the stock.
    if all({"no", "vague"} <= part.modifiers or (part.has("enough") and not part.thing) for part in parts):
        return True
    # In "six logs at four planks each make twenty-four", the product is not named.
    is_a_sum = all(part.has("borrowed") for part in parts) or (clause.says("each", "apiece") and clause.after("at"))
    return all(part.words == "it" for part in parts) or bool(is_a_sum and not any(own.thing for own in products))


def _means_in(clause: Clause) -> list[Mention]:
    """Return the tool in "when mined with a pickaxe" or "unless you use an axe"."""
    if (
        clause.link == "relative"
        and clause.verb.form == "ing"
        and clause.verb.role in (*MAKING, "use", "drop", "place")
    ):
        return [mention for mention in clause.mentions if mention.thing and not mention.has("borrowed")]
    if clause.link not in ("if", "when") or (clause.has("subject") and not clause.says("you")):
        return []
    by_hand = [mention for mention in clause.direct if mention.role == "hand"]
    named = clause.mentions if clause.verb.role in ("use", "") else [*clause.after("with"), *by_hand]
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
    if voice == "reasoning" and _puts_a_tool_to_work(clause):
        return "suffices"
    if clause.has("enough") and not clause.has("vague") and verb.role in ("", "hold", "get", "give", "act"):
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
        return "suffices" if is_able or (verb.role in ("mine", "get") and clause.subjects) else "takes"
    return "takes" if _is_equation(clause, voice) else None


def _is_equation(clause: Clause, voice: Voice) -> bool:
    """Tell whether a clause is like "a pickaxe is three ingots" or "four planks per log"."""
    verb = clause.verb
    if verb.role not in ("", "act") or clause.has("subject", "held", "bag", "inventory", "later", "screen", "have"):
        return False
    is_timeless = verb.form in ("s", "base") and voice == "reasoning"
    is_joined = is_timeless or (not verb.form and clause.says("is", "are") and not clause.says("now"))
    objects = _items(clause.objects)
    lists_parts = any(own.amount for own in objects) or sum(bool(own.thing) for own in objects) > 1
    return bool((is_joined and _items(clause.subjects) and lists_parts) or clause.after("per") or clause.has("recipe"))


def _puts_a_tool_to_work(clause: Clause) -> bool:
    """Tell whether a clause is like "a stone pickaxe works fine on iron", in whatever words."""
    verb = clause.verb
    is_tool = any(own.thing and all(name.endswith("pickaxe") for name in own.thing.names) for own in clause.subjects)
    is_at_work = verb.role in ("act", "mine", "get", "turn") and verb.form != "past" and verb.word not in _TAKING
    is_about_more = clause.has("have", "later", "held", "bag", "inventory") or clause.says("slow", "slowly", "too")
    return is_tool and is_at_work and not is_about_more and not any(own.amount for own in clause.objects)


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
