"""For `eval context`, `vision` and `scaling`, train policies that differ in one respect, and compare their losses.

They are stored like any policy, so none is trained twice, but none becomes the current one.
"""

import dataclasses
import logging
import time
from collections.abc import Mapping
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.evaluations import PolicyTask, StudyResult
from ...schemas.policy import Compact, PolicyInfo
from ...schemas.settings import override
from ...schemas.stored import fingerprint
from ...transforms.evaluation.scoreboard import task_row
from ...transforms.report.plots import Curve, Panel, plotted
from ...workspace import layout
from ...workspace.job import Job
from ...workspace.releases import open_release
from ..loop.schedules import launched_ranks
from ..policy.presets import PRESETS
from ..policy.train import policy_for
from ..runs import exclusive

_log = logging.getLogger(__name__)
# The kinds of text, in the order in which the paper adds them, with the loss that it then reports.
_CONTEXT = {"none": 0.67, "instruction": 0.51, "caption": 0.48, "thought": 0.33, "memory": 0.17}
# The ways in which a policy can get the observation, each with its setting and the loss that the paper reports.
_VISION = {"image encoder": ("encoder", 0.48), "plain patches": ("patches", 0.44), "caption alone": ("none", 0.52)}
_SIZES = ["tiny", "small", "base"]
_SHARES = (1 / 16, 1 / 4, 1.0)


def evaluate_context(job: Job, release: str | None) -> StudyResult:
    names = list(_CONTEXT)
    variants = {("+ " if count else "") + name: {"texts": names[1 : count + 1]} for count, name in enumerate(names)}
    result, _ = _study(job, release, "context", variants)
    for task, paper in zip(result.tasks, _CONTEXT.values(), strict=True):
        task.paper = paper
    return result


def evaluate_vision(job: Job, release: str | None) -> StudyResult:
    """As in the paper, each policy has the instruction and the caption."""
    if not isinstance(PRESETS[preset := job.settings.policy.preset].backbone, Compact):
        raise UsageError(f"`eval vision` builds compact policies, and `{preset}` is pretrained: give another --preset")
    variants = {name: {"vision": way, "texts": ["instruction", "caption"]} for name, (way, _) in _VISION.items()}
    result, _ = _study(job, release, "vision", variants)
    for task, (_, paper) in zip(result.tasks, _VISION.values(), strict=True):
        task.paper = paper
    return result


def evaluate_scaling(job: Job, release: str | None, presets: list[str] | None) -> StudyResult:
    """Compare sizes and shares of the data. The default is the plain sizes up to the settings', at least two."""
    own = job.settings.policy.preset
    presets = presets or (_SIZES[: max(_SIZES.index(own) + 1, 2)] if own in _SIZES else [own])
    if unknown := [name for name in presets if name not in PRESETS]:
        raise UsageError(f"{unknown[0]!r} is none of the presets {', '.join(PRESETS)}")
    grid = [(preset, share) for preset in dict.fromkeys(presets) for share in _SHARES]
    variants = {f"{preset}, {share:.0%}": {"preset": preset, "data_share": share} for preset, share in grid}
    result, infos = _study(job, release, "scaling", variants)
    # The loss on text would depend on each policy's vocabulary.
    losses = [info.scores.loss_behavior or 0.0 for info in infos]

    def curves(across: list[int], names: list[str]) -> list[Curve]:
        points = list(zip(names, across, losses, strict=True))
        return [Curve(name, sorted((x, y) for own, x, y in points if own == name)) for name in dict.fromkeys(names)]

    by_data = curves([info.training_samples for info in infos], [preset for preset, _ in grid])
    by_size = curves([info.parameters for info in infos], [f"{share:.0%} of the data" for _, share in grid])
    up = f"behaviour-token loss, {result.scored_on} split"
    key = layout.evaluation("scaling", fingerprint([info.recipe for info in infos]), "png")
    if launched_ranks().leader:
        job.workspace.write(
            key, plotted([Panel("training samples", up, by_data, "x"), Panel("parameters", "", by_size, "x")])
        )
    result.plot = job.workspace.locate(key)
    return result


def _study(
    job: Job, location: str | None, suite: str, variants: Mapping[str, Mapping[str, Any]]
) -> tuple[StudyResult, list[PolicyInfo]]:
    release, infos, steps, started = open_release(job.workspace, location), list[PolicyInfo](), 0, time.monotonic()
    with exclusive(job, "train-policy"), release.folder.reading_release():
        for number, (name, changes) in enumerate(variants.items(), 1):
            _log.info("policy %d of %d: %s", number, len(variants), name)
            # Questions would only add noise to a comparison of play.
            settings = override(job.settings, {"policy": {"qa_weight": 0.0, **changes}}, suite)
            info, trained = policy_for(dataclasses.replace(job, settings=settings), release)
            infos.append(info)
            steps += trained * info.steps
    tasks = [_task(name, info) for name, info in zip(variants, infos, strict=True)]
    rate, split = round(steps / (time.monotonic() - started), 2), infos[0].scores.scored_on
    return StudyResult(
        suite=suite, release=release.manifest.id, scored_on=split, tasks=tasks, steps_per_second=rate
    ), infos


def _task(name: str, info: PolicyInfo) -> PolicyTask:
    row = task_row(name, info.scores.codes, info.scores.codes_right)
    return PolicyTask.of(
        info, info.scores, **row, policy=info.id, loss=info.scores.loss_last, samples=info.training_samples
    )
