"""Load what the gate has stored: the rows that were read back from each shard, and the verdict on a pack."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from ..schemas.corpus import Manifest, Pack, PackedShard, Shard, Subset
from ..schemas.quality import Verdict
from ..schemas.stored import fingerprint
from ..transforms.corpus.archives import from_parquet
from ..transforms.game import contradictions
from ..transforms.grounding import check
from ..transforms.qa.suite import suite_id
from ..transforms.quality import checks, readback
from ..transforms.quality.rows import SAMPLE_ROWS
from ..transforms.text.kinds import KINDS
from . import layout
from .job import Job
from .releases import release_history
from .shards import files_of, intact_shards, require_pack
from .stores import Store


class ShardFile(NamedTuple):
    key: str
    subset: Subset
    # Changes with its bytes and those of its tables: it is made of their checksums if those are known, or else stamps.
    state: str
    # Whether their stamps suggest that they are as they were packed.
    trusted: bool = False
    # The keys of its tables, in the manifest's order.
    tables: tuple[str, ...] = ()


def sound_state(shard: Shard) -> str:
    return " ".join(file.sha256 for file in shard.files().values())


def reading_key(manifest: Manifest, subset: Subset, state: str) -> str:
    if subset in ("interaction", "play"):
        return fingerprint(readback.VERSION, check.VERSION, list(KINDS), manifest.tokenizer.levels, state)
    return fingerprint(readback.VERSION, contradictions.VERSION, list(KINDS), suite_id(), subset, state)


def load_rows(workspace: Store, manifest: Manifest, shards: Sequence[ShardFile], *columns: str) -> Iterator[pa.Table]:
    """Yield one table for each shard, with these `columns` or else with all."""

    def load(shard: ShardFile) -> pa.Table:
        key = layout.shard_rows(reading_key(manifest, shard.subset, shard.state))
        return from_parquet(workspace.read(key), SAMPLE_ROWS, workspace.locate(key), list(columns) or None)

    return workspace.map(load, shards)


def unread_shards(workspace: Store, manifest: Manifest, shards: Sequence[ShardFile]) -> list[int]:
    """Return the numbers of the shards whose rows are not stored."""
    present, keys = (
        workspace.listing(layout.CHECKS),
        (reading_key(manifest, shard.subset, shard.state) for shard in shards),
    )
    return [
        number
        for number, key in enumerate(keys)
        if layout.shard_reading(key) not in present or layout.shard_rows(key) not in present
    ]


class PackState(NamedTuple):
    """This is a pack as it lies in the workspace now, with all else that its verdict depends on."""

    pack: Pack
    intact: dict[str, PackedShard]
    shards: list[ShardFile]
    previous: str | None
    checks: str


def pack_state(job: Job) -> PackState:
    workspace, pack = job.workspace, require_pack(job.workspace)
    intact = intact_shards(job, pack)

    def file_of(key: str, shard: Shard) -> ShardFile:
        files = files_of(key, shard)
        trusted = key in intact and files_of(key, intact[key]) == files
        state = (
            sound_state(shard) if trusted else f"{key} {[file and file.stamp for file in map(workspace.stat, files)]}"
        )
        return ShardFile(layout.shard(key), shard.subset, state, trusted, tuple(files)[1:])

    shards = [file_of(key, shard) for key, shard in pack.shards()]
    previous = next((id_ for id_ in release_history(workspace) if id_ != pack.manifest.id), None)
    readings = [reading_key(pack.manifest, shard.subset, shard.state) for shard in shards]
    basis = fingerprint(checks.VERSION, pack.manifest, readings, job.settings.gate, previous)
    return PackState(pack, intact, shards, previous, basis)


def stored_verdict(workspace: Store, state: PackState) -> Verdict | None:
    """Return the stored verdict on this very pack, if nothing has changed since."""
    verdict = workspace.load(layout.verdict(state.pack.manifest.id), Verdict)
    stands = verdict is not None and verdict.checks == state.checks and workspace.exists(layout.data_docs(verdict.pack))
    return verdict if stands else None
