"""Define what a user excludes and corrects, and which play repeats other play. docs/curation.md has the files."""

from typing import Annotated, NamedTuple

import msgspec

from .stored import Document

_Tick = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
# Each line of the two files has this as its `format`.
LINE_FORMAT = 1


class Exclusion(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """This keeps out all play of a player, or a recording's play from one tick to another."""

    recording: str = ""
    player: str = ""
    first_tick: _Tick = 0
    # None stands for the recording's end.
    last_tick: _Tick | None = None
    reason: str = ""
    # The key of the sample or the quest that was named, which serves only to undo this.
    key: str = ""

    def __post_init__(self) -> None:
        if bool(self.recording) == bool(self.player):
            raise ValueError("it needs either a `recording` or a `player`")
        if self.player and not self.is_whole:
            raise ValueError("ticks go with a `recording`, and not with a `player`")
        if self.last_tick is not None and self.last_tick < self.first_tick:
            raise ValueError("its last_tick is before its first_tick")

    @property
    def is_whole(self) -> bool:
        return self.first_tick == 0 and self.last_tick is None


class Edit(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """This replaces one text of the step or the sample that has just these ticks."""

    recording: str
    first_tick: _Tick
    last_tick: _Tick
    kind: str
    text: str
    # If this is set, the edit is for this quest alone, and not for others that have the same ticks.
    quest: str = ""

    @property
    def place(self) -> tuple[object, ...]:
        """Return what two edits of the same text have in common. All parts of a quest share their instruction."""
        if self.quest and self.kind == "instruction":
            return self.quest, self.kind
        return self.recording, self.first_tick, self.last_tick, self.quest, self.kind


class Stretch(NamedTuple):
    first_tick: int
    last_tick: int
    # So many ticks were kept there.
    ticks: int


class Outline(NamedTuple):
    """This tells which play a sample has. Its `quest` is empty for a window, and for play without a goal."""

    recording: str
    quest: str
    steps: list[Stretch]


class Marks(Document):
    """These are hashes of short pieces of a recording, each with the number of its trunk. A copy has the same."""

    marks: list[tuple[int, int]]


class NearDuplicates(Document):
    # For each recording that repeats others, the id of the original by the number of each trunk that does.
    originals: dict[str, dict[int, str]]
