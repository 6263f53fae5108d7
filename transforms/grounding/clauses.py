"""Divide a text into clauses of one verb each."""

from dataclasses import dataclass, field

from .mentions import HEADS, Mention, mentions_in
from .words import END, LINKS, Token

LISTING = ("comma", "and", "then")
EITHER = ("or", "nor", "let alone")
_HELPERS = ("be", "have", "modal")
_PLACES = ("dimension", "landmark", "sight")
_PREDICATES = (*_HELPERS, "subject", "me", "held", "gone", "empty", "enough", *_PLACES)


@dataclass(eq=False)
class Clause:
    # The role of the word that joins it to the clause before. It is `to` for an infinitive, `relative` for "I chopped"
    # in "the logs I chopped are here", and `resumed` for "are here".
    link: str = "stop"
    link_word: str = ""
    tokens: list[Token] = field(default_factory=list)
    verb: Token = Token("")  # noqa: RUF009
    mentions: list[Mention] = field(default_factory=list)
    negated: bool = False
    # The roles and the words of its tokens, which nearly every rule asks for.
    _roles: set[str] = field(default_factory=set)
    _words: set[str] = field(default_factory=set)

    def add(self, token: Token) -> None:
        self.tokens.append(token)
        self._roles.add(token.role)
        self._words.add(token.word)

    def has(self, *roles: str) -> bool:
        return not self._roles.isdisjoint(roles)

    def says(self, *words: str) -> bool:
        return not self._words.isdisjoint(words)

    def after(self, *prepositions: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.preposition in prepositions]

    def following(self, mention: Mention) -> Mention:
        """Return the noun after this one, or an empty one."""
        return [*self.mentions, Mention("", "")][self.mentions.index(mention) + 1]

    @property
    def direct(self) -> list[Mention]:
        """Return the nouns that the verb itself is about."""
        return [mention for mention in self.after("") if mention.role != "me"]

    @property
    def subjects(self) -> list[Mention]:
        return [mention for mention in self.direct if mention.before_verb]

    @property
    def objects(self) -> list[Mention]:
        return [mention for mention in self.direct if not mention.before_verb]

    @property
    def is_bare(self) -> bool:
        """Tell whether it only names things, as a member of a list does."""
        is_a_rate = bool(self.tokens) and self.tokens[-1].role == "each"
        is_dated = self.has("earlier") and self.link_word not in EITHER
        return not (self.verb.form or self.has(*_PREDICATES) or is_a_rate or is_dated)

    @property
    def is_passive(self) -> bool:
        has_agent = self.has("subject", "me") or any(own.role != "hand" for own in self.objects)
        return self.verb.form in ("past", "either") and (self.has("be") or (bool(self.subjects) and not has_agent))


def split_clauses(tokens: list[Token]) -> list[Clause]:
    clauses = [Clause()]
    for at, token in enumerate(tokens):
        clause, after = clauses[-1], next((later for later in tokens[at + 1 :] if later.role != "plain"), END)
        if link := _link_at(clause, token, after):
            if any(own.role != "plain" for own in clause.tokens):
                clauses.append(clause := Clause(link, token.word))
            # Of two links in a row the second counts, unless it tells less, as in "and to make planks".
            elif clause.link == "comma" or link not in ("comma", "and", "but", *["to"] * (clause.link in LISTING)):
                clause.link, clause.link_word = link, token.word
            if token.role in LINKS or link == "to":
                continue
        _add(clause, token)
    for before, clause in zip([Clause(), *clauses], clauses, strict=False):
        clause.negated = _is_negated(clause, before)
        clause.mentions = [_under_denial(mention, clause) for mention in mentions_in(clause.tokens)]
        # In "with nine logs cut", the logs are the subject.
        if clause.says("with") and clause.tokens[0].word == "with" and clause.verb.form and not clause.direct:
            clause.mentions[:1] = [own._replace(preposition="") for own in clause.mentions[:1]]
    return [clause for clause in clauses if clause.tokens]


def _add(clause: Clause, token: Token) -> None:
    clause.add(token)
    # In "no damage was taken", the noun tells the deed.
    if token.form and clause.verb.word == "damage":
        clause.verb = clause.verb._replace(form=token.form)
    elif token.form and not (clause.verb.form and token.role == "act" and token.form != "past"):
        # "Kept chopping" and "did not chop" take their time from the first verb.
        is_led = clause.verb.form and token.form != "past"
        clause.verb = token._replace(form=clause.verb.form) if is_led else token


def _link_at(clause: Clause, token: Token, after: Token) -> str:
    """Return the link of the clause that begins at this token, or nothing if none does."""
    if token.role in LINKS:
        return token.role
    if token.word == "to" and (after.form in ("base", "either") or after.role in ("be", "have")):
        return "to"
    if not token.form and token.role not in (*_HELPERS, "subject", "not", "except"):
        return ""
    last = next((own for own in reversed(clause.tokens) if own.role != "plain"), END)
    verb_at = max((at for at, own in enumerate(clause.tokens) if own.form), default=0)
    has_noun = any(own.role in (*HEADS, "amount") for own in clause.tokens[verb_at:])
    is_whole = bool(clause.verb.form) or (clause.has("have", "be") and has_noun)
    if token.role == "subject" and (is_whole or has_noun):
        return "relative" if last.role in (*HEADS, "amount", "measure") else "but"
    if token.role == "not" and clause.link == "relative" and last.form == "past" and last.word != "did":
        return "resumed"
    if (token.form == "ing" or token.word in ("having", "being")) and last.role in ("for", "without"):
        return "if" if last.role == "for" else "without"
    if token.role in _HELPERS and is_whole and last.role not in (*_HELPERS, "not"):
        is_new = clause.link in ("relative", "which") or has_noun
        return "" if not is_new else "relative" if token.word == "being" else "resumed"
    # "Nothing but chop logs" has a verb of its own.
    if token.role == "except" and after.form:
        return "but"
    if token.form and clause.verb.form:
        # In "keep chopping" and "go get wood", the first verb only helps.
        if clause.verb.role in ("act", "cease", "get", "need", "damage_taken") and not has_noun:
            return ""
        return "resumed" if clause.link == "relative" and not has_noun else "relative"
    return "relative" if token.form == "ing" and is_whole and last.role in HEADS else ""


def _is_negated(clause: Clause, before: Clause) -> bool:
    if clause.link == "without":
        return not before.negated
    # "Do not stop chopping" asks for it.
    if clause.has("cease"):
        return not clause.has("not") and not clause.says("stop", "stopped", "quit")
    # In "I have not mined or crafted", the second verb is denied too.
    inherits = before.negated and clause.link_word in EITHER and bool(clause.verb.form) and not clause.has("subject")
    return bool((sum(token.role in ("not", "gone") for token in clause.tokens) + inherits) % 2)


def _under_denial(mention: Mention, clause: Clause) -> Mention:
    """Decide whether a thing is denied. It is not in "not with my axe", nor in "two logs are not enough"."""
    is_placed = clause.verb.form or clause.has("held", "gone", "at", "with") or clause.says("there", "here")
    is_described = mention.before_verb and (mention.amount or mention.has("my", "the")) and clause.has("be")
    negated = clause.negated and not (is_described and mention.role == "thing" and not is_placed)
    is_reached = negated and mention.preposition in ("", "without") and not mention.has("except")
    is_none = mention.role == "nothing" and not mention.words.startswith(("any", "a ")) and not negated
    flips = is_reached + mention.has("no") + is_none + (mention.preposition == "without")
    return mention._replace(denied=bool(flips % 2))
