"""Play and score a suite of tasks, which is a built-in one or the user's file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...llm.spending import add_spending
from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.evaluations import OTHER_EVALUATIONS, SuiteResult
from ...schemas.play import GAME_OF, Episode, Suite, WorldName
from ...schemas.stored import fingerprint
from ...transforms.evaluation.page import render_evaluation
from ...transforms.evaluation.scoreboard import episodes_by_task, scoreboard, steps_per_second
from ...transforms.evaluation.suite import AGENT, BUILT_IN, assignments_of, parse_suite
from ...workspace import layout
from ...workspace.job import Job
from ..play.many_episodes import SuiteOptions, play_all
from ..play.models import PlayModels, policy_models
from .distances import ClipEncoder, EncoderChoice, add_distances


def load_suite(name: str, options: SuiteOptions) -> tuple[Suite, WorldName]:
    """Read a built-in suite or a file, as the options change it, and return it with the world in which it is played."""
    path = BUILT_IN.get(name) or Path(name)
    if not path.is_file():
        raise UsageError(f"{name!r} is neither a suite's file nor one of {', '.join([*OTHER_EVALUATIONS, *BUILT_IN])}")
    suite = parse_suite(path.read_bytes(), str(path))
    baselines = suite.baselines if options.baselines is None else options.baselines
    suite = replace(suite, episodes=options.episodes or suite.episodes, baselines=baselines)
    return suite, _world_of(suite, name, options.world)


def evaluate_suite(
    job: Job, name: str, options: SuiteOptions, reference: str | None, choice: EncoderChoice
) -> SuiteResult:
    (suite, world), models = load_suite(name, options), policy_models(job, options.policy)
    if (suite.measure == "fsd") != bool(reference):
        problem = "takes no --reference" if reference else "is scored against your videos: give --reference"
        raise UsageError(f"{name} {problem}")
    # What is wrong with the encoder or the videos must show before hours of play.
    encoder = ClipEncoder(job.workspace, choice) if reference else None
    references = encoder.by_task(reference, suite) if encoder and reference else {}
    rounds = assignments_of(suite, world, models.told)
    with job.workspace.lease("eval-play"):
        episodes, done = play_all(models, [episode for own in rounds.values() for episode in own], options)
    remaining = iter(episodes)
    played = {who: [next(remaining) for _ in own] for who, own in rounds.items()}
    own = played.pop(AGENT)
    by_task = episodes_by_task(suite, own)
    boards = {player: scoreboard(suite, theirs) for player, theirs in played.items()}
    result = SuiteResult(suite=Path(name).stem, measure=suite.measure, baselines=boards, **scoreboard(suite, own))
    result.done, result.reused = done, len(episodes) - done
    if encoder:
        add_distances(result, encoder, by_task, references)
    return store_result(models, result, by_task)


def store_result(models: PlayModels, result: SuiteResult, episodes: Mapping[str, Sequence[Episode]]) -> SuiteResult:
    """Store the `result` of some tasks' `episodes`, as JSON and as a page."""
    workspace, every = models.job.workspace, [episode for own in episodes.values() for episode in own]
    if all(episode.crash for episode in every):
        raise OmnijarvisError(f"all {len(every):,} episodes crashed: {every[0].crash}")
    result.world, result.steps_per_second = every[0].assignment.world, steps_per_second(every)
    result.policy, result.tokenizer = models.stored and models.stored.info.id, models.tokenizer_info.id
    key = fingerprint([episode.id for episode in every], sorted(result.baselines), result.encoder, result.reference)
    figures, page = (layout.evaluation("play", key, extension) for extension in ("json", "html"))
    videos = {episode.id: f"../../{layout.episode_video(episode.id)}" for episode in every if episode.steps}
    workspace.write(page, render_evaluation(result, episodes, videos).encode())
    workspace.write(
        figures, msgspec.json.encode({"format": 1, **result, "episodes": [episode.id for episode in every]})
    )
    result.path, result.page = workspace.locate(figures), workspace.locate(page)
    return add_spending(result, models.spending())


def _world_of(suite: Suite, name: str, wanted: WorldName | None) -> WorldName:
    if wanted and GAME_OF[wanted] != suite.game:
        raise UsageError(f"{name} is a suite for {suite.game}, and not for --env {wanted}")
    return wanted or ("minerl" if suite.game == "minecraft" else suite.game)
