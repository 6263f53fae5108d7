"""Go from the parsed arguments to the function that does the work."""

import functools
import logging
from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from ..llm.endpoint import Endpoint
from ..llm.prompts import check_prompt_folder, copy_prompts
from ..llm.writers import model_writer, qa_prompter
from ..pipelines.fetching import fetch
from ..pipelines.importing import import_annotations
from ..pipelines.plan import plan
from ..pipelines.repair import with_advice, with_repairs
from ..pipelines.run import prune, run
from ..pipelines.runners import check_runner, require_runner
from ..pipelines.stages.validate import check_settings, validate_release
from ..pipelines.table import STAGES, stages_for
from ..schemas.errors import DamagedError, SettingsRefused, UsageError
from ..schemas.result import Result
from ..schemas.results import DryRunResult
from ..schemas.settings import Settings
from ..schemas.tables import TABLES, schema_of
from ..sources.pages import list_pages
from ..training.loop.schedules import launched_ranks
from ..training.runs import check_training
from ..training.tokenizer.train import ensure_tokenizer, train_tokenizer
from ..transforms.report.wording import where_line
from ..transforms.text.kinds.own_field import own_fields
from ..workspace.curation.conditions import check_condition, foresee_count
from ..workspace.job import Job, Runner, SourceOptions
from ..workspace.remembered import is_workspace, load_remembered, no_workspace, remember, revert_settings
from ..workspace.status import show, status
from ..workspace.stores import open_store
from ..workspace.tokenizers import pick_tokenizer
from . import releases
from .configuration import configure
from .demo import demo, demo_settings, suite_of
from .unused_flags import check_launch, warn_of_unused_flags

_log = logging.getLogger(__name__)
# These make a workspace if there is none.
_CREATING = ("run", "plan", "ingest", "demo", "eval")
_WRITING_TEXTS = ("run", "plan", "fetch", *(name for name, stage in STAGES.items() if "llm" in stage.flags))
_ON_ALL_STAGES = {"run": run, "plan": plan}
# This is the address of a server, and the function that serves until it is interrupted.
Serving = tuple[Result, Callable[[], None]]


def _with_models(job: Job, arguments: Namespace) -> Result:
    if getattr(arguments, "model", None) == "tokenizer":
        return (ensure_tokenizer if arguments.if_missing else train_tokenizer)(job, arguments.release)
    from .models import ask, evaluate, play, train

    return {"train": train, "eval": evaluate, "play": play, "ask": ask}[arguments.command](job, arguments)


def _with_tables(job: Job, arguments: Namespace) -> Result:
    from .curation import diff, edit, exclude, query

    return {"query": query, "diff": diff, "exclude": exclude, "edit": edit}[arguments.command](job, arguments)


def _browse(job: Job, arguments: Namespace) -> Serving:
    from .browser.server import listen

    if not is_workspace(job.workspace):
        raise no_workspace(job.workspace)
    return listen(job.workspace, arguments.release, arguments.port)


# Of these, only the demo remembers its settings: what is tried out must not become what the corpus is made with.
_OTHERS: dict[str, Callable[[Job, Namespace], Result]] = {
    "demo": lambda job, arguments: demo(job, arguments.episodes, suite_of(arguments)),
    **dict.fromkeys(("eval", "play", "ask"), _with_models),
    "prune": lambda job, arguments: prune(job, arguments.keep, arguments.also, delete=arguments.yes),
    **dict.fromkeys(("exclude", "edit"), _with_tables),
    "fetch": lambda job, arguments: fetch(job, arguments.where, download=arguments.yes),
    "status": lambda job, _: status(job),
    "show": lambda job, arguments: show(job, arguments.recording, arguments.frames),
}
_ON_RELEASES = {"export": releases.export, "query": _with_tables, "diff": _with_tables}


def execute(arguments: Namespace) -> Result | Serving:
    command = arguments.command
    if command == "prompts":
        return copy_prompts(Path(arguments.folder))
    # Its extra comes first, as that may bring the bucket's too.
    require_runner(runner := _runner(arguments))
    job = Job(open_store(arguments.workspace or arguments.release or ""), Settings(), runner, compact=arguments.compact)
    if arguments.run_id:
        job = replace(job, run_id=arguments.run_id)
    check_runner(job, getattr(arguments, "sources", ()))
    check_launch(arguments)
    warn_of_unused_flags(arguments)
    # These two read no workspace.
    if arguments.dry_run:
        return _dry_run(replace(job, settings=configure(job.settings, arguments)), command)
    if command == "validate" and arguments.release:
        return validate_release(replace(job, settings=configure(job.settings, arguments)))
    try:
        if command in _ON_RELEASES:
            return _ON_RELEASES[command](job, arguments)
        return _browse(job, arguments) if command == "browse" else _in_workspace(job, arguments)
    except DamagedError as error:
        raise with_advice(job.workspace, error, next(iter(error.causes))) from None


def _in_workspace(job: Job, arguments: Namespace) -> Result:
    workspace, command = job.workspace, arguments.command
    new = not is_workspace(workspace)
    # With a release or a policy from elsewhere, a new folder will do.
    brought = getattr(arguments, "policy", None) or (arguments.release and command in ("train", "eval"))
    if new and command not in _CREATING and not brought:
        raise no_workspace(workspace)
    remembered = load_remembered(workspace).settings
    start = demo_settings(suite_of(arguments)) if new and command == "demo" else remembered
    job = replace(job, settings=configure(start, arguments), remembered=remembered)
    _check(job.settings, start, command)
    try:
        return _carry_out(job, arguments)
    except SettingsRefused as error:
        if command in (*STAGES, "run", "train", "demo"):
            revert_settings(job, error.names)
        raise


def _carry_out(job: Job, arguments: Namespace) -> Result:
    command = arguments.command
    if command in _OTHERS:
        return _OTHERS[command](job, arguments)
    if arguments.tokenizer is not None:
        pick_tokenizer(job.workspace, arguments.tokenizer)
    if hasattr(arguments, "sources"):
        # Ingest remembers the settings itself, once it has found the sources to be sound.
        job = replace(job, sources=_source_options(arguments))
    else:
        remember(job)
    if command == "import":
        file = Path(arguments.file).expanduser()
        return import_annotations(job, file, arguments.credit, remove=arguments.remove_credited)
    if command in ("run", "pack") and job.settings.corpus.where != job.remembered.corpus.where:
        _announce_condition(job)
    if command in _ON_ALL_STAGES:
        result = _ON_ALL_STAGES[command](job)
        if command == "run" and not job.settings.corpus.by_goals:
            _log.info("Play is cut into fixed windows. The recommended `--recipe quests` cuts it by what it achieved.")
        return result
    function = STAGES[command].run if command in STAGES else functools.partial(_with_models, arguments=arguments)
    # The processes of `torchrun` cannot stop and go on together.
    return with_repairs(job, function) if launched_ranks().size == 1 else function(job)


def _announce_condition(job: Job) -> None:
    if job.settings.corpus.where and (count := foresee_count(job.workspace, job.settings.corpus)):
        _log.info("Of the play so far, %s", where_line(count))


def _check(settings: Settings, remembered: Settings, command: str) -> None:
    """Refuse a setting that cannot work, before hours of ingest and before the workspace remembers it."""
    own_fields(settings.corpus.step_fields, settings.corpus.sample_fields)
    for table in TABLES:
        schema_of(table, settings.corpus)
    if settings.llm != remembered.llm or (settings.llm.active and command in _WRITING_TEXTS):
        Endpoint(settings.llm).check()
        model_writer(settings.llm, settings.corpus)
        qa_prompter(settings.llm)
    if settings.llm.prompts and (settings.llm.prompts != remembered.llm.prompts or command in _WRITING_TEXTS):
        check_prompt_folder(settings)
    if settings.qa.pages != remembered.qa.pages:
        list_pages(settings.qa.pages)
    if settings.corpus.by_goals and settings.llm.on_fault == "drop":
        raise UsageError("llm.on_fault=drop does not go with corpus.cut=goals, since a quest needs all its parts")
    if settings.corpus.where and settings.corpus != remembered.corpus:
        check_condition(settings.corpus)
    check_training(settings)
    if settings.gate != remembered.gate:
        check_settings(settings)


def _runner(arguments: Namespace) -> Runner:
    if not hasattr(arguments, "runner"):
        return Runner(workers=getattr(arguments, "workers", None))
    return Runner(arguments.runner, **{field.name: getattr(arguments, field.name) for field in fields(Runner)[1:]})


def _dry_run(job: Job, command: str) -> Result:
    if job.runner.name != "dataflow":
        raise UsageError("--dry-run goes with --runner dataflow; `omnijarvis plan` tells what any run would do")
    from ..pipelines.runners.dataflow import describe_job

    stages = stages_for(job.settings) if command == "run" else STAGES
    command = "ingest" if command == "fetch" else command
    names = [name for name, stage in stages.items() if stage.in_beam and command in (name, "run")]
    return DryRunResult(jobs=[describe_job(job, name) for name in ([command] if command == "export" else names)])


def _source_options(arguments: Namespace) -> SourceOptions:
    filters = {name: tuple(values) for name in ("versions", "players") if (values := getattr(arguments, name))}
    count = arguments.limit or arguments.sample
    limit = {"limit": count, "sampled": bool(arguments.sample)} if count else {}
    retry, removed = arguments.retry_quarantined, arguments.remove
    return SourceOptions(arguments.sources, filters | limit, retry, removed, arguments.recut)
