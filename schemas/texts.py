"""Define a window of play, and the texts written about it."""

from typing import Annotated, Literal, get_args

import msgspec

from .actions import ActionSource
from .quests import Purpose
from .stored import Document
from .trunks import UNKNOWN_SCREEN, Event, Tally, Trunk

RULES = "rules"
# The writer of a text that was corrected by hand.
USER = "user"
# The writer of an imported text is this and the name of its source.
IMPORTED = "imported: "
# These kinds of text have fields of their own in a sample, and a policy can learn from them.
CoreText = Literal["instruction", "memory", "caption", "thought"]
CORE_TEXTS: tuple[CoreText, ...] = get_args(CoreText)


class Window(msgspec.Struct, frozen=True):
    recording: str
    index: int
    # The BASALT task, if the recording has one.
    task: str | None
    # Everything that the game counted before the window, or with a `purpose` since the last death.
    history: list[Tally]
    trunks: list[Trunk]
    # It is set if the window was cut by goal.
    purpose: Purpose | None = None
    action_source: ActionSource = "logged"

    @property
    def events(self) -> list[Event]:
        return [event for trunk in self.trunks for event in trunk.events]

    @property
    def has_state(self) -> bool:
        """Tell whether anything but the pictures tells the game's state."""
        return not any(trunk.screen == UNKNOWN_SCREEN for trunk in self.trunks)

    @property
    def counted(self) -> bool:
        """Tell whether the log has counters and an inventory. A BASALT log records neither."""
        if not self.has_state:
            return False
        return not self.task or bool(self.history or self.events or any(trunk.inventory for trunk in self.trunks))


class Text(msgspec.Struct, frozen=True):
    text: str
    # RULES, USER, the name of a model, or IMPORTED and a source.
    writer: str = RULES


class StepTexts(msgspec.Struct, frozen=True):
    caption: Text
    thought: Text


class SampleText(msgspec.Struct, frozen=True):
    kind: str
    # It is 0 for a text about the whole window.
    step: int
    text: str
    writer: str


class WindowTexts(msgspec.Struct, frozen=True, omit_defaults=True):
    instruction: Text
    memory: Text
    steps: list[StepTexts]
    other_texts: list[SampleText] = []


class Texts(Document):
    """This holds one recording's texts, a window at a time."""

    # None for a window that was dropped.
    windows: list[WindowTexts | None]
    # How many of a model's texts were accepted, repaired or failed, and each fault's count.
    counts: dict[str, int] = {}


class Annotation(msgspec.Struct, frozen=True):
    """This is a text that was made elsewhere, about these ticks of a recording."""

    first_tick: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    last_tick: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    kind: str
    text: str
    source: str


class Annotations(Document):
    recording: str
    annotations: list[Annotation]
