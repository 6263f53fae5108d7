"""Join pictures, texts, tokens and QA pairs into shards and tables, and describe them in a manifest."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from ...runtime.spooled import SpooledList
from ...schemas.corpus import SPLITS, Manifest, Pack, PackedShard, Provenance, Shard, TokenizerRef
from ...schemas.results import PackResult
from ...schemas.stored import fingerprint
from ...schemas.texts import RULES
from ...transforms.corpus.counting import summed
from ...transforms.corpus.sharding import PlannedShard, range_bits
from ...transforms.quality.tokens import token_scores
from ...transforms.recordings.selection import filter_terms
from ...workspace import layout
from ...workspace.catalog import CatalogView, load_catalog
from ...workspace.curation.duplicates import marks_key
from ...workspace.job import Job
from ...workspace.packing import RangePlan, ToWrite
from ...workspace.prune import InUse, Kept
from ...workspace.remembered import load_remembered
from ...workspace.shards import intact_shards, keep_if_intact, require_pack, stamps_of
from ...workspace.stores import File, Store
from ...workspace.texts import text_outcomes
from ..runners import MOST_GROUPED_PARTS, run_pipeline
from ..runners.base import BeamJob
from ..runners.work_lists import work_folder, write_work_list
from . import StageFunctions
from .annotate import upgrade_texts
from .pack_plan import PackPlan, Place

_log = logging.getLogger(__name__)
_RECORDINGS_A_DRAFT = 64
# A sample takes roughly so many seconds on one core.
_SECONDS = 0.04


def _write_shards(job: Job, plan: PackPlan, whole: Sequence[ToWrite], *, windows: bool) -> dict[str, Place]:
    """Have the workers write the `whole` shards, and with `windows` plan the others and write those that are missing.

    Return the planned shards by their keys, in order.
    """
    from ..graphs.pack import Pack as PackTransform
    from ..graphs.pack import Sharding

    workspace, size, plans = job.workspace, job.settings.corpus.samples_per_shard, dict[str, RangePlan]()
    recordings, samples = (plan.recordings, plan.samples.total()) if windows else ((), 0)

    whole_keys = [order.shard.key for order in whole]

    def planned() -> list[PlannedShard]:
        new = [key for key in workspace.documents(f"{folder}/plans") if key not in plans]
        plans.update(zip(new, workspace.map(lambda key: workspace.require(key, RangePlan), new), strict=True))
        return [shard for part in plans.values() for shard in part.shards]

    def progress() -> tuple[int, int]:
        shards, present = planned(), workspace.listing(layout.SHARDS)
        keys, unplanned = (
            [shard.key for shard in shards] + whole_keys,
            samples - sum(shard.samples for shard in shards),
        )
        return sum(layout.shard_marker(key) in present for key in keys), len(keys) - (-unplanned // size)

    bits = {group: range_bits(count, size) for group, count in plan.samples.items()}
    groups = max(len(recordings) // _RECORDINGS_A_DRAFT, _RECORDINGS_A_DRAFT)
    with work_folder(workspace, "pack") as folder:
        transform = partial(
            PackTransform,
            recordings=write_work_list(
                workspace, f"{folder}/recordings", recordings, len(recordings), MOST_GROUPED_PARTS
            ),
            whole_shards=write_work_list(workspace, f"{folder}/whole", whole, len(whole), MOST_GROUPED_PARTS),
            sharding=Sharding(plan.inputs, size, bits, groups),
        )
        # Progress goes by the markers, so that of a damaged shard must go first.
        workspace.for_each(partial(keep_if_intact, workspace), whole_keys)
        tasks = len(recordings) + len(whole)
        run_pipeline(job, BeamJob("pack", folder, transform, tasks, _SECONDS * samples, "shards", progress))
        in_order = sorted(
            planned(), key=lambda shard: (SPLITS.index(shard.split), shard.generation, shard.first_sample)
        )
    return {shard.key: Place("interaction", shard.split) for shard in in_order}


def _manifest_of(job: Job, plan: PackPlan, places: list[Place], packed: list[PackedShard]) -> Manifest:
    shards: list[Shard] = []
    numbers = Counter[str]()
    for (subset, split), marker in zip(places, packed, strict=True):
        name, kind = f"{subset}-{split}", "qa" if subset == "decision" else subset
        path, sizes = f"shards/{name}-{numbers[name]:06d}.tar", (marker.samples, marker.steps, marker.bytes)
        numbers[name] += 1
        shards.append(Shard(path, kind, subset, split, *sizes, marker.sha256, marker.tables))
    checksums = [(path, file.sha256) for shard in shards for path, file in shard.files().items()]
    tokenizer, shape = plan.tokenizer, plan.tokenizer.architecture
    return Manifest(
        id=fingerprint(tokenizer.id, checksums)[:16],
        shards=shards,
        tokenizer=TokenizerRef(tokenizer.id, tokenizer.preset, shape.levels, shape.trunk_length),
        settings=job.settings.corpus,
        provenance=_provenance_of(job, plan),
        ticks=sum(marker.ticks for marker in packed),
        texts=dict(sorted(summed(marker.texts for marker in packed).items())),
        actions=dict(sorted(summed(marker.actions for marker in packed).items())),
        accounts=plan.accounts_sha256,
    )


def _provenance_of(job: Job, plan: PackPlan) -> Provenance:
    catalog, llm, selections = plan.catalog, job.settings.llm, load_remembered(job.workspace).selections
    sources = {source for selection in selections for source in selection.sources}
    return Provenance(
        sources=sorted({source.partition("?")[0].rstrip("/").rpartition("/")[2] for source in sources}),
        listed=max(catalog.listed, len(catalog.entries)),
        recordings=len(plan.recordings),
        quarantined=sum(entry.state == "quarantined" for entry in catalog.entries),
        duplicates=len(catalog.duplicates),
        filters=sorted({terms for selection in selections if (terms := filter_terms(selection))}),
        keep_idle=job.settings.ingest.keep_idle,
        agents=dict(sorted(Counter(entry.agent for entry in plan.entries if entry.agent).items())),
        pages=plan.qa.pages if plan.qa else 0,
        rejected_pairs=plan.qa.rejected if plan.qa else {},
        writer=llm.model if llm.active else RULES,
        outcomes=dict(text_outcomes(job, plan.inputs.writer, plan.described)) if llm.active else {},
        frame_size=plan.entries[0].frame_size,
        videos_alone=sum(entry.action_source == "none" for entry in plan.entries),
        inferred_by=dict(sorted(Counter(filter(None, (entry.inferred_by for entry in plan.entries))).items())),
        token_scores=token_scores(plan.tokenizer),
    )


def _update_shards(job: Job, plan: PackPlan, previous: Pack | None) -> tuple[dict[str, Place], dict[str, PackedShard]]:
    """Have every shard of the plan written, unless it is there. Return their places and markers, by their keys."""
    workspace, markers = job.workspace, intact_shards(job, previous) if previous else {}
    # If nothing has changed about the windows, the last pack's plan for them holds.
    places = _window_shards(previous) if previous and previous.basis == plan.basis else {}
    windows = not places or not places.keys() <= markers.keys()
    others, missing = dict[str, Place](), SpooledList(ToWrite)
    for shard, place in plan.whole_shards():
        others[shard.key] = place
        if shard.key not in markers:
            missing.append(ToWrite(shard))
    if windows or missing:
        places = _write_shards(job, plan, missing, windows=windows) or places
    places |= others

    def marker_of(key: str) -> PackedShard:
        return markers.get(key) or workspace.require(layout.shard_marker(key), PackedShard)

    return places, dict(zip(places, workspace.map(marker_of, places), strict=True))


def _count_written(workspace: Store, markers: dict[str, PackedShard], before: dict[str, File]) -> int:
    """Count the shards that are not as the listing from `before` had them, and warn of those that were damaged."""
    written = 0
    for key, marker in markers.items():
        stamps = stamps_of(key, marker)
        if not before.keys() >= {layout.shard_marker(key), *stamps}:
            written += 1
        elif before[layout.shard(key)].stamp != marker.stamp:
            _log.warning(
                "%s is damaged, or a table beside it, so it is made again", workspace.locate(layout.shard(key))
            )
            written += 1
    return written


def pack(job: Job) -> PackResult:
    upgrade_texts(job)
    workspace, previous = job.workspace, job.workspace.load(layout.PACK, Pack)
    plan = PackPlan(job, load_catalog(workspace), previous)
    plan.curation.warn()
    before = {f"{layout.SHARDS}/{name}": file for name, file in workspace.files(layout.SHARDS).items()}

    places, markers = _update_shards(job, plan, previous)

    written = _count_written(workspace, markers, before)
    manifest = _manifest_of(job, plan, list(places.values()), list(markers.values()))
    _store_accounts(job, plan)
    workspace.update(layout.PACK, Pack(manifest, markers, plan.basis, plan.curation.candidates, plan.search))
    interaction = manifest.of_kind("interaction")
    result = PackResult(
        done=written,
        reused=len(places) - written,
        pack=manifest.id,
        samples=sum(shard.samples for shard in interaction),
        validation_samples=sum(shard.samples for shard in interaction if shard.split == "validation"),
        qa_samples=sum(shard.samples for shard in manifest.of_kind("qa")),
        bytes=sum(shard.bytes for shard in manifest.shards),
    )
    if play := manifest.of_kind("play"):
        result.play_trunks = sum(shard.samples for shard in play)
    if plan.curation.where:
        result.where = plan.curation.where
    return result


def _window_shards(pack: Pack) -> dict[str, Place]:
    return {key: Place(shard.subset, shard.split) for key, shard in pack.shards() if shard.kind == "interaction"}


def _store_accounts(job: Job, plan: PackPlan) -> None:
    existed = job.workspace.exists(key := layout.accounts(plan.accounts_sha256))
    if job.workspace.update_from(key, plan.accounts) and existed:
        _log.warning("%s is damaged, so it is made again", job.workspace.locate(key))


def _is_up_to_date(job: Job, catalog: CatalogView) -> bool:
    plan = PackPlan(job, catalog, stored := require_pack(job.workspace))
    keys = [*_window_shards(stored), *(shard.key for shard, _ in plan.whole_shards())]
    same_shards = plan.basis == stored.basis and keys == list(stored.packed)
    return same_shards and plan.accounts_sha256 == stored.manifest.accounts


def _outputs_in_use(_: Job, kept: Kept) -> list[InUse]:
    accounts = kept.pack and PurePosixPath(layout.accounts(kept.pack.manifest.accounts)).stem
    searched = {*map(marks_key, kept.recording_keys), kept.pack and kept.pack.search}
    return [
        InUse(layout.SHARDS, kept.pack.packed if kept.pack else ()),
        InUse(layout.ACCOUNTS, {accounts}),
        InUse(layout.CANDIDATES, set(kept.pack.candidates if kept.pack else ())),
        InUse(layout.DUPLICATES, searched),
    ]


FUNCTIONS = StageFunctions(pack, _is_up_to_date, _outputs_in_use)
