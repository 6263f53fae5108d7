"""Find what a clause names, each with its amount and the small words before it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .amounts import Amount
from .things import Thing
from .words import END, PREPOSITIONS, Token

HEADS = ("thing", "screen", "inventory", "bag", "structure", "pronoun", "nothing", "stuff", "noun", "hand", "me")
_MODIFIERS = ("my", "the", "a", "no", "vague", "enough", "each", "later", "except", "measure", "of", "attribute")
_ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh")
# These can stand for a thing that was named before.
_STANDING_ALONE = (
    "none", "neither", "zero", "both", "all", "these", "those", "some", "any", "each", "each one", "every one",
    "every last one",
    "plenty",
)  # fmt: skip


class Mention(NamedTuple):
    # It is one of HEADS, or `unknown`.
    role: str
    words: str
    # It is None unless the role is `thing` or `screen`.
    thing: Thing | None = None
    amount: Amount | None = None
    # The role of the preposition before it, if any, and the roles of the other words before it.
    preposition: str = ""
    modifiers: frozenset[str] = frozenset()
    before_verb: bool = False
    # The deed in "a freshly crafted table".
    attribute: str = ""
    denied: bool = False
    # It is 3 in "my third ingot".
    ordinal: int = 0

    def has(self, *modifiers: str) -> bool:
        return not self.modifiers.isdisjoint(modifiers)

    @property
    def is_tree(self) -> bool:
        """Trees are not counted, though "six oaks" are logs."""
        return self.words.endswith(("tree", "trees", "trunk", "trunks"))

    @property
    def is_mob(self) -> bool:
        return self.thing is not None and self.thing.mob

    @property
    def is_item(self) -> bool:
        """Tell whether it stands for something that the game counts."""
        return self.role in ("thing", "pronoun")


def mentions_in(tokens: Sequence[Token]) -> Iterator[Mention]:
    verbs = [at for at, token in enumerate(tokens) if token.form]
    helpers = [at for at, token in enumerate(tokens) if token.role in ("have", "be")]
    verb_at, preposition, phrase = (verbs[-1:] or helpers or [-1])[0], "", list[Token]()
    for at, (token, after) in enumerate(zip([*tokens, END], [*tokens[1:], END, END], strict=False)):
        # In "an oak forest" and "a pile of logs", the first noun only tells of the second.
        is_single = not token.word.endswith("s") and not any(word.amount for word in phrase)
        describes = token.role in ("thing", "noun", "stuff", "bag") and after.role in ("noun", "bag") and is_single
        if describes or (token.role in ("noun", "bag", "pronoun") and after.role in ("of", "thing")):
            # In "two kinds of pickaxe", the number is not that of the pickaxes.
            phrase = [word for word in phrase if not word.amount or token.role != "noun" or after.role != "of"]
            phrase.append(token._replace(role="plain"))
        elif token.role in (*_MODIFIERS, "amount", "plain", ""):
            phrase.append(token)
        elif token.role in HEADS:
            yield from _with_head(token, phrase, preposition, at < verb_at)
            phrase, preposition = [], "" if token.role == "me" or at < verb_at else preposition
        else:
            if head := _missing_head(phrase):
                yield from _with_head(head, phrase, preposition, at <= verb_at)
            if token.role in PREPOSITIONS or token.form or token.role in ("be", "have", "subject"):
                preposition = token.role if token.role in PREPOSITIONS else ""
            phrase = []


def _missing_head(phrase: list[Token]) -> Token | None:
    """Return what a phrase without a known noun is about. "Two" and "none" stand for an earlier thing."""
    telling = [token for token in phrase if token.role not in ("plain", "later", "of")]
    if not telling:
        return None
    last = telling[-1]
    if not last.role or last.role == "measure":
        return Token(last.word, "noun" if last.role else "unknown")
    if last.word == "once":
        return Token("", "noun")
    if any(token.amount for token in telling) or last.word in _STANDING_ALONE or last.role == "enough":
        return Token("" if last.amount else last.word, "pronoun")
    return Token(last.word, "noun")


def _with_head(head: Token, phrase: list[Token], preposition: str, before_verb: bool) -> Iterator[Mention]:
    counts = [at for at, token in enumerate(phrase) if token.amount]
    of = next((at for at, token in enumerate(phrase) if token.role == "of"), -1)
    # "Six of my twelve planks" tells both how many there are and how many are meant.
    if counts and 0 < of < counts[-1] and phrase[of - 1].role in ("amount", "no", "a", "vague"):
        yield from _with_head(head, phrase[of + 1 :], "among", before_verb)
        counts = [at for at in counts if at < of]
    # "Two of my logs" tells only that there are so many or more.
    if counts and counts[-1] < of and any(token.role in ("my", "the", "amount") for token in phrase[of:]):
        phrase = [*phrase, Token("", "part"), Token("", "the")]
    count = phrase[counts[-1]] if counts else END
    roles = frozenset(token.role for token in phrase)
    roles |= {"demonstrative" for token in phrase if token.word in ("this", "that", "these", "those")}
    # "The last one" is no count.
    count = END if (head.role, count.word) == ("pronoun", "one") and "the" in roles else count
    attribute = next((token.word for token in phrase if token.role == "attribute"), "")
    ordinal = next((_ORDINALS.index(token.word) + 2 for token in phrase if token.word in _ORDINALS), 0)
    words = f"{count.word} {head.word}".strip()
    yield Mention(
        head.role, words, head.thing, count.amount, preposition, roles, before_verb, attribute, ordinal=ordinal
    )
