"""Define samples, shards and releases. Outside programs read these: add fields, but never change one."""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from .actions import ActionSource
from .quests import QuestPlace
from .settings import CorpusSettings
from .stored import Document
from .texts import IMPORTED, SampleText
from .trunks import FRAME_SIZE, Event, Tally

SPLITS = ("train", "validation")
Subset = Literal["interaction", "qa", "decision", "play"]


class Stack(msgspec.Struct, frozen=True):
    name: str
    count: int


class Step(msgspec.Struct, frozen=True):
    first_tick: int
    last_tick: int
    caption: str
    thought: str
    # Who wrote the thought.
    writer: str
    caption_writer: str
    behavior: list[int]
    events: list[Event]
    # How many ticks were kept from the first to the last.
    ticks: Annotated[int, Meta(ge=1, le=10**6)]
    # The inventory and the screen are those at the first tick.
    inventory: list[Stack]
    screen: str
    # Only a sample that was cut by goal has the fields that may be unset, here and below.
    subgoal: Tally | UnsetType = UNSET
    done: bool | UnsetType = UNSET


class Writers(msgspec.Struct, frozen=True):
    instruction: str
    memory: str


class Facts(msgspec.Struct, frozen=True):
    """The texts are checked against these facts and those of the steps."""

    # The BASALT task, or empty.
    task: str
    # What the game had counted before the sample.
    history: list[Tally]
    inventory_after: list[Stack]
    # The part of the history that is known to be from after the last death. The texts may tell only that.
    life: list[Tally] | UnsetType = UNSET
    # So much of the goal's count was reached in earlier parts.
    reached: int | UnsetType = UNSET
    # The game whose recipes apply.
    game: str | UnsetType = UNSET


class Sample(msgspec.Struct, frozen=True, omit_defaults=True):
    recording: str
    instruction: str
    memory: str
    tokenizer: str
    writers: Writers
    steps: list[Step]
    facts: Facts
    other_texts: list[SampleText] = []
    goal: Tally | UnsetType = UNSET
    quest: QuestPlace | UnsetType = UNSET
    # It is `inferred` if a model labelled the actions, and `none` for a video alone, which has no events either.
    action_source: ActionSource = "logged"


class TickAction(msgspec.Struct, frozen=True):
    buttons: list[str]
    # Pitch and yaw, in degrees.
    camera: Annotated[list[float], Meta(min_length=2, max_length=2)]


class PlayTrunk(msgspec.Struct, frozen=True):
    """This is one trunk of the subset `play`. Its frames lie beside it, top to bottom in one JPEG."""

    recording: str
    # These three have one entry for each frame.
    ticks: Annotated[list[int], Meta(min_length=1)]
    actions: list[TickAction]
    menu: list[bool]
    behavior: list[int]
    tokenizer: str
    # The rest is taken from this step of this interaction sample. Of several, that is the one of the shortest quest.
    sample: str
    step: int
    quest: str
    done: bool
    instruction: str
    memory: str
    caption: str
    thought: str
    events: list[Event]
    inventory: list[Stack]
    screen: str
    action_source: ActionSource = "logged"


class TableFile(msgspec.Struct, frozen=True):
    """This is the part of one table that describes one shard."""

    name: Annotated[str, Meta(pattern=r"^[a-z_]+\Z")]
    rows: int
    bytes: int
    sha256: str


class Shard(msgspec.Struct, frozen=True):
    # A release may come from anyone, so this must not lead out of it.
    path: Annotated[str, Meta(pattern=r"^shards/[\w-][\w.-]*\Z")]
    kind: Literal["interaction", "qa", "play"]
    # Decisions have images, and a loader wants the same members in every sample.
    subset: Subset
    split: str
    samples: int
    steps: int
    bytes: int
    sha256: str
    # A release of 1.0.0 has none.
    tables: tuple[TableFile, ...] = ()

    @property
    def stem(self) -> str:
        return self.path.removeprefix("shards/").removesuffix(".tar")

    def table_path(self, table: str) -> str:
        return f"tables/{table}/{self.stem}.parquet"

    def files(self) -> dict[str, "Shard | TableFile"]:
        """Return the tar file and the tables, by their paths in the release."""
        return {self.path: self, **{self.table_path(table.name): table for table in self.tables}}


class PackedShard(Document):
    """This marker is written after a shard's tar file and tables."""

    samples: int
    steps: int
    ticks: int
    # How many texts each writer wrote.
    texts: dict[str, int]
    # On how many ticks each action is taken.
    actions: dict[str, int]
    bytes: int
    sha256: str
    # The file's stamp when it last had that checksum.
    stamp: str
    tables: tuple[TableFile, ...] = ()
    table_stamps: tuple[str, ...] = ()


class TokenizerRef(msgspec.Struct, frozen=True):
    id: str
    preset: str
    levels: Annotated[tuple[Annotated[int, Meta(ge=1, le=2**16)], ...], Meta(min_length=1)]
    trunk_length: int


class TokenScores(msgspec.Struct, frozen=True):
    """This is how the tokenizer did on held-out play. A tokenizer of 1.0.0 did not note the two counts."""

    # None if there was too little such play.
    gain: float | None
    held_out_trunks: int | None
    codes_used: int | None


class Provenance(msgspec.Struct, frozen=True):
    # Public indexes by name; any other source by its last part alone, as paths and URLs may be private.
    sources: list[str]
    listed: int
    recordings: int
    quarantined: int
    duplicates: int
    # What ingest was told to take from the sources, where that was not all.
    filters: list[str]
    keep_idle: bool
    # How many of the recordings each program played.
    agents: dict[str, int]
    # Who was asked for the texts, and what became of them at the check.
    writer: str
    outcomes: dict[str, int]
    # How many of the user's pages were read, and a model's questions and answers that were not kept, by reason.
    pages: int
    rejected_pairs: dict[str, int]
    # The side of the frames in the subset `play`.
    frame_size: int = FRAME_SIZE
    # How many of the recordings are videos alone, and how many have actions that each model has inferred.
    videos_alone: int = 0
    inferred_by: dict[str, int] = {}
    # A release of 1.0.0 does not have it.
    token_scores: TokenScores | None = None


class Manifest(Document):
    """`id` is a fingerprint of the tokenizer, and of the checksums of the shards and their tables."""

    CHECKSUMMED = False

    id: str
    shards: list[Shard]
    tokenizer: TokenizerRef
    settings: CorpusSettings
    provenance: Provenance
    ticks: int
    texts: dict[str, int]
    actions: dict[str, int]
    # The SHA-256 of recordings.json.
    accounts: str

    @property
    def imported_writers(self) -> list[str]:
        return [writer for writer in self.texts if writer.startswith(IMPORTED)]

    def of_subset(self, subset: str, split: str) -> list[Shard]:
        return [shard for shard in self.shards if (shard.subset, shard.split) == (subset, split)]

    def of_kind(self, kind: str) -> list[Shard]:
        return [shard for shard in self.shards if shard.kind == kind]


class Pack(Document):
    """A pack is the release that would be published."""

    manifest: Manifest
    # Each of its shards, by its key in the workspace.
    packed: dict[str, PackedShard]
    # Fingerprint of all that its interaction shards were planned from.
    basis: str = ""
    # The keys of the tables in which corpus.where was looked up, and of the search for near-duplicates.
    candidates: list[str] = []
    search: str = ""

    def __post_init__(self) -> None:
        if len(self.packed) != len(self.manifest.shards):
            raise ValueError("it does not list its manifest's shards")

    def shards(self) -> list[tuple[str, Shard]]:
        return list(zip(self.packed, self.manifest.shards, strict=True))


class Latest(Document):
    """This names the latest release, and those before it from the newest back."""

    CHECKSUMMED = False

    id: str
    earlier: list[str] = []
