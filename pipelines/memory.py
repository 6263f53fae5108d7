"""The settings and sources that a workspace remembers."""

from typing import Any

from msgspec.structs import replace

from ..schemas.recordings import Remembered
from . import layout
from .workspace import Workspace


def recall(workspace: Workspace) -> Remembered:
    return workspace.load(layout.MEMORY, Remembered) or Remembered()


def remember(workspace: Workspace, **changes: Any) -> None:
    workspace.save(layout.MEMORY, replace(recall(workspace), **changes))
