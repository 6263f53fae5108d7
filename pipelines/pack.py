"""The stage that joins observations, texts and tokens into WebDataset shards."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ..schemas.corpus import Manifest, Pack, PackedShard, Provenance, Sample, Shard, TokenizerRef
from ..schemas.errors import OmnijarvisError
from ..schemas.recordings import Catalog, Entry
from ..schemas.stored import fingerprint
from ..schemas.texts import Texts
from ..schemas.tokenizer import TokenizerInfo
from ..transforms.archives import HashingWriter, add_member, tar_writer
from ..transforms.samples import SampleRef, plan_shards, sample_of, writers_of
from . import layout
from .annotate.writers import writer_id
from .catalog import lacking, load_catalog
from .job import Job, Result
from .memory import recall
from .notes import noted
from .runner import Work, run_each
from .selection import Selected, select
from .shards import intact_shards
from .stores import Store
from .tokenizers import require_tokenizer
from .trunks import read_observations, read_tokens, read_trunks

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


def plan_pack(job: Job, catalog: Catalog, *, keep: bool = True) -> PackPlan:
    """Raises if an earlier stage has not finished. Without `keep`, it writes nothing."""
    workspace, settings = job.workspace, job.settings.corpus
    selected = select(job, "corpus", catalog, keep=keep)
    entries = [one.entry for one in selected]
    tokenizer = require_tokenizer(workspace, entries[0].trunk_length)
    inputs = _Inputs(tokenizer.id, writer_id(job.settings), settings.window)
    for stage, output in (
        ("tokenize", functools.partial(layout.tokens, inputs.tokenizer)),
        ("annotate", functools.partial(layout.texts, inputs.writer)),
    ):
        if missing := lacking(workspace, entries, output):
            raise OmnijarvisError(f"run `omnijarvis {stage}` first: {len(missing):,} recordings still need it")

    windows = list(zip(entries, _kept_windows(job, inputs.writer, selected, keep), strict=True))
    shards = {fingerprint(_VERSION, inputs, refs): (split, refs) for split, refs in plan_shards(windows, settings)}
    if not shards:
        raise OmnijarvisError(
            "every window was dropped for a fault in its texts: use a stronger model, or llm.on_fault=rules"
        )
    return PackPlan(tokenizer, inputs, shards)


def _kept_windows(job: Job, writer: str, selected: list[Selected], keep: bool) -> Sequence[list[int]]:
    """Those with a selected trunk, unless they were dropped for their texts."""
    windows = [{trunk // job.settings.corpus.window for trunk in one.trunks} for one in selected]
    if job.settings.llm.active and job.settings.llm.on_fault == "drop":

        def dropped_in(entry: Entry) -> list[int]:
            texts = job.workspace.require(layout.texts(writer, entry.key), Texts)
            return [number for number, window in enumerate(texts.windows) if window is None]

        dropped = noted(job.workspace, ("dropped", writer), [one.entry for one in selected], dropped_in, keep=keep)
        windows = [numbers.difference(lost) for numbers, lost in zip(windows, dropped, strict=True)]
    return [sorted(numbers) for numbers in windows]


def pack(job: Job) -> Result:
    workspace = job.workspace
    with workspace.lease("pack"):
        catalog = load_catalog(workspace)
        tokenizer, inputs, shards = plan_pack(job, catalog)
        markers = intact_shards(workspace, shards, workspace.load(layout.PACK, Pack))
        pending = {layout.shard_marker(key): (key, refs) for key, (_, refs) in shards.items() if key not in markers}
        workspace.delete(*pending)
        seconds = 0.04 * sum(len(refs) for _, refs in pending.values())
        run_each(job, Work("pack", "shards", functools.partial(_pack_shard, workspace, inputs), pending, seconds))
        new = workspace.overlap(lambda marker: workspace.require(marker, PackedShard), pending)
        markers |= zip((key for key, _ in pending.values()), new, strict=True)
        recordings = len({ref.recording for _, refs in shards.values() for ref in refs})
        packed = [(split, markers[key]) for key, (split, _) in shards.items()]
        manifest = _manifest(job, packed, tokenizer, catalog, recordings)
        workspace.update(layout.PACK, Pack(manifest, {key: markers[key] for key in shards}))
    return {
        "done": len(pending),
        "reused": len(shards) - len(pending),
        "pack": manifest.id,
        "samples": manifest.samples,
        "validation_samples": sum(shard.samples for shard in manifest.shards if shard.split == "validation"),
        "bytes": sum(shard.bytes for shard in manifest.shards),
    }


def _pack_shard(workspace: Store, inputs: _Inputs, shard: tuple[str, list[SampleRef]]) -> None:
    key, refs = shard
    gather = functools.partial(_gather, workspace, inputs)
    steps, ticks, texts_by_writer = 0, 0, Counter[str]()
    with workspace.create(layout.shard(key)) as file, tar_writer(hashed := HashingWriter(file)) as archive:
        for ref, (sample, image, length) in zip(refs, workspace.overlap(gather, refs), strict=True):
            add_member(archive, f"{ref.key}.jpg", image)
            add_member(archive, f"{ref.key}.json", msgspec.json.encode(sample))
            steps += len(sample.steps)
            ticks += length
            texts_by_writer.update(writers_of(sample))
    stored = workspace.stat(layout.shard(key))
    marker = PackedShard(
        len(refs),
        steps,
        ticks,
        texts_by_writer,
        hashed.tell(),
        hashed.sha256.hexdigest(),
        stored.stamp if stored else "",
    )
    workspace.save(layout.shard_marker(key), marker)


def _gather(workspace: Store, inputs: _Inputs, ref: SampleRef) -> tuple[Sample, bytes, int]:
    """A sample, its image, and how many ticks it has."""
    rows = slice(ref.window * inputs.window, (ref.window + 1) * inputs.window)
    trunks = read_trunks(workspace, ref.recording_key, rows)
    tokens = read_tokens(workspace, inputs.tokenizer, ref.recording_key)[rows]
    texts = workspace.require(layout.texts(inputs.writer, ref.recording_key), Texts).windows[ref.window]
    assert texts is not None
    sample = sample_of(ref.recording, trunks, texts, tokens, inputs.tokenizer)
    return sample, read_observations(workspace, ref.recording_key, trunks), sum(len(one.ticks) for one in trunks)


def _manifest(
    job: Job, packed: list[tuple[str, PackedShard]], tokenizer: TokenizerInfo, catalog: Catalog, recordings: int
) -> Manifest:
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
            recordings=recordings,
            quarantined=states["quarantined"],
        ),
        ticks=sum(one.ticks for _, one in packed),
        texts=dict(sorted(sum((Counter(one.texts) for _, one in packed), Counter[str]()).items())),
    )
