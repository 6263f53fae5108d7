"""Train a behaviour tokenizer on the train split."""

import dataclasses
import functools
import logging
from collections.abc import Sequence

from msgspec.structs import asdict, replace

from ...schemas.corpus import SPLITS
from ...schemas.errors import SettingsRefused
from ...schemas.results import TrainTokenizerResult
from ...schemas.stored import fingerprint
from ...schemas.tokenizer import Architecture, Scores, TokenizerInfo
from ...schemas.training import Schedule, Validation
from ...transforms.quality.tokens import token_scores
from ...transforms.recordings.output_keys import first_version_key
from ...transforms.report.wording import time_taken
from ...workspace import layout
from ...workspace.job import Job
from ...workspace.releases import open_release
from ...workspace.selection import Selected
from ...workspace.tokenizers import current_tokenizer, make_current, store_tokenizer, stored_tokenizers, tokenizer_id
from ..loop.schedules import examples_a_step, launched_ranks, schedule_for
from ..runs import Split, exclusive, result_fields, splits_for, train
from .material import Material, check_release, in_release, in_workspace, selected_play, session_hash
from .presets import PRESETS, VERSION
from .sizing import choose, this_machine

_log = logging.getLogger(__name__)
_SCORED_FRAMES = 16_384


def ensure_tokenizer(job: Job, release_name: str | None = None) -> TrainTokenizerResult:
    """Train one only if the workspace has none: a new tokenizer changes every token."""
    if info := current_tokenizer(job.workspace):
        return _result(job, info, trained=False)
    if job.settings.tokenizer.quantizer == "gaussian":
        message = "a gaussian tokenizer makes no tokens, and the workspace has no other: set tokenizer.quantizer"
        raise SettingsRefused(message, ["tokenizer.quantizer"])
    _log.info(
        "the workspace has no tokenizer, so one is trained now, with the preset `%s`", job.settings.tokenizer.preset
    )
    return train_tokenizer(job, release_name)


def train_tokenizer(job: Job, release_name: str | None = None) -> TrainTokenizerResult:
    """Train on the workspace's play, or on the subset `play` of a release."""
    if release_name is None:
        play = selected_play(job)
        splits = splits_for("tokenizer", play)
        return _find_or_train(job, splits, [in_workspace(job.workspace, play[at]) for at in splits], play[splits[0]])
    check_release(release := open_release(job.workspace, release_name), job.settings.tokenizer)
    splits = splits_for("tokenizer", {split: release.manifest.of_subset("play", split) for split in SPLITS})
    with release.folder.reading_release():
        return _find_or_train(job, splits, [in_release(release, split) for split in splits], [])


def _find_or_train(
    job: Job, splits: tuple[Split, Split], data: list[Material], ingested: list[Selected]
) -> TrainTokenizerResult:
    """`data` has the material of both `splits`. `ingested` is the first of those, if it lies in the workspace."""
    ranks, material, seconds = launched_ranks(), data[0], None
    if job.settings.tokenizer.preset == "auto":
        chosen, seconds = choose(
            job.settings.tokenizer, material.trunks, material.trunk_length, this_machine(ranks), ranks
        )
        job = dataclasses.replace(job, settings=replace(job.settings, tokenizer=chosen))
    settings = job.settings.tokenizer
    preset = PRESETS[settings.preset]
    shape = preset.architecture(material.trunk_length, settings, material.frame_size)
    schedule = schedule_for(preset.schedule, settings, preset.passes * material.trunks, ranks)
    recipe = fingerprint(VERSION, shape, schedule, settings.seed, settings.events, ranks.size, material.keys)
    with exclusive(job, "train-tokenizer"):
        trained = {info.recipe: info for info in stored_tokenizers(job.workspace).values()}
        older_shape, older = _as_first_version(job, ingested, shape, schedule)
        # A run that 1.0.0 began goes on as it was, and once it has ended here it is not trained again.
        ended_here = older in trained and trained[older].sessions is not None
        if ended_here or job.workspace.exists(f"{layout.training(older)}/{layout.CHECKPOINT}"):
            shape, recipe = older_shape, older
        known = trained.get(recipe)
        if seconds is not None and not known:
            _log.info(
                "for %s trunks and this machine, the tokenizer is `%s`, with %s steps: that will take about %s",
                f"{material.trunks:,}", settings.preset, f"{schedule.steps:,}", time_taken(seconds),
            )  # fmt: skip
        info = known or _train(job, data, splits, shape, schedule, recipe)
        if shape.quantizer == "gaussian":
            _log.info("a gaussian tokenizer makes no tokens, so it is not made current; `eval tokenizer` scores it")
        elif ranks.leader:
            make_current(job.workspace, info)
    return _result(job, info, trained=known is None)


def _as_first_version(
    job: Job, play: list[Selected], shape: Architecture, schedule: Schedule
) -> tuple[Architecture, str]:
    """Return the architecture and the recipe that 1.0.0 had for this run. Its trunks had other keys."""
    if shape.vision.kind == "efficientnet_group_norm":
        shape = replace(shape, vision=replace(shape.vision, kind="efficientnet"))
    settings = job.settings.tokenizer
    keys = [first_version_key(match.entry.listing, match.entry.digest or "", job.settings.ingest) for match in play]
    return shape, fingerprint(1, shape, schedule, settings.seed, settings.events, launched_ranks().size, keys)


def held_out_play(job: Job, tokenizers: Sequence[TokenizerInfo]) -> tuple[Split, list[Selected], bool | None]:
    """Return the play to score these tokenizers on, its name, and whether none of them has learnt from it.

    That is the validation split without what any of them has seen, as after the split has changed. If nothing is left,
    it is called `train`. For a tokenizer of 1.0.0, whose data is not on record, the last value may be None.
    """
    data = selected_play(job)
    seen = {session for info in tokenizers for session in info.sessions or ()}
    unseen = [match for match in data["validation"] if session_hash(match.entry.id) not in seen]
    if len(unseen) < len(data["validation"]):
        count = len(data["validation"]) - len(unseen)
        _log.warning("%d of the %d validation recordings were trained on", count, len(data["validation"]))
    older = [info for info in tokenizers if info.sessions is None]
    if not unseen or any(info.trained_on == "validation" for info in older):
        return "train", data["validation"] or data["train"], False
    # As long as the train split has the size that it had, it is taken to be the same.
    trunks = sum(len(match.trunks) for match in data["train"])
    if unknown := [info.id for info in older if info.training_trunks != trunks]:
        _log.warning("tokenizer %s has no record of its data, and may have seen the validation split", unknown[0])
    return "validation", unseen, None if unknown else True


def _train(
    job: Job, data: list[Material], splits: tuple[Split, Split], shape: Architecture, schedule: Schedule, recipe: str
) -> TokenizerInfo:
    from ..loop.checkpoints import drop_checkpoint
    from ..loop.devices import seeded
    from ..weights import dump_weights
    from .batches import for_training
    from .model import BehaviorTokenizer
    from .scoring import Score, score

    settings, ranks = job.settings.tokenizer, launched_ranks()
    trunks, held_out = (material.load(shape) for material in data)
    trunks, workers = for_training(trunks, schedule.steps * examples_a_step(schedule, ranks), job.runner.workers)
    held_out, scores = held_out.kept_in_memory(), list[Score]()
    with seeded(settings.seed):
        model = BehaviorTokenizer(shape)

    def validate() -> Validation:
        scores.append(now := score(model, held_out, _SCORED_FRAMES))
        codes = {"codes_in_use": now.codes_used, "code_perplexity": now.perplexity}
        losses = {"loss": now.loss, "loss_shuffled_codes": now.loss_shuffled_codes}
        return Validation(losses, {name: value for name, value in codes.items() if value is not None})

    passes = functools.partial(trunks.passes, schedule.batch_size, schedule.accumulation, settings.seed)
    readings = train(job, "tokenizer", model, passes, validate, recipe=recipe, schedule=schedule, workers=workers)
    weights, first, last = dump_weights(model), readings[0].validation["loss"], scores[-1]
    info = TokenizerInfo(
        id=tokenizer_id(shape, weights),
        preset=settings.preset,
        architecture=shape,
        steps=schedule.steps,
        trained_on=splits[0],
        training_trunks=trunks.total,
        scores=Scores(
            splits[1], first, last.loss, last.loss_shuffled_codes, last.codebook_usage, last.trunks, last.codes_used
        ),
        recipe=recipe,
        sessions=sorted(data[0].sessions()),
    )
    if ranks.leader:
        store_tokenizer(job.workspace, info, weights)
        drop_checkpoint(job.workspace, layout.training(recipe))
    return info


def _result(job: Job, info: TokenizerInfo, *, trained: bool) -> TrainTokenizerResult:
    fields = result_fields(job, info.recipe, layout.tokenizer(info.id), trained=trained)
    fields |= asdict(token_scores(info))
    return TrainTokenizerResult.of(info, info.scores, tokenizer=info.id, **fields)
