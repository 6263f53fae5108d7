"""Lay samples out as tokens. Training and play both build their sequences here.

Instruction: … Memory: …   Observation: <image> Caption: … Thought: … <end> <code>   Observation: …
Observation: <image> Question: … Answer: … <end>

A policy that learns from quests has "Done: yes" or "Done: no" after each code.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from ...schemas.policy import SequenceLayout
from ...transforms.video.pictures import Pixels
from .vocabulary import Vocabulary

# It stands where an image's features go. No text is encoded as this.
IMAGE = -1
LABELS = ("Instruction:", "\nMemory:", "\nObservation:", "\nCaption:", "\nThought:", "\nQuestion:", "\nAnswer:")
_INSTRUCTION, _MEMORY, _OBSERVATION, _CAPTION, _THOUGHT, _QUESTION, _ANSWER = LABELS
DONE, _ANSWERS = "\nDone:", (" no", " yes")
# No one text takes more of a sequence, so that a step always fits beside the instruction and the memory.
_TEXT_SHARE = 6


class Role(IntEnum):
    """All roles but the context carry loss."""

    CONTEXT = 0
    THOUGHT = 1
    BEHAVIOR = 2
    ANSWER = 3
    DONE = 4


@dataclass
class Segment:
    tokens: list[int] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    images: list[Pixels] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.tokens)

    def __add__(self, other: "Segment") -> "Segment":
        return Segment(self.tokens + other.tokens, self.roles + other.roles, self.images + other.images)


def segment_of(tokens: Sequence[int], role: Role = Role.CONTEXT) -> Segment:
    return Segment(list(tokens), [role] * len(tokens))


class Turn(NamedTuple):
    """A turn is one step of a sample."""

    observation: Pixels
    caption: str
    thought: str
    behavior: Sequence[int]
    # Whether it finishes its quest. Play without a goal has no answer to learn.
    done: bool | None = None


class SequenceBuilder:
    def __init__(self, vocabulary: Vocabulary, layout: SequenceLayout, image_tokens: int) -> None:
        self.vocabulary, self.layout, self.image_tokens = vocabulary, layout, image_tokens
        self._labels = {label: segment_of(vocabulary.encode(label)) for label in LABELS}
        # Each answer is one token, even if the vocabulary spells it with several.
        self.done_label, self.done_tokens = (
            segment_of(vocabulary.encode(DONE)),
            [vocabulary.encode(word)[-1] for word in _ANSWERS],
        )
        self.text_limit = (layout.max_tokens - image_tokens) // _TEXT_SHARE

    def interaction(self, instruction: str, memory: str, turns: Iterable[Turn]) -> Iterator[Segment]:
        """Yield a sample as one sequence, or as several if it does not fit, each with the instruction and the
        memory."""
        opening, steps = self.opening(instruction, memory), list[Segment]()
        for step in map(self.step, turns):
            if steps and not self.fits(opening, steps, len(step)):
                yield sum(steps, opening)
                steps = []
            steps.append(step)
        yield sum(steps, opening)

    def fits(self, opening: Segment, steps: Sequence[Segment], tokens: int) -> bool:
        """Tell whether there is room for one more step of so many `tokens`."""
        room = self.layout.max_tokens - len(opening) - sum(map(len, steps))
        return len(steps) < self.layout.max_steps and tokens <= room

    def opening(self, instruction: str, memory: str) -> Segment:
        parts = (("instruction", _INSTRUCTION, instruction), ("memory", _MEMORY, memory))
        texts = (self._labels[label] + self._text(text) for kind, label, text in parts if kind in self.layout.texts)
        return sum(texts, segment_of(self.vocabulary.start))

    def step(self, turn: Turn) -> Segment:
        thought = self._said(turn.thought, Role.THOUGHT, self.text_limit) if self.thinks else Segment()
        code = segment_of(self.vocabulary.behavior(turn.behavior), Role.BEHAVIOR)
        done = segment_of([self.done_tokens[bool(turn.done)]], Role.CONTEXT if turn.done is None else Role.DONE)
        ending = self.done_label + done if self.layout.quests else Segment()
        return self.cue(turn.observation, turn.caption) + thought + code + ending

    @property
    def after_thought(self) -> int:
        """Return how many tokens of a step follow the words of its thought."""
        return 1 + len(self.vocabulary.levels) + self.layout.quests * (len(self.done_label) + 1)

    def cue(self, observation: Pixels, caption: str = "") -> Segment:
        """Return a step up to where the policy begins to write."""
        cue = self._seen(observation)
        if "caption" in self.layout.texts:
            cue += self._labels[_CAPTION] + self._text(caption)
        return cue + self._labels[_THOUGHT] if self.thinks else cue

    def question(self, question: str, image: Pixels | None) -> Segment:
        asked = self._labels[_QUESTION] + self._text(question, 2 * self.text_limit) + self._labels[_ANSWER]
        return segment_of(self.vocabulary.start) + (asked if image is None else self._seen(image) + asked)

    def pair(self, question: str, image: Pixels | None, answer: str) -> Segment:
        asked = self.question(question, image)
        return asked + self._said(answer, Role.ANSWER, self.layout.max_tokens - len(asked) - 1)

    @property
    def thinks(self) -> bool:
        return "thought" in self.layout.texts

    def _seen(self, image: Pixels) -> Segment:
        if not self.image_tokens:
            return self._labels[_OBSERVATION]
        features = Segment([IMAGE] * self.image_tokens, [Role.CONTEXT] * self.image_tokens, [image])
        return self._labels[_OBSERVATION] + features

    def _text(self, text: str, limit: int = 0) -> Segment:
        return segment_of(self.vocabulary.encode(f" {text}")[: limit or self.text_limit] if text else [])

    def _said(self, text: str, role: Role, limit: int) -> Segment:
        return segment_of([*self._text(text, limit).tokens, self.vocabulary.end], role)
