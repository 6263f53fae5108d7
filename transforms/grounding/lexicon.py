"""Look words up in lexicon.toml, in any of their forms."""

import functools
import re
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

# `either` is a past that looks like the base, as "cut" does.
Form = Literal["base", "past", "either", "ing", "s"]
_ENDINGS: tuple[tuple[Form, str, str], ...] = (
    ("s", "ies$", "y"), ("s", "es$", ""), ("s", "s$", ""),
    ("past", "ied$", "y"), ("past", "ed$", ""), ("past", "ed$", "e"), ("past", r"(.)\1ed$", r"\1"),
    ("ing", "ying$", "ie"), ("ing", "ing?$", ""), ("ing", "ing?$", "e"), ("ing", r"(.)\1ing?$", r"\1"),
)  # fmt: skip
_DERIVED = (("ily$", "y"), ("(ly|e?r|e?st)$", ""), ("(er|est)$", ""), ("i(er|est)$", "y"), (r"(.)\1(er|est)$", r"\1"))
# A word with one of these roles also stands for its plural, comparative and adverb.
_INFLECTED = (
    "plain", "noun", "stuff", "screen", "measure", "landmark", "sight", "structure", "refusal", "recipe", "later",
    "enough",
)  # fmt: skip


class Entry(NamedTuple):
    # The words of its phrase after the first.
    further_words: tuple[str, ...]
    # A verb's role is what it does, or the name of its counter.
    role: str
    # It is None for a word that is no verb.
    form: Form | None = None

    def is_at(self, words: list[str], at: int) -> bool:
        return tuple(words[at + 1 : at + 1 + len(self.further_words)]) == self.further_words


class _Lexicon(NamedTuple):
    # These three are by a phrase's first word. The role of a paraphrase is the plainer words that replace it.
    verbs: dict[str, list[Entry]]
    words: dict[str, list[Entry]]
    paraphrases: dict[str, list[Entry]]
    pasts: dict[str, str]
    counters: frozenset[str]


@functools.cache
def _lexicon() -> _Lexicon:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

    def by_first_word(table: dict[str, str]) -> dict[str, list[Entry]]:
        entries = defaultdict[str, list[Entry]](list)
        for role, phrases in table.items():
            for first, *further_words in map(str.split, phrases.split(",")):
                entries[first].append(Entry(tuple(further_words), role))
        return dict(entries)

    irregular = map(str.split, tables["irregular"]["pasts"].split(","))
    pasts = {past: base for base, *forms in irregular for past in forms}
    verbs = by_first_word(tables["verbs"] | tables["counters"])
    words, paraphrases = by_first_word(tables["words"]), by_first_word(tables["paraphrases"])
    return _Lexicon(verbs, words, paraphrases, pasts, frozenset(tables["counters"]))


def in_plain_words(words: list[str]) -> list[str]:
    """Replace each turn of phrase that the lexicon has a paraphrase for. Of two that fit, the longer wins."""
    paraphrases, plain, at = _lexicon().paraphrases, list[str](), 0
    while at < len(words):
        found = [entry for entry in paraphrases.get(words[at], ()) if entry.is_at(words, at)]
        further_words, replacement, _ = max(found) if found else ((), words[at], None)
        plain += replacement.split(" ")
        at += 1 + len(further_words)
    return plain


def is_counter(role: str) -> bool:
    return role in _lexicon().counters


@functools.lru_cache(20_000)
def entries_of(word: str) -> list[Entry]:
    """Return every entry that can begin with this word, the longest first, and of those a verb first."""
    lexicon = _lexicon()
    stems: dict[str, Form] = {re.sub(ending, stem, word): form for form, ending, stem in _ENDINGS}
    stems[word] = "base"
    if base := lexicon.pasts.get(word):
        stems[base] = "either" if base == word else "past"
    verbs = [entry._replace(form=form) for stem, form in stems.items() for entry in lexicon.verbs.get(stem, ())]
    words = lexicon.words.get(word, [])
    # A small word is no form of a verb.
    if any(not entry.further_words and entry.role not in _INFLECTED for entry in words) and word not in lexicon.verbs:
        verbs = [entry for entry in verbs if entry.further_words or entry.form in ("s", "past")]
    if not any(not entry.further_words for entry in words):
        # Of the small words, "as" is no plural of "a".
        related = (*stems, *(re.sub(ending, stem, word) for ending, stem in _DERIVED))
        others = [entry for stem in related if len(stem) > 2 for entry in lexicon.words.get(stem, ())]
        words = [*words, *(entry for entry in others if not entry.further_words and entry.role in _INFLECTED)]
    return sorted([*verbs, *words], key=lambda entry: -len(entry.further_words))
