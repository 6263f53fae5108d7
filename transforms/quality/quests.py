"""Measure quests: what one part shows by itself, and then whether a quest's parts fit together."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ...schemas.corpus import Sample
from ...schemas.findings import Findings
from ...schemas.quality import GoalFigures, QuestFigures
from ...schemas.quests import NO_GOAL
from ..corpus.counting import summed
from ..quests.games import MINECRAFT, game_of
from ..quests.lives import is_death
from ..quests.seams import counters_of
from .rows import SampleRow, hash_of
from .tech_tree import MILESTONES, milestone_of

# `quest_faults` needs these columns, and all the rows that share a value of the first.
QUEST_COLUMNS = [
    "_quest", "part", "parts", "goal", "goal_count", "goal_events", "instruction", "split", "first_tick", "last_tick",
    "counters_before", "counters_after",
]  # fmt: skip
# So many goals are kept by name.
_NAMED = 500
# Planks are only ever a step on the way.
_AS_GOALS = [name for name in MILESTONES if name != "planks"]


def measure_part(row: SampleRow, sample: Sample) -> None:
    steps, goal, quest = sample.steps, sample.goal or NO_GOAL, sample.quest
    if not quest or not steps:
        return
    row.quest, row.goal = quest.id, f"{goal.kind}:{goal.name}" if quest.id else ""
    row.part, row.parts, row.goal_count = map(_clipped, (quest.part, quest.parts, goal.count))
    row.step_starts, row.step_ticks = [_clipped(step.first_tick) for step in steps], [step.ticks for step in steps]
    row.first_tick, row.last_tick = row.step_starts[0], _clipped(steps[-1].last_tick)
    events = [event for step in steps for event in step.events]
    row.goal_events = _clipped(counters_of(events)[row.goal])
    for step in steps:
        is_last = quest.is_last and step is steps[-1]
        if is_last:
            row.wrong_done += step.done is not True or step.subgoal != goal or counters_of(step.events)[row.goal] <= 0
        else:
            # Nothing is done after a death.
            row.wrong_done += step.done is not False or bool(quest.id and any(map(is_death, step.events)))
    row.counters_before, row.counters_after = (
        hash_of(msgspec.json.encode(sorted(counters_of(counts).items())))
        for counts in (sample.facts.history, [*sample.facts.history, *events])
    )


def _clipped(number: int) -> int:
    """A damaged sample may have any number."""
    return max(min(number, 2**40), -(2**40))


def quest_faults(table: Any) -> Any:
    """Count for each part the ways in which it does not fit its quest. Play without a goal has no value."""
    parts = table[table["goal"] != ""].sort_values(["_quest", "part"])
    quests = parts.groupby("_quest")
    follows, before = parts["_quest"].duplicated(), parts.drop(columns=["counters_after"]).shift()
    faults = [
        parts["part"] != quests.cumcount(),
        parts["parts"] != quests["part"].transform("size"),
        quests["goal_events"].transform("sum") < parts["goal_count"],
        *(quests[column].transform("nunique") > 1 for column in ("goal", "goal_count", "instruction", "split")),
        # Each part must take up the counters just where the one before it has left them.
        follows & (parts["counters_before"] != np.roll(parts["counters_after"], 1)),
        follows & (parts["recording"] == before["recording"]) & (parts["first_tick"] <= before["last_tick"]),
    ]
    return pd.concat(faults, axis=1).sum(axis=1).reindex(table.index)


def new_ticks(recordings: Any, owners: Any, starts: Any, ticks: Any) -> Any:
    """Count each row's ticks that no earlier row has. The other arguments have one entry for each step."""
    steps = pd.DataFrame({"recording": recordings.to_numpy()[owners], "start": starts, "ticks": ticks})
    return np.bincount(owners, ticks * ~steps.duplicated().to_numpy(), len(recordings)).astype(int)


def quest_totals(windows: Any) -> dict[str, dict[str, int]]:
    quests, others = windows[windows["goal"] != ""], windows[windows["quest"] == ""]
    counts = {f"{unit} by goal": quests.groupby("goal")[unit].sum() for unit in ("steps", "ticks")}
    counts["quests by goal"] = quests[quests["part"] == 0]["goal"].value_counts()
    named = {group: {str(name): int(count) for name, count in own.items()} for group, own in counts.items()}
    return named | {"without a goal": {"samples": len(others), "ticks": int(others["ticks"].sum())}}


def quest_figures(findings: Findings) -> QuestFigures:
    quests, steps, ticks = (findings.counted(f"{unit} by goal") for unit in ("quests", "steps", "ticks"))
    ranked, others = sorted(quests, key=lambda goal: (-quests[goal], goal)), findings.counted("without a goal")
    is_crafter = game_of(findings.counted("events"), has_positions=False) != MINECRAFT
    reached = summed({milestone_of(goal, placing_makes=is_crafter): count} for goal, count in quests.items())
    return QuestFigures(
        goals={goal: GoalFigures(quests[goal], steps[goal], ticks[goal]) for goal in ranked[:_NAMED]},
        milestones={name: reached[name] for name in _AS_GOALS},
        joins=dict(sorted(findings.counted("joins").items())),
        samples_without_goal=others["samples"],
        ticks_without_goal=others["ticks"],
    )
