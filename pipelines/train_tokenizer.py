"""The stage that trains a behaviour tokenizer on the train split."""

import logging

import msgspec

from ..schemas.corpus import SPLITS
from ..schemas.stored import fingerprint
from ..schemas.tokenizer import Scores, TokenizerInfo
from ..training.tokenizer.presets import PRESETS, VERSION
from ..transforms.names import split_of
from . import layout
from .job import Job, Result
from .progress import progress_bar
from .selection import Selected, select
from .tokenizers import current_tokenizer, make_current, store_tokenizer, stored_tokenizers, tokenizer_id

_log = logging.getLogger(__name__)
_THREADS = 2


def ensure_tokenizer(job: Job) -> Result:
    """Train one only if the workspace has none: a new tokenizer changes every token."""
    if info := current_tokenizer(job.workspace):
        return _result(job, info, trained=False)
    _log.info("the workspace has no tokenizer, so a `%s` one is trained now", job.settings.tokenizer.preset)
    return train_tokenizer(job)


def train_tokenizer(job: Job) -> Result:
    selected = select(job, "tokenizer")
    data = {
        split: [one for one in selected if split_of(one.entry.id, job.settings.corpus) == split] for split in SPLITS
    }
    trained_on = "train" if data["train"] else "validation"
    scored_on = "validation" if data["validation"] else "train"
    if trained_on == "validation":
        _log.warning("every recording fell into the validation split, so the tokenizer has to learn from that")
    elif scored_on == "train":
        _log.info("there is no validation data, so the tokenizer's losses are those on the train split")
    recipe = fingerprint(VERSION, job.settings.tokenizer, [one.entry.key for one in data[trained_on]])
    with job.workspace.lease("train-tokenizer"):
        known = next((info for info in stored_tokenizers(job.workspace).values() if info.recipe == recipe), None)
        info = known or _train(job, data, trained_on, scored_on, recipe)
        make_current(job.workspace, info)
    return _result(job, info, trained=known is None)


def _train(job: Job, data: dict[str, list[Selected]], trained_on: str, scored_on: str, recipe: str) -> TokenizerInfo:
    from ..training.tokenizer.fitting import fit, new_model, score, threads
    from ..training.tokenizer.weights import dump_weights
    from .examples import trunks_of

    settings = job.settings.tokenizer
    preset = PRESETS[settings.preset]
    shape = preset.architecture(data[trained_on][0].entry.trunk_length)
    trunks = {
        split: trunks_of(
            job.workspace, [(one.entry.key, one.trunks) for one in selected], shape.image_size, cached=preset.max_trunks
        )
        for split, selected in data.items()
    }
    steps = settings.steps or preset.steps(trunks[trained_on].total)
    with threads(_THREADS), progress_bar("train tokenizer", steps, "steps") as advance:
        model = new_model(shape, settings.seed)
        first = score(model, trunks[scored_on])
        for step in fit(model, trunks[trained_on], preset, steps, settings.seed):
            advance(step)
        last = score(model, trunks[scored_on])
    weights = dump_weights(model)
    info = TokenizerInfo(
        id=tokenizer_id(shape, weights),
        preset=settings.preset,
        architecture=shape,
        steps=steps,
        trained_on=trained_on,
        training_trunks=min(trunks[trained_on].total, preset.max_trunks),
        scores=Scores(scored_on, first.loss, last.loss, last.loss_shuffled_codes, last.codebook_usage),
        recipe=recipe,
    )
    store_tokenizer(job.workspace, info, weights)
    return info


def _result(job: Job, info: TokenizerInfo, *, trained: bool) -> Result:
    return {
        "done": int(trained),
        "reused": int(not trained),
        "tokenizer": info.id,
        "preset": info.preset,
        "checkpoint": job.workspace.locate(layout.tokenizer(info.id)),
        "steps": info.steps,
        "trained_on": info.trained_on,
        "training_trunks": info.training_trunks,
        **msgspec.structs.asdict(info.scores),
    }
