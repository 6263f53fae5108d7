"""Write the missing tables of samples that are not packed. Both `preview` and `pack` have such tables."""

from collections.abc import Callable, Sequence

from ...workspace.candidates import Candidates, last_table_of
from ...workspace.job import Job, Work
from ..runners import run_each

_SECONDS_A_TRUNK = 0.001


def write_missing(
    job: Job, stage: str, step: str, missing: Sequence[Candidates], write: Callable[[Candidates], dict[str, int]]
) -> None:
    # Whatever is left of a group's tables must not pass for the whole.
    job.workspace.delete(*map(last_table_of, missing))
    seconds = _SECONDS_A_TRUNK * sum(recording.trunks for group in missing for recording in group.recordings)
    run_each(job, Work(stage, step, "tables", Candidates, missing, write, last_table_of, seconds))
