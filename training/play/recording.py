"""Play an episode into the workspace: as a video to watch, as a recording to ingest, and as a record of both."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack

from ...schemas.actions import TICKS_PER_SECOND, button_names
from ...schemas.decoded_actions import Action, camera_degrees
from ...schemas.play import Assignment, Episode, Plan, PolicyPlayer
from ...schemas.stored import fingerprint
from ...transforms.recordings.recorder import Moment, recorder
from ...transforms.video.encode import video_writer
from ...transforms.video.overlay import captioned
from ...workspace import layout
from ...workspace.stores import Store
from ..loop.devices import deterministic
from ..worlds.bridge import Bridge, GameState
from .episodes import play_episode
from .models import PlayModels

# Raise it when the same assignment would be played otherwise.
VERSION = 1
# A step there is a whole move, and people play it at this many a second.
_CRAFTER_RATE = 5


def episode_id(assignment: Assignment) -> str:
    return fingerprint(VERSION, assignment)[:12]


def forget(workspace: Store, id_: str) -> None:
    """Delete an episode before it is stored again. It may end otherwise, and its recording then lies elsewhere."""
    if before := workspace.load(layout.episode(id_), Episode):
        name = layout.episode_recording(id_, before.outcome)
        workspace.delete(layout.episode(id_), f"{name}.jsonl", f"{name}.mp4")


def play_and_store(
    models: PlayModels, world: Bridge, assignment: Assignment, tell: Callable[[Plan], None] | None = None
) -> Episode:
    """Play and store one episode. `tell` is given each plan as it is made."""
    workspace, id_, orders = models.job.workspace, episode_id(assignment), assignment.player
    agent = f"omnijarvis {orders.policy if isinstance(orders, PolicyPlayer) else models.tokenizer_info.id}"
    title, latest = assignment.task.instruction, Plan(0, "", [])
    remembers = isinstance(orders, PolicyPlayer) and orders.memory_writer is not None
    rate = _CRAFTER_RATE if assignment.world == "crafter" else TICKS_PER_SECOND
    # Where they belong depends on how the episode ends.
    with tempfile.TemporaryFile() as shown, tempfile.TemporaryFile() as video, tempfile.TemporaryFile() as log:
        with ExitStack() as writers, deterministic(models.threads):
            show = writers.enter_context(video_writer(shown, rate, crf="25"))
            record = writers.enter_context(recorder(agent, video, log))

            def watch(state: GameState, action: Action, plan: Plan | None) -> None:
                nonlocal latest
                latest = plan or latest
                if plan and tell:
                    tell(plan)
                if assignment.filmed:
                    done = (button_names(action.buttons), camera_degrees(action.camera))
                    record(Moment(state.frame, state.inventory, state.counters, *done, state.gui, state.pose))
                    memory = f"Memory: {latest.memory}" if remembers else None
                    show(
                        captioned(state.frame, title, memory, latest.thought, f"step {latest.step}: {latest.behavior}")
                    )

            episode = play_episode(id_, assignment, world, models.player(assignment), watch)
        forget(workspace, id_)
        if assignment.filmed and episode.steps:
            name = layout.episode_recording(id_, episode.outcome)
            for file, key in ((shown, layout.episode_video(id_)), (video, f"{name}.mp4"), (log, f"{name}.jsonl")):
                file.seek(0)
                with workspace.create(key) as target:
                    shutil.copyfileobj(file, target)
    workspace.save(layout.episode(id_), episode)
    return episode
