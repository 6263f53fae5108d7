"""Find what a clause asserts. Each thing that it names gives a claim, unless it clearly looks ahead."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .amounts import Amount
from .clauses import Clause
from .lexicon import is_counter
from .mentions import Mention
from .pronouns import antecedent_of
from .relations import DEEDS, MAKING, Context, relation_to
from .screens import screens_in
from .things import Thing
from .times import Time, Voice

_OF_THIS_LIFE = ("since", "this time", "this life", "again", "anymore", "no longer")


class Claim(NamedTuple):
    # It is a verb's role in the lexicon, one that `relation_to` gives, or `screen`, `opened`, `dimension`, `landmark`.
    relation: str
    time: Time
    # None stands for anything at all.
    thing: Thing | None
    # The text's own words for the amount and the thing.
    words: str
    amount: Amount | None = None
    denied: bool = False
    # Whether it is about particular ones, as in "the logs", and not about any.
    definite: bool = False
    # Whether it has only just happened.
    is_fresh: bool = False


def taken_for_granted(clause: Clause, *, is_rule: bool) -> Iterator[Claim]:
    """Even a plan says something of the present, as "I will use my five logs" does."""
    if clause.says("in", "inside", "here", "this"):
        yield from _places(clause, "past", "description")
    gets = clause.verb.role in (*MAKING, "get", "mine", "need", "pickup", "") and not clause.after("into")
    for mention in clause.mentions:
        is_shown = mention.amount and clause.says("these", "those") and clause.verb.role == "need"
        is_got = gets and not is_rule and not mention.preposition and not is_shown
        is_wanted = (
            is_got or mention.has("later", "vague") or (mention.preposition in ("for", "into") and not mention.amount)
        )
        is_counted = (
            mention.has("the") and mention.amount and (is_shown or mention.preposition in ("among", "with", "from"))
        )
        if mention.role == "thing" and (mention.has("my") or is_counted) and not is_wanted:
            relation = "held_or_obtained" if mention.amount and not mention.has("part") else "known"
            yield Claim(relation, "past", mention.thing, mention.words, mention.amount)


def claims_in(context: Context, earlier: list[Clause]) -> Iterator[Claim]:
    """Yield the claims of a clause that is no plan. Its pronouns look back to the `earlier` ones."""
    clause, relation, time, voice = context
    screens = list(screens_in(clause, time, voice))
    for screen in screens:
        yield Claim(
            "opened" if screen.is_over else "screen", time, screen.thing, screen.mention.words, denied=screen.denied
        )
    yield from _places(clause, time, voice)
    if _says_that_the_bag_is_empty(clause):
        yield Claim("hold", "past", None, "anything", denied=True)
    yield from _of_counter(context) if relation == "killed_by" or is_counter(relation) else _of_verb(context)
    for mention in clause.mentions:
        thing = antecedent_of(mention, context, earlier) if mention.role == "pronoun" else mention.thing
        if thing and mention.is_item and not any(screen.mention is mention for screen in screens):
            yield from _of_thing(mention, thing, context)


def _places(clause: Clause, time: Time, voice: Voice) -> Iterator[Claim]:
    for at, token in enumerate(clause.tokens):
        is_sought = any(before.role in ("for", "not", "no") for before in clause.tokens[:at])
        is_claimed = token.role in ("dimension", "landmark") or (token.role == "sight" and voice != "description")
        if is_claimed and (not is_sought or clause.says("left", "leave", "here")):
            yield Claim("dimension" if token.role == "dimension" else "landmark", time, None, token.word)


def _says_that_the_bag_is_empty(clause: Clause) -> bool:
    is_the_bag = clause.has("inventory", "bag") or all(noun.role == "pronoun" for noun in clause.direct)
    return clause.has("empty") and is_the_bag and not clause.says("hands", "hand", "slot", "slots", "not", "almost")


def _nothings(clause: Clause) -> list[Mention]:
    """Return each "nothing" or "no items", but not that of "nothing is missing" or "the search brought nothing"."""
    if clause.has("gone", "need", "for") or any(noun.role == "noun" for noun in clause.subjects):
        return []
    return [noun for noun in clause.after("", "with") if noun.role in ("nothing", "stuff") and noun.denied]


def _is_verb_denied(clause: Clause) -> bool:
    """Tell whether the deed itself is denied, as in "I have not mined" or "no mining"."""
    return clause.negated != (clause.has("no") and not any(noun.is_item for noun in clause.direct))


def _of_counter(context: Context) -> Iterator[Claim]:
    """Yield the claim of a clause like "I died twice"."""
    clause, relation, time, _ = context
    denied = _is_verb_denied(clause) or any(noun.before_verb for noun in _nothings(clause))
    counts = [own.amount for own in (*clause.tokens, *clause.direct) if own.amount]
    count = counts[0] if counts and not clause.has("thing") else None
    # "Not by a zombie", "it was no fall that killed me" and "not twice" all leave room for a death.
    is_partial = denied and (clause.has("thing") or bool(count and count.low > 1))
    causes = [
        noun
        for noun in clause.mentions
        if noun.role != "nothing" and (noun.thing or (noun.before_verb and relation == "killed_by"))
    ]
    if is_partial or any(cause.denied for cause in causes):
        return
    if relation in ("killed_by", "deaths"):
        yield Claim("deaths", time if denied else "past", None, clause.verb.word, count, denied)
    else:
        yield Claim(relation, time, None, clause.verb.word, denied=denied)


def _of_verb(context: Context) -> Iterator[Claim]:
    """Yield what a verb claims without a thing, as "I have made nothing" and "I have been mining" do."""
    clause, relation, time, _ = context
    nouns, word, denied, nothings = clause.direct, clause.verb.word, _is_verb_denied(clause), _nothings(clause)
    if any(not nothing.has("vague", "enough") for nothing in nothings) and not clause.after("for"):
        is_no_items = not clause.verb.form and nothings[0].role == "stuff" and not clause.says("around", "in sight")
        if relation in ("hold", "held_or_obtained") or nothings[0].preposition or is_no_items:
            yield Claim("hold", time, None, "anything", denied=True)
        elif relation in DEEDS and not any(noun.is_item for noun in clause.after("into", "at", "with")):
            yield Claim(relation, time, None, "anything", denied=True)
    elif relation in ("mine", "craft", "smelt", "eat", "kill") and all(noun.words == "no" for noun in clause.mentions):
        yield Claim(relation, time, None, word, denied=denied)
    elif relation == "burn" and not denied and any(noun.is_item for noun in nouns):
        yield Claim("smelt", time, None, word)
    elif relation in ("build", "craft") and any(noun.role == "structure" and not noun.denied for noun in nouns):
        yield Claim("place", time, None, word)


def _of_thing(mention: Mention, thing: Thing, context: Context) -> Iterator[Claim]:
    clause, _, time, voice = context
    if mention.attribute in ("craft", "smelt", "build", "mine", "place", "kill") and time != "asked":
        yield Claim(mention.attribute, time, thing, mention.words)
    # This is "none of the logs was turned into planks".
    if mention.preposition == "into" and context.relation in MAKING and time == "past" and clause.says("any", "none"):
        yield Claim("turned_into", time, thing, mention.words, denied=True)
    if _claims_nothing(mention, clause) or not (relation := relation_to(mention, thing, context)):
        return
    denied = mention.denied or (relation == "killed_by" and clause.negated)
    amount, definite = _amount_of(mention, context, denied=denied), _is_definite(mention)
    # "Get four more" does not count those that are held.
    if relation == "get" and time == "asked" and mention.has("vague"):
        relation = "get_more"
    # The history has no order, so only the inventory can refute "no planks since I died".
    if denied and clause.says(*_OF_THIS_LIFE):
        relation = "hold" if relation in ("hold", "get", "held_or_obtained", "pickup", "craft", "mine") else "known"
    # A bare "planks" may be what the coming step is about.
    if relation == "known" and clause.is_bare and voice == "reasoning" and not (amount or mention.has("my")):
        time = "ongoing"
    is_fresh = voice == "reasoning" and clause.says("just", "fresh", "freshly", "new", "already", "now")
    amount = None if denied and definite else amount
    yield Claim(relation, time, thing, mention.words, amount, denied, definite, is_fresh)


def _claims_nothing(mention: Mention, clause: Clause) -> bool:
    """There may be some if there are "no more logs", and "not from logs" or "a log short" say nothing of them."""
    is_aside = clause.negated and mention.preposition not in ("", "without", "by") and not mention.has("my", "the")
    return is_aside or clause.says("short", "shy", "short of") or (mention.denied and mention.has("vague", "enough"))


def _amount_of(mention: Mention, context: Context, *, denied: bool) -> Amount | None:
    amount = None if mention.is_tree else mention.amount
    # "My third ingot" takes two before it.
    if mention.ordinal and not (amount or denied) and context.time == "past" and context.relation in DEEDS:
        return Amount(mention.ordinal, math.inf)
    is_bound = mention.has("part") or (mention.has("vague") and context.time != "asked")
    return Amount(amount.low, math.inf) if amount and is_bound and not mention.denied else amount


def _is_definite(mention: Mention) -> bool:
    is_pronoun = mention.words in ("it", "them", "they") and not mention.has("a", "no")
    is_subject = mention.before_verb and (bool(mention.denied and mention.amount) or mention.words == "neither")
    return mention.has("my", "the") or is_pronoun or is_subject
