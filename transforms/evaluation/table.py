"""Turn a suite's result into a table of text, which the terminal and the page both show."""

from ...schemas.evaluations import ComparisonResult, PlayedTask, Scoreboard, SuiteResult
from .suite import MISINSTRUCTED, RANDOM

_BASELINES = {RANDOM: "random", MISINSTRUCTED: "other instruction"}


def table_of(result: SuiteResult) -> list[list[str]]:
    """Return the head, and a row for each task, each group and the mean. An empty column is left out."""
    measure, rows = result.measure, _rows(result)
    columns = {
        "task": [row.name for row in rows],
        "episodes": [f"{row.episodes:,}" for row in rows],
        "crashes": [f"{row.crashes:,}" if row.crashes else "" for row in rows],
        "FSD" if measure == "fsd" else measure: [_figure(row, measure) for row in rows],
        "95 % interval": [_interval(row, measure) for row in rows],
        **{
            _BASELINES[name]: [_figure(row, measure) for row in _rows(board)]
            for name, board in result.baselines.items()
        },
        "the paper": [_number(row.get("paper"), measure) for row in rows],
    }
    return [list(row) for row in zip(*([head, *cells] for head, cells in columns.items() if any(cells)), strict=True)]


def comparison_table(result: ComparisonResult) -> list[list[str]]:
    """Return the head, and a column for each contender. Groups and the mean have their intervals."""
    columns = [["task", *(row.name for row in _rows(result.contenders[0]))]]
    for contender in result.contenders:
        cells = [_figure(row, result.measure) for row in _rows(contender)]
        for number, row in enumerate(_rows(contender)):
            if number >= len(contender.tasks) and (interval := _interval(row, result.measure)):
                cells[number] += f" ({interval})"
        columns.append([contender.name, *cells])
    return [list(row) for row in zip(*columns, strict=True)]


def _rows(board: Scoreboard) -> list[PlayedTask]:
    groups = [PlayedTask.from_json(row | {"name": f"{row.name} (group)"}) for row in board.groups]
    return [*board.tasks, *groups, *([board.overall] if board.overall else ())]


def _figure(row: PlayedTask, measure: str) -> str:
    return _number(row.get("success_rate" if measure == "success" else measure), measure)


def _interval(row: PlayedTask, measure: str) -> str:
    bounds = row.get("interval" if measure == "success" else f"{measure}_interval")
    return " to ".join(_number(bound, measure) for bound in bounds) if bounds and _figure(row, measure) else ""


def _number(value: float | None, measure: str) -> str:
    return "" if value is None else f"{value:.0%}" if measure == "success" else f"{value:,.1f}"
