"""The stage that turns a pack that has passed into a release."""

import functools
import hashlib
from pathlib import Path

from ..schemas.corpus import Pack, Shard
from ..schemas.errors import OmnijarvisError
from ..schemas.stored import Pointer
from ..transforms.card import dataset_card
from . import layout
from .job import Job, Result, lease
from .runner import files_meter, run_each
from .shards import checksum, require_pack
from .validate import passed_verdict
from .workspace import Workspace

MANIFEST = "manifest.json"


def latest_release(workspace: Workspace) -> Path | None:
    pointer = workspace.load(layout.LATEST, Pointer)
    if pointer is None or not workspace.exists(f"{layout.release(pointer.id)}/{MANIFEST}"):
        return None
    return workspace.path(layout.release(pointer.id))


def publish(job: Job) -> Result:
    workspace = job.workspace
    pack = require_pack(workspace)
    folder = layout.release(pack.manifest.id)
    with lease(workspace, "publish"):
        if passed_verdict(workspace, pack) is None:
            raise OmnijarvisError(f"pack {pack.manifest.id} has not passed the gate: run `omnijarvis validate`")
        # A shard is copied whole or not at all, so one that is there has been checked.
        pending = [
            (key, shard)
            for key, shard in zip(pack.keys, pack.manifest.shards, strict=True)
            if not workspace.exists(f"{folder}/{shard.path}")
        ]
        run_each(
            job,
            functools.partial(_copy_shard, workspace, folder),
            pending,
            files_meter(job, "publish", "shards", [f"{folder}/{shard.path}" for _, shard in pending]),
            seconds=sum(shard.bytes for _, shard in pending) / 3e8,
        )
        new = not workspace.exists(f"{folder}/{MANIFEST}")
        if new:
            _finish(workspace, folder, pack)
        workspace.save(layout.LATEST, Pointer(pack.manifest.id))
    return {"done": int(new), "reused": int(not new), "release": str(workspace.path(folder))}


def _copy_shard(workspace: Workspace, folder: str, item: tuple[str, Shard]) -> None:
    key, shard = item
    digest = hashlib.sha256()
    with workspace.open(layout.shard(key)) as source, workspace.create(f"{folder}/{shard.path}") as target:
        while chunk := source.read(1 << 20):
            digest.update(chunk)
            target.write(chunk)
        if digest.hexdigest() != shard.sha256:
            workspace.delete(layout.shard_marker(key))
            path = workspace.path(layout.shard(key))
            raise OmnijarvisError(f"{path} has changed since it was validated: run `omnijarvis run` again")


def _finish(workspace: Workspace, folder: str, pack: Pack) -> None:
    manifest = pack.manifest
    for name in layout.TOKENIZER_FILES:
        workspace.copy(f"{layout.tokenizer(manifest.tokenizer.id)}/{name}", f"{folder}/tokenizer/{name}")
    workspace.write(f"{folder}/README.md", dataset_card(manifest).encode())
    others = [*(f"tokenizer/{name}" for name in layout.TOKENIZER_FILES), "README.md"]
    sums = {shard.path: shard.sha256 for shard in manifest.shards}
    sums |= {path: checksum(workspace, f"{folder}/{path}") for path in others}
    workspace.write(f"{folder}/SHA256SUMS", "".join(f"{sha256}  {path}\n" for path, sha256 in sums.items()).encode())
    workspace.save(f"{folder}/{MANIFEST}", manifest)
