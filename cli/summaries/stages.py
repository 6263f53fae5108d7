"""Summarise what each stage did."""

from rich.filesize import decimal as size

from ...schemas import results
from ...schemas.corpus import TokenScores
from ...transforms.quality.tokens import worth_of_tokens
from ...transforms.report.wording import duration, where_line
from .words import Lines, Summaries, count, holdings, reasons, spending_line


def work_line(result: results.StageResult, noun: str) -> str:
    return f"{count(result.done, noun)} done, {result.reused:,} reused"


def _ingest(result: results.IngestResult) -> Lines:
    yield work_line(result, "recording")
    yield from holdings(result)
    if result.quarantined or result.duplicates:
        yield "`omnijarvis status` gives the reason for each."


def _link(result: results.LinkResult) -> Lines:
    yield f"{work_line(result, 'recording')}: {count(result.sessions, 'session')}, {count(result.quests, 'quest')}"
    if result.joins:
        yield f"Recordings that follow another: {reasons(result.joins)}."
    if result.capped:
        yield f"{count(result.capped, 'more quest')} would exceed corpus.quests_per_goal."


def _preview(result: results.PreviewResult) -> Lines:
    if not result.path:
        yield "No play waits for its video."
        return
    samples = f"{count(result.samples, 'sample')} and {count(result.quests, 'quest')}"
    yield f"{duration(result.hours)} of play, as {samples}, waiting for {count(result.recordings, 'video')}"
    yield "`omnijarvis query` searches them, and `omnijarvis fetch --where SQL` tells what some would cost."
    yield result.path


def _loss_line(result: results.TrainingResult) -> str:
    return f"The loss on the {result.scored_on} split went from {result.loss_first:.2f} to {result.loss_last:.2f}."


def _tokenizer(result: results.TrainTokenizerResult) -> Lines:
    yield f"{result.tokenizer}, " + (f"trained for {count(result.steps, 'step')}" if result.done else "reused")
    if result.done:
        yield _loss_line(result)
        yield worth_of_tokens(TokenScores(result.gain, result.held_out_trunks, result.codes_used))
        yield f"The loss is plotted in {result.plot}"


def _policy(result: results.TrainPolicyResult) -> Lines:
    steps = f"{count(result.steps, 'step')} on {count(result.training_samples, 'sample')}"
    yield f"{result.policy}, " + (f"trained for {steps}" if result.done else "reused")
    yield f"{_loss_line(result)} On behaviour tokens alone it is {result.loss_behavior:.2f}."
    if result.plot:
        yield f"The loss is plotted in {result.plot}"


def _annotate(result: results.AnnotateResult) -> Lines:
    yield f"{work_line(result, 'recording')}, written by {result.writer}"
    if texts := result.texts:
        bound = f", counting the worst case for {result.unmetered:,} without a figure" if result.unmetered else ""
        yield f"{spending_line(result)}{bound}"
        dropped = count(texts["dropped_windows"], "window")
        fate = f"failed and cost {dropped}" if texts["dropped_windows"] else "failed and are rule-based"
        passed = f"{count(texts['accepted'], 'text')} passed, {texts['repaired']:,} after a repair"
        yield f"{passed}, {texts['failed']:,} {fate}"
        yield f"The faults before any repair were: {reasons(result.faults or {})}."
        if result.unanswered:
            yield f"{count(result.unanswered, 'request')} had no usable reply; the next run asks again"


def _qa(result: results.QaResult) -> Lines:
    yield f"{count(result.pairs, 'pair')}: {reasons(result.categories)}"
    if result.llm_requests or result.rejected:
        yield f"written by: {reasons(result.writers)}; not kept: {reasons(result.rejected)}"
        yield spending_line(result)
    if result.pages or result.skipped:
        hint = " (--json gives the reasons)" if result.skipped else ""
        yield f"{count(result.pages, 'page')} read, {result.skipped:,} skipped{hint}"


def _pack(result: results.PackResult) -> Lines:
    samples = f"{count(result.samples, 'sample')} ({result.validation_samples:,} for validation)"
    yield f"{work_line(result, 'shard')}: {samples}, {count(result.qa_samples, 'QA pair')}, {size(result.bytes)}"
    if result.where:
        yield where_line(result.where)
    if result.play_trunks:
        yield f"The subset `play` has {count(result.play_trunks, 'trunk')} with all frames and actions."


def _validate(result: results.ValidateResult) -> Lines:
    if result.passed:
        warnings = f", with {count(len(result.warnings), 'warning')}" if result.warnings else ""
        yield f"passed the gate's {result.expectations} expectations{warnings}"
    else:
        yield f"FAILED {len(result.failures)} of {result.expectations} expectations"
    for label, key in (("error", "failures"), ("warning", "warnings")):
        for check in result[key]:
            yield f"{label} [{check.id}]: {check.message}"
            if check.keys_:
                yield f"  for example {', '.join(check.keys_[:3])}"


def _export(result: results.ExportResult) -> Lines:
    pairs = f" and {count(result.qa_samples, 'QA pair')}" if result.qa_samples else ""
    yield f"{work_line(result, 'shard')}: {count(result.samples, 'sample')}{pairs} of release {result.release}"
    yield result.path


SUMMARIES: Summaries = {
    results.IngestResult: _ingest,
    results.LinkResult: _link,
    results.PreviewResult: _preview,
    results.TrainTokenizerResult: _tokenizer,
    results.TrainPolicyResult: _policy,
    results.TokenizeResult: lambda result: [work_line(result, "recording")],
    results.AnnotateResult: _annotate,
    results.QaResult: _qa,
    results.PackResult: _pack,
    results.ValidateResult: _validate,
    results.PublishResult: lambda result: [f"{'new' if result.done else 'unchanged'} release: {result.release}"],
    results.ExportResult: _export,
    results.ReportResult: lambda result: [result.path],
}
