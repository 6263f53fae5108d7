"""Split a text into tokens, and settle what depends on a word's neighbours."""

import functools

from .amounts import ONE
from .spelling import words_in
from .things import Names, Thing, mined_from
from .words import BEFORE_NOUNS, END, LINKS, Token, look_up

ANY_MENU = "any"
_NOUNS = ("thing", "screen", "inventory", "bag", "noun", "stuff", "measure")
# A word with one of these roles names the screen that follows it.
_OF_SCREENS = ("thing", "inventory", "enchant_item", "traded_with_villager", "uncounted", "smelt", "deaths", "")


@functools.lru_cache(20_000)
def tokens_of(text: str) -> list[Token]:
    tokens = _with_numbers_first(_with_screens(look_up(words_in(text))))
    return [_in_context(token, tokens[:at], tokens[at + 1 :]) for at, token in enumerate(tokens)]


@functools.lru_cache(20_000)
def things_in(text: str) -> Names:
    """Return all that a text names, with the blocks that drop it."""
    return mined_from(name for token in tokens_of(text) if token.thing for name in token.thing.names)


def screen_named(*names: str) -> Thing:
    return Thing(frozenset(names), countable=False, scenery=False, mob=False)


def _with_screens(tokens: list[Token]) -> list[Token]:
    """Join each word for a screen to the name before it, as in "furnace menu"."""
    joined = [END]
    for token in tokens:
        if token.role == "world":
            token = Token(token.word, "screen", thing=screen_named("world"))
        elif token.role == "screen":
            while joined[-1].word in ("big", "little", "small", "own"):
                joined.pop()
            name, screen = joined[-1], screen_named(ANY_MENU)
            if name.word in ("crafting", "craft"):
                screen = joined[-2].thing or screen_named("inventory", "crafting_table")
            elif name.role in _OF_SCREENS or name.word in ("pause", "options", "settings", "title"):
                screen = name.thing or screen_named("furnace" if name.role == "smelt" else name.role)
            words = token.word if ANY_MENU in screen.names else f"{joined.pop().word} {token.word}"
            token = Token(words, "screen", thing=screen)
        joined.append(token)
    return joined[1:]


def _with_numbers_first(tokens: list[Token]) -> list[Token]:
    """Turn "planks x48" and "planks made: 48" round."""
    turned = [END] * 4
    for token, after in zip(tokens, [*tokens[1:], END], strict=False):
        ends = after.role in ("stop", "comma", "and", "earlier") or after.word == "yet"
        is_count = ends and (token.amount or token.word in ("none", "zero", "0"))
        has_colon = turned[-1].word == ":"
        at = next((at for at in ((-2, -3) if has_colon else (-1,)) if turned[at].role in ("thing", *LINKS)), -1)
        if is_count and turned[at].role == "thing" and turned[-2].role != "need" and not turned[at - 1].amount:
            turned[at:] = [token, *(other for other in turned[at:] if other.word not in (":", "count"))]
        else:
            turned.append(token)
    return turned[4:]


def _in_context(token: Token, before: list[Token], after: list[Token]) -> Token:
    """Settle the role of a word that has several."""
    if token.role == "thing":
        return token
    last = next((other for other in reversed(before) if other.role != "plain"), END)
    following = next((other for other in after if other.role != "plain"), END)
    ends_clause, starts_clause = following.role in LINKS, last.role in LINKS
    is_adverb = not starts_clause and (ends_clause or following.role == "be" or following.form in ("past", "either"))
    match token.word:
        case "that" | "this" | "what" if last.role not in ("thing", "amount", "pronoun", "stuff", "measure", "nothing"):
            if following.role in (*_NOUNS, "amount", "vague"):
                return token._replace(role="the")
            is_alone = ends_clause or following.form or following.role in ("be", "modal", "have")
            return token._replace(role="pronoun") if is_alone else token
        case "but" | "than" | "bar" if any(other.role == "nothing" for other in before[-4:]):
            return token._replace(role="except")
        case "once" if is_adverb or (last.role == "be" and following.form):
            return Token("once", "amount", amount=ONE) if ends_clause and last.role != "not" else Token("once", "plain")
        case "yet" | "since" | "before" if is_adverb:
            return token._replace(role="earlier")
        case "though" | "then" | "after" | "either" | "too" if is_adverb:
            return token._replace(role="plain")
        case "first" | "next" if last.role in ("my", "the") and following.role in ("thing", "amount"):
            return token._replace(role="vague")
        case "mine" | "her" if last.word == "like" or (ends_clause and (last.form or last.role == "of")):
            return Token(token.word, "pronoun")
        case "spare" | "leftover" if following.role in _NOUNS:
            return token._replace(role="plain")
        case "better" if last.role not in (*LINKS, "have", "modal", "subject") or not following.form:
            return token._replace(role="plain")
        case "lack" | "lacks" if following.amount:
            return Token(token.word, "need", "base")
        case "used up" if following.role in (*BEFORE_NOUNS, "thing"):
            return Token("used", "use", "past")
        case "left" if following.role in ("my", "the", "a", "pronoun"):
            return Token("left", "act", "past")
        case "fell" if last.role in ("thing", "subject", "pronoun") and not following.thing:
            return Token("fell", "act", "past")
        case "empty" if last.amount and following.role == "bag":
            return token._replace(role="plain")
        case "gone" if following.role in ("into", "at", "for") or following.form:
            return Token("gone", "act", "past")
        # Only a verb can begin "pair them with".
        case word if token.role in ("noun", "") and starts_clause and following.word in ("them", "em", "it", "those"):
            return Token(word, "act", "past" if word.endswith("ed") else "base")
        # The lexicon lists "end" as a noun, but "ended" is a verb.
        case word if token.role in ("noun", "stuff") and word.endswith("ed") and not word.endswith("eed"):
            return Token(word, "act", "past")
    is_adjective = token.form in ("past", "either") or token.word in ("open", "smelting", "crafting", "mining")
    if is_adjective and following.role in _NOUNS and last.role in (*BEFORE_NOUNS, "of") and last.word != "all":
        return Token("open" if token.word == "open" else token.role * (token.form != "ing"), "attribute")
    return token
