"""Find what a text asserts. A verb reaches over its objects, up to the next verb, preposition or clause.

This is no parser of English. Where it cannot tell, it finds no claim, so that doubt never rejects a text.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .things import Thing
from .tokens import Amount, Token
from .verbs import PARTICLES, VERBS, Relation, Verb

Kind = Literal["instruction", "memory", "caption", "thought"]
# `asked` is what an instruction wants done. `unreal` is an intention, a purpose, a condition or general knowledge.
Mood = Literal["fact", "asked", "unreal"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ADVERBS = _words(
    "just already also now then still only finally even since recently successfully earlier previously first later "
    "not never yet all both once again currently quickly freshly newly really ever barely actually eventually"
)
_SUBJECTS = _words("i we you player he she they")
_HOLDERS = _SUBJECTS | _words("inventory hotbar bag pockets kit pack belongings things items slots bar screen which")
_MODALS = _words("will would shall should can could may might must to let ought gonna better maybe perhaps")
_DETERMINERS = _words("a an the some my your his her their these those this any more another enough of")
_PREPOSITIONS = _words(
    "from with using for to at on in by near under over toward towards into onto without of around behind beside "
    "beneath above below among between against across along inside past beyond until like instead next ahead despite"
)
_CLAUSE_WORDS = _words(
    "but so because since while though although if when whenever whether where unless which that what as"
)
_POSSESSION = _words("inventory hotbar bag pockets pocket backpack kit belongings slots slot hand hands possession")
_NEGATIONS = _words("not never no none nothing nor neither")
_PRONOUNS = _words("it them")
# After these, a number does not count the thing that follows.
_UNITS = _words("stack stacks times batch batches sets rounds vein veins kinds types seconds minutes steps deep rows")
# With these, a denial leaves room for having some.
_SOFTENERS = _words("enough more new another much many better the all other good proper spare extra those these my")


class Claim(NamedTuple):
    relation: Relation
    mood: Mood
    # None for a death.
    thing: Thing | None
    amount: Amount | None
    denied: bool
    # The text's own words for the amount and the thing.
    words: str


class _Frame(NamedTuple):
    """What the next mention is the object of."""

    relation: Relation
    mood: Mood
    denied: bool = False


@dataclass
class _Reader:
    kind: Kind
    tokens: list[Token]
    # The things that earlier words named, which a pronoun may stand for.
    named: list[Token]
    claims: list[Claim] = field(default_factory=list)
    frame: _Frame | None = None
    # The preposition that the next mention follows, while the frame waits behind it.
    preposition: str | None = None
    # Within a purpose or a condition.
    supposing: bool = False
    # What "into" will introduce.
    product: _Frame | None = None
    last_mood: Mood | None = None

    def read(self) -> list[Claim]:
        for at, token in enumerate(self.tokens):
            if token.thing:
                self._mention(at, token.thing)
            elif token.amount or token.word in _PRONOUNS:
                self._pronoun(at)
            elif token.word in ("have", "has", "had"):
                self._have(at)
            elif (verb := VERBS.get(token.word)) and self._is_verb(at, verb):
                self._verb(at, verb)
            else:
                self._function_word(at)
        return self.claims

    def _word(self, at: int) -> str:
        return self.tokens[at].word if 0 <= at < len(self.tokens) else ""

    def _beside(self, at: int, step: int) -> int:
        """The nearest position in that direction that is not an adverb."""
        at += step
        while self._word(at) in _ADVERBS:
            at += step
        return at

    def _ahead(self, at: int) -> list[str]:
        """The words up to the next verb or clause."""
        words = []
        for token in self.tokens[at + 1 :]:
            if token.word in _CLAUSE_WORDS | {"then", "i"} or (
                words and token.word in VERBS and words[-1] in ("and", ",", "to")
            ):
                break
            words.append(token.word)
        return words

    def _is_verb(self, at: int, verb: Verb) -> bool:
        """Not in "a good place", "my mining" or "freshly crafted planks"."""
        before = self._word(at - 1)
        if before in ("freshly", "newly") or (
            before in _DETERMINERS and not (before in ("of", "more") and verb.form == "ing")
        ):
            return False
        if verb.relation != "none" and any(PARTICLES.get((one.base, self._word(at))) for one in self._verbs_before(at)):
            return False
        return not (at and self.tokens[at - 1].amount and verb.form != "ing" and self._is_thing(at + 1))

    def _verbs_before(self, at: int) -> list[Verb]:
        return [VERBS[word] for word in (self._word(at - 1),) if word in VERBS]

    def _is_thing(self, at: int) -> bool:
        return at < len(self.tokens) and self.tokens[at].thing is not None

    def _have(self, at: int) -> None:
        after, before = self._word(self._beside(at, 1)), self._word(self._beside(at, -1))
        if after == "been" or (after in VERBS and VERBS[after].form in ("past", "either")):
            return
        owned = before in _HOLDERS | {"", "and", "but", ",", "do", "does"} and after != "to" and not self.supposing
        relation = "known" if self._word(at) == "had" or self.kind == "instruction" else "hold"
        self._open(_Frame(relation, "fact" if owned else "unreal", self._denied(at)))

    def _denied(self, at: int) -> bool:
        return any(self._word(near) in _NEGATIONS for near in range(self._beside(at, -1), at))

    def _verb(self, at: int, verb: Verb) -> None:
        relation, mood = self._relation(at, verb), self._mood(at, verb)
        frame = _Frame(relation, mood, self._denied(at))
        ahead = self._ahead(at)
        if relation == "kill" and (ahead[:1] in (["me"], ["you"]) or "by" in ahead[:2]):
            self._claim(frame._replace(relation="die"), None)
            frame = frame._replace(relation="killed_by")
        elif relation == "die" or (verb.base == "lose" and ahead[:2] == ["my", "life"]):
            self._claim(frame._replace(relation="die"), None, self._times(at))
            frame = frame._replace(relation="none")
        self.product = None
        if relation in ("source", "craft", "smelt") and ("into" in ahead or (verb.base == "upgrade" and "to" in ahead)):
            self.product, frame = frame._replace(relation="craft"), frame._replace(relation="source")
        self._open(frame)

    def _relation(self, at: int, verb: Verb) -> Relation:
        ahead = self._ahead(at)
        if verb.relation == "got":
            return "hold" if self._word(self._beside(at, -1)) in ("have", "has", "is") else "got"
        for position, word in enumerate(ahead[:4]):
            if (relation := PARTICLES.get((verb.base, word))) and not (position and word in ("up", "out", "off")):
                return relation
        if verb.base == "pick" and "up" not in ahead:
            return "get"
        if verb.base == "wear" and "out" not in ahead:
            return "none"
        # Putting ore in a furnace places no block.
        inside = next((position for position, word in enumerate(ahead) if word in ("in", "into", "inside")), None)
        containers = {"furnace", "chest", "grid", "crafting", *_POSSESSION}
        if verb.relation in ("place", "drop") and inside is not None and containers & set(ahead[inside:]):
            return "source"
        return verb.relation

    def _mood(self, at: int, verb: Verb) -> Mood:
        subject_at = self._beside(at, -1)
        before = self._word(subject_at)
        joined = before in ("and", ",", "or", "but")
        if self.supposing:
            return "unreal"
        if self.kind == "instruction":
            return self._mood_in_instruction(at, verb, before)
        if before in _MODALS or (before in ("have", "be") and self._word(self._beside(subject_at, -1)) in _MODALS):
            return "unreal"
        if verb.relation == "hold":
            stated = (
                before in _HOLDERS | {"am", "is", "are", "have", "and", ",", "while", "but", ""}
                or self.kind == "caption"
            )
            return "fact" if stated and (verb.base != "keep" or verb.form == "past") else "unreal"
        if verb.form == "past":
            return "fact"
        if verb.form == "either":
            told = before in _SUBJECTS | {"have", "has", "had", "having"} or (joined and self.last_mood == "fact")
            return "fact" if told or self.kind == "memory" else "unreal"
        if verb.form == "ing":
            # In a thought, "after mining these logs" may look ahead.
            past = before in ("been", "finished", "done") or verb.relation == "die"
            past |= self.kind == "memory" and (
                before in ("after", "by", "while", "before", "kept", "started") or joined
            )
            return "fact" if past and before not in ("avoid", "without", "of", "from", "risk") else "unreal"
        return "fact" if before == "did" or (before == "managed") else "unreal"

    def _mood_in_instruction(self, at: int, verb: Verb, before: str) -> Mood:
        if (
            self._denied(at)
            or verb.form == "s"
            or verb.relation in ("hold", "die")
            or before in ("without", "for", "avoid")
        ):
            return "unreal"
        if verb.form == "past":
            return "asked" if "until" in [token.word for token in self.tokens[:at]] else "unreal"
        return "asked"

    def _times(self, at: int) -> Amount | None:
        if self._word(at + 1) in ("once", "twice"):
            return Amount(*[1 + (self._word(at + 1) == "twice")] * 2)
        return self.tokens[at + 1].amount if self._word(at + 2) == "times" else None

    def _open(self, frame: _Frame | None) -> None:
        self.frame, self.preposition = frame, None
        self.last_mood = frame.mood if frame else self.last_mood

    def _function_word(self, at: int) -> None:
        word, before, after = self._word(at), self._word(at - 1), self._word(at + 1)
        if word in ("death", "deaths") and before not in _NEGATIONS and self.kind != "instruction":
            self._claim(_Frame("die", "unreal" if self.supposing else "fact"), None, self.tokens[at - 1].amount)
        elif self._begins_supposing(at):
            self.supposing = True
            self._open(_Frame("none", "unreal"))
        elif word == "to" and (before == "down" or (before == "managed" and after in VERBS)):
            self._open(_Frame("hold", "fact") if before == "down" and self._word(at - 2) in ("am", "is") else None)
        elif word in ("into", "to") and self.product:
            self._open(self.product)
            self.product = None
        elif word in _MODALS - {"to"} or (word == "to" and after in VERBS):
            self._open(_Frame("none", "unreal"))
        elif word in _PREPOSITIONS and not self._belongs_to_phrase(at):
            self.preposition = word
        elif word in ("then", ":") or (
            word == "," and (self.kind != "instruction" or after == "and" or after in VERBS)
        ):
            self._pause(at)
        elif word in _SUBJECTS or (word in _CLAUSE_WORDS and not (word == "that" and before in ("all", *VERBS))):
            self._open(None)
        elif word == "and" and (after in _NEGATIONS or after in _DETERMINERS - {"a", "an", "some", "more", "another"}):
            # "... and my pickaxes are gone" begins a clause.
            if {"is", "are", "was", "were", "will", "can", "should"} & set(self._ahead(at)[:5]):
                self._open(None)

    def _pause(self, at: int) -> None:
        """A comma ends a condition or a phrase. The list that the phrase interrupted may go on."""
        after = self._word(at + 1)
        if self.kind != "instruction" or self._word(at) == "then" or after == "and":
            self.supposing = False
        if self.preposition in ("with", "from", "using") and after != "and":
            return
        self.preposition = None
        if self._word(at) == ":" and self.kind != "instruction" and self.frame and self.frame.relation == "none":
            self.frame = None

    def _begins_supposing(self, at: int) -> bool:
        word, after = self._word(at), self._word(at + 1)
        if word in ("if", "unless", "whether", "whatever"):
            return True
        if self.kind == "instruction":
            asked_already = any(claim.mood == "asked" and claim.relation != "source" for claim in self.claims)
            if word == "to":
                return after in VERBS and (
                    asked_already or self._word(at - 1) in ("place", "spot", "ready", "how", "tree")
                )
            return (
                word in ("for", "because") if after in VERBS else word == "so" and after in ("you", "that", "we", "i")
            )
        if self.kind == "thought" and word in ("once", "when", "after", "until", "before", "soon"):
            ahead = [token.word for token in self.tokens[at + 1 : at + 5]]
            return bool({"have", "has", "am", "is", "are"} & set(ahead)) and after in _SUBJECTS | _DETERMINERS | {
                "as",
                "it",
            }
        return False

    def _belongs_to_phrase(self, at: int) -> bool:
        """As in "a block of dirt", "chip away at the stone" and "stock up on wood"."""
        word, before = self._word(at), self._word(at - 1)
        if word == "of":
            return not self._is_thing(at - 1) and before not in ("instead", "front", "top", "out", "view", "search")
        return (before, word) in (("away", "at"), ("up", "on"), ("snack", "on"), ("munch", "on"))

    def _modifiers(self, at: int) -> list[Token]:
        """The words of the noun phrase that ends at `at`, the nearest first."""
        found = []
        for position in range(at - 1, max(at - 7, -1), -1):
            token = self.tokens[position]
            stops = (
                (_PREPOSITIONS - {"of"})
                | _CLAUSE_WORDS
                | _SUBJECTS
                | {",", ":", "and", "or", "have", "has", "is", "are"}
            )
            if (
                token.thing
                or token.word in stops
                or (token.word in VERBS and self._is_verb(position, VERBS[token.word]))
            ):
                break
            found.append(token)
        return found

    def _mention(self, at: int, thing: Thing) -> None:
        modifiers = self._modifiers(at)
        words = [token.word for token in modifiers]
        counted = next((position for position, token in enumerate(modifiers) if token.amount), None)
        amount = modifiers[counted].amount if counted is not None and not _UNITS & set(words[:counted]) else None
        frame = self._frame_of(at, thing, words, counted=amount is not None)
        if frame is not None:
            denied = frame.denied or bool(_NEGATIONS & set(words))
            if denied and self.frame == frame:
                self.frame = frame._replace(denied=self._word(at + 1) in ("or", "nor", ","))
            if not (denied and (amount or _SOFTENERS & set(words) or _SOFTENERS & {self._word(at + 1)})):
                said = " ".join([*([words[counted]] if amount and counted is not None else []), self._word(at)])
                self._claim(frame._replace(denied=denied), thing, amount if thing.countable else None, said)
        self.named.append(self.tokens[at])

    def _frame_of(self, at: int, thing: Thing, modifiers: list[str], *, counted: bool) -> _Frame | None:
        frame, after = self.frame, self._word(at + 1)
        if self.supposing or after in (
            "walls",
            "wall",
            "floor",
            "forest",
            "biome",
            "recipe",
            "handles",
            "gathering",
            "drops",
        ):
            return None
        if (frame is None or frame.mood != "unreal") and (told := self._predicate(at, thing)):
            return told
        if self.preposition is not None:
            return self._frame_after_preposition(thing, modifiers, counted=counted)
        if frame is not None and frame.mood != "unreal" and frame.relation != "none":
            own = frame.relation in ("get", "build") and self.kind == "instruction" and "your" in modifiers
            return frame._replace(relation="source") if own else frame
        if self.kind == "caption":
            cue = counted or not thing.scenery
            return (
                _Frame("hold", "fact")
                if cue and not thing.mob and (frame is None or frame.mood != "unreal" or counted)
                else None
            )
        if self.kind == "memory" and (frame is None or frame.mood == "fact") and thing.countable and not thing.mob:
            return _Frame("known", "fact", bool(frame and frame.denied))
        making = (
            frame is not None
            and frame.relation in ("craft", "build", "get", "smelt", "source")
            and frame.relation != "source"
        )
        if self.kind == "thought" and {"my"} & set(modifiers[: 1 + counted]) and not making:
            return _Frame("source", "fact")
        return None

    def _frame_after_preposition(self, thing: Thing, modifiers: list[str], *, counted: bool) -> _Frame | None:
        frame, word = self.frame, self.preposition
        if frame and frame.relation == "killed_by" and word == "by":
            return frame
        if word == "without" or thing.mob or (frame and frame.denied):
            return None
        real = frame is None or frame.mood != "unreal"
        if self.kind == "caption":
            held = (word in ("with", "of") and counted) or (
                not thing.scenery and word not in ("for", "into", "to", "at")
            )
            return _Frame("hold", "fact") if held and (real or word == "with") else None
        if (
            word == "with"
            and real
            and self.kind != "instruction"
            and (frame is None or frame.relation in ("hold", "got"))
        ):
            if counted and not {"could", "would"} & {token.word for token in self.tokens}:
                return _Frame("hold" if self.kind == "thought" else "known", "fact")
        if word in ("from", "with", "using") and not thing.scenery:
            if ("my" in modifiers[:2]) or (real and (frame is not None or self.kind == "memory")):
                return _Frame("source", frame.mood if frame and real else "fact")
        return None

    def _predicate(self, at: int, thing: Thing) -> _Frame | None:
        """What is said of a thing after it is named: "two logs chopped", "a witch killed me", "... in my bag"."""
        end, denied = at + 1, False
        helpers = _ADVERBS | _words("is are was were has have had been that which i we get got")
        while self._word(end) in helpers:
            denied |= self._word(end) in _NEGATIONS
            end += 1
        verb, between = VERBS.get(self._word(end)), {self._word(position) for position in range(at + 1, end)}
        if verb and verb.relation == "kill" and self._word(end + 1) in ("me", "you") and verb.form == "past":
            return _Frame("killed_by", "fact", denied)
        has_object = self._word(end + 1) in _DETERMINERS | _PRONOUNS or (
            end + 1 < len(self.tokens) and (self.tokens[end + 1].thing or self.tokens[end + 1].amount)
        )
        if self.kind == "instruction" or denied or "none" in {token.word for token in self._modifiers(at)}:
            return None
        free = self.frame is None or self.frame.relation in ("hold", "got", "known")
        if (
            verb
            and verb.form in ("past", "either")
            and not has_object
            and free
            and self._word(end + 1) not in ("from", "of")
        ):
            relation = self._relation(end, verb)
            if relation not in ("none", "die", "drop", "got") and not ("i" in between and self.frame):
                return _Frame("source" if "into" in self._ahead(end) else relation, "fact")
        if self.frame is None or self.kind == "caption":
            ahead = self._ahead(at)
            stop = next(
                (n for n, word in enumerate(ahead) if word in _HOLDERS - _POSSESSION or word in _MODALS), len(ahead)
            )
            said = set(ahead[:stop])
            carried = _POSSESSION & said or ahead[:2] == ["on", "me"]
            seen = self.preposition not in (None, "with") or (self.kind == "caption" and not thing.countable)
            if carried and not seen and not thing.mob and not ({",", "by"} & said and thing.scenery):
                return _Frame("hold", "fact")
        return None

    def _pronoun(self, at: int) -> None:
        """ "picked them up", "smelted six" and "all four" speak of something named before."""
        token, frame = self.tokens[at], self.frame
        if frame is None or frame.denied or self.preposition or self.supposing or not self.named:
            return
        bare = self._word(at + 1) in ("", ",", "and", "but", "so", "up", "down", "left") or (
            self._word(at + 1) == "of" and self._word(at + 2) in ("them", "those")
        )
        before = self._word(self._beside(at, -1))
        if (token.amount and not bare) or before not in VERBS.keys() | {"up", "have"} or before == "of":
            return
        names = frozenset(name for one in self.named if one.thing for name in one.thing.names)
        if frame.relation in ("mine", "craft", "smelt", "pickup", "get", "place", "hold", "eat") and (
            token.amount or frame.relation != "craft"
        ):
            self._claim(frame, Thing(names, True, False, False), token.amount, f"{token.word} ({self.named[-1].word})")

    def _claim(self, frame: _Frame, thing: Thing | None, amount: Amount | None = None, words: str = "") -> None:
        if frame.mood != "unreal" and frame.relation != "none":
            self.claims.append(Claim(frame.relation, frame.mood, thing, amount, frame.denied, words))


def claims_in(sentences: list[list[Token]], kind: Kind) -> list[Claim]:
    named: list[Token] = []
    return [claim for tokens in sentences for claim in _Reader(kind, tokens, named).read()]
