"""Turn a suite's episodes into figures."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence

from ...schemas.evaluations import PlayedTask, Scoreboard, TaskResult
from ...schemas.play import Episode, Suite


def scoreboard(suite: Suite, episodes: Sequence[Episode]) -> Scoreboard:
    """Score one player. An episode that crashed counts in `episodes` and `crashes`, and in nothing else."""
    played = episodes_by_task(suite, episodes)
    tasks = [_task(name, own, rewarded=suite.measure == "reward") for name, own in played.items()]
    members: dict[str, list[PlayedTask]] = {}
    for task, row in zip(suite.tasks, tasks, strict=True):
        members.setdefault(task.group, []).append(row)
    groups, overall = [_mean(name, rows) for name, rows in members.items() if name], _mean("mean", tasks)
    for row in (*tasks, *groups, overall):
        row.paper = suite.paper.get(row.name)
    return Scoreboard(tasks=tasks, groups=groups, overall=overall)


def episodes_by_task(suite: Suite, episodes: Sequence[Episode]) -> dict[str, list[Episode]]:
    names = [task.name for task in suite.tasks]
    return {name: [episode for episode in episodes if episode.assignment.task.name == name] for name in names}


def steps_per_second(episodes: Sequence[Episode]) -> float:
    """Return one process's speed. It covers the game, thinking, acting and filming, but not the making of worlds."""
    seconds = sum(episode.seconds for episode in episodes)
    return round(sum(episode.steps for episode in episodes) / seconds, 1) if seconds else 0.0


def _task(name: str, episodes: Sequence[Episode], *, rewarded: bool) -> PlayedTask:
    sound = [episode for episode in episodes if episode.outcome != "crash"]
    outcomes = Counter(episode.outcome for episode in sound)
    successes, scored = outcomes["success"], len(sound) - outcomes["unscored"]
    row = PlayedTask(**task_row(name, len(episodes), successes, len(episodes) - len(sound)))
    row.success_rate = round(successes / scored, 4) if scored else None
    if rewarded:
        rewards = [episode.reward for episode in sound]
        row.reward, row.reward_interval = round(statistics.fmean(rewards), 2) if rewards else None, _interval(rewards)
    return row


def _mean(name: str, tasks: Sequence[PlayedTask]) -> PlayedTask:
    """Average tasks, each with the same weight. The interval is that of all their episodes together."""
    rates = [task.success_rate for task in tasks if task.success_rate is not None]
    # A baseline that has not played all of them has no mean that could stand beside the agent's.
    rates = rates if all(task.episodes for task in tasks) else []
    row = task_row(name, *(sum(task[key] for task in tasks) for key in ("episodes", "successes", "crashes")))
    return PlayedTask(**row, success_rate=round(statistics.fmean(rates), 4) if rates else None)


def _interval(rewards: list[int]) -> list[float] | None:
    """Return the 95 % interval of the mean, by Student's t distribution."""
    from scipy.special import stdtrit

    if len(rewards) < 2:
        return None
    mean, error = statistics.fmean(rewards), statistics.stdev(rewards) / math.sqrt(len(rewards))
    half = float(stdtrit(len(rewards) - 1, 0.975)) * error
    return [round(max(mean - half, 0), 2), round(mean + half, 2)]


def task_row(name: str, episodes: int, successes: int, crashes: int = 0) -> TaskResult:
    """Return what every suite tells of a task. A crash says nothing about the player, so the interval leaves it out."""
    interval = wilson(successes, episodes - crashes)
    return TaskResult(name=name, episodes=episodes, successes=successes, crashes=crashes, interval=interval)


def wilson(successes: int, trials: int) -> list[float]:
    """Return the 95 % Wilson interval of a share."""
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson") if trials else (0, 1)
    return [round(float(low), 3), round(float(high), 3)]
