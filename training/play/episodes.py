"""Play one episode, and judge it by the game's own state."""

import time
from collections.abc import Callable
from fnmatch import fnmatchcase

from ...schemas.decoded_actions import Action
from ...schemas.play import Assignment, Episode, Outcome, Plan, Task
from ..worlds.bridge import Bridge, Crash, GameState
from ..worlds.games import as_taken
from .players import Player

# A watcher is shown each state with the action taken in it, and the plan if that is new.
Watcher = Callable[[GameState, Action, Plan | None], None]


def play_episode(episode_id: str, assignment: Assignment, world: Bridge, player: Player, watch: Watcher) -> Episode:
    task, plans, steps, reward, crash = assignment.task, list[Plan](), 0, 0, None
    state, began, spoilt = None, time.monotonic(), False
    try:
        state = start = world.reset(assignment.seed, task.inventory, task.biome)
        began = time.monotonic()
        while steps < assignment.max_steps and not state.over and not player.has_finished(steps):
            if plan := player.plan(steps, state):
                plans.append(plan)
            action = as_taken(assignment.world, player.act(state.frame))
            watch(state, action, plan)
            state, steps = world.step(action), steps + 1
            reward = max(reward, _amount(task, state) - _amount(task, start))
            spoilt = _is_spoilt(task, reward, start, state)
            if spoilt or (assignment.ends_at_success and reward >= task.count):
                break
        # What the last action did shows only in the state after it.
        watch(state, Action(), None)
    except Crash as error:
        crash = str(error)
    succeeded = reward >= task.count and not spoilt and (player.has_finished(steps) or not task.must_stop)
    outcome: Outcome = "success" if succeeded else "failure" if task.item or task.counter else "unscored"
    inventory, counters = (state.inventory, state.counters) if state else ({}, {})
    seconds = round(time.monotonic() - began, 3) if steps else 0.0
    return Episode(
        episode_id, assignment, "crash" if crash else outcome, steps, reward, plans, inventory, counters, seconds, crash
    )


def _is_spoilt(task: Task, reward: int, start: GameState, now: GameState) -> bool:
    forbidden = (_total(now.counters, counter) > _total(start.counters, counter) for counter in task.without or ())
    return any(forbidden) or bool(task.exactly and reward > task.count)


def _amount(task: Task, state: GameState) -> int:
    return _total(state.inventory, task.item) if task.item else _total(state.counters, task.counter)


def _total(counts: dict[str, int], pattern: str) -> int:
    return sum(count for name, count in counts.items() if fnmatchcase(name, pattern))
