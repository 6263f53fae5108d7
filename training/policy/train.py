"""Train a policy on a release."""

import functools
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from ...schemas.corpus import SPLITS, Manifest
from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.policy import Compact, Design, PolicyInfo, PolicyScores, Pretrained, SequenceLayout
from ...schemas.results import TrainPolicyResult
from ...schemas.settings import PolicySettings
from ...schemas.stored import Pointer, fingerprint
from ...schemas.texts import CORE_TEXTS, CoreText
from ...schemas.training import Schedule, Validation
from ...workspace import layout
from ...workspace.job import Job
from ...workspace.policies import WORDS, StoredPolicy, find_policy, policy_id, store_policy
from ...workspace.releases import Release, open_release
from ...workspace.tokenizers import StoredTokenizer, own_tokenizer, stored_models
from ..image_encoder import ImageEncoder
from ..loading import load_policy, load_tokenizer, new_policy, pretrained_folder
from ..loop.checkpoints import drop_checkpoint
from ..loop.data_loading import default_workers
from ..loop.schedules import examples_a_step, launched_ranks, schedule_for
from ..runs import Split, exclusive, result_fields, splits_for, train
from ..weights import dump_weights
from .dataset import SampleReader, some_texts
from .mixture import Mixture
from .model import Policy
from .presets import PRESETS, VERSION
from .scoring import Score, sample_thoughts, score
from .sequences import DONE, LABELS
from .vocabulary import learn_words

_SAMPLES_FOR_WORDS = 5000
_SCORED_SAMPLES = 512
# A short run scores fewer, so that validation does not take longer than the run.
_SCORED_BATCHES = 4
# So many tokens take about as much arithmetic as a small image encoder and its four.
_PLAIN_PATCHES = 9


class _Order(NamedTuple):
    release: Release
    start: StoredPolicy | None
    splits: tuple[Split, Split]
    design: Design
    schedule: Schedule
    recipe: str


def train_policy(job: Job, release: str | None = None, start_from: str | None = None) -> TrainPolicyResult:
    """Train on the latest release, or the one in the folder `release`. `start_from` names a policy to go on from."""
    start = find_policy(job.workspace, start_from) if start_from else None
    with exclusive(job, "train-policy"):
        info, trained = policy_for(job, open_release(job.workspace, release), start)
        if launched_ranks().leader:
            job.workspace.update(layout.CURRENT_POLICY, Pointer(info.id))
    fields = result_fields(job, info.recipe, layout.policy(info.id), trained=trained)
    result = TrainPolicyResult.of(info, info.scores, policy=info.id, tokenizer=info.design.tokenizer.id, **fields)
    if result.loss_done is None:
        del result["loss_done"]
    return result


def policy_for(job: Job, release: Release, start: StoredPolicy | None = None) -> tuple[PolicyInfo, bool]:
    """Return the policy that the settings describe, and whether it had to be trained. The caller holds a lease."""
    settings, ranks, manifest = job.settings.policy, launched_ranks(), release.manifest
    if start and start.info.design.tokenizer.id != manifest.tokenizer.id:
        raise UsageError(
            f"policy {start.info.id} writes the tokens of tokenizer {start.info.design.tokenizer.id}, and release "
            f"{manifest.id} has those of tokenizer {manifest.tokenizer.id}: pack with `--tokenizer {start.folder.root}`"
        )
    shards = {split: [shard for shard in manifest.of_kind("interaction") if shard.split == split] for split in SPLITS}
    splits, preset = splits_for("policy", shards), PRESETS[settings.preset]
    weights = {"interaction": 1.0, "qa": settings.qa_weight, "play": 0.0}
    samples = sum(weights[shard.kind] * shard.samples for shard in manifest.shards if shard.split == splits[0])
    schedule = schedule_for(preset.schedule, settings, preset.passes * samples * settings.data_share, ranks)
    design = start.info.design if start else _design(settings, manifest)
    qa_weight = settings.qa_weight if manifest.of_kind("qa") else 0.0
    mix = (settings.blank_memory, qa_weight, settings.data_share, settings.seed)
    recipe = fingerprint(
        VERSION, manifest.id, start and start.info.id, design, schedule, mix, ranks.size, _sharded(settings)
    )
    for info in stored_models(job.workspace, layout.POLICIES, PolicyInfo).values():
        if info.recipe == recipe:
            return info, False
    # It goes into the policy's folder, so damage must show now.
    own_tokenizer(release.folder, manifest.tokenizer).weights()
    with release.folder.reading_release():
        return _train(job, _Order(release, start, splits, design, schedule, recipe)), True


def _design(settings: PolicySettings, manifest: Manifest) -> Design:
    preset = PRESETS[settings.preset]
    backbone = preset.backbone
    if isinstance(backbone, Pretrained):
        rank = backbone.lora_rank if settings.lora_rank is None else settings.lora_rank
        backbone = Pretrained(settings.pretrained or backbone.name, rank)
        folder = pretrained_folder(backbone)
        backbone = replace(backbone, revision=None if folder == Path(backbone.name) else folder.name)
    elif settings.vision == "patches":
        backbone = replace(backbone, image_tokens=_PLAIN_PATCHES, plain_patches=True)
    elif settings.vision == "none":
        backbone = replace(backbone, image_tokens=0)
    texts = tuple[CoreText, ...](kind for kind in CORE_TEXTS if kind in settings.texts)
    sequences = SequenceLayout(texts, settings.context_steps, preset.max_tokens, manifest.settings.by_goals)
    return Design(backbone, sequences, manifest.tokenizer)


def _sharded(settings: PolicySettings) -> bool:
    return launched_ranks().size > 1 and (PRESETS[settings.preset].large if settings.fsdp is None else settings.fsdp)


def _train(job: Job, order: _Order) -> PolicyInfo:
    settings, ranks = job.settings.policy, launched_ranks()
    (release, manifest), start, (trained_on, scored_on), design, schedule, recipe = order
    play, qa = (
        SampleReader(release, manifest, kind, trained_on, settings.data_share) for kind in ("interaction", "qa")
    )
    if not play.total:
        raise OmnijarvisError(f"{release.locate(layout.MANIFEST)} lists no interaction sample")
    words, large = _words(order, play, qa if settings.qa_weight else None), PRESETS[settings.preset].large
    policy = load_policy(start, recompute=large) if start else new_policy(design, words, settings.seed, recompute=large)
    if PRESETS[settings.preset].borrows_encoder and not start:
        _borrow_image_encoder(policy, own_tokenizer(release, manifest.tokenizer))
    parameters = sum(weight.numel() for weight in policy.parameters())
    reading = policy.builder, policy.backbone.image_size

    mixture = Mixture(play, qa, settings.qa_weight, *reading)
    seen = schedule.steps * examples_a_step(schedule, ranks)
    # An observation is decoded at under twice the model's size, at 16:9, and kept with and without its memory.
    decoded = play.total * manifest.settings.window * 2 * 7 * 3 * policy.backbone.image_size**2
    workers = job.runner.workers or default_workers(ranks, seen / mixture.total, decoded)
    if not workers:
        mixture.keep_in_memory()
    unseen_play, unseen_qa = (SampleReader(release, manifest, kind, scored_on) for kind in ("interaction", "qa"))
    held_out = Mixture(unseen_play, unseen_qa, settings.qa_weight, *reading)
    scored, scores = min(_SCORED_SAMPLES, max(seen // 4, _SCORED_BATCHES * schedule.batch_size)), list[Score]()

    def validate() -> Validation:
        scores.append(now := score(policy, held_out.fixed(scored, schedule.batch_size)))
        # A sharded model can run only if all processes take the same steps.
        writes = ranks.leader and policy.builder.thinks and not _sharded(settings)
        thoughts = sample_thoughts(policy, unseen_play) if writes else {}
        figures = {"codes_right_share": now.codes_right / max(now.codes, 1), "codes_in_use": now.codes_used}
        return Validation(now.losses, figures, thoughts)

    sizes = schedule.batch_size, schedule.accumulation
    passes = functools.partial(mixture.passes, *sizes, settings.seed, settings.blank_memory, ranks.size)
    shard = _sharded(settings)
    readings = train(
        job, "policy", policy, passes, validate, recipe=recipe, schedule=schedule, workers=workers, shard=shard
    )
    weights, (losses, codes, right, _) = dump_weights(policy, keep=ranks.leader), scores[-1]
    parts = {name: losses.get(name) for name in ("loss_behavior", "loss_thought", "loss_answer", "loss_done")}
    first = readings[0].validation["loss"]
    info = PolicyInfo(
        id=policy_id(design, weights, words),
        preset=start.info.preset if start else settings.preset,
        design=design,
        parameters=parameters,
        release=manifest.id,
        steps=schedule.steps,
        trained_on=trained_on,
        training_samples=play.total + (qa.total if settings.qa_weight else 0),
        scores=PolicyScores(scored_on, first, losses["loss"], **parts, codes=codes, codes_right=right),
        recipe=recipe,
        learnt_answers=bool(settings.qa_weight * qa.total or (start and start.info.learnt_answers)),
    )
    if ranks.leader:
        store_policy(job.workspace, info, weights, words, release)
        drop_checkpoint(job.workspace, layout.training(recipe))
    return info


def _borrow_image_encoder(policy: Policy, tokenizer: StoredTokenizer) -> None:
    config = replace(tokenizer.info.architecture.vision, blocks=UNSET)
    for part in policy.modules():
        if isinstance(part, ImageEncoder) and replace(part.config, blocks=UNSET) == config:
            part.load_state_dict(load_tokenizer(tokenizer).eyes.state_dict())


def _words(order: _Order, play: SampleReader, qa: SampleReader | None) -> bytes:
    """Return a compact model's vocabulary. The same texts give the same one in every process and resumed run."""
    if not isinstance(order.design.backbone, Compact):
        return b""
    if order.start:
        return order.start.folder.read(WORDS)
    texts = [*some_texts(play, _SAMPLES_FOR_WORDS), *(some_texts(qa, _SAMPLES_FOR_WORDS) if qa else ())]
    labels = (*LABELS, DONE) if order.design.layout.quests else LABELS
    return learn_words(chain(texts, labels * len(texts)), order.design.backbone.words).to_str().encode()
