"""Tell what each word of a text is: a thing, an amount, or a word with the role that the lexicon gives it."""

import functools
import re
from typing import NamedTuple

from ..game.data import OVERWORLD_WOODS
from .amounts import Amount, amount_at
from .lexicon import Entry, Form, entries_of
from .things import Thing, first_words, phrases, singular


class Token(NamedTuple):
    # The text's own words, which may be several.
    word: str
    # It is `thing`, `amount`, `stop`, `comma`, a role of the lexicon, or empty for an unknown word.
    role: str = ""
    # Only a verb has one.
    form: Form | None = None
    # For the role `screen`, this has the screens that it may mean.
    thing: Thing | None = None
    amount: Amount | None = None


END = Token("", "stop")
# The roles of the words that join clauses, of those that lead to a noun, and of those that stand before one.
LINKS = ("stop", "comma", "and", "then", "so", "but", "which", "when", "until", "if")
PREPOSITIONS = ("from", "with", "into", "for", "without", "by", "at", "per")
BEFORE_NOUNS = ("my", "the", "a", "no", "amount", "each", "vague")
_MATERIALS = ("wooden", "stone", "iron", "golden", "diamond", "coal", "gold", *OVERWORLD_WOODS[:5])
_LONGEST_NAME = 5
# These may stand apart from their verb, by up to so many words.
_PARTICLES, _REACH = (("up",), ("down",), ("out",), ("together",), ("away",), ("off",)), 6


def look_up(words: list[str]) -> list[Token]:
    tokens, at = list[Token](), 0
    while at < len(words):
        token, length = _token_at(words, at, tokens)
        tokens.append(token)
        at += length
    return tokens


def _token_at(words: list[str], at: int, before: list[Token]) -> tuple[Token, int]:
    """Return the longest reading of the words from here on. A verb takes its particle out of `words`."""
    if words[at] in ".!?;\n,:":
        return Token(words[at], "comma" if words[at] in ",:" else "stop"), 1
    readings = [_thing_at(words, at, before), _word_at(words, at, before)]
    # "A dozen sticks down there" has no verb.
    if readings[0] and readings[1] and readings[1][0].form and before and before[-1].role in BEFORE_NOUNS:
        readings.pop()
    if found := amount_at(words, at):
        readings.insert(1, (Token(" ".join(words[at : at + found[1]]), "amount", amount=found[0]), found[1]))
    return max(filter(None, readings), key=lambda reading: reading[1], default=(Token(words[at]), 1))


def _word_at(words: list[str], at: int, before: list[Token]) -> tuple[Token, int] | None:
    whole = [entry for entry in entries_of(words[at]) if entry.is_at(words, at)]
    # In "made out of logs", "out" is no part of the verb.
    whole = [own for own in whole if not own.form or words[at + len(own.further_words) :][:2] != ["out", "of"]]
    parted = [entry for entry in entries_of(words[at]) if _has_particle(entry, words, at)]
    if parted and not (whole and whole[0].further_words):
        particle = words.pop(words.index(parted[0].further_words[0], at + 1))
        return Token(f"{words[at]} {particle}", parted[0].role, parted[0].form), 1
    if not whole:
        return None
    entry = whole[0]
    # "A good place" and "in my pack" have no verb, but "two cut" has.
    is_participle = entry.form == "either" and bool(before) and before[-1].role == "amount"
    may_be_noun = entry.form in ("base", "s", "either") and entry.role not in ("deaths", "damage_taken")
    if may_be_noun and not entry.further_words and not is_participle and _stands_as_noun(words, at, before):
        entry = next((other for other in whole if other.form is None), Entry((), "noun"))
    length = 1 + len(entry.further_words)
    return Token(" ".join(words[at : at + length]), entry.role, entry.form), length


def _stands_as_noun(words: list[str], at: int, before: list[Token]) -> bool:
    last = next((token for token in reversed(before) if token.role != "plain"), END)
    is_subject = last.word in ("all", "both", "each", "each one", "this") or (
        last.amount and words[at].endswith("s") and words[at] != "blocks"
    )
    is_led = (last.role in BEFORE_NOUNS and not is_subject) or (bool(before) and before[-1].role == "at")
    return (is_led and not words[at].endswith(("ed", "ing"))) or words[at + 1 : at + 2] == ["of"]


def _has_particle(entry: Entry, words: list[str], at: int) -> bool:
    if entry.further_words not in _PARTICLES or entry.further_words[0] not in words[at + 2 : at + _REACH]:
        return False
    reach = re.sub(r"\b(?:out of|up to)\b", ",", " ".join(words[at + 1 : at + _REACH + 1]))
    between = re.split(r"[,:.!?;]|\b(?:and|to|so|then|of|from|in|is|are)\b", reach)[0].split()
    return entry.form is not None and entry.further_words[0] in between[1 : _REACH - 1]


def _thing_at(words: list[str], at: int, before: list[Token]) -> tuple[Token, int] | None:
    known = phrases()
    if singular(words[at]) not in first_words() and len(_endings(words[at])) == 1 and words[at] not in _MATERIALS:
        return None
    stems = [singular(word) for word in words[at : at + _LONGEST_NAME + 2]]
    if words[at] in _MATERIALS and (shortened := _without_its_noun(stems, before)):
        return shortened
    for length in range(min(_LONGEST_NAME, len(stems)), 0, -1):
        for ending in _endings(words[at + length - 1]):
            if thing := known.get((*stems[: length - 1], ending)):
                length += stems[length : length + 1] == ["block"]
                return Token(" ".join(words[at : at + length]), "thing", thing=thing), length
    return None


@functools.lru_cache(20_000)
def _endings(word: str) -> tuple[str, ...]:
    """Return the words that a name's last word may stand for: "torchies" are torches, and "sprucies" spruce."""
    pet_name = re.sub(r"(?:(.)\1|(.))(?:ies?|os?|y)$", r"\1\2", word)
    is_plain = pet_name == word or (entries_of(word) and not word.endswith("ies"))
    return (singular(word),) if is_plain else (singular(word), pet_name, f"{pet_name}e")


def _without_its_noun(stems: list[str], before: list[Token]) -> tuple[Token, int] | None:
    """Read "a stone one", whose noun came before, and "wooden and stone pickaxes", where it comes last."""
    known, material = phrases(), stems[0]
    nouns = [singular(token.word.split()[-1]) for token in reversed(before) if token.thing]
    tools = [
        noun for noun in (*nouns, "pickaxe") if noun not in ("ore", "ingot", "block") and (material, noun) in known
    ]
    if tools and stems[1:2] == ["one"]:
        return Token(f"{material} one", "thing", thing=known[material, tools[0]]), 2
    end = next((at for at, stem in enumerate(stems) if stem not in (*_MATERIALS, ",", "and", "or")), 0)
    is_listed = end > 2 and stems[end - 1] in _MATERIALS and stems[1] not in _MATERIALS
    # In "three pickaxes, two wooden and one stone", either may be meant.
    is_counted = stems[1:2] in ([], [","], ["."], ["and"]) and any(own.word.endswith("pickaxes") for own in before)
    is_counted &= bool(before and before[-1].amount)
    shared = known.get((material, stems[end] if is_listed else "pickaxe")) if is_listed or is_counted else None
    if shared is None:
        return None
    alone = known.get((material,), shared)
    return Token(material, "thing", thing=shared._replace(names=shared.names | alone.names)), 1
