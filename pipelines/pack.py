"""The stage that joins observations, texts and tokens into WebDataset shards."""

import functools
import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..schemas.corpus import Manifest, Pack, PackedShard, Provenance, Shard, TokenizerRef
from ..schemas.errors import OmnijarvisError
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
from .runner import Work, run_each
from .selection import select
from .shards import intact_shards
from .tokenizers import require_tokenizer


class PackPlan(NamedTuple):
    tokenizer: TokenizerInfo
    inputs: Inputs
    # By their keys in the workspace.
    shards: dict[str, tuple[str, list[SampleRef]]]
    # The recordings that pass the filters.
    entries: list[Entry]
    # The bytes of recordings.json.
    accounts: bytes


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
    shards = {fingerprint(VERSION, inputs, refs): (split, refs) for split, refs in plan_shards(windows, settings)}
    if not shards:
        raise OmnijarvisError(
            "every window was dropped for a fault in its texts: use a stronger model, or llm.on_fault=rules"
        )
    accounts = [
        account_of(entry, settings.window, wanted.get(id_, ()), kept.get(id_, ()))
        for id_, entry in sorted(catalog.entries.items())
    ]
    return PackPlan(tokenizer, inputs, shards, entries, encode(Accounts(accounts)))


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
        pending = {layout.shard_marker(key): (key, refs) for key, (_, refs) in shards.items() if key not in markers}
        workspace.delete(*pending)
        seconds = 0.04 * sum(len(refs) for _, refs in pending.values())
        run_each(job, Work("pack", "shards", functools.partial(pack_shard, workspace, plan.inputs), pending, seconds))
        new = workspace.overlap(lambda marker: workspace.require(marker, PackedShard), pending)
        markers |= zip((key for key, _ in pending.values()), new, strict=True)
        manifest = _manifest(job, plan, [(split, markers[key]) for key, (split, _) in shards.items()], catalog)
        if not workspace.exists(layout.accounts(manifest.accounts)):
            workspace.write(layout.accounts(manifest.accounts), plan.accounts)
        workspace.update(layout.PACK, Pack(manifest, {key: markers[key] for key in shards}))
    return {
        "done": len(pending),
        "reused": len(shards) - len(pending),
        "pack": manifest.id,
        "samples": manifest.samples,
        "validation_samples": sum(shard.samples for shard in manifest.shards if shard.split == "validation"),
        "bytes": sum(shard.bytes for shard in manifest.shards),
    }


def _manifest(job: Job, plan: PackPlan, packed: list[tuple[str, PackedShard]], catalog: Catalog) -> Manifest:
    shards: list[Shard] = []
    numbers = Counter[str]()
    for split, one in packed:
        path = f"shards/interaction-{split}-{numbers[split]:06d}.tar"
        numbers[split] += 1
        shards.append(Shard(path, "interaction", split, one.samples, one.steps, one.bytes, one.sha256))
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
            recordings=len({ref.recording for _, refs in plan.shards.values() for ref in refs}),
            quarantined=states["quarantined"],
            duplicates=len(catalog.duplicates),
            filters=sorted({terms for selection in selections if (terms := filter_terms(selection))}),
            keep_idle=job.settings.ingest.keep_idle,
            agents=dict(sorted(Counter(entry.agent for entry in plan.entries if entry.agent).items())),
            writer=llm.model if llm.active else RULES,
            outcomes=dict(text_outcomes(job.workspace, plan.inputs.writer, plan.entries)) if llm.active else {},
        ),
        ticks=sum(one.ticks for _, one in packed),
        texts=dict(sorted(summed(one.texts for _, one in packed).items())),
        actions=dict(sorted(summed(one.actions for _, one in packed).items())),
        accounts=hashlib.sha256(plan.accounts).hexdigest(),
    )
