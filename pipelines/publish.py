"""The stage that turns a pack that has passed into a release."""

import functools
import hashlib

from ..schemas.corpus import Manifest, PackedShard
from ..schemas.errors import OmnijarvisError
from ..schemas.quality import Verdict
from ..transforms.card import dataset_card
from . import layout
from .gate.stage import open_case, standing_verdict
from .job import Job, Result
from .progress import progress_bar
from .releases import make_latest
from .stores import Store


def publish(job: Job) -> Result:
    """It only copies, and a bucket does that by itself, so it starts no pipeline."""
    workspace = job.workspace
    with workspace.lease("publish"):
        case = open_case(job)
        pack, intact, verdict = case.pack, case.intact, standing_verdict(workspace, case)
        folder = layout.release(pack.manifest.id)
        if verdict is None or not verdict.passed or len(intact) < len(pack.packed):
            raise OmnijarvisError(f"pack {pack.manifest.id} has not passed the gate: run `omnijarvis validate`")
        # A shard is copied whole or not at all, so one that is there has been checked.
        present = workspace.files(folder)
        pending = [(key, intact[key], f"{folder}/{one.path}") for key, one in pack.shards() if one.path not in present]
        if pending:
            copy = functools.partial(_copy_in_bucket if workspace.remote else _copy_on_disk, workspace)
            with progress_bar("publish", len(pending), "shards") as advance:
                for number, _ in enumerate(workspace.overlap(lambda one: copy(*one), pending), 1):
                    advance(number)
        new = layout.MANIFEST not in present
        if new:
            _finish(workspace, folder, pack.manifest, verdict)
        make_latest(workspace, pack.manifest.id)
    return {"done": int(new), "reused": int(not new), "release": workspace.locate(folder)}


def _copy_on_disk(workspace: Store, key: str, marker: PackedShard, target: str) -> None:
    digest = hashlib.sha256()
    with workspace.open(layout.shard(key)) as source, workspace.create(target) as file:
        while chunk := source.read(1 << 20):
            digest.update(chunk)
            file.write(chunk)
        if digest.hexdigest() != marker.sha256:
            raise _changed(workspace, key)


def _copy_in_bucket(workspace: Store, key: str, marker: PackedShard, target: str) -> None:
    workspace.copy(layout.shard(key), target)
    # A bucket's stamp is a checksum of the content.
    if (source := workspace.stat(layout.shard(key))) is None or source.stamp != marker.stamp:
        workspace.delete(target)
        raise _changed(workspace, key)


def _changed(workspace: Store, key: str) -> OmnijarvisError:
    workspace.delete(layout.shard_marker(key))
    location = workspace.locate(layout.shard(key))
    return OmnijarvisError(f"{location} has changed since it was validated: run `omnijarvis run` again")


def _finish(workspace: Store, folder: str, manifest: Manifest, verdict: Verdict) -> None:
    tokenizer = {name: f"{layout.OWN_TOKENIZER}/{name}" for name in layout.TOKENIZER_FILES}
    for name, path in tokenizer.items():
        workspace.copy(f"{layout.tokenizer(manifest.tokenizer.id)}/{name}", f"{folder}/{path}")
    workspace.copy(layout.accounts(manifest.accounts), f"{folder}/{layout.RECORDINGS}")
    workspace.save(f"{folder}/{layout.QUALITY}", verdict)
    workspace.write(f"{folder}/README.md", dataset_card(manifest, verdict).encode())
    others = [*tokenizer.values(), layout.RECORDINGS, layout.QUALITY, "README.md"]
    sums = {shard.path: shard.sha256 for shard in manifest.shards}
    sums |= {path: workspace.checksum(f"{folder}/{path}") for path in others}
    workspace.write(f"{folder}/SHA256SUMS", "".join(f"{sha256}  {path}\n" for path, sha256 in sums.items()).encode())
    workspace.save(f"{folder}/{layout.MANIFEST}", manifest)
