"""For `eval cuts`, `eval controller` and `eval self-play`, let agents that differ in one respect play one suite.

Whatever is trained or played is stored, so a comparison resumes. No model becomes the current one.
"""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.evaluations import ComparisonResult, Contender
from ...schemas.play import Episode, Suite, WorldName
from ...schemas.settings import Settings, override
from ...schemas.stored import fingerprint
from ...transforms.evaluation.scoreboard import scoreboard
from ...transforms.evaluation.suite import AGENT, assignments_of
from ...workspace import layout
from ...workspace.job import Job
from ...workspace.policies import StoredPolicy, find_policy
from ...workspace.releases import Release, open_release
from ..controller.train import controller_for
from ..play.many_episodes import SuiteOptions, play_all
from ..play.models import PlayModels
from ..policy.presets import PRESETS
from ..policy.train import policy_for
from ..runs import exclusive
from .suites import load_suite

_log = logging.getLogger(__name__)
# A policy that is trained further starts at this share of its preset's learning rate.
_FURTHER_RATE = 0.2


class Corpora(NamedTuple):
    """These build releases. They are handed in, since this package knows nothing of Beam."""

    # It releases the workspace's play under the job's settings, and leaves the latest release as it is.
    on_the_side: Callable[[Job], Release]
    # It releases the recordings in a folder, with the tokenizer in another.
    of_recordings: Callable[[Job, str, str], Release]


class Arena:
    """This is a suite on which contenders are scored. They are not filmed, and there are no baselines."""

    def __init__(self, name: str, options: SuiteOptions) -> None:
        self._name, self.options = Path(name).stem, options
        self.suite, world = load_suite(name, options._replace(baselines=False))
        self._world: WorldName = world
        if self.suite.measure == "fsd":
            raise UsageError(f"{name} is scored by FSD, and a comparison needs a suite with successes or rewards")

    def play(
        self, job: Job, policy: StoredPolicy, suite: Suite, controller: str = "", *, filmed: bool
    ) -> list[Episode]:
        models = PlayModels(job, policy.tokenizer(), policy)
        rounds = assignments_of(
            suite, self._world, lambda words: replace(models.told(words), controller=controller or UNSET)
        )
        with job.workspace.lease("eval-play"):
            return play_all(models, [replace(own, filmed=filmed) for own in rounds[AGENT]], self.options)[0]

    def score(self, job: Job, name: str, policy: StoredPolicy, controller: str = "") -> Contender:
        _log.info("now playing: %s", name)
        board, info = scoreboard(self.suite, self.play(job, policy, self.suite, controller, filmed=False)), policy.info
        named = {"controller": controller} if controller else {}
        return Contender.of(
            info, info.scores, name=name, policy=info.id, samples=info.training_samples, **board, **named
        )

    def result(self, comparison: str, contenders: list[Contender]) -> ComparisonResult:
        return ComparisonResult(suite=comparison, played=self._name, measure=self.suite.measure, contenders=contenders)


def evaluate_cuts(job: Job, arena: Arena, corpora: Corpora, seeds: int) -> ComparisonResult:
    """Train on the same play and tokens as quests and as windows, for as many steps of about as many trunks."""
    settings, contenders = job.settings.policy, list[Contender]()
    # A quest's instruction reaches beyond its sample. A window's does not, so short windows would be no fair rival.
    window = max(job.settings.corpus.window, Settings().corpus.window)
    cuts = {"quests": {"cut": "goals"}, "windows": {"cut": "windows", "window": window}}
    releases = {name: corpora.on_the_side(_changed(job, "corpus", **cut)) for name, cut in cuts.items()}
    samples = settings.batch_size or PRESETS[settings.preset].schedule.batch_size
    steps, trunks = settings.steps, samples * _trunks_a_sample(releases["quests"])
    for name, release in releases.items():
        batch_size = max(round(trunks / _trunks_a_sample(release)), 1)
        for seed in range(settings.seed, settings.seed + seeds):
            policy = _trained(_changed(job, "policy", steps=steps, batch_size=batch_size, seed=seed), release)
            steps = policy.info.steps
            contenders.append(arena.score(job, f"{name}, seed {seed}", policy))
    return arena.result("cuts", contenders)


def evaluate_controller(job: Job, arena: Arena) -> ComparisonResult:
    """Let one policy steer its decoder by codes, and a controller of the same size by its thoughts."""
    policy = find_policy(job.workspace, arena.options.policy)
    if "thought" not in policy.info.design.layout.texts:
        raise UsageError(f"policy {policy.info.id} has learnt no thoughts, so it has no text to give a controller")
    controller = controller_for(job, policy, open_release(job.workspace, policy.info.release))
    contenders = [arena.score(job, "behaviour tokens", policy), arena.score(job, "text", policy, controller.id)]
    return arena.result("controller", contenders)


def evaluate_self_play(job: Job, arena: Arena, corpora: Corpora) -> ComparisonResult:
    """Train a policy further on its own successes, and for as many steps on its first corpus."""
    first = find_policy(job.workspace, arena.options.policy)
    scripted, own = open_release(job.workspace, first.info.release), _own_successes(job, arena, corpora, first)
    rate = job.settings.policy.learning_rate or _FURTHER_RATE * PRESETS[first.info.preset].schedule.learning_rate
    job = _changed(job, "policy", learning_rate=rate)
    second = _trained(job, own, first)
    control = _trained(_changed(job, "policy", steps=second.info.steps), scripted, first)
    policies = {"first round": first, "+ its first corpus": control, "+ its own successes": second}
    return arena.result("self-play", [arena.score(job, name, policy) for name, policy in policies.items()])


def _own_successes(job: Job, arena: Arena, corpora: Corpora, policy: StoredPolicy) -> Release:
    """Let a policy practise the suite's tasks, and release its successes in a workspace of their own."""
    # A task's worlds follow from its name, so it is not scored in these.
    tasks = [replace(task, name=f"practice: {task.name}", rival=UNSET) for task in arena.suite.tasks]
    suite = replace(arena.suite, tasks=tasks)
    place = job.workspace.below(layout.self_play(fingerprint(policy.info.id, suite, job.settings.play)))
    # That workspace has no part in this one's budget and cache, so it must ask no LLM.
    side = dataclasses.replace(job, workspace=place, settings=_for_own_play(job), remembered=Settings())
    _log.info("now practising")
    episodes = arena.play(side, policy, suite, filmed=True)
    if not any(episode.outcome == "success" for episode in episodes):
        raise OmnijarvisError(f"policy {policy.info.id} has no success to learn from in {len(episodes):,} episodes")
    return corpora.of_recordings(side, place.locate(layout.SUCCESSES), policy.folder.root)


def _for_own_play(job: Job) -> Settings:
    """Return the defaults with the settings that shape a sample. Filters and own fields were meant for other play."""
    settings, shaping = job.settings, ("window", "cut", "whole_quests")
    changes = {
        "ingest": {name: getattr(settings.ingest, name) for name in ("trunk_length", "frame_size", "keep_idle")},
        "corpus": {name: getattr(settings.corpus, name) for name in shaping},
        "qa": {"pairs": 0},
    }
    return override(Settings(play=settings.play), changes, "self-play")


def _trunks_a_sample(release: Release) -> float:
    shards = release.manifest.of_kind("interaction")
    return sum(shard.steps for shard in shards) / sum(shard.samples for shard in shards)


def _changed(job: Job, section: str, **changes: Any) -> Job:
    return dataclasses.replace(job, settings=override(job.settings, {section: changes}, "the comparison"))


def _trained(job: Job, release: Release, start: StoredPolicy | None = None) -> StoredPolicy:
    with exclusive(job, "train-policy"):
        # Questions would only add noise to a comparison of play.
        info, _ = policy_for(_changed(job, "policy", qa_weight=0.0), release, start)
    return find_policy(job.workspace, info.id)
