"""The stage that reads the shards back and decides whether the pack may be published."""

import functools
from collections.abc import Sequence

import msgspec

from ..schemas.arrow import SAMPLE_ROWS
from ..schemas.corpus import Manifest, Pack, PackedShard, Verdict
from ..schemas.errors import OmnijarvisError
from ..schemas.stored import fingerprint
from ..transforms.archives import from_parquet, to_parquet
from . import layout
from .job import Job, Result
from .runner import Work, run_each
from .shards import checksum, intact_shards, require_pack
from .stores import Store

# Raise it when a pack that passed might now fail.
_VERSION = 1


def passed_verdict(workspace: Store, pack: Pack, intact: dict[str, PackedShard]) -> Verdict | None:
    """The verdict that passed this very pack, if its shards have not changed since."""
    verdict = workspace.load(layout.verdict(pack.manifest.id), Verdict)
    if verdict is None or not verdict.passed or verdict.checks != _checks(pack):
        return None
    return verdict if all(key in intact and intact[key].sha256 == one.sha256 for key, one in pack.shards()) else None


def check_files(manifest: Manifest) -> list[str]:
    """What the gate has stored about a pack."""
    return [layout.verdict(manifest.id), *(_rows_key(manifest, shard.sha256) for shard in manifest.shards)]


def _rows_key(manifest: Manifest, sha256: str) -> str:
    """Rows are filed under the bytes that they were read from."""
    return layout.shard_rows(fingerprint(_VERSION, manifest.tokenizer.levels, sha256))


def validate(job: Job) -> Result:
    workspace = job.workspace
    with workspace.lease("validate"):
        pack = require_pack(workspace)
        intact = intact_shards(workspace, pack.packed, pack)
        verdict, done = passed_verdict(workspace, pack, intact), 0
        if verdict is None:
            verdict, done = _judge(job, pack, intact)
            workspace.save(layout.verdict(pack.manifest.id), verdict)
    return {
        "done": done,
        "reused": len(pack.packed) - done,
        "pack": pack.manifest.id,
        "expectations": verdict.expectations,
        "passed": verdict.passed,
        "failures": msgspec.to_builtins(verdict.failures),
    }


def _checks(pack: Pack) -> str:
    return fingerprint(_VERSION, pack.manifest.shards, pack.manifest.tokenizer, pack.manifest.settings)


def _judge(job: Job, pack: Pack, intact: dict[str, PackedShard]) -> tuple[Verdict, int]:
    """The verdict, and how many shards had to be read for it."""
    import pandas as pd

    workspace, levels = job.workspace, pack.manifest.tokenizer.levels
    sums, tables = {}, {}
    for key in pack.packed:
        if key not in intact and not workspace.exists(layout.shard(key)):
            raise OmnijarvisError(f"{workspace.locate(layout.shard(key))} is missing: run `omnijarvis pack` again")
        sums[key] = intact[key].sha256 if key in intact else checksum(workspace, layout.shard(key))
        tables[key] = _rows_key(pack.manifest, sums[key])
    present = {f"{layout.CHECKS}/{name}" for name in workspace.names(layout.CHECKS)}
    pending = {table: (key, table) for key, table in tables.items() if table not in present}
    function = functools.partial(_read_back, workspace, levels)
    run_each(job, Work("validate", "shards", function, pending, 0.01 * pack.manifest.samples))

    samples, shards = [], []
    for key, shard in pack.shards():
        rows = from_parquet(workspace.read(tables[key]), SAMPLE_ROWS, workspace.locate(tables[key])).to_pandas()
        samples.append(rows.assign(split=shard.split))
        shards.append((shard.path, sums[key] == shard.sha256, len(rows) - shard.samples))

    from .gate import check

    expectations, failures = check(
        pack.manifest,
        pd.concat(samples, ignore_index=True),
        pd.DataFrame(shards, columns=["key", "checksum_matches", "miscount"]),
    )
    return Verdict(_checks(pack), expectations, failures), len(pending)


def _read_back(workspace: Store, levels: Sequence[int], shard: tuple[str, str]) -> None:
    from ..transforms.readback import sample_rows

    key, table = shard
    with workspace.open(layout.shard(key)) as file:
        workspace.write(table, to_parquet(list(sample_rows(file, levels)), SAMPLE_ROWS))
