"""Run the two commands that act on all stages of the table: `run` and `prune`."""

from collections.abc import Collection

from ..schemas.errors import OmnijarvisError
from ..schemas.results import PruneResult, RunResult, StageResult
from ..workspace.job import Job
from ..workspace.prune import InUse, Kept, prune_workspace
from .repair import with_repairs
from .stages.preview import all_play_waits
from .table import STAGES, Stage, stages_for


def run(job: Job) -> RunResult:
    """Run every stage in turn. A pack that fails the gate is not published, but still gets its report.

    While all play waits for its videos, there is nothing to tokenize, and the run ends before that.
    """
    stages: dict[str, StageResult] = {}

    def take(stage: Stage) -> None:
        if stage.needs_passed_gate and not stages["validate"]["passed"]:
            return
        try:
            stages[stage.name] = with_repairs(job, stage.run)
        except OmnijarvisError as error:
            # What was spent before the failure must still be reported.
            error.details = {"stages": stages | {stage.name: error.details}}
            raise

    needed = stages_for(job.settings).values()
    for stage in (stage for stage in needed if stage.takes_waiting):
        take(stage)
    if not (stages["ingest"]["waiting"] and all_play_waits(job)):
        for stage in (stage for stage in needed if not stage.takes_waiting):
            take(stage)
    return RunResult(stages=stages, release=stages.get("publish", {}).get("release"))


def prune(job: Job, keep: int, also: Collection[str], *, delete: bool) -> PruneResult:
    def find_in_use(kept: Kept) -> list[InUse]:
        return [outputs for stage in STAGES.values() for outputs in stage.functions.outputs_in_use(job, kept)]

    leases = [name for name, stage in STAGES.items() if stage.outputs]
    return prune_workspace(job, leases, find_in_use, keep, also, delete=delete)
