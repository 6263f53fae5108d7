"""What every stage is given, and the lease that keeps two runs of one stage apart."""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..schemas.errors import OmnijarvisError, UsageError
from ..schemas.settings import Settings
from . import layout
from .workspace import Workspace

# What a command answers: its JSON output.
Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    settings: Settings
    # None leaves it to each stage: one a core, unless the work is slight.
    workers: int | None = None
    beam_args: tuple[str, ...] = ()
    # All spending under one id shares one budget.
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)


@contextmanager
def lease(workspace: Workspace, stage: str) -> Iterator[None]:
    """The operating system drops the lock with the process, so a dead run does not keep it."""
    try:
        workspace.path(layout.LEASES).mkdir(parents=True, exist_ok=True)
        file = workspace.path(f"{layout.LEASES}/{stage}").open("a")
    except OSError as error:
        raise UsageError(f"cannot write to the workspace {workspace.root}: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OmnijarvisError(
                f"the workspace {workspace.root} is busy: another `{stage}` is running; try again when it ends"
            ) from None
        workspace.sweep()
        yield
