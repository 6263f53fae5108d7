"""Have the missing shards written, and record the pack."""

import functools

from ...schemas.corpus import Pack, PackedShard
from .. import layout
from ..catalog import load_catalog
from ..job import Job, Result
from ..runner import Work, run_each
from ..shards import intact_shards
from .manifest import manifest_of
from .planning import plan_pack
from .shard import pack_shard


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
        manifest = manifest_of(job, plan, [markers[key] for key in shards], catalog)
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
