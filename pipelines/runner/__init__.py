"""Run a function over many items as a Beam pipeline."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ..job import Job
from ..progress import progress_bar

T = TypeVar("T")

# Starting worker processes takes seconds. Less work than this is done sooner without them.
_SLIGHT_S = 6.0


class Meter(NamedTuple):
    """Progress is read from the workspace, which works on every runner."""

    title: str
    unit: str
    total: int
    finished: Callable[[], int]


def run_each(job: Job, work: Callable[[T], object], items: Sequence[T], meter: Meter, *, seconds: float) -> None:
    """Call `work` on each item. It must leave its result in the workspace, and may be called twice.

    Workers are dealt the items in turn, so pass the largest first. `seconds` is a rough guess at the
    time on one core.
    """
    if not items:
        return
    workers = min(job.workers or (_cores() if seconds > _SLIGHT_S else 1), len(items))
    with progress_bar(meter.title, meter.total, meter.unit) as advance:
        # Importing Beam takes seconds, which a run with nothing to do must not pay.
        from .local import run_locally

        run_locally(job, workers, meter.title, work, items, lambda: advance(meter.finished()))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def files_meter(job: Job, title: str, unit: str, keys: Sequence[str]) -> Meter:
    """Counts how many of `keys`, which share a folder, exist."""
    folder = keys[0].rpartition("/")[0] if keys else ""
    names = {key.rpartition("/")[2] for key in keys}
    return Meter(title, unit, len(keys), lambda: len(names & job.workspace.names(folder)))
