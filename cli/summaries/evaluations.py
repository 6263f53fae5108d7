"""Summarise what each suite found."""

from collections.abc import Sequence

from ...schemas.evaluations import (
    ComparisonResult,
    EvalQaResult,
    EvalTokenizerResult,
    StudyResult,
    SuiteResult,
    TokenizerTask,
)
from ...transforms.evaluation.table import comparison_table, table_of
from .words import Lines, Summaries, count, spending_line


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Lines:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    for row in (head, *rows):
        cells = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))
        yield f"  {row[0]:<{widths[0]}}  {'  '.join(cells)}".rstrip()


def _tokenizer(result: EvalTokenizerResult) -> Lines:
    def row(task: TokenizerTask) -> list[str]:
        kind = " ".join([task.quantizer, ",".join(map(str, task.levels or ()))]).strip()
        losses = [f"{task.loss:.3f}", f"{task.loss_shuffled_codes:.3f}", f"{task.gain:.0%}"]
        use = (
            [f"{task.codes_used:,} ({task.codebook_usage:.0%})", f"{task.perplexity:,.0f}"] if task.levels else ["", ""]
        )
        return [task.name, task.preset, kind, *losses, *use]

    yield f"Loss in nats a tick, on {count(result.tasks[0].episodes, 'trunk')} of the {result.scored_on} split"
    head = ("tokenizer", "preset", "quantizer", "loss", "shuffled codes", "gain", "codes used", "perplexity")
    yield from _table(head, [row(task) for task in result.tasks])
    if measured := [task for task in result.tasks if task.actions_from_code is not None]:
        yield "Variance explained, from the code alone and from k-means on the actions"
        keys = ("actions_from_code", "actions_from_k_means", "events_from_code", "events_from_k_means")
        rows = [[task.name, *("" if task[key] is None else f"{task[key]:.0%}" for key in keys)] for task in measured]
        yield from _table(("tokenizer", "actions: code", "k-means", "events: code", "k-means"), rows)


def _losses(result: StudyResult) -> Lines:
    yield f"Loss on behaviour tokens, in nats a token, on the {result.scored_on} split"
    rows = [[task.name, f"{task.loss_behavior:.3f}", f"{task.paper:.2f}"] for task in result.tasks]
    yield from _table((result.suite, "loss", "the paper, on Minecraft"), rows)


def _scaling(result: StudyResult) -> Lines:
    yield f"Loss in nats a token, on the {result.scored_on} split"
    rows = [
        [task.name, *(f"{task[key]:,}" for key in ("parameters", "samples", "steps"))]
        + [f"{task[key]:.3f}" for key in ("loss", "loss_behavior")]
        for task in result.tasks
    ]
    yield from _table(("preset, data", "parameters", "samples", "steps", "loss", "on behaviour"), rows)
    yield f"The plot is {result.plot}"


def _played(result: SuiteResult) -> Lines:
    if "world" in result:
        player = f"policy {result.policy}" if result.policy else f"tokenizer {result.tokenizer}"
        work = f"{count(result.done or 0, 'episode')} played, {result.reused:,} reused"
        yield f"{player} in {result.world}: {work}, at {result.steps_per_second:,.0f} steps a second"
    head, *rows = table_of(result)
    yield from _table(head, rows)
    if "encoder" in result:
        yield f"The encoder is {result.encoder}"
    if "page" in result:
        yield f"The page is {result.page}"


def _comparison(result: ComparisonResult) -> Lines:
    head, *rows = comparison_table(result)
    yield f"{result.measure.capitalize()} on {result.played}, with 95 % intervals"
    rows += [[f"training {key}", *(f"{own[key]:,}" for own in result.contenders)] for key in ("steps", "samples")]
    yield from _table(head, [*rows, ["policy", *(own.policy for own in result.contenders)]])


def _qa(result: EvalQaResult) -> Lines:
    yield f"{result.model} on the QA benchmark {result.suite}"
    for task in (*result.tasks, result.overall):
        low, high = task.interval
        right = f"{task.successes:>3} of {task.episodes:<3} right, {task.successes / task.episodes:4.0%}"
        mark = f"; judged {task.judge_mark:.1f} of 10 ({task.judged} marked)" if task.judged else ""
        empty = f"; {task.crashes} without an answer" if task.crashes else ""
        yield f"  {task.name:<10} {right} ({low:.0%} to {high:.0%}){mark}{empty}"
    yield spending_line(result)
    yield f"The answers are in {result.path}"


SUMMARIES: Summaries = {
    EvalTokenizerResult: _tokenizer,
    StudyResult: lambda result: _scaling(result) if result.plot else _losses(result),
    SuiteResult: _played,
    ComparisonResult: _comparison,
    EvalQaResult: _qa,
}
