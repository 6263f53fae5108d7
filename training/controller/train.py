"""Train a text controller as its policy's tokenizer was trained: as large, as long, and on the same play."""

from collections import defaultdict
from random import Random

import msgspec
import torch
from msgspec.structs import replace

from ...schemas.arrow import TRUNKS
from ...schemas.corpus import SPLITS, Sample
from ...schemas.errors import UsageError
from ...schemas.stored import fingerprint
from ...schemas.tokenizer import Architecture, ControllerInfo
from ...schemas.training import Validation
from ...workspace import layout
from ...workspace.catalog import usable_recordings
from ...workspace.job import Job
from ...workspace.policies import StoredPolicy
from ...workspace.releases import Release
from ...workspace.shard_reading import each_sample
from ...workspace.stores import Store
from ...workspace.trunks import read_rows
from ..loading import load_policy
from ..loop.checkpoints import drop_checkpoint
from ..loop.devices import device_of, moved, seeded
from ..loop.schedules import examples_a_step, launched_ranks, schedule_for
from ..runs import exclusive, splits_for, train
from ..tokenizer.batches import Trunks, for_training
from ..tokenizer.examples import trunks_of
from ..tokenizer.presets import PRESETS
from ..weights import dump_weights
from .model import BatchWithText, TextController

_SCORED_BATCHES = 32


class _Ticks(msgspec.Struct):
    ticks: list[int]


def controller_for(job: Job, policy: StoredPolicy, release: Release) -> ControllerInfo:
    """Return the controller for a policy's thoughts, and train it on those of the release if need be."""
    workspace, tokenizer, ranks = job.workspace, policy.tokenizer().info, launched_ranks()
    settings = replace(job.settings.tokenizer, steps=tokenizer.steps)
    schedule = schedule_for(PRESETS[tokenizer.preset].schedule, settings, 0, ranks)
    recipe = fingerprint("controller", policy.info.id, release.manifest.id, schedule, settings.seed)
    if stored := workspace.load(layout.controller(recipe), ControllerInfo):
        return stored
    splits = splits_for("controller", {split: release.manifest.of_subset("interaction", split) for split in SPLITS})
    with release.folder.reading_release():
        seen, unseen = (_play_with_thoughts(workspace, release, split, tokenizer.architecture) for split in splits)
    trunks, workers = for_training(seen[0], schedule.steps * examples_a_step(schedule, ranks), job.runner.workers)
    with seeded(settings.seed):
        model = TextController(tokenizer.architecture, load_policy(policy).backbone.vocabulary)

    def batch(trunks: Trunks, thoughts: list[list[str]], number: int) -> BatchWithText:
        numbers, rng = trunks.drawn(schedule.batch_size, settings.seed, number), Random(number)
        return BatchWithText(trunks.batch(numbers), model.words_of([rng.choice(thoughts[at]) for at in numbers]))

    def passes(number: int) -> list[BatchWithText]:
        return [batch(trunks, seen[1], number * schedule.accumulation + part) for part in range(schedule.accumulation)]

    @torch.no_grad()
    def validate() -> Validation:
        losses = [model(moved(batch(*unseen, number), device_of(model))) for number in range(_SCORED_BATCHES)]
        return Validation({"loss": round(torch.stack(losses).mean().item(), 4)})

    with exclusive(job, "train-tokenizer"):
        readings = train(job, "tokenizer", model, passes, validate, recipe=recipe, schedule=schedule, workers=workers)
        info = ControllerInfo(recipe, policy.info.id, schedule.steps, readings[-1].validation["loss"])
        workspace.write(layout.controller_weights(recipe), dump_weights(model))
        workspace.save(layout.controller(recipe), info)
        drop_checkpoint(workspace, layout.training(recipe))
    return info


def _play_with_thoughts(
    workspace: Store, release: Release, split: str, shape: Architecture
) -> tuple[Trunks, list[list[str]]]:
    """Return the trunks of a split, and for each the thoughts that it has in all its samples."""
    thoughts = defaultdict[str, dict[int, list[str]]](dict)
    for shard in release.manifest.of_subset("interaction", split):
        for sample in each_sample(release, shard, lambda _, text, __: msgspec.json.decode(text, type=Sample)):
            for step in sample.steps if sample.action_source != "none" else ():
                thoughts[sample.recording].setdefault(step.first_tick, []).append(step.thought)
    recordings, texts = list[tuple[str, list[int]]](), list[list[str]]()
    for entry in usable_recordings(workspace):
        if own := thoughts.get(entry.id):
            starts = [row.ticks[0] for row in read_rows(workspace, layout.trunk_table(entry.key), TRUNKS, _Ticks)]
            recordings.append((entry.key, [number for number, start in enumerate(starts) if start in own]))
            texts += [own[start] for start in starts if start in own]
    if not texts:
        raise UsageError(f"a controller learns from trunks, and {workspace.root} has none of {release.folder.root}")
    return trunks_of(workspace, recordings, shape), texts
