"""Measure FSD between two sets of videos, or between the decoder's play and play that it has not seen."""

import time
from random import Random
from typing import Any

from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.evaluations import PlayedTask, Scoreboard, SuiteResult
from ...schemas.play import Assignment, CodePlayer, Task
from ...schemas.stored import fingerprint
from ...schemas.tokenizer import TokenizerInfo
from ...schemas.trunks import FRAME_SIZE, Span
from ...transforms.evaluation.fsd import fsd_figures
from ...transforms.evaluation.scoreboard import task_row
from ...transforms.evaluation.suite import world_seed
from ...workspace.job import Job
from ...workspace.trunks import read_frames, read_trunks
from ..play.many_episodes import SuiteOptions, play_all
from ..play.models import decoder_models
from ..tokenizer.train import held_out_play
from .distances import ClipEncoder, EncoderChoice
from .suites import store_result

_EPISODES = 100
# Reconstruction and sampling FSD, by the tokenizer's levels.
_PAPER = {(8, 6, 5): (46.57, 68.90), (8, 5, 5, 5): (43.67, 61.85), (8, 8, 8, 6, 5): (42.72, 57.37)}


def evaluate_videos(job: Job, videos: str, reference: str, choice: EncoderChoice) -> SuiteResult:
    encoder, started = ClipEncoder(job.workspace, choice), time.monotonic()
    figures = fsd_figures(encoder.at(videos), encoder.at(reference))
    rate = (figures["clips"] + figures["reference_clips"]) * encoder.clip_length / (time.monotonic() - started)
    row = PlayedTask(**task_row("videos", figures["clips"], 0), **figures)
    return _result([row], encoder, fsd=row.fsd, steps_per_second=round(rate, 1))


def evaluate_decoder(job: Job, options: SuiteOptions, choice: EncoderChoice) -> SuiteResult:
    """Play a trunk's length in a new world from each code of a real trunk, and from as many random codes."""
    if options.world is None:
        raise UsageError("give --videos and --reference, or --env for the tokenizer's reconstruction and sampling FSD")
    models, workspace, rng = decoder_models(job, options.policy), job.workspace, Random(0)
    shape = models.tokenizer_info.architecture
    encoder = ClipEncoder(workspace, choice._replace(clip_length=shape.trunk_length))
    split, spans = _unseen_trunks(job, models.tokenizer_info, options.episodes or _EPISODES, rng)
    reference = encoder.of_clips(read_frames(workspace, *span, FRAME_SIZE) for span in spans)
    clips = (read_frames(workspace, *span, shape.vision.image_size) for span in spans)
    codes = {
        "reconstruction": models.codes_of(clips),
        "sampling": [[rng.randrange(size) for size in shape.levels] for _ in spans],
    }
    tasks = [Task("reconstruction", "From the code of a real trunk"), Task("sampling", "From a random code")]
    assignments = []
    for task in tasks:
        for number, code in enumerate(codes[task.name]):
            seed, player = world_seed("fsd", number), CodePlayer(models.tokenizer_info.id, [code])
            assignments.append(Assignment(options.world, seed, task, shape.trunk_length, False, player, filmed=True))
    with workspace.lease("eval-play"):
        episodes, done = play_all(models, assignments, options)
    played = {task.name: [episode for episode in episodes if episode.assignment.task == task] for task in tasks}
    comparable = encoder.is_mineclip and options.world != "crafter" and shape.quantizer == "fsq"
    published = _PAPER.get(shape.levels if comparable else (), (None, None))
    rows = [
        PlayedTask(
            **task_row(name, len(own), 0, sum(bool(episode.crash) for episode in own)),
            **fsd_figures(encoder.of_episodes(own), reference),
            paper=paper,
        )
        for (name, own), paper in zip(played.items(), published, strict=True)
    ]
    result = _result(rows, encoder, reference=fingerprint(reference.tobytes()), scored_on=split)
    result.done, result.reused = done, len(episodes) - done
    return store_result(models, result, played)


def _unseen_trunks(job: Job, tokenizer: TokenizerInfo, wanted: int, rng: Random) -> tuple[str, list[tuple[str, Span]]]:
    """Return the split and up to `wanted` of its whole trunks, each as its recording's key and its frames' span."""
    split, play, _ = held_out_play(job, [tokenizer])
    length, spans = tokenizer.architecture.trunk_length, []
    places = [(match.entry.key, number) for match in play for number in match.trunks]
    for key, number in rng.sample(places, len(places)):
        (trunk,) = read_trunks(job.workspace, key, slice(number, number + 1))
        spans += [(key, trunk.frames)] if len(trunk.ticks) == length else []
        if len(spans) == wanted:
            break
    if len(spans) < 2:
        raise OmnijarvisError(f"FSD needs two trunks of {length} ticks, and the {split} split has {len(spans)}")
    return split, spans


def _result(tasks: list[PlayedTask], encoder: ClipEncoder, **others: Any) -> SuiteResult:
    board = Scoreboard(tasks=tasks, groups=[], overall=None)
    return SuiteResult(suite="fsd", measure="fsd", encoder=encoder.name, baselines={}, **board, **others)
