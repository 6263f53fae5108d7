"""Read a whole text: what it claims, which rules of the game it states, and what of it is not understood."""

import functools
import itertools
from collections import Counter
from typing import NamedTuple

from .claims import Claim, claims_in
from .hints import Hint, hints_in
from .lists import clauses_of
from .presuppositions import taken_for_granted
from .recipes import Recipe, recipe_at
from .relations import DEEDS, Context, relation_of
from .times import Voice, times_of
from .tokens import tokens_of
from .words import BEFORE_NOUNS, END, LINKS, PREPOSITIONS, Token

# A text is not understood if it has two unknown words or more, and they make up this share of it. A text in free form
# may be about anything, so it may have more of them.
_MOST_UNKNOWN, _MOST_UNKNOWN_IN_FREE_FORM = 0.18, 0.5
# A word with one of these endings is English, and names neither a deed nor a thing.
_ENGLISH_ENDINGS = ("ly", "ful", "ous", "able", "ible", "ive", "ness", "ish", "some", "less", "ity", "ship")
_AFTER_NO_ARTICLE = (*LINKS, *PREPOSITIONS, "be", "have", "not", "no", "the", "my")
_ALSO_ADJECTIVES = ("past", "inside", "near", "above", "missing")
# Beside verbs and things, a word with one of these roles can make a text say something.
_TELLING = ("empty", "nothing", "noun", "inventory", "bag")


class Reading(NamedTuple):
    claims: list[Claim]
    # Each comes with the claims that its words make if they are no rule of the game, where they may be none.
    recipes: list[tuple[Recipe, list[Claim]]]
    hints: list[Hint]
    # Words that cannot follow one another, and unknown words for a deed or for what was mined, made or held.
    misfits: list[str]
    is_task: bool
    is_refusal: bool


@functools.lru_cache(20_000)
def read(text: str, voice: Voice) -> Reading:
    tokens = tokens_of(text)
    clauses = clauses_of(tokens)
    times, rule_end = times_of(clauses, voice), -1
    reading = Reading([], [], [], _garbled(tokens), "asked" in times, any(token.role == "refusal" for token in tokens))
    for number, (clause, time) in enumerate(zip(clauses, times, strict=True)):
        context = Context(clause, relation_of(clause, time), time, voice)
        claims = [] if time == "planned" else list(claims_in(context, clauses[:number]))
        if number > rule_end and (recipe := recipe_at(clauses, number, time, voice)):
            reading.recipes.append((recipe, claims if recipe.may_be_fact else []))
            rule_end = recipe.last_clause
        if is_rule := number <= rule_end:
            claims = []
        elif time != "planned":
            reading.misfits.extend(_unknown_deeds_and_objects(context))
        reading.claims.extend([*claims, *taken_for_granted(context, claims, clauses[:number], is_rule=is_rule)])
    if voice == "reasoning":
        plans = [clause for clause, time in zip(clauses, times, strict=True) if time == "planned" or clause.has("need")]
        reading.hints.extend(hints_in(clauses, plans, {claim.words for claim in reading.claims}))
    return reading._replace(claims=_without_partial_counts(reading.claims))


def _without_partial_counts(claims: list[Claim]) -> list[Claim]:
    """In "chop two logs, and later one more log", neither number is the total."""
    counts = Counter(claim[:3] for claim in claims if claim.amount and claim.time == "asked" and not claim.denied)
    return [claim._replace(amount=None) if counts[claim[:3]] > 1 else claim for claim in claims]


def _garbled(tokens: list[Token]) -> list[str]:
    """Return markup, and words that cannot follow one another."""
    return [token.word for token in tokens if token.word in ("{", "}", "<", ">")] + [
        f"{token.word} {after.word}".strip()
        for token, after in itertools.pairwise([*tokens, END])
        if token.word in ("the", "an") and after.role in _AFTER_NO_ARTICLE and after.word not in _ALSO_ADJECTIVES
    ]


def unknown_words(text: str, *, is_free_form: bool) -> list[str]:
    """Return the words that are not understood, if they are too many or the text says nothing without them."""
    words = [token for token in tokens_of(text) if token.role not in ("stop", "comma")]
    unknown = [token.word for token in words if not token.role and not token.word.endswith(_ENGLISH_ENDINGS)]
    # A text in free form may be a label, such as "low".
    if not (is_free_form and words) and not any(own.form or own.thing or own.role in _TELLING for own in words):
        return unknown or [token.word for token in words] or [""]
    share = _MOST_UNKNOWN_IN_FREE_FORM if is_free_form else _MOST_UNKNOWN
    return unknown if len(unknown) >= max(2, share * len(words)) else []


def _unknown_deeds_and_objects(context: Context) -> list[str]:
    """Return the unknown words for what is said to be mined, made or held, and the verb in "torched five logs"."""
    clause, nouns = context.clause, context.clause.direct
    is_about_them = context.relation in (*DEEDS, "hold") and all(noun.role == "unknown" for noun in nouns)
    unknown = [noun for noun in nouns if noun.role == "unknown" and not noun.denied and not noun.has("borrowed")]
    words = [noun.words for noun in unknown if is_about_them or noun.amount]
    if not clause.verb.form and any(noun.is_item for noun in nouns):
        leading = [token for token, after in itertools.pairwise(clause.tokens) if after.role in BEFORE_NOUNS]
        words += [token.word for token in leading if not token.role and token.word.endswith("ed")]
    return words
