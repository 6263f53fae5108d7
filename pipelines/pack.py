"""The stage that joins observations, texts and tokens into WebDataset shards."""

import functools
import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..schemas.corpus import Manifest, Pack, PackedShard, Provenance, Shard, Subset, TokenizerRef
from ..schemas.errors import OmnijarvisError
from ..schemas.qa import QaIndex
from ..schemas.quality import Accounts
from ..schemas.recordings import Catalog, Entry
from ..schemas.stored import encode, fingerprint
from ..schemas.texts import RULES, Texts
from ..schemas.tokenizer import TokenizerInfo
from ..transforms.accounting import account_of
from ..transforms.counting import summed
from ..transforms.samples import SampleRef, plan_shards
from ..transforms.selecting import filter_terms
from . import layout
from .annotate.stage import text_outcomes
from .annotate.writers import writer_id
from .catalog import lacking, load_catalog
from .job import Job, Result
from .memory import recall
from .notes import noted
from .packing import VERSION, Inputs, pack_shard
from .qa.order import play_id
from .runner import Work, run_each
from .selection import select
from .shards import intact_shards
from .tokenizers import require_tokenizer

_log = logging.getLogger(__name__)


class Planned(NamedTuple):
    subset: Subset
    split: str
    # Windows, or the key of a block of pairs.
    content: list[SampleRef] | str
    samples: int


class PackPlan(NamedTuple):
    tokenizer: TokenizerInfo
    inputs: Inputs
    # By their keys in the workspace.
    shards: dict[str, Planned]
    # The recordings that pass the filters.
    entries: list[Entry]
    # The bytes of recordings.json.
    accounts: bytes
    qa: QaIndex | None


def plan_pack(job: Job, catalog: Catalog, *, keep: bool = True) -> PackPlan:
    """Raises if an earlier stage has not finished. Without `keep`, it writes nothing."""
    workspace, settings = job.workspace, job.settings.corpus
    selected = select(job, "corpus", catalog, keep=keep)
    entries = [one.entry for one in selected]
    tokenizer = require_tokenizer(workspace, entries[0].trunk_length)
    inputs = Inputs(tokenizer.id, writer_id(job.settings), settings.window)
    for stage, output in (
        ("tokenize", functools.partial(layout.tokens, inputs.tokenizer)),
        ("annotate", functools.partial(layout.texts, inputs.writer)),
    ):
        if missing := lacking(workspace, entries, output):
            raise OmnijarvisError(f"run `omnijarvis {stage}` first: {len(missing):,} recordings still need it")

    wanted = {one.entry.id: {trunk // settings.window for trunk in one.trunks} for one in selected}
    dropped = zip(entries, _dropped_windows(job, inputs.writer, entries, keep), strict=True)
    kept = {entry.id: sorted(wanted[entry.id].difference(lost)) for entry, lost in dropped}
    windows = [(entry, kept[entry.id]) for entry in entries]
    shards = {
        fingerprint(VERSION, inputs, refs): Planned("interaction", split, refs, len(refs))
        for split, refs in plan_shards(windows, settings)
    }
    if not shards:
        raise OmnijarvisError(
            "every window was dropped for a fault in its texts: use a stronger model, or llm.on_fault=rules"
        )
    qa = workspace.load(layout.QA_INDEX, QaIndex) if job.settings.qa.pairs != 0 else None
    # Decisions from other play could lie in the wrong split, or come from a recording that is left out.
    parts = (
        [part for part in qa.parts if part.subset == "qa" or qa.play == play_id(job.settings, entries)] if qa else []
    )
    if keep and qa and len(parts) < len(qa.parts):
        _log.warning("the decision questions are from other play, and are left out: run `omnijarvis qa` first")
    shards |= {
        fingerprint(VERSION, part.key): Planned(part.subset, part.split, part.key, part.samples) for part in parts
    }
    accounts = [
        account_of(entry, settings.window, wanted.get(id_, ()), kept.get(id_, ()))
        for id_, entry in sorted(catalog.entries.items())
    ]
    return PackPlan(tokenizer, inputs, shards, entries, encode(Accounts(accounts)), qa)


def _dropped_windows(job: Job, writer: str, entries: list[Entry], keep: bool) -> Sequence[Sequence[int]]:
    """Of each recording, those that were dropped for their texts."""
    if not (job.settings.llm.active and job.settings.llm.on_fault == "drop"):
        return [()] * len(entries)

    def dropped_in(entry: Entry) -> list[int]:
        texts = job.workspace.require(layout.texts(writer, entry.key), Texts)
        return [number for number, window in enumerate(texts.windows) if window is None]

    return noted(job.workspace, ("dropped", writer), entries, dropped_in, keep=keep)


def pack(job: Job) -> Result:
    workspace = job.workspace
    with workspace.lease("pack"):
        catalog = load_catalog(workspace)
        plan = plan_pack(job, catalog)
        shards = plan.shards
        markers = intact_shards(workspace, shards, workspace.load(layout.PACK, Pack))
        pending = {layout.shard_marker(key): (key, one.content) for key, one in shards.items() if key not in markers}
        workspace.delete(*pending)
        seconds = 0.04 * sum(shards[key].samples for key, _ in pending.values() if shards[key].subset == "interaction")
        run_each(job, Work("pack", "shards", functools.partial(pack_shard, workspace, plan.inputs), pending, seconds))
        new = workspace.overlap(lambda marker: workspace.require(marker, PackedShard), pending)
        markers |= zip((key for key, _ in pending.values()), new, strict=True)
        manifest = _manifest(job, plan, [markers[key] for key in shards], catalog)
        if not workspace.exists(layout.accounts(manifest.accounts)):
            workspace.write(layout.accounts(manifest.accounts), plan.accounts)
        workspace.update(layout.PACK, Pack(manifest, {key: markers[key] for key in shards}))
    return {
        "done": len(pending),
        "reused": len(shards) - len(pending),
        "pack": manifest.id,
        "samples": sum(shard.samples for shard in manifest.of_kind("interaction")),
        "validation_samples": sum(one.samples for one in manifest.of_kind("interaction") if one.split == "validation"),
        "qa_samples": sum(shard.samples for shard in manifest.of_kind("qa")),
        "bytes": sum(shard.bytes for shard in manifest.shards),
    }


def _manifest(job: Job, plan: PackPlan, packed: list[PackedShard], catalog: Catalog) -> Manifest:
    shards: list[Shard] = []
    numbers = Counter[str]()
    for (subset, split, *_), one in zip(plan.shards.values(), packed, strict=True):
        name, kind = f"{subset}-{split}", "interaction" if subset == "interaction" else "qa"
        path = f"shards/{name}-{numbers[name]:06d}.tar"
        numbers[name] += 1
        shards.append(Shard(path, kind, subset, split, one.samples, one.steps, one.bytes, one.sha256))
    states = Counter(entry.state for entry in catalog.entries.values())
    selections = recall(job.workspace).selections
    sources = {source for selection in selections for source in selection.sources}
    tokenizer, shape, llm = plan.tokenizer, plan.tokenizer.architecture, job.settings.llm
    return Manifest(
        id=fingerprint(tokenizer.id, [(shard.path, shard.sha256) for shard in shards])[:16],
        shards=shards,
        tokenizer=TokenizerRef(tokenizer.id, tokenizer.preset, shape.levels, shape.trunk_length),
        settings=job.settings.corpus,
        provenance=Provenance(
            sources=sorted({source.partition("?")[0].rstrip("/").rpartition("/")[2] for source in sources}),
            listed=max(catalog.listed, states.total()),
            recordings=len(
                {ref.recording for one in plan.shards.values() if isinstance(one.content, list) for ref in one.content}
            ),
            quarantined=states["quarantined"],
            duplicates=len(catalog.duplicates),
            filters=sorted({terms for selection in selections if (terms := filter_terms(selection))}),
            keep_idle=job.settings.ingest.keep_idle,
            agents=dict(sorted(Counter(entry.agent for entry in plan.entries if entry.agent).items())),
            pages=plan.qa.pages if plan.qa else 0,
            rejected_pairs=plan.qa.rejected if plan.qa else {},
            writer=llm.model if llm.active else RULES,
            outcomes=dict(text_outcomes(job.workspace, plan.inputs.writer, plan.entries)) if llm.active else {},
        ),
        ticks=sum(one.ticks for one in packed),
        texts=dict(sorted(summed(one.texts for one in packed).items())),
        actions=dict(sorted(summed(one.actions for one in packed).items())),
        accounts=hashlib.sha256(plan.accounts).hexdigest(),
    )
