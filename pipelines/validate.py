"""The stage that reads the shards back and decides whether the pack may be published."""

import functools
from collections.abc import Sequence

import msgspec

from ..schemas.arrow import SAMPLE_ROWS
from ..schemas.corpus import Pack, Verdict
from ..schemas.errors import OmnijarvisError
from ..schemas.stored import fingerprint
from ..transforms.archives import from_parquet, to_parquet
from . import layout
from .job import Job, Result, lease
from .runner import files_meter, run_each
from .shards import checksum, intact_shard, require_pack
from .workspace import Workspace

# Raise it when a pack that passed might now fail.
_VERSION = 1


def passed_verdict(workspace: Workspace, pack: Pack) -> Verdict | None:
    """The verdict that passed this very pack, if its shards have not changed since."""
    verdict = workspace.load(layout.verdict(pack.manifest.id), Verdict)
    if verdict is None or not verdict.passed or verdict.checks != _checks(pack):
        return None
    for key, shard in zip(pack.keys, pack.manifest.shards, strict=True):
        if (marker := intact_shard(workspace, key)) is None or marker.sha256 != shard.sha256:
            return None
    return verdict


def validate(job: Job) -> Result:
    workspace = job.workspace
    pack = require_pack(workspace)
    with lease(workspace, "validate"):
        verdict, done = passed_verdict(workspace, pack), 0
        if verdict is None:
            verdict, done = _judge(job, pack)
            workspace.save(layout.verdict(pack.manifest.id), verdict)
    return {
        "done": done,
        "reused": len(pack.keys) - done,
        "pack": pack.manifest.id,
        "expectations": verdict.expectations,
        "passed": verdict.passed,
        "failures": msgspec.to_builtins(verdict.failures),
    }


def _checks(pack: Pack) -> str:
    return fingerprint(_VERSION, pack.manifest.shards, pack.manifest.tokenizer, pack.manifest.settings)


def _judge(job: Job, pack: Pack) -> tuple[Verdict, int]:
    """The verdict, and how many shards had to be read for it."""
    import pandas as pd

    workspace, levels = job.workspace, pack.manifest.tokenizer.levels
    sums, tables = {}, {}
    for key in pack.keys:
        if not workspace.exists(layout.shard(key)):
            raise OmnijarvisError(f"{workspace.path(layout.shard(key))} is missing: run `omnijarvis pack` again")
        marker = intact_shard(workspace, key)
        sums[key] = marker.sha256 if marker else checksum(workspace, layout.shard(key))
        # Rows are filed under the bytes that they were read from.
        tables[key] = layout.shard_rows(fingerprint(_VERSION, levels, sums[key]))
    pending = [(key, table) for key, table in tables.items() if not workspace.exists(table)]
    run_each(
        job,
        functools.partial(_read_back, workspace, levels),
        pending,
        files_meter(job, "validate", "shards", [table for _, table in pending]),
        seconds=0.01 * pack.manifest.samples,
    )

    samples, shards = [], []
    for key, shard in zip(pack.keys, pack.manifest.shards, strict=True):
        rows = from_parquet(workspace.read(tables[key]), SAMPLE_ROWS, str(workspace.path(tables[key]))).to_pandas()
        samples.append(rows.assign(split=shard.split))
        shards.append((shard.path, sums[key] == shard.sha256, len(rows) - shard.samples))

    from .gate import check

    expectations, failures = check(
        pack.manifest,
        pd.concat(samples, ignore_index=True),
        pd.DataFrame(shards, columns=["key", "checksum_matches", "miscount"]),
    )
    return Verdict(_checks(pack), expectations, failures), len(pending)


def _read_back(workspace: Workspace, levels: Sequence[int], shard: tuple[str, str]) -> None:
    from ..transforms.readback import sample_rows

    key, table = shard
    with workspace.open(layout.shard(key)) as file:
        workspace.write(table, to_parquet(list(sample_rows(file, levels)), SAMPLE_ROWS))
