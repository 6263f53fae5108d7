"""Run the commands that read a release and change no workspace."""

from argparse import Namespace

from ..schemas.errors import UsageError
from ..schemas.result import Result
from ..workspace.job import Job
from ..workspace.releases import open_release
from ..workspace.stores import open_store


def export(job: Job, arguments: Namespace) -> Result:
    from ..pipelines.exporting import export

    if arguments.actions and arguments.format == "lerobot":
        raise UsageError("--actions does not go with `export lerobot`, which always has the actions and the tokens")
    release = open_release(job.workspace, arguments.release)
    return export(job, release, arguments.format, open_store(arguments.out), arguments.actions or "tokens")
