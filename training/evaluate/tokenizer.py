"""Measure what a tokenizer's codes are worth, on play that it has not seen."""

import time

from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.evaluations import EvalTokenizerResult, TokenizerTask
from ...transforms.evaluation.scoreboard import task_row
from ...transforms.quality.tokens import gain_of
from ...workspace.catalog import usable_recordings
from ...workspace.job import Job
from ...workspace.selection import Selected
from ...workspace.tokenizers import StoredTokenizer, current_tokenizer, find_tokenizer, stored_tokenizers
from ..loading import load_tokenizer
from ..loop.devices import deterministic
from ..tokenizer.material import in_workspace, selected_play
from ..tokenizer.meaning import Meaning, describe, meaning_of
from ..tokenizer.scoring import score
from ..tokenizer.train import held_out_play

_FRAMES = 2**19


def evaluate_tokenizer(job: Job, name: str | None) -> EvalTokenizerResult:
    """Score one tokenizer, or without a `name` all that fit the workspace's trunks, the current one first."""
    (length,) = {entry.trunk_length for entry in usable_recordings(job.workspace)}
    current = current_tokenizer(job.workspace)
    stored = stored_tokenizers(job.workspace).values()
    fitting = sorted(
        (entry for entry in stored if entry.architecture.trunk_length == length), key=lambda info: info != current
    )
    if not (names := [name] if name else [info.id for info in fitting]):
        raise OmnijarvisError(f"{job.workspace.root} has no tokenizer for its trunks: run `omnijarvis train tokenizer`")
    tokenizers = [find_tokenizer(job.workspace, id_) for id_ in names]
    split, play, held_out = held_out_play(job, [stored.info for stored in tokenizers])
    started = time.monotonic()
    tasks = [_scored(job, stored, play) for stored in tokenizers]
    rate = sum(task.ticks for task in tasks) / (time.monotonic() - started)
    known = selected_play(job)["train"] if split == "validation" else []
    for task, stored in zip(tasks, tokenizers, strict=True):
        task.update(_meaning(job, stored, known, play)._asdict())
    result = EvalTokenizerResult.of(tasks[0], suite="tokenizer", tokenizer=tasks[0].name, tasks=tasks)
    result.scored_on, result.held_out, result.steps_per_second = split, held_out, round(rate, 1)
    return result


def _scored(job: Job, tokenizer: StoredTokenizer, play: list[Selected]) -> TokenizerTask:
    info = tokenizer.info
    shape, length = info.architecture, play[0].entry.trunk_length
    if shape.trunk_length != length:
        raise UsageError(f"tokenizer {info.id} is for trunks of {shape.trunk_length} ticks, and these have {length}")
    trunks = in_workspace(job.workspace, play).load(shape)
    with deterministic():
        figures = score(load_tokenizer(tokenizer), trunks, _FRAMES)
    row = task_row(info.id, figures.trunks, figures.helped)
    levels = None if shape.quantizer == "gaussian" else list(shape.levels)
    gain = gain_of(figures.loss, figures.loss_shuffled_codes)
    return TokenizerTask.of(info, shape, figures, **row, levels=levels, gain=gain)


def _meaning(job: Job, tokenizer: StoredTokenizer, known: list[Selected], unseen: list[Selected]) -> Meaning:
    """Learn what the codes mean from the `known` play, and test that on the `unseen`."""
    if not known:
        return Meaning(None, None, None, None)
    model = load_tokenizer(tokenizer)
    both = (in_workspace(job.workspace, play).load(model.shape) for play in (known, unseen))
    with deterministic():
        return meaning_of(*(describe(model, trunks, _FRAMES) for trunks in both))
