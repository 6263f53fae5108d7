"""Each command's result as a few lines for a person."""

from argparse import Namespace

from ...pipelines.job import Result
from .evaluations import evaluation_lines
from .stages import stage_lines
from .views import VIEWS, job_lines, sample_lines
from .words import Lines


def summarise(arguments: Namespace, result: Result) -> Lines:
    command = arguments.command
    if "stages" in result:
        yield from sample_lines(result["sample"]) if result.get("sample") else ()
        for stage, outcome in result["stages"].items():
            yield from stage_lines(stage, outcome)
    elif "jobs" in result:
        yield from job_lines(result["jobs"])
    elif command == "eval":
        yield from evaluation_lines(arguments.suite, result)
    elif command in VIEWS:
        yield from VIEWS[command](result)
    else:
        yield from stage_lines(f"train_{arguments.model}" if command == "train" else command, result)
