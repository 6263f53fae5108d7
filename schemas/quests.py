"""Define sessions, quests, and the parts into which they cut a recording."""

from typing import Literal

import msgspec

from .stored import Document
from .trunks import Event, Tally

# How a recording follows the one before it in its session. After a `gap`, some play is missing.
Join = Literal["start", "continuous", "death", "gap"]
NO_GOAL = Tally("", "", 0)


class QuestPlace(msgspec.Struct, frozen=True):
    """This is a sample's place in its quest. `part` counts from 0, and play without a goal has an empty `id`."""

    id: str
    part: int
    parts: int

    @property
    def is_last(self) -> bool:
        return bool(self.id) and self.part == self.parts - 1


NO_QUEST = QuestPlace("", 0, 1)


class Aim(msgspec.Struct, frozen=True):
    """This is what one step works towards."""

    # The quest's goal, or that of a quest within it which ends sooner.
    milestone: Tally
    # So much of the milestone's count was reached before the step.
    reached: int
    subgoal: Tally


class Leg(msgspec.Struct, frozen=True):
    """A leg is a run of trunks with one milestone. Nested quests share their legs, and so a model's thoughts."""

    first: int
    aims: list[Aim]

    @property
    def trunks(self) -> range:
        return range(self.first, self.first + len(self.aims))


class Part(msgspec.Struct, frozen=True):
    """A part is the trunks of one sample. A part of a quest has the legs that it overlaps."""

    first: int
    steps: int
    quest: QuestPlace = NO_QUEST
    goal: Tally = NO_GOAL
    # So much of the goal's count was reached in earlier parts.
    reached: int = 0
    legs: list[Leg] = []

    @property
    def trunks(self) -> range:
        return range(self.first, self.first + self.steps)


class Cut(Document):
    """This tells how one recording is cut by goals. Each part's number is a hash of all that shapes its sample."""

    game: str
    # The counters that are not known to be from the life in which the recording begins.
    forgotten: list[Tally]
    # What its last input did, which shows only on the next recording's first line.
    late_events: list[Event]
    parts: dict[int, Part]
    # These give no samples yet: this recording waits for its video, or another of their quest does.
    waiting: dict[int, Part] = {}


class Situation(msgspec.Struct, frozen=True):
    """This is what a player would notice at the start of a step. It comes from the steps before, and from the view."""

    dark: bool = False
    # These four tell of the step before: tools that broke, whether it hurt, and what the inventory gained or the
    # furnace was given.
    broken: list[str] = []
    hurt: bool = False
    gained: list[str] = []
    loaded: list[str] = []
    # How many blocks higher the step before has ended, and how far the player has come since last getting anything.
    climbed: int = 0
    roamed: int = 0


class Purpose(msgspec.Struct, frozen=True):
    """This is what a window knows if it was cut by goal."""

    game: str
    quest: QuestPlace
    goal: Tally
    reached: int
    # There is one for each trunk of a quest, and none for play without a goal.
    aims: list[Aim]
    # All that the game counted before the window, whose own `history` goes back only to the last death.
    counters: list[Tally]
    # There is one for each trunk, except where texts are only checked.
    situations: list[Situation] = []


class Linked(msgspec.Struct, frozen=True):
    """This is a recording with its place in its session, and the samples that it gives."""

    id: str
    key: str
    task: str | None
    trunks: int
    ticks: int
    # The id of its session's first recording.
    session: str
    join: Join
    # The key of its `Cut`, and the numbers of the parts there.
    cut: str
    samples: list[int]
    # The ids of the quests that end in it.
    quests: list[str]
    # So many of its ticks are in no sample, because `corpus.events` did not select them.
    unselected: int
    # The numbers of its parts that wait, and how many of its ticks only those have.
    waiting: list[int] = []
    waiting_ticks: int = 0

    @property
    def texts_key(self) -> str:
        return self.cut


class Links(Document):
    """This is the result of `link`. Its `recordings` are in the order of their ids."""

    # Fingerprint of the recordings and the settings.
    basis: str
    # A recording that follows its session into another split group has that group here.
    moved: dict[str, str]
    # So many quests were over their goal's cap.
    capped: int
    recordings: list[Linked]
