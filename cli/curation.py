"""Run the commands with which a user looks into a corpus and curates it."""

from argparse import Namespace
from dataclasses import replace

from ..pipelines.stages.preview import waiting_tables
from ..schemas.errors import UsageError
from ..schemas.result import Result
from ..workspace import diffing, layout, querying
from ..workspace.curation import by_name
from ..workspace.job import Job
from ..workspace.releases import latest_release, open_to_inspect, release_history
from ..workspace.remembered import load_remembered


def query(job: Job, arguments: Namespace) -> Result:
    if arguments.csv and arguments.json:
        raise UsageError("give --csv or --json, but not both")
    workspace, waiting = job.workspace, []
    if not arguments.release and (settings := load_remembered(workspace).settings).ingest.logs_alone:
        waiting = waiting_tables(replace(job, settings=settings))
    only_waiting = waiting and not (workspace.exists(layout.PACK) or latest_release(workspace))
    release = None if only_waiting else open_to_inspect(workspace, arguments.release)
    return querying.query(release, arguments.sql, workspace, waiting)


def diff(job: Job, arguments: Namespace) -> Result:
    earlier = [id_ for id_ in release_history(job.workspace)[1:] if job.workspace.exists(layout.manifest(id_))]
    if not (arguments.before or earlier):
        raise UsageError(f"{job.workspace.root} has no release before its latest: name two releases")
    names = arguments.before or earlier[0], arguments.after
    return diffing.diff(*(open_to_inspect(job.workspace, name) for name in names))


def exclude(job: Job, arguments: Namespace) -> Result:
    if not arguments.undo:
        return by_name.exclude(job.workspace, arguments.release, arguments.names, arguments.where, arguments.reason)
    if arguments.where:
        raise UsageError("--undo takes names or --reason, since --where cannot find samples that have gone")
    return by_name.undo_exclusions(job.workspace, arguments.names, arguments.reason)


def edit(job: Job, arguments: Namespace) -> Result:
    if arguments.undo == (arguments.text is not None):
        raise UsageError("give either the new text or --undo")
    return by_name.edit(job.workspace, arguments.release, arguments.key, arguments.kind, arguments.step, arguments.text)
