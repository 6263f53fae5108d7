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


def claims_in(context: Context, earlier: list[Clause]) -> Iterator[Claim]:
    """Yield the claims of a clause that is no plan. Its pronouns look back to the `earlier` ones."""
    clause, relation, time, voice = context
    screens = list(screens_in(clause, voice))
    # A screen that was opened at some time may have been closed since.
    is_told = clause.has("subject") and not (clause.has("be", "have") or clause.says("just", "now"))
    is_over = clause.verb.form == "past" and (voice == "recollection" or (is_told and voice != "description"))
    for mention, thing, denied in screens:
        yield Claim("opened" if is_over else "screen", time, thing, mention.words, denied=denied)
    yield from places_in(clause, time, voice)
    if _says_that_the_bag_is_empty(clause):
        yield Claim("hold", "past", None, "anything", denied=True)
    yield from _of_counter(context) if relation == "killed_by" or is_counter(relation) else _of_verb(context)
    for mention in clause.mentions:
        thing = antecedent_of(mention, context, earlier) if mention.role == "pronoun" else mention.thing
        if thing and mention.is_item and not any(mention is screen for screen, *_ in screens):
            yield from _of_thing(mention, thing, context)


def places_in(clause: Clause, time: Time, voice: Voice) -> Iterator[Claim]:
    for at, token in enumerate(clause.tokens):
        is_sought = any(own.role == "for" for own in clause.tokens[:at][-4:]) or clause.tokens[at - 1].role == "no"
        is_claimed = token.role in ("dimension", "landmark") or (token.role == "sight" and voice != "description")
        if is_claimed and not is_sought and (not clause.negated or clause.says("left", "leave", "here", "my")):
            yield Claim("dimension" if token.role == "dimension" else "landmark", time, None, token.word)


def _says_that_the_bag_is_empty(clause: Clause) -> bool:
    is_the_bag = clause.has("inventory", "bag") or all(noun.role == "pronoun" for noun in clause.direct)
    return clause.has("empty") and is_the_bag and not clause.says("hands", "hand", "slot", "slots", "not", "almost")


def _nothings(clause: Clause) -> list[Mention]:
    """Return each "nothing" or "no items", but not that of "nothing is missing" or "the search brought nothing"."""
    if clause.has("gone", "need", "for") or any(noun.role == "noun" for noun in clause.subjects):
        return []
    return [noun for noun in clause.after("", "with", "without") if noun.role in ("nothing", "stuff") and noun.denied]


def _is_verb_denied(clause: Clause) -> bool:
    """Tell whether the deed itself is denied, as in "I have not mined" or "no mining"."""
    # "They did not survive my death" denies no death.
    is_negated = clause.negated and clause.verb.word != "death"
    return is_negated != (clause.has("no") and not any(noun.is_item for noun in clause.direct))


def _of_counter(context: Context) -> Iterator[Claim]:
    """Yield the claim of a clause like "I died twice"."""
    clause, relation, time, _ = context
    denied = _is_verb_denied(clause) or any(noun.before_verb for noun in _nothings(clause))
    counts = [own.amount for own in (*clause.tokens, *clause.direct) if own.amount]
    count = counts[0] if counts and not clause.has("thing") else None
    # "Not by a zombie", "no fall killed me" and "not twice" all leave room for a death.
    causes = [noun for noun in clause.subjects if noun.role != "nothing" and noun.denied and relation == "killed_by"]
    if relation != "damage_dealt" and (causes or (denied and (clause.has("thing") or (count and count.low > 1)))):
        return
    if relation in ("killed_by", "deaths"):
        yield Claim("deaths", time if denied else "past", None, clause.verb.word, count, denied)
    else:
        yield Claim(relation, time, None, clause.verb.word, denied=denied)


def _of_verb(context: Context) -> Iterator[Claim]:
    """Yield what a verb claims without a thing, as "I have made nothing" and "I have been mining" do."""
    clause, relation, time, _ = context
    nouns, word, denied, nothings = clause.direct, clause.verb.word, _is_verb_denied(clause), _nothings(clause)
    if any(not nothing.has("vague", "enough") for nothing in nothings):
        is_no_items = not clause.verb.form and (nothings[0].role == "stuff" or nothings[0].preposition)
        if relation in ("hold", "held_or_obtained") or is_no_items:
            is_whole = clause.has("bag", "inventory", "held") and not clause.says("else")
            yield Claim("hold", time, None, "anything", denied=True, definite=is_whole)
        elif relation in DEEDS:
            yield Claim(relation, time, None, "anything", denied=True)
    elif relation in ("mine", "craft", "smelt", "eat") and all(noun.words == "no" for noun in clause.mentions):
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
        yield Claim("turned_into", time, thing, mention.words, denied=True, definite=not clause.says("never"))
    if _claims_nothing(mention, clause) or not (relation := relation_to(mention, thing, context)):
        return
    denied = mention.denied or (relation == "killed_by" and clause.negated)
    amount, definite = _amount_of(mention, context, denied=denied), _is_definite(mention)
    # "Get four more" does not count those that are held.
    if relation == "get" and time == "asked" and mention.has("vague"):
        relation = "get_more"
    # "Take the logs that you cut" does not ask for any.
    elif relation == "get" and time == "asked" and definite and not mention.has("borrowed"):
        relation = "known" if clause.verb.role in ("hold", "need", "") else "get"
    # The history has no order, so only the inventory can refute "no planks since I died".
    if denied and clause.says(*_OF_THIS_LIFE):
        relation = "hold" if relation in ("hold", "get", "held_or_obtained", "pickup", "craft", "mine") else "known"
    # A bare "planks" may be what the coming step is about.
    is_topic = (clause.is_bare or not thing.countable) and not (amount or mention.has("my"))
    time = "ongoing" if relation == "known" and voice == "reasoning" and is_topic else time
    is_fresh = voice == "reasoning" and clause.says("just", "fresh", "freshly", "new", "already", "now")
    amount = None if denied and definite else amount
    yield Claim(relation, time, thing, mention.words, amount, denied, definite, is_fresh)


def _claims_nothing(mention: Mention, clause: Clause) -> bool:
    """There may be some if there are "no more logs", and "not from logs" or "a log short" say nothing of them."""
    is_aside = clause.negated and mention.preposition not in ("", "without", "by")
    is_partial = mention.has("vague", "enough") or (clause.negated and clause.says("all", "every", "both"))
    return is_aside or clause.says("short", "shy") or (mention.denied and is_partial)


def _amount_of(mention: Mention, context: Context, *, denied: bool) -> Amount | None:
    amount = None if mention.is_tree else mention.amount
    # "My third ingot" takes two before it.
    if mention.ordinal and not (amount or denied or mention.preposition) and context.time == "past":
        return Amount(mention.ordinal, math.inf)
    is_bound = mention.has("part") or (mention.has("vague") and context.time != "asked")
    return Amount(amount.low, math.inf) if amount and is_bound else amount


def _is_definite(mention: Mention) -> bool:
    is_pronoun = mention.words in ("it", "them", "they") and not mention.has("a", "no")
    is_subject = mention.before_verb and (bool(mention.denied and mention.amount) or mention.words == "neither")
    return mention.has("my", "the") or bool(mention.amount and mention.has("of")) or is_pronoun or is_subject
