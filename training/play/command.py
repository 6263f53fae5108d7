"""Play one episode, for `play`."""

import logging
import re
from contextlib import closing
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.luanti import STARTING_TOOLS
from ...schemas.play import GAME_OF, Assignment, CodePlayer, Plan, Task, WorldName
from ...schemas.policy import Compact
from ...schemas.results import PlayResult
from ...transforms.evaluation.names import check_names
from ...transforms.evaluation.scoreboard import steps_per_second
from ...workspace import layout
from ...workspace.job import Job
from ...workspace.stores import open_parent
from .clips import clips_of
from .many_episodes import world_for
from .models import PlayModels, decoder_models, policy_models
from .recording import play_and_store

_log = logging.getLogger(__name__)
_CRAFTER_STEPS, _MINECRAFT_STEPS = 300, 3000


class PlayOptions(NamedTuple):
    """Either an `instruction` is given, or a video to play `like`."""

    instruction: str | None
    like: str | None
    world: WorldName
    seed: int
    steps: int | None
    # A counter whose rise ends the episode as a success.
    until: str | None
    policy: str | None
    python: str | None


def play(job: Job, options: PlayOptions) -> PlayResult:
    if bool(options.instruction) == bool(options.like):
        raise UsageError("give an instruction, or --like VIDEO, but not both")
    words = options.instruction or f"Play like {(options.like or '').rpartition('/')[2]}"
    # An argument's bytes need not be UTF-8.
    words = words.encode(errors="replace").decode()
    try:
        task = msgspec.convert({"name": "play", "instruction": words, "counter": options.until or ""}, Task)
    except msgspec.ValidationError:
        raise UsageError("an instruction has up to 2,000 letters, and --until takes KIND:NAME") from None
    check_names(task, GAME_OF[options.world], "--until")
    if options.world == "luanti":
        task = replace(task, inventory=STARTING_TOOLS)
    world = world_for(options.world, options.python, job.settings.play)
    if options.like:
        models = decoder_models(job, options.policy)
        shape = models.tokenizer_info.architecture
        clips = clips_of(open_parent(options.like), shape.trunk_length, shape.vision.image_size, 0, shape.stored_size)
        player = CodePlayer(models.tokenizer_info.id, models.codes_of(clips))
    else:
        models = policy_models(job, options.policy)
        player = models.told(task.instruction)
        _warn_of_new_words(models, task.instruction)
    steps = options.steps or (_CRAFTER_STEPS if options.world == "crafter" else _MINECRAFT_STEPS)
    assignment = Assignment(options.world, options.seed, task, steps, ends_at_success=True, player=player, filmed=True)
    with closing(world):
        episode = play_and_store(models, world, assignment, _tell)
    locate, recording = job.workspace.locate, f"{layout.episode_recording(episode.id, episode.outcome)}.mp4"
    result = PlayResult.of(episode, assignment, episode=episode.id, path=locate(layout.episode(episode.id)))
    result.video = locate(layout.episode_video(episode.id)) if episode.steps else None
    result.recording = locate(recording) if episode.steps else None
    result.policy, result.tokenizer = None if options.like else models.policy_info.id, models.tokenizer_info.id
    result.plans, result.steps_per_second = msgspec.to_builtins(episode.plans), steps_per_second([episode])
    result |= models.spending()
    if episode.crash:
        raise OmnijarvisError(f"{episode.crash}, after {episode.steps:,} steps", result)
    return result


def _tell(plan: Plan) -> None:
    _log.info("step %4d  %s", plan.step, f"{plan.thought} {plan.behavior}".strip() + " (done)" * bool(plan.done))


def _warn_of_new_words(models: PlayModels, instruction: str) -> None:
    if isinstance(models.policy_info.design.backbone, Compact):
        encode = models.policy.backbone.vocabulary.encode
        if new := [word for word in re.findall(r"[^\W\d]+", instruction) if len(encode(f" {word}")) > 1]:
            _log.warning(
                "this policy knows only its corpus's words, and has seen little or nothing of: %s", ", ".join(new)
            )
