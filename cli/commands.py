"""From parsed arguments to the function that does the work."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..pipelines import layout
from ..pipelines.annotate.stage import annotate
from ..pipelines.annotate.writers import model_writer
from ..pipelines.demo import DEMO_SETTINGS, demo
from ..pipelines.ingest.stage import Request, ingest
from ..pipelines.job import Job, Result
from ..pipelines.llm.endpoint import Endpoint
from ..pipelines.memory import recall, remember
from ..pipelines.pack import pack
from ..pipelines.plan import plan
from ..pipelines.publish import publish
from ..pipelines.run import run
from ..pipelines.status import show, status
from ..pipelines.tokenize import tokenize
from ..pipelines.tokenizers import pick_tokenizer
from ..pipelines.train_tokenizer import train_tokenizer
from ..pipelines.validate import validate
from ..pipelines.workspace import Workspace
from ..schemas.errors import UsageError
from .configuration import configure

_ON_SOURCES = {"run": run, "plan": plan, "ingest": ingest}
_STAGES = {
    "train": train_tokenizer,
    "tokenize": tokenize,
    "annotate": annotate,
    "pack": pack,
    "validate": validate,
    "publish": publish,
}


def execute(arguments: Namespace) -> Result:
    workspace, command = Workspace.at(arguments.workspace), arguments.command
    new = not workspace.exists(layout.MEMORY)
    if new and command not in (*_ON_SOURCES, "demo"):
        raise UsageError(f"{workspace.root} is not a workspace: `omnijarvis run SOURCE -w` makes one")
    remembered = DEMO_SETTINGS if new and command == "demo" else recall(workspace).settings
    settings = configure(remembered, arguments)
    job = Job(workspace, settings, arguments.workers, arguments.beam_args)
    if arguments.run_id:
        job = replace(job, run_id=arguments.run_id)
    if settings.llm != remembered.llm or (settings.llm.active and command in ("run", "plan", "annotate")):
        # Before hours of ingest, and before a setting that cannot work is remembered.
        Endpoint(settings.llm).check()
        model_writer(settings.llm)
    if arguments.tokenizer is not None:
        pick_tokenizer(workspace, arguments.tokenizer)
    if command in _ON_SOURCES:
        return _ON_SOURCES[command](job, _request(arguments))
    if command in _STAGES:
        remember(workspace, settings=settings)
        return _STAGES[command](job)
    if command == "demo":
        return demo(job, arguments.episodes)
    if command == "show":
        return show(job, arguments.recording, Path(arguments.frames) if arguments.frames else None)
    return status(job)


def _request(arguments: Namespace) -> Request:
    filters = {name: tuple(values) for name in ("versions", "players") if (values := getattr(arguments, name))}
    limit = {"limit": arguments.limit} if arguments.limit else {}
    return Request(arguments.sources, filters | limit, arguments.retry_quarantined)
