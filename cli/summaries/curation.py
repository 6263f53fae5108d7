"""Show a query's rows, and summarise a change to the curation or the difference between two releases."""

import csv
import io
import json

from ...schemas import results
from .words import Lines, Summaries, count

_ROWS, _WIDTH, _GOALS = 1000, 100, 10
_REASONS = {
    "new_play": "new play",
    "play_removed": "play that has left the workspace",
    "other_play": "play that was linked, capped or read anew",
}
# A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def _text_of(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def csv_lines(result: results.QueryResult) -> list[str]:
    def cell(value: object) -> str:
        return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA) else _text_of(value)

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows(map(cell, row) for row in (result.columns, *(row.values() for row in result.rows)))
    return text.getvalue().split("\n")[:-1]


def _query(result: results.QueryResult) -> Lines:
    def cell(value: object) -> str:
        text = " ".join(_text_of(value).split())
        return text if len(text) <= _WIDTH else f"{text[: _WIDTH - 1]}…"

    rows = [list(map(cell, row)) for row in (result.columns, *(row.values() for row in result.rows[:_ROWS]))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    numeric = [all(type(row[name]) in (int, float) for row in result.rows[:_ROWS]) for name in result.columns]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        cells = zip(row, widths, numeric, strict=True)
        yield "  ".join(text.rjust(width) if right else text.ljust(width) for text, width, right in cells).rstrip()
    more = f"; these are the first {_ROWS:,}, and --csv or --json gives all" if len(result.rows) > _ROWS else ""
    origin = f"release {result.release}" if result.release else "play that waits for its videos"
    yield f"{count(len(result.rows), 'row')} from {origin}{more}"


def _curation(result: results.CurationResult) -> Lines:
    if result.added:
        yield f"Added {count(result.added, 'line')} to {result.path}, for {count(result.samples, 'sample')}."
    elif result.removed:
        yield f"Removed {count(result.removed, 'line')} from {result.path}."
    else:
        yield f"Nothing is new for {result.path}."
    yield "`omnijarvis run` brings the corpus up to date."


def _diff(result: results.DiffResult) -> Lines:
    yield f"From {result.before} to {result.after}: {count(result.unchanged, 'sample')} unchanged"
    for change, reasons in result.reasons.items():
        why = ", ".join(f"{number:,} by {_REASONS.get(reason, reason)}" for reason, number in reasons.items())
        yield f"{change:<10} {result[change]:,}" + (f" ({why})" if why else "")
        for own in (example for example in result.examples if example.change == change):
            yield f"  {own.key}  {own.recording}, ticks {own.first_tick}-{own.last_tick}: {own.instruction}"
            if own.instruction_before:
                yield f"  {'':<{len(own.key)}}  was: {own.instruction_before}"
    if result.questions_added or result.questions_removed:
        yield f"questions  {result.questions_added:,} added, {result.questions_removed:,} removed"
    for name, (old, new) in result.settings.items():
        yield f"setting    {name}: {json.dumps(old)} -> {json.dumps(new)}"
    for goal in [goal for goal in result.goals if goal.before != goal.after][:_GOALS]:
        shares = f"{goal.share_before:.1%} -> {goal.share_after:.1%} of all"
        yield f"goal       {goal.goal}: {goal.before:,} -> {count(goal.after, 'quest')}, {shares}"


SUMMARIES: Summaries = {
    results.QueryResult: _query,
    results.CurationResult: _curation,
    results.DiffResult: _diff,
    results.BrowseResult: lambda result: [f"Release {result.release} is at {result.url} until you press Ctrl-C."],
}
