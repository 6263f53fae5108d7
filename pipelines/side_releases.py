"""Build the releases that a comparison trains on."""

from contextlib import ExitStack
from dataclasses import replace

from ..schemas.errors import OmnijarvisError
from ..workspace import layout
from ..workspace.job import Job, SourceOptions
from ..workspace.releases import Release, open_release
from ..workspace.tokenizers import pick_tokenizer
from .repair import with_repairs
from .run import run
from .stages.publish import copy_to_release
from .table import STAGES


def on_the_side(job: Job) -> Release:
    """Release the workspace's play under the job's settings. Its pack and its latest release stay what they were."""
    workspace = job.workspace
    with ExitStack() as afterwards:
        for key in filter(workspace.exists, (layout.PACK, layout.QA_INDEX)):
            afterwards.callback(workspace.write, key, workspace.read(key))
        for name in ("tokenize", "annotate", "qa", "pack", "validate"):
            with_repairs(job, STAGES[name].run)
        with workspace.lease("publish"):
            return open_release(workspace, copy_to_release(job)[0])


def of_recordings(job: Job, folder: str, tokenizer: str) -> Release:
    """Release the recordings in a folder, with the tokens of the tokenizer in another."""
    pick_tokenizer(job.workspace, tokenizer)
    result = run(replace(job, sources=SourceOptions([folder])))
    if not result.release:
        raise OmnijarvisError(f"the play in {folder} has not passed the gate: see {result.stages['report']['path']}")
    return open_release(job.workspace, result.release)
