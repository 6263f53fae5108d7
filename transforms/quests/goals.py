"""Find in hindsight what a life achieved, and the work that led to each achievement.

All of this goes by events and ticks, so the goals are the same however the play was cut into recordings and trunks.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ...schemas.trunks import Tally
from .games import Game
from .tracing import Act, work_behind

# A stock is complete at a full stack.
_STACK = 64
# Beside the quests of the main line, a tick is part of the work of at most so many.
MOST_SIDE_QUESTS = 2
# Work is followed back over a break of up to so many of the game's pauses.
_MAIN_PATIENCE, _SIDE_PATIENCE = 40, 6


@dataclass(eq=False)
class Task:
    """A task is a run of like acts, such as mining five logs in a row."""

    acts: list[Act] = field(default_factory=list)

    @property
    def tally(self) -> Tally:
        return Tally(*self.acts[0].deed, sum(act.event.count for act in self.acts))

    @property
    def end(self) -> Act:
        return self.acts[-1]


class Achievement(NamedTuple):
    goal: Task
    # All the work for it in the order in which each task was finished. The last is the goal.
    work: list[Task]
    on_main_line: bool


def achievements_in(game: Game, acts: Sequence[Act], *, whole_quests: bool) -> list[Achievement]:
    """Return the achievements in order. `acts` are all those of one life, with their causes.

    With `whole_quests`, the first of each goal goes back to the very beginning, as the main line always does.
    """
    runs, order = _runs_of(game, acts), {act: number for number, act in enumerate(acts)}
    found, side_ends, seen = list[Achievement](), [-1] * MOST_SIDE_QUESTS, Counter[tuple[str, str]]()
    for run in sorted(set(runs.values()), key=lambda run: order[run.end]):
        deed, rule = run.end.deed, game.goal_rule(*run.end.deed)
        if rule is None or (rule.equipment and not run.acts[0].is_upgrade) or seen[deed] == rule.per_life:
            continue
        on_main_line = rule.equipment and deed[1] in game.main_line and not seen[deed]
        is_whole = on_main_line or (whole_quests and not seen[deed])
        since = -1 if is_whole else side_ends[-MOST_SIDE_QUESTS]
        goal = Task([act for act in run.acts if act.clock > since or act is run.end])
        if goal.tally.count < rule.least:
            continue
        seen[deed] += 1
        side_ends += [] if on_main_line else [goal.end.clock]
        patience = game.pause * (_MAIN_PATIENCE if is_whole else _SIDE_PATIENCE)
        work = _connected(sorted(work_behind(goal.acts, since), key=order.__getitem__), patience)
        tasks = _tasks_of(work, runs, order)
        found.append(Achievement(tasks[-1], tasks, on_main_line))
    return found


def _runs_of(game: Game, acts: Sequence[Act]) -> dict[Act, Task]:
    """Return the run of each act. A run ends at a pause, at a full stack, or when something is made of its items."""
    runs, open_runs = dict[Act, Task](), dict[tuple[str, str], Task]()
    for act in acts:
        for cause in act.causes:
            if open_runs.get(cause.deed) is runs[cause]:
                del open_runs[cause.deed]
        run = open_runs.get(act.deed)
        if run is None or act.clock - run.end.clock > game.pause or run.tally.count >= _STACK:
            run = open_runs[act.deed] = Task()
        run.acts.append(act)
        runs[act] = run
        if (rule := game.goal_rule(*act.deed)) and rule.equipment:
            del open_runs[act.deed]
    return runs


def _connected(work: list[Act], patience: int) -> list[Act]:
    """Return the acts after the last long break. What was done before that counts as given."""
    breaks = [number for number, pair in enumerate(pairwise(work), 1) if pair[1].clock - pair[0].clock > patience]
    return work[breaks[-1] if breaks else 0 :]


def _tasks_of(work: list[Act], runs: dict[Act, Task], order: dict[Act, int]) -> list[Task]:
    """Group the work by its runs, and order those by their ends."""
    by_run: dict[Task, Task] = {}
    for act in work:
        by_run.setdefault(runs[act], Task()).acts.append(act)
    tasks = sorted(by_run.values(), key=lambda task: order[task.end])
    for task, following in pairwise(tasks):
        # One log may be enough. But if the player chops five before making the planks, that is the task.
        if task.end.event.kind == "mine_block" and any(cause in task.acts for cause in following.acts[0].causes):
            task.acts += [act for act in runs[task.end].acts if order[task.end] < order[act] < order[following.acts[0]]]
    return tasks
