"""The settings and sources that a workspace remembers."""

from typing import Any

from msgspec.structs import replace

from ..schemas.errors import UsageError
from ..schemas.recordings import Remembered
from . import layout
from .stores import Store


def recall(workspace: Store) -> Remembered:
    return workspace.load(layout.WORKSPACE, Remembered) or Remembered()


def remember(workspace: Store, **changes: Any) -> None:
    workspace.update(layout.WORKSPACE, replace(recall(workspace), **changes))


def no_workspace(place: Store) -> UsageError:
    return UsageError(f"{place.root} is not a workspace: `omnijarvis run SOURCE -w` makes one")
