"""One stage's work, as every runner takes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..stores import Store

T = TypeVar("T")


@dataclass(frozen=True)
class Work(Generic[T]):
    stage: str
    # What the items are, for the progress bar.
    unit: str
    # It must leave its result in the workspace, and may be called twice.
    function: Callable[[T], object]
    # By the key of the file that `function` writes last. These share a folder. Workers are dealt the items in turn,
    # so put the largest first.
    items: Mapping[str, T]
    # A rough guess at the time on one core.
    seconds: float
    # A file of the same name in this folder finishes an item too.
    or_in: str | None = None

    def finished(self, workspace: Store) -> int:
        folders = filter(None, (next(iter(self.items)).rpartition("/")[0], self.or_in))
        present = set[str]().union(*map(workspace.names, folders))
        return sum(key.rpartition("/")[2] in present for key in self.items)
