"""Turn each command's result into a few lines for a person."""

from ...schemas.result import Result
from ...schemas.results import QueryResult, RunResult, StageResult
from . import curation, evaluations, stages, views
from .words import Lines


def summarise(command: str, result: Result, *, as_csv: bool = False) -> Lines:
    if as_csv and isinstance(result, QueryResult):
        yield from curation.csv_lines(result)
    elif isinstance(result, RunResult):
        yield from views.sample_lines(result.sample) if result.sample else ()
        for name, stage_result in result.stages.items():
            yield from summarise(name, stage_result)
    elif isinstance(result, StageResult):
        first, *rest = stages.SUMMARIES.get(type(result), lambda _: [stages.work_line(result, "item")])(result)
        yield f"{command.removeprefix('train_'):<10} {first}"
        yield from (f"{'':<10} {line}" for line in rest)
    else:
        yield from (views.SUMMARIES | evaluations.SUMMARIES | curation.SUMMARIES)[type(result)](result)
