"""Turn samples into the rows of a release's tables."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from ...schemas.corpus import PlayTrunk, Sample
from ...schemas.qa import QaSample
from ..recordings.names import player_of

Row = dict[str, Any]
# Rows by the name of their table. A row may have keys that its table has no column for.
Rows = dict[str, list[Row]]


def rows_of(key: str, split: str, sample: Sample | QaSample | PlayTrunk) -> Rows:
    """Return what the tables hold of a sample, as far as the sample itself tells."""
    if isinstance(sample, QaSample):
        return {"questions": [msgspec.structs.asdict(sample) | {"key": key, "split": split}]}
    if isinstance(sample, PlayTrunk):
        stretch = _stretch(sample.recording, sample.ticks[0], sample.ticks[-1], len(sample.ticks))
        place = {"sample": sample.sample, "step": sample.step, "quest": sample.quest or None}
        place |= {"action_source": sample.action_source}
        return {"trunks": [{"key": key, "split": split, **stretch, **place, "instruction": sample.instruction}]}
    steps = range(len(sample.steps))
    return {
        "samples": [_sample_row(key, split, sample)] if steps else [],
        "steps": [_step_row(key, sample, number) for number in steps],
        "events": [
            {"key": key, "step": number, **msgspec.structs.asdict(event)}
            for number, step in enumerate(sample.steps)
            for event in step.events
        ],
        "actions": [{"key": key, "step": number} for number in steps if sample.action_source != "none"],
    }


def joined_rows(parts: Iterable[Rows]) -> Rows:
    joined = defaultdict[str, list[Row]](list)
    for part in parts:
        for table, rows in part.items():
            joined[table] += rows
    return joined


def _stretch(recording: str, first_tick: int, last_tick: int, ticks: int) -> Row:
    return {"recording": recording, "first_tick": first_tick, "last_tick": last_tick, "ticks": ticks}


def _sample_row(key: str, split: str, sample: Sample) -> Row:
    steps, goal, quest = sample.steps, sample.goal, sample.quest
    row = _own_fields(sample, 0) | {"key": key, "split": split, "steps": len(steps)}
    row |= _stretch(sample.recording, steps[0].first_tick, steps[-1].last_tick, sum(step.ticks for step in steps))
    row |= {"player": player_of(sample.recording), "instruction": sample.instruction, "memory": sample.memory}
    row |= {"instruction_writer": sample.writers.instruction, "memory_writer": sample.writers.memory}
    row |= {"action_source": sample.action_source}
    if goal and quest and quest.id:
        row |= {"goal_kind": goal.kind, "goal_name": goal.name, "goal_count": goal.count}
        row |= {"quest": quest.id, "part": quest.part, "parts": quest.parts}
    return row


def _step_row(key: str, sample: Sample, number: int) -> Row:
    step = sample.steps[number]
    row = _own_fields(sample, number) | {"key": key, "step": number, "screen": step.screen, "done": bool(step.done)}
    row |= _stretch(sample.recording, step.first_tick, step.last_tick, step.ticks)
    row |= {"caption": step.caption, "caption_writer": step.caption_writer}
    row |= {"thought": step.thought, "thought_writer": step.writer}
    row |= {"behavior": step.behavior, "inventory": msgspec.to_builtins(step.inventory)}
    if (subgoal := step.subgoal) and subgoal.kind:
        row |= {"subgoal_kind": subgoal.kind, "subgoal_name": subgoal.name, "subgoal_count": subgoal.count}
    return row


def _own_fields(sample: Sample, step: int) -> Row:
    texts = [text for text in sample.other_texts if text.step == step]
    return {text.kind: text.text for text in texts} | {f"{text.kind}_writer": text.writer for text in texts}
