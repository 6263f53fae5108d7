"""Lay each achievement of a life onto its trunks, as the parts of a quest."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeVar

import msgspec

from ...schemas.quests import Aim, Leg, Part, QuestPlace
from ...schemas.settings import CorpusSettings
from ...schemas.stored import fingerprint
from ...schemas.trunks import Tally
from .games import Game
from .goals import Achievement, Task, achievements_in
from .lives import Life

T = TypeVar("T")
# These deeds begin with a search or a chase, which belongs to the quest. Any other takes a quarter of that time.
_SOUGHT = ("mine_block", "kill_entity", "pickup", "custom")


class Quest(msgspec.Struct, frozen=True, array_like=True):
    id: str
    goal: Tally
    # Each part lies in one recording, whose id comes with it.
    parts: list[tuple[str, Part]]


def in_even_runs(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Divide items into as few runs of up to `most` as can be. The shorter ones come first."""
    count = -(-len(items) // most)
    return [items[len(items) * number // count : len(items) * (number + 1) // count] for number in range(count)]


def quests_in(game: Game, life: Life, settings: CorpusSettings, trunk_length: int) -> Iterator[Quest]:
    achievements = achievements_in(game, life.acts(game), whole_quests=settings.whole_quests)
    main_line, taken = list[tuple[Achievement, dict[int, Aim]]](), set[tuple[object, int]]()
    for achievement in achievements:
        goal, end = achievement.goal, achievement.goal.end
        first = _first_step(game, life, achievement, achievements)
        # The rest of a recording can be a few ticks, which would make a stub of the quest's first part.
        if len(life.steps[first].trunk.ticks) < trunk_length and life.steps[first].number:
            first -= 1
        if first < 0 or (end.deed, end.step) in taken:
            continue
        taken.add((end.deed, end.step))
        aims = _aims_of(game, achievement, range(first, end.step + 1))
        for inner, own in reversed(main_line):
            if any(task.end is inner.goal.end for task in achievement.work):
                aims |= {step: aim for step, aim in own.items() if first <= step < end.step}
        main_line += [(achievement, aims)] if achievement.on_main_line else []
        id_ = fingerprint(life.steps[end.step].recording, end.event.tick, end.deed)[:16]
        yield Quest(id_, goal.tally, _parts_of(life, id_, goal, aims, settings.window))


def _first_step(game: Game, life: Life, achievement: Achievement, others: list[Achievement]) -> int:
    """Return the step in which the player set out for the first piece of the work."""
    act = min((task.acts[0] for task in achievement.work), key=lambda act: act.clock)
    lead = game.pause if act.event.kind in _SOUGHT else game.pause // 4
    earlier = [other.goal.end.step for other in others if other.goal.end.clock < act.clock]
    if not earlier and act.clock <= 2 * lead:
        return 0
    set_out = bisect_right(life.steps, act.clock - lead, key=lambda step: step.clock) - 1
    return min(max(set_out, max(earlier, default=-1) + 1), act.step)


def _aims_of(game: Game, achievement: Achievement, steps: range) -> dict[int, Aim]:
    """A step's subgoal is the weightiest task that ends in it, or else the next to end."""
    goal, aims = achievement.goal, {}
    for step in steps:
        ahead = [task for task in achievement.work if task.end.step >= step]
        ending = [task for task in ahead if task.end.step == step]
        weighty = [task for task in ending if game.goal_rule(*task.end.deed)]
        aims[step] = Aim(goal.tally, _reached(goal, step), (weighty or ending or ahead[:1])[-1].tally)
    return aims


def _reached(goal: Task, step: int) -> int:
    return sum(act.event.count for act in goal.acts if act.step < step)


def _parts_of(life: Life, id_: str, goal: Task, aims: dict[int, Aim], window: int) -> list[tuple[str, Part]]:
    found = list[tuple[Sequence[int], list[Leg]]]()
    for _, in_recording in groupby(sorted(aims), key=lambda step: life.steps[step].recording):
        steps = list(in_recording)
        legs = [
            leg
            for _, alike in groupby(steps, key=lambda step: aims[step].milestone)
            for leg in in_even_runs(list(alike), window)
        ]
        for run in in_even_runs(steps, window):
            own = [Leg(life.steps[leg[0]].number, [aims[step] for step in leg]) for leg in legs if {*leg} & {*run}]
            found.append((run, own))
    return [
        (step.recording, Part(step.number, len(run), place, goal.tally, _reached(goal, run[0]), legs))
        for number, (run, legs) in enumerate(found)
        for step, place in [(life.steps[run[0]], QuestPlace(id_, number, len(found)))]
    ]
