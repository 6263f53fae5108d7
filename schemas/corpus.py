"""Samples, shards and releases. Outside programs read these: add fields, but never change one."""

from typing import Literal

import msgspec

from .settings import CorpusSettings
from .stored import Document
from .trunks import Event

SPLITS = ("train", "validation")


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


class Writers(msgspec.Struct, frozen=True):
    instruction: str
    memory: str


class Sample(msgspec.Struct, frozen=True):
    recording: str
    instruction: str
    memory: str
    tokenizer: str
    writers: Writers
    steps: list[Step]


class Shard(msgspec.Struct, frozen=True):
    path: str
    kind: Literal["interaction"]
    split: str
    samples: int
    steps: int
    bytes: int
    sha256: str


class PackedShard(Document):
    """Written after a shard's tar file."""

    samples: int
    steps: int
    ticks: int
    # How many texts each writer wrote.
    texts: dict[str, int]
    bytes: int
    sha256: str
    # The file's stamp when it last had that checksum.
    stamp: str


class TokenizerRef(msgspec.Struct, frozen=True):
    id: str
    preset: str
    levels: tuple[int, ...]
    trunk_length: int


class Provenance(msgspec.Struct, frozen=True):
    # Public indexes by name; any other source by its last part alone, as paths and URLs may be private.
    sources: list[str]
    listed: int
    recordings: int
    quarantined: int


class Manifest(Document):
    """`id` is a fingerprint of the shards' checksums and the tokenizer."""

    id: str
    shards: list[Shard]
    tokenizer: TokenizerRef
    settings: CorpusSettings
    provenance: Provenance
    ticks: int
    texts: dict[str, int]

    @property
    def samples(self) -> int:
        return sum(shard.samples for shard in self.shards)


class Pack(Document):
    """The release that would be published."""

    manifest: Manifest
    # Each of its shards, by its key in the workspace.
    packed: dict[str, PackedShard]

    def shards(self) -> list[tuple[str, Shard]]:
        return list(zip(self.packed, self.manifest.shards, strict=True))


class Latest(Document):
    """Names the latest release, and those before it from the newest back."""

    id: str
    earlier: list[str] = []


class Failure(msgspec.Struct, frozen=True):
    expectation: str
    count: int
    # The first few samples or shards at fault.
    keys: list[str]


class Verdict(Document):
    # Fingerprint of the checks that were made.
    checks: str
    expectations: int
    failures: list[Failure]

    @property
    def passed(self) -> bool:
        return not self.failures
