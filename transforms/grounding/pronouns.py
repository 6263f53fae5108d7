"""Find what a pronoun, or a number without a noun, stands for."""

from .clauses import Clause
from .lexicon import is_counter
from .mentions import Mention
from .relations import DEEDS, Context
from .things import Thing


def antecedent_of(mention: Mention, context: Context, earlier: list[Clause]) -> Thing | None:
    """Return all that it may stand for, if the clause says anything of that."""
    own = context.clause.mentions
    looks_within = mention.has("after_comma") or mention.preposition or mention.amount
    before = [*(clause.mentions for clause in earlier), own[: own.index(mention)] if looks_within else []]
    named = [[other for other in mentions if other.role == "thing"] for mentions in before]
    if not _is_told_of(mention, context) or not any(named[-2:] if mention.denied else named):
        return None
    *_, last_but_one, last = [], *filter(None, named)
    # A denial is of one thing, since it would be false of any other that is held.
    nearest = [other for other in last if other.preposition in ("", "without", "among")][-1:] or last[-1:]
    things = [other.thing for other in (nearest if mention.denied else [*last_but_one, *last]) if other.thing]
    return things[-1]._replace(names=frozenset(name for thing in things for name in thing.names))


def _is_told_of(mention: Mention, context: Context) -> bool:
    clause, relation = context.clause, context.relation
    # "That's it" and "it holds" are about no item.
    is_empty_word = mention.words in ("it", "this") and relation in ("hold", "held_or_obtained")
    is_empty_word &= not mention.before_verb or bool(clause.objects)
    if is_empty_word or mention.words in ("that", "what", *["all"] * (not mention.before_verb)) or clause.says("lack"):
        return False
    # "The pile has grown to nine" counts the pile.
    is_total = mention.preposition in ("into", "at") and relation in ("", "act", "hold", "get", "drop")
    is_direct = (mention.preposition in ("", "among") or is_total) and not is_counter(relation)
    return is_direct and bool(mention.amount or mention.has("no") or relation in (*DEEDS, "hold", "burn"))
