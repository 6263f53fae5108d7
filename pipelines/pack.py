"""The stage that joins observations, texts and tokens into WebDataset shards."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ..schemas.corpus import Manifest, Pack, PackedShard, Provenance, Shard, TokenizerRef
from ..schemas.errors import OmnijarvisError
from ..schemas.recordings import Catalog, Entry
from ..schemas.stored import fingerprint
from ..schemas.texts import Texts
from ..schemas.tokenizer import TokenizerInfo
from ..transforms.archives import add_member, tar_writer
from ..transforms.samples import SampleRef, plan_shards, sample_of, writers_of
from ..transforms.windows import window_count
from . import layout
from .annotate.writers import writer_id
from .catalog import lacking, load_catalog, usable_recordings
from .job import Job, Result, lease
from .memory import recall
from .runner import files_meter, run_each
from .shards import checksum, intact_shard
from .tokenizers import require_tokenizer
from .trunks import read_observations, read_tokens, read_trunks
from .workspace import Workspace

# Raise it when the same inputs would give other bytes.
_VERSION = 1


class _Inputs(NamedTuple):
    tokenizer: str
    writer: str
    window: int


class PackPlan(NamedTuple):
    tokenizer: TokenizerInfo
    inputs: _Inputs
    # By their keys in the workspace.
    shards: dict[str, tuple[str, list[SampleRef]]]


def plan_pack(job: Job, catalog: Catalog) -> PackPlan:
    """Raises if an earlier stage has not finished."""
    workspace, settings = job.workspace, job.settings.corpus
    entries = usable_recordings(workspace, catalog)
    tokenizer = require_tokenizer(workspace, entries[0].trunk_length)
    inputs = _Inputs(tokenizer.id, writer_id(job.settings), settings.window)
    for stage, output in (
        ("tokenize", functools.partial(layout.tokens, inputs.tokenizer)),
        ("annotate", functools.partial(layout.texts, inputs.writer)),
    ):
        if missing := lacking(workspace, entries, output):
            raise OmnijarvisError(f"run `omnijarvis {stage}` first: {len(missing):,} recordings still need it")

    windows = [(entry, _kept_windows(job, inputs.writer, entry)) for entry in entries]
    shards = {fingerprint(_VERSION, inputs, refs): (split, refs) for split, refs in plan_shards(windows, settings)}
    if not shards:
        raise OmnijarvisError(
            "every window was dropped for a fault in its texts: use a stronger model, or llm.on_fault=rules"
        )
    return PackPlan(tokenizer, inputs, shards)


def _kept_windows(job: Job, writer: str, entry: Entry) -> Sequence[int]:
    if job.settings.llm.active and job.settings.llm.on_fault == "drop":
        windows = job.workspace.require(layout.texts(writer, entry.key), Texts).windows
        return [number for number, texts in enumerate(windows) if texts is not None]
    return range(window_count(entry.trunks, job.settings.corpus.window))


def pack(job: Job) -> Result:
    workspace = job.workspace
    catalog = load_catalog(workspace)
    tokenizer, inputs, shards = plan_pack(job, catalog)
    with lease(workspace, "pack"):
        pending = [(key, refs) for key, (_, refs) in shards.items() if not intact_shard(workspace, key)]
        for key, _ in pending:
            workspace.delete(layout.shard_marker(key))
        run_each(
            job,
            functools.partial(_pack_shard, workspace, inputs),
            pending,
            files_meter(job, "pack", "shards", [layout.shard_marker(key) for key, _ in pending]),
            seconds=0.04 * sum(len(refs) for _, refs in pending),
        )
        packed = [
            (split, workspace.require(layout.shard_marker(key), PackedShard)) for key, (split, _) in shards.items()
        ]
        manifest = _manifest(job, packed, tokenizer, catalog)
        workspace.save(layout.PACK, Pack(manifest, list(shards)))
    return {
        "done": len(pending),
        "reused": len(shards) - len(pending),
        "pack": manifest.id,
        "samples": manifest.samples,
        "validation_samples": sum(shard.samples for shard in manifest.shards if shard.split == "validation"),
        "bytes": sum(shard.bytes for shard in manifest.shards),
    }


def _pack_shard(workspace: Workspace, inputs: _Inputs, shard: tuple[str, list[SampleRef]]) -> None:
    key, refs = shard
    steps, ticks, texts_by_writer = 0, 0, Counter[str]()
    with workspace.create(layout.shard(key)) as file:
        with tar_writer(file) as archive:
            for ref in refs:
                rows = slice(ref.window * inputs.window, (ref.window + 1) * inputs.window)
                trunks = read_trunks(workspace, ref.recording_key, rows)
                tokens = read_tokens(workspace, inputs.tokenizer, ref.recording_key)[rows]
                texts = workspace.require(layout.texts(inputs.writer, ref.recording_key), Texts).windows[ref.window]
                assert texts is not None
                sample = sample_of(ref.recording, trunks, texts, tokens, inputs.tokenizer)
                add_member(archive, f"{ref.key}.jpg", read_observations(workspace, ref.recording_key, trunks))
                add_member(archive, f"{ref.key}.json", msgspec.json.encode(sample))
                steps += len(trunks)
                ticks += sum(len(trunk.ticks) for trunk in trunks)
                texts_by_writer.update(writers_of(sample))
        size = file.tell()
    sha256, stamp = checksum(workspace, layout.shard(key)), workspace.stamp(layout.shard(key)) or ""
    workspace.save(layout.shard_marker(key), PackedShard(len(refs), steps, ticks, texts_by_writer, size, sha256, stamp))


def _manifest(job: Job, packed: list[tuple[str, PackedShard]], tokenizer: TokenizerInfo, catalog: Catalog) -> Manifest:
    shards: list[Shard] = []
    numbers = Counter[str]()
    for split, one in packed:
        path = f"shards/interaction-{split}-{numbers[split]:06d}.tar"
        numbers[split] += 1
        shards.append(Shard(path, "interaction", split, one.samples, one.steps, one.bytes, one.sha256))
    states = Counter(entry.state for entry in catalog.entries.values())
    sources = {source for selection in recall(job.workspace).selections for source in selection.sources}
    shape = tokenizer.architecture
    return Manifest(
        id=fingerprint(tokenizer.id, [(shard.path, shard.sha256) for shard in shards])[:16],
        shards=shards,
        tokenizer=TokenizerRef(tokenizer.id, tokenizer.preset, shape.levels, shape.trunk_length),
        settings=job.settings.corpus,
        provenance=Provenance(
            sources=sorted({source.partition("?")[0].rstrip("/").rpartition("/")[2] for source in sources}),
            listed=max(catalog.listed, states.total()),
            recordings=states["ingested"],
            quarantined=states["quarantined"],
        ),
        ticks=sum(one.ticks for _, one in packed),
        texts=dict(sorted(sum((Counter(one.texts) for _, one in packed), Counter[str]()).items())),
    )
