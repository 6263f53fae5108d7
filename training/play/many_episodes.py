"""Play many episodes. One that is in the workspace is not played again, unless it crashed."""

import functools
import logging
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from ...runtime.extras import require_extra
from ...runtime.progress import progress_bar
from ...schemas.errors import UsageError
from ...schemas.play import Assignment, Episode, WorldName
from ...schemas.settings import PlaySettings
from ...workspace import layout
from ...workspace.job import Job, Work
from ..luanti.programs import require_luanti
from ..worlds.bridge import Bridge
from ..worlds.games import open_world
from .models import PlayModels
from .recording import episode_id, forget, play_and_store

_log = logging.getLogger(__name__)
# Fewer steps than this are played before workers would have started.
_STEPS_WORTH_WORKERS = 5000
_LIGHT_WORLDS, _STEPS_A_SECOND = ("crafter", "luanti"), 200


class SuiteOptions(NamedTuple):
    """A field that is None is left to the suite, or to the workspace."""

    world: WorldName | None
    python: str | None
    policy: str | None
    episodes: int | None
    baselines: bool | None
    # It spreads episodes over worker processes. It is handed in, since this package knows nothing of Beam.
    run_each: Callable[[Job, Work[Any]], None]


def world_for(name: WorldName, python: str | None, settings: PlaySettings) -> Bridge:
    if python is None and name == "crafter":
        require_extra("crafter", "crafter", "playing Crafter")
    if name == "luanti":
        require_luanti()
    if python is not None and not shutil.which(python):
        raise UsageError(f"--python names {python}, and there is no such program")
    # It is not resolved: a virtual environment's interpreter is a link out of it.
    return open_world(name, python and os.path.abspath(shutil.which(python) or python), settings)


def _record_of(assignment: Assignment) -> str:
    return layout.episode(episode_id(assignment))


def play_all(models: PlayModels, assignments: Sequence[Assignment], options: SuiteOptions) -> tuple[list[Episode], int]:
    """Return the episodes, which are all in one world, and how many of them were played now."""
    job, workspace, name, python = models.job, models.job.workspace, assignments[0].world, options.python
    keys = [_record_of(assignment) for assignment in assignments]
    stored = workspace.map(lambda key: workspace.load(key, Episode), keys)
    pending = [assignment for assignment, old in zip(assignments, stored, strict=True) if not old or old.crash]
    steps = sum(assignment.max_steps for assignment in pending)
    world = world_for(name, python, job.settings.play)
    # Minecraft takes gigabytes and several cores, so more than one must be asked for. Workers never get the key.
    several = job.runner.workers > 1 if job.runner.workers else name in _LIGHT_WORLDS and steps > _STEPS_WORTH_WORKERS
    if several and not models.asks_a_model:
        # A worker is done with an episode once its record is there.
        for assignment in pending:
            forget(workspace, episode_id(assignment))
        work = functools.partial(_play_on_worker, models, python)
        seconds = steps / _STEPS_A_SECOND
        options.run_each(job, Work("play", "PlayEpisodes", "episodes", Assignment, pending, work, _record_of, seconds))
    elif pending:
        with closing(world), progress_bar("play", len(pending), "episodes") as advance:
            for number, assignment in enumerate(pending, 1):
                play_and_store(models, world, assignment)
                advance(number)
    episodes = list(workspace.map(lambda key: workspace.require(key, Episode), keys))
    for cause in dict.fromkeys(episode.crash for episode in episodes if episode.crash):
        _log.warning("%s; the next run plays such an episode again", cause)
    return episodes, len(pending)


# A worker keeps its simulator, which ends when the worker does.
_worker_world = functools.cache(world_for)


def _play_on_worker(models: PlayModels, python: str | None, assignment: Assignment) -> None:
    play_and_store(models, _worker_world(assignment.world, python, models.job.settings.play), assignment)
