"""`play` and `ask`."""

import logging
import re
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

import msgspec
import numpy as np
from PIL import Image, ImageOps

from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.play import Assignment, CodePlayer, Plan, Task, WorldName
from ...schemas.policy import Compact
from ...transforms.evaluation.scoreboard import steps_per_second
from ...transforms.video.pictures import Pixels, as_observed
from .. import layout
from ..job import Job, Result
from ..stores import open_parent
from .arena import world_for
from .clips import clips_of
from .filming import play_and_store
from .models import PlayModels, decoder_models, policy_models

_log = logging.getLogger(__name__)
_CRAFTER_STEPS, _MINECRAFT_STEPS = 300, 3000
_LONGEST_ANSWER = 256
_LARGEST_IMAGE = (1920, 1920)


class PlayOptions(NamedTuple):
    """Either an `instruction`, or a video to play `like`."""

    instruction: str | None
    like: str | None
    world: WorldName
    seed: int
    steps: int | None
    # A counter whose rise ends the episode as a success.
    until: str | None
    policy: str | None
    python: str | None


def play(job: Job, options: PlayOptions) -> Result:
    if bool(options.instruction) == bool(options.like):
        raise UsageError("give an instruction, or --like VIDEO, but not both")
    words = options.instruction or f"Play like {(options.like or '').rpartition('/')[2]}"
    try:
        task = msgspec.convert({"name": "play", "instruction": _sound(words), "counter": options.until or ""}, Task)
    except msgspec.ValidationError:
        raise UsageError("an instruction has up to 2,000 letters, and --until takes KIND:NAME") from None
    world = world_for(options.world, options.python, job.settings.play)
    if options.like:
        models = decoder_models(job, options.policy)
        shape = models.tokenizer_info.architecture
        clips = clips_of(open_parent(options.like), shape.trunk_length, shape.sight.image_size)
        player = CodePlayer(models.tokenizer_info.id, codes_of(models, clips))
    else:
        models = policy_models(job, options.policy)
        player = models.told(task.instruction)
        _warn_of_new_words(models, task.instruction)
    steps = options.steps or (_CRAFTER_STEPS if options.world == "crafter" else _MINECRAFT_STEPS)
    with closing(world):
        episode = play_and_store(
            models, world, Assignment(options.world, options.seed, task, steps, True, player, True), _tell
        )
    files = {
        "video": layout.episode_video(episode.id),
        "recording": f"{layout.episode_recording(episode.id, episode.outcome)}.mp4",
    }
    result = {
        "episode": episode.id,
        "path": job.workspace.locate(layout.episode(episode.id)),
        **{name: job.workspace.locate(key) if episode.steps else None for name, key in files.items()},
        "world": options.world,
        "seed": options.seed,
        "policy": None if options.like else models.stored and models.stored.info.id,
        "tokenizer": models.tokenizer_info.id,
        **{
            name: msgspec.to_builtins(getattr(episode, name))
            for name in ("outcome", "steps", "plans", "inventory", "counters")
        },
        "steps_per_second": steps_per_second([episode]),
        **(models.exchange.spending() if models.asks_a_model else {}),
    }
    if episode.crash:
        error = OmnijarvisError(f"{episode.crash}, after {episode.steps:,} steps")
        error.details = dict(result)
        raise error
    return result


def codes_of(models: PlayModels, clips: Iterable[Pixels]) -> list[list[int]]:
    """Each clip has at most a trunk's length."""
    from ...training.loop.devices import threads
    from ...training.tokenizer.batches import Trunks, example_of
    from ...training.tokenizer.scoring import behavior_tokens

    # The encoder does not look at actions.
    examples = (example_of(clip, *np.zeros((3, len(clip)), int)) for clip in clips)
    length = models.tokenizer_info.architecture.trunk_length
    with threads(1):
        return [behavior_tokens(models.tokenizer, Trunks.of([one], length))[0] for one in examples]


def ask(job: Job, question: str, image: str | None, policy: str | None) -> Result:
    if not question.strip():
        raise UsageError("the question is empty")
    pixels = None if image is None else _picture(image)
    models = policy_models(job, policy)
    assert models.stored is not None
    if not models.stored.info.learnt_answers:
        _log.warning("policy %s has learnt from no QA samples, so expect little of its answer", models.stored.info.id)
    return {"answer": answer_of(models, _sound(question), pixels), "policy": models.stored.info.id}


def answer_of(models: PlayModels, question: str, image: Pixels | None = None) -> str:
    from ...training.loop.devices import threads
    from ...training.policy.writing import answer

    seen = None if image is None else as_observed(image, models.policy.backbone.image_size)
    with threads(models.threads):
        return answer(models.policy, question, seen, min(_LONGEST_ANSWER, models.job.settings.llm.max_tokens))


def _picture(location: str) -> Pixels:
    store, name = open_parent(location)
    try:
        with store.open(name) as file, Image.open(file, formats=["JPEG", "PNG", "WEBP", "GIF", "BMP"]) as image:
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise UsageError(
            f"cannot read the image {location}: {getattr(error, 'strerror', None) or 'it does not decode'}"
        ) from None
    upright.thumbnail(_LARGEST_IMAGE)
    # Video has even sides.
    return np.asarray(upright.resize((max(upright.width // 2 * 2, 2), max(upright.height // 2 * 2, 2))))


def _sound(text: str) -> str:
    """An argument's bytes need not be UTF-8."""
    return text.encode(errors="replace").decode()


def _tell(plan: Plan) -> None:
    _log.info("step %4d  %s", plan.step, f"{plan.thought} {plan.behavior}".strip())


def _warn_of_new_words(models: PlayModels, instruction: str) -> None:
    if models.stored and isinstance(models.stored.info.design.backbone, Compact):
        encode = models.policy.backbone.vocabulary.encode
        if new := [word for word in re.findall(r"[^\W\d]+", instruction) if len(encode(f" {word}")) > 1]:
            _log.warning(
                "this policy knows only its corpus's words, and has seen little or nothing of: %s", ", ".join(new)
            )
