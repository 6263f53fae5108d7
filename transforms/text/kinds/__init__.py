"""This is the table of the kinds of text. Requests, rule-based texts, checks and figures follow from it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....schemas.texts import CORE_TEXTS, SampleText, StepTexts, Text, Window, WindowTexts
from ...grounding.evidence import Fault
from . import (
    caption,
    instruction,
    memory,
    quest_caption,
    quest_instruction,
    quest_memory,
    quest_thought,
    thought,
    without_state,
)
from .base import TextKind

MAX_LENGTH = 700

_TABLE = [
    instruction.INSTRUCTION,
    memory.MEMORY,
    caption.CAPTION,
    thought.THOUGHT,
]
KINDS = {kind.name: kind for kind in _TABLE}
OTHER_KINDS = [kind for kind in _TABLE if kind.name not in CORE_TEXTS]
PROMPTS = {kind.prompt.file: kind.prompt for kind in _TABLE}
# In a quest, these take the place of the kinds with their names.
_OF_QUESTS = [quest_instruction.INSTRUCTION, quest_memory.MEMORY, quest_caption.CAPTION, quest_thought.THOUGHT]
QUEST_KINDS = KINDS | {kind.name: kind for kind in _OF_QUESTS}
QUEST_PROMPTS = {kind.prompt.file: kind.prompt for kind in _OF_QUESTS}
_WITHOUT_GOAL = QUEST_KINDS | {"instruction": quest_instruction.WITHOUT_GOAL, "memory": memory.MEMORY}
_WITHOUT_STATE = KINDS | {kind.name: kind for kind in without_state.KINDS}


def kinds_for(window: Window) -> dict[str, TextKind]:
    if not window.has_state:
        return _WITHOUT_STATE
    if window.purpose is None:
        return KINDS
    return QUEST_KINDS if window.purpose.goal.kind else _WITHOUT_GOAL


class Slot(NamedTuple):
    """A slot is the place of one text in a window."""

    kind: str
    step: int = 0


def slots_of(kinds: Sequence[TextKind], window: Window) -> list[Slot]:
    whole = [Slot(kind.name) for kind in kinds if not kind.per_step]
    return whole + [Slot(kind.name, step) for step in range(len(window.trunks)) for kind in kinds if kind.per_step]


def collect_texts(window: Window, text_for: Callable[[Slot], Text], fields: Sequence[TextKind] = ()) -> WindowTexts:
    """Fill every slot of the window, with those of the user's own `fields`."""
    texts = {slot: text_for(slot) for slot in slots_of([*_TABLE, *fields], window)}
    steps = [StepTexts(texts[Slot("caption", n)], texts[Slot("thought", n)]) for n in range(len(window.trunks))]
    others = [(slot, texts[slot]) for slot in slots_of([*OTHER_KINDS, *fields], window)]
    listed = [SampleText(*slot, text.text, text.writer) for slot, text in others]
    return WindowTexts(texts[Slot("instruction")], texts[Slot("memory")], steps, listed)


def texts_by_slot(texts: WindowTexts) -> dict[Slot, Text]:
    by_slot = {Slot("instruction"): texts.instruction, Slot("memory"): texts.memory}
    for number, step in enumerate(texts.steps):
        by_slot |= {Slot("caption", number): step.caption, Slot("thought", number): step.thought}
    return by_slot | {Slot(other.kind, other.step): Text(other.text, other.writer) for other in texts.other_texts}


def check_text(text: str, kind: str, window: Window, step: int = 0) -> list[Fault]:
    """Return what is wrong with a text of this built-in kind about the window, or about one step of it."""
    return check_as(kinds_for(window)[kind], text, window, step)


def check_as(kind: TextKind, text: str, window: Window, step: int) -> list[Fault]:
    if not text.strip() or len(text) > MAX_LENGTH:
        return [Fault("form", f"it must be a text of 1 to {MAX_LENGTH} characters")]
    return kind.check(text, window, step)
