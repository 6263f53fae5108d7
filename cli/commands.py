"""From parsed arguments to the function that does the work."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from ..pipelines import layout
from ..pipelines.annotate.stage import annotate
from ..pipelines.annotate.writers import model_writer
from ..pipelines.demo import demo, demo_settings
from ..pipelines.gate.release import validate_release
from ..pipelines.gate.stage import check_settings, validate
from ..pipelines.ingest.stage import SourceOptions, ingest
from ..pipelines.job import Job, Result, Runner
from ..pipelines.llm.endpoint import Endpoint
from ..pipelines.llm.prompts import copy_prompts
from ..pipelines.pack.stage import pack
from ..pipelines.plan import plan
from ..pipelines.prune import prune
from ..pipelines.publish import publish
from ..pipelines.qa.order import asker_for
from ..pipelines.qa.pages import list_pages
from ..pipelines.qa.stage import qa
from ..pipelines.remembered import no_workspace, recall, remember
from ..pipelines.report.stage import report
from ..pipelines.run import BEAM_STAGES, run
from ..pipelines.runner import check_runner, require_runner
from ..pipelines.show import show
from ..pipelines.status import status
from ..pipelines.stores import open_store
from ..pipelines.tokenize import tokenize
from ..pipelines.tokenizers import pick_tokenizer
from ..pipelines.train.running import check_training
from ..schemas.errors import UsageError
from ..schemas.settings import Settings
from .configuration import configure
from .models import ask, check_launch, evaluate, play, train

_ON_SOURCES = {"run": run, "plan": plan, "ingest": ingest}
# Of these, only the demo remembers its settings: what is tried out must not become what the corpus is made with.
_OTHERS: dict[str, Callable[[Job, Namespace], Result]] = {
    "demo": lambda job, arguments: demo(job, arguments.episodes, agent=arguments.agent),
    "eval": evaluate,
    "play": play,
    "ask": ask,
    "prune": lambda job, arguments: prune(job, arguments.keep, delete=arguments.yes),
    "status": lambda job, _: status(job),
    "show": lambda job, arguments: show(job, arguments.recording, arguments.frames),
}
_STAGES = {
    "tokenize": tokenize,
    "annotate": annotate,
    "qa": qa,
    "pack": pack,
    "validate": validate,
    "publish": publish,
    "report": report,
}


def execute(arguments: Namespace) -> Result:
    command = arguments.command
    if command == "prompts":
        return copy_prompts(Path(arguments.folder))
    # Its extra comes first, as that may bring the bucket's too.
    require_runner(runner := _runner(arguments))
    job = Job(open_store(arguments.workspace or arguments.release or ""), Settings(), runner)
    if arguments.run_id:
        job = replace(job, run_id=arguments.run_id)
    check_runner(job, getattr(arguments, "sources", ()))
    check_launch(arguments)
    # These two read no workspace.
    if arguments.dry_run:
        return _dry_run(replace(job, settings=configure(job.settings, arguments)), command)
    if command == "validate" and arguments.release:
        return validate_release(replace(job, settings=configure(job.settings, arguments)))
    return _in_workspace(job, arguments)


def _in_workspace(job: Job, arguments: Namespace) -> Result:
    workspace, command = job.workspace, arguments.command
    new = not workspace.exists(layout.WORKSPACE)
    # With a release or a policy from elsewhere, a new folder will do.
    brought = arguments.release or getattr(arguments, "policy", None)
    if new and command not in (*_ON_SOURCES, "demo", "eval") and not brought:
        raise no_workspace(workspace)
    remembered = demo_settings(agent=arguments.agent) if new and command == "demo" else recall(workspace).settings
    job = replace(job, settings=configure(remembered, arguments))
    _check(job.settings, remembered, command)
    if command in _OTHERS:
        return _OTHERS[command](job, arguments)
    if arguments.tokenizer is not None:
        pick_tokenizer(workspace, arguments.tokenizer)
    if command in _ON_SOURCES:
        return _ON_SOURCES[command](job, _source_options(arguments))
    # A stage that changes nothing must not undo what one beside it has changed.
    if job.settings != remembered or new:
        remember(workspace, settings=job.settings)
    return train(job, arguments) if command == "train" else _STAGES[command](job)


def _check(settings: Settings, remembered: Settings, command: str) -> None:
    """Before hours of ingest, and before a setting that cannot work is remembered."""
    if settings.llm != remembered.llm or (settings.llm.active and command in ("run", "plan", "annotate", "qa")):
        Endpoint(settings.llm).check()
        model_writer(settings.llm)
        asker_for(settings.llm)
    if settings.qa.pages != remembered.qa.pages:
        list_pages(settings.qa.pages)
    check_training(settings)
    if settings.gate != remembered.gate:
        check_settings(settings.gate)


def _runner(arguments: Namespace) -> Runner:
    if not hasattr(arguments, "runner"):
        return Runner(workers=getattr(arguments, "workers", None))
    return Runner(arguments.runner, **{one.name: getattr(arguments, one.name) for one in fields(Runner)[1:]})


def _dry_run(job: Job, command: str) -> Result:
    if job.runner.name != "dataflow":
        raise UsageError("--dry-run goes with --runner dataflow; `omnijarvis plan` tells what any run would do")
    from ..pipelines.runner.dataflow import describe_job

    return {"jobs": [describe_job(job, stage) for stage in BEAM_STAGES if command in (stage, "run")]}


def _source_options(arguments: Namespace) -> SourceOptions:
    filters = {name: tuple(values) for name in ("versions", "players") if (values := getattr(arguments, name))}
    limit = {"limit": arguments.limit} if arguments.limit else {}
    return SourceOptions(arguments.sources, filters | limit, arguments.retry_quarantined, arguments.remove)
