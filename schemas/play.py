"""Define tasks, suites of them, and the episodes that are played."""

from typing import Annotated, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType

from .settings import Positive, Section
from .stored import Document
from .trunks import Inventory

WorldName = Literal["crafter", "luanti", "minerl", "minestudio"]
WORLDS: tuple[WorldName, ...] = get_args(WorldName)
Game = Literal["crafter", "luanti", "minecraft"]
GAME_OF: dict[WorldName, Game] = {
    "crafter": "crafter",
    "luanti": "luanti",
    "minerl": "minecraft",
    "minestudio": "minecraft",
}
Outcome = Literal["success", "failure", "crash", "unscored"]
# Minecraft is told these in XML.
GameName = Annotated[str, Meta(pattern=r"^[a-z0-9_]{1,64}\Z")]
# The categories that the overworld has.
Biome = Literal[
    "beach", "desert", "extreme_hills", "forest", "icy", "jungle", "mesa", "mushroom", "ocean", "plains", "river",
    "savanna", "swamp", "taiga",
]  # fmt: skip
Words = Annotated[str, Meta(min_length=1, max_length=2000)]


class Task(Section, frozen=True):
    name: Words
    instruction: Words
    # Success is `count` more of an `item` in the inventory, or on a `counter`, than at the start. Both may hold `*`.
    item: str = ""
    counter: Annotated[str, Meta(pattern=r"^(.+:.+)?\Z")] = ""
    count: Positive = 1
    group: str = ""
    # 0 leaves it to the suite.
    max_steps: Annotated[int, Meta(ge=0)] = 0
    inventory: dict[GameName, Annotated[int, Meta(ge=1, le=64)]] = {}
    biome: Biome | None = None
    # The task has failed as soon as one of these counters rises, or with `exactly` its own rises above the `count`.
    without: list[Annotated[str, Meta(pattern=r"^.+:.+\Z")]] | UnsetType = UNSET
    exactly: bool | UnsetType = UNSET
    # Whether it is a success only if the agent ends the episode by saying that it is done.
    must_stop: bool | UnsetType = UNSET
    # The name of the task whose instruction the baseline gets.
    rival: str | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.item and self.counter:
            raise ValueError("a task has an `item` or a `counter`, not both")
        if (self.without or self.exactly or self.must_stop) and not (self.item or self.counter):
            raise ValueError("a task with `without`, `exactly` or `must_stop` needs an `item` or a `counter`")


class Suite(Document, forbid_unknown_fields=True):
    game: Game
    tasks: Annotated[list[Task], Meta(min_length=1)]
    max_steps: Positive
    episodes: Positive = 10
    # With `reward` and `fsd`, an episode goes on to its last step.
    measure: Literal["success", "reward", "fsd"] = "success"
    # Whether a random player, and the agent with another task's instruction, play too.
    baselines: bool = False
    # The paper's figures: by the name of a task or a group, or as `mean`.
    paper: dict[str, float] = {}

    def __post_init__(self) -> None:
        if len({task.name for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same name")
        for task in self.tasks:
            if self.measure != "fsd" and not (task.item or task.counter):
                raise ValueError(f"the task {task.name!r} needs an `item` or a `counter`")
            if task.rival and not any(other.name == task.rival != task.name for other in self.tasks):
                raise ValueError(f"the task {task.name!r} has the rival {task.rival!r}, which is no other task's name")
            if self.game == "crafter" and (task.inventory or task.biome):
                raise ValueError(f"the task {task.name!r} has an `inventory` or a `biome`, which are for Minecraft")
            if self.game == "luanti" and task.biome:
                raise ValueError(f"the task {task.name!r} has a `biome`, and Luanti's worlds all have the same one")


class PolicyPlayer(msgspec.Struct, frozen=True, tag="policy", tag_field="kind"):
    policy: str
    tokenizer: str
    instruction: str
    think_every: int
    temperature: float
    # What rewrites the memory. None leaves it empty.
    memory_writer: str | None
    # The steps between the observations in its context, if that is not `think_every`.
    context_spacing: int | UnsetType = UNSET
    # Whether the episode ends when the policy says that it is done.
    stops_when_done: bool | UnsetType = UNSET
    # Whether it plays on after that, unless the frames show the events that its last code promised.
    confirms_done: bool | UnsetType = UNSET
    # The id of a text controller, which acts on the thoughts in place of the decoder on the codes.
    controller: str | UnsetType = UNSET


class CodePlayer(msgspec.Struct, frozen=True, tag="codes", tag_field="kind"):
    """The decoder plays alone. It follows each code for a trunk's length, and then begins again."""

    tokenizer: str
    codes: list[list[int]]


class RandomPlayer(msgspec.Struct, frozen=True, tag="random", tag_field="kind"):
    pass


class Assignment(msgspec.Struct, frozen=True):
    """An assignment holds all that decides an episode."""

    world: WorldName
    seed: int
    task: Task
    max_steps: int
    ends_at_success: bool
    player: PolicyPlayer | CodePlayer | RandomPlayer
    # Whether its video and its recording are kept.
    filmed: bool


class Plan(msgspec.Struct, frozen=True):
    step: int
    thought: str
    behavior: list[int]
    memory: str = ""
    # Whether it expects to finish the task with this plan. Only a policy that has learnt from quests says.
    done: bool | UnsetType = UNSET


class Episode(Document):
    """This is written after the episode's video and recording."""

    id: str
    assignment: Assignment
    outcome: Outcome
    steps: int
    # How far the task's item or counter rose at its highest.
    reward: int
    plans: list[Plan]
    inventory: Inventory
    counters: dict[str, int]
    # The time from the first frame to the last.
    seconds: float
    crash: str | None = None
