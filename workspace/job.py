"""Define what every stage is given, and the work that it hands to a runner."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from ..schemas.settings import Settings
from .stores import Store

T = TypeVar("T")


@dataclass(frozen=True)
class Work(Generic[T]):
    """This describes a stage that does one thing to each of many items."""

    stage: str
    # The name of its step in Beam's graph, such as EncodeTrunks.
    step: str
    # What the items are, for the progress bar and the metrics.
    unit: str
    kind: type[T]
    # Workers are dealt them in turn, so put the largest first.
    items: Sequence[T]
    # It must leave its result in the workspace, and may be called twice. The counts that it returns become metrics.
    function: Callable[[T], Mapping[str, int] | None]
    # This gives the key of the file that `function` writes last. Those of all items share a folder.
    output: Callable[[T], str]
    # A rough guess at the time on one core.
    seconds: float
    # A file of the same name in this folder finishes an item too.
    or_in: str | None = None

    def finished(self, workspace: Store) -> int:
        folders = list(filter(None, (self.output(self.items[0]).rpartition("/")[0], self.or_in)))
        listings = [(folder, workspace.listing(folder)) for folder in folders]
        names = (self.output(item).rpartition("/")[2] for item in self.items)
        return sum(any(f"{folder}/{name}" in present for folder, present in listings) for name in names)


@dataclass(frozen=True)
class Runner:
    """This says where Beam runs. It shapes no output, so a workspace does not remember it."""

    name: Literal["local", "dask", "dataflow"] = "local"
    # None leaves it to each stage: on this machine one a core, unless the work is slight.
    workers: int | None = None
    beam_args: tuple[str, ...] = ()
    # This is for Dask, and the fields after it are for Dataflow.
    scheduler: str | None = None
    project: str | None = None
    region: str | None = None
    bucket: str | None = None
    image: str | None = None
    gpu: str | None = None


@dataclass(frozen=True)
class SourceOptions:
    """These are what one command changes about the sources that the workspace remembers."""

    sources: Sequence[str] = ()
    # Fields of a Selection.
    filters: dict[str, Any] = field(default_factory=dict)
    retry: bool = False
    removed: Sequence[str] = ()
    recut: bool = False
    # The names of the recordings whose videos are downloaded in spite of ingest.logs_alone.
    to_fetch: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Job:
    workspace: Store
    settings: Settings
    runner: Runner = Runner()
    sources: SourceOptions = field(default_factory=SourceOptions)
    # All spending under one id shares one budget.
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    # What the workspace remembered when the command began. Only what `settings` changes about that is stored.
    remembered: Settings = field(default_factory=Settings)
    # False while a damaged file is made again for another stage: that may use the LLM cache, but send nothing.
    may_spend: bool = True
    # `plan` sets this, so that not even a cache is written.
    read_only: bool = False
    # With `--compact`, shards are laid out afresh even if the settings say to append.
    compact: bool = False

    @property
    def appends(self) -> bool:
        return self.settings.corpus.sharding == "append" and not self.compact
