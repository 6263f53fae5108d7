"""Find what a clause takes for granted. Even a plan says something of the present: "I will use my five logs"."""

from collections.abc import Iterator

from .claims import Claim, places_in
from .clauses import Clause
from .mentions import Mention
from .relations import MAKING, Context
from .screens import is_station, screens_in

_GETTING = (*MAKING, "get", "mine", "need", "pickup")


def taken_for_granted(
    context: Context, claims: list[Claim], earlier: list[Clause], *, is_rule: bool
) -> Iterator[Claim]:
    """Yield a claim for each thing and number that must be in the record, and that the clause's `claims` leave out."""
    clause, _, time, voice = context
    if voice == "description" or clause.says("in", "inside", "here", "this"):
        yield from places_in(clause, "past", "description")
    if voice == "description" and time == "planned":
        for noun, screen, denied in screens_in(clause, voice):
            yield Claim("screen", "past", screen, noun.words, denied=denied)
    # "My logs have not been used" denies the use, and not the logs.
    told = {claim.words for claim in claims if not (claim.denied and claim.relation in ("use", "place"))}
    # What an instruction takes for granted may be got on the way.
    is_on_the_way = voice == "command" and time != "past"
    # "I will make a table, and place the table" does not say that there is one.
    made = [noun.thing for own in earlier if own.verb.role in MAKING and own.verb.form != "past" for noun in own.direct]
    for noun in (noun for noun in clause.mentions if not (noun.thing and noun.thing in made and noun.has("the"))):
        if noun.words in told or noun.has("no", "later", "borrowed") or noun.preposition == "for" or not noun.is_item:
            continue
        if _is_at_hand(noun, context, is_rule=is_rule) or (_is_a_count(noun, context) and not is_rule):
            is_exact = noun.amount and not (noun.has("part", "of") or noun.is_tree or noun.is_mob or is_on_the_way)
            relation = "held_or_obtained" if is_exact else "to_place" if clause.verb.role == "place" else "known"
            yield Claim(relation, "asked" if is_on_the_way else "past", noun.thing, noun.words, noun.amount)


def _is_a_count(noun: Mention, context: Context) -> bool:
    """Tell whether a number that no verb accounts for must still be one of the record's."""
    clause, _, time, voice = context
    if not noun.amount or noun.is_mob or noun.has("vague") or clause.has("need") or clause.says("short", "shy"):
        return False
    # "Two logs will not be enough" is said by someone who has two.
    if noun.denied or (clause.negated and time == "planned" and voice == "reasoning"):
        return noun in clause.subjects and voice == "reasoning" and clause.verb.role in ("", "act", "get")
    following = clause.following(noun)
    is_in_the_bag = following.role in ("bag", "inventory") and following.preposition == "at"
    is_remembered = voice == "recollection" and (noun.before_verb or not clause.has("modal"))
    is_told = time in ("past", "asked") or voice == "description" or is_remembered
    return (is_told and (noun.amount.low > 1 or bool(noun.thing))) or (is_in_the_bag and noun.has("the"))


def _is_at_hand(noun: Mention, context: Context, *, is_rule: bool) -> bool:
    """Tell whether a thing is spoken of as a particular one, as in "these five logs" or "open the table"."""
    clause, verb = context.clause, context.clause.verb.role
    if not noun.thing or noun.is_mob:
        return False
    if noun.amount and noun.has("demonstrative"):
        return True
    # "I will craft my first table" does not say that there is one.
    is_wanted = verb in (*_GETTING, "") and not (clause.after("into") or is_rule or noun.preposition)
    if (is_wanted and context.time != "past") or noun.has("vague") or (noun.preposition == "into" and not noun.amount):
        return False
    is_used = verb in ("act", *("use", "open", "place") * (not noun.preposition)) and not clause.has("recipe")
    is_particular = noun.amount or (is_used and not noun.denied and (is_station(noun) or not noun.thing.scenery))
    return noun.has("my") or bool(noun.has("the") and is_particular and (not is_rule or noun.preposition == "among"))
