"""Turn a pack that has passed the gate into a release."""

import hashlib
from functools import partial
from typing import NamedTuple

from ...runtime.progress import progress_bar
from ...schemas.checksums import MISMATCH
from ...schemas.corpus import Manifest
from ...schemas.errors import DamagedError, OmnijarvisError
from ...schemas.quality import Verdict
from ...schemas.results import PublishResult
from ...schemas.stored import encode
from ...transforms.corpus.card import dataset_card
from ...workspace import layout
from ...workspace.catalog import CatalogView
from ...workspace.checks import pack_state, stored_verdict
from ...workspace.job import Job
from ...workspace.releases import latest_release, make_latest
from ...workspace.shards import require_pack, stamps_of
from ...workspace.stores import Store
from ...workspace.tokenizers import CONFIG, WEIGHTS, tokenizer_in
from . import StageFunctions


def _copy_small_files(workspace: Store, folder: str, manifest: Manifest) -> dict[str, str]:
    """Copy the tokenizer and the accounts into a release. Return their checksums by their paths there."""
    source = workspace.below(layout.tokenizer(manifest.tokenizer.id))
    if (tokenizer := tokenizer_in(source)) is None or tokenizer.info.id != manifest.tokenizer.id:
        raise OmnijarvisError(f"{source.root} no longer holds the pack's tokenizer: bring it back with --tokenizer")
    files = {
        f"{layout.OWN_TOKENIZER}/{WEIGHTS}": tokenizer.weights(),
        f"{layout.OWN_TOKENIZER}/{CONFIG}": source.read(CONFIG),
    }
    _copy_verified(workspace, layout.accounts(manifest.accounts), manifest.accounts, f"{folder}/{layout.RECORDINGS}")
    return _write_files(workspace, folder, files) | {layout.RECORDINGS: manifest.accounts}


def _write_files(workspace: Store, folder: str, files: dict[str, bytes]) -> dict[str, str]:
    for path, data in files.items():
        workspace.write(f"{folder}/{path}", data)
    return {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}


def _copy_verified(workspace: Store, key: str, sha256: str, target: str) -> None:
    digest = hashlib.sha256()
    with workspace.open(key) as source, workspace.create(target) as file:
        while chunk := source.read(1 << 20):
            digest.update(chunk)
            file.write(chunk)
        if digest.hexdigest() != sha256:
            raise DamagedError({workspace.locate(key): MISMATCH})


def _shareable(job: Job) -> dict[str, str]:
    """Return the latest release's shards and tables by their checksums, if a new release may share them."""
    latest = latest_release(job.workspace) if job.settings.corpus.sharding == "append" else None
    shards = job.workspace.require(layout.manifest(latest), Manifest).shards if latest else ()
    files = (pair for shard in shards for pair in shard.files().items())
    return {file.sha256: f"{layout.release(latest or '')}/{path}" for path, file in files}


class _Copy(NamedTuple):
    source: str
    sha256: str
    stamp: str
    target: str


def _copy_on_disk(workspace: Store, shareable: dict[str, str], copy: _Copy) -> None:
    # A release never shares the workspace's own file, and takes an earlier release's only if that is still sound.
    twin = shareable.get(copy.sha256)
    sound = twin and workspace.exists(twin) and workspace.checksum(twin) == copy.sha256
    if not (twin and sound and workspace.share(twin, copy.target)):
        _copy_verified(workspace, copy.source, copy.sha256, copy.target)


def _copy_in_bucket(workspace: Store, copy: _Copy) -> None:
    workspace.copy(copy.source, copy.target)
    # A bucket's stamp changes whenever the content does.
    if (source := workspace.stat(copy.source)) is None or source.stamp != copy.stamp:
        workspace.delete(copy.target)
        raise DamagedError({workspace.locate(copy.source): MISMATCH})


def _finish(workspace: Store, folder: str, manifest: Manifest, verdict: Verdict, others: dict[str, str]) -> None:
    files = {layout.QUALITY: encode(verdict), "README.md": dataset_card(manifest, verdict).encode()}
    sums = {path: file.sha256 for shard in manifest.shards for path, file in shard.files().items()}
    sums |= others | _write_files(workspace, folder, files)
    workspace.write(f"{folder}/SHA256SUMS", "".join(f"{sha256}  {path}\n" for path, sha256 in sums.items()).encode())
    workspace.check_leases()
    workspace.save(f"{folder}/{layout.MANIFEST}", manifest)


def copy_to_release(job: Job) -> tuple[str, bool]:
    """Copy the pack into a release, and return its id and whether it is new. This starts no pipeline."""
    workspace = job.workspace
    state = pack_state(job)
    pack, intact, verdict = state.pack, state.intact, stored_verdict(workspace, state)
    folder = layout.release(pack.manifest.id)
    if verdict is None or not verdict.passed or len(intact) < len(pack.packed):
        raise OmnijarvisError(f"pack {pack.manifest.id} has not passed the gate: run `omnijarvis validate`")
    # A file is copied whole or not at all, so one that is there has been checked, unless it was cut short since.
    sizes = {path: file.size for path, file in workspace.files(folder).items()}
    pending = [
        _Copy(source, file.sha256, stamp, f"{folder}/{path}")
        for key, shard in pack.shards()
        for (source, stamp), (path, file) in zip(
            stamps_of(key, intact[key]).items(), shard.files().items(), strict=True
        )
        if sizes.get(path) != file.bytes
    ]
    new = layout.MANIFEST not in sizes
    # They come first, since nothing can make a damaged tokenizer again.
    others = _copy_small_files(workspace, folder, pack.manifest) if new else {}
    if pending:
        copy = (
            partial(_copy_in_bucket, workspace)
            if workspace.remote
            else partial(_copy_on_disk, workspace, _shareable(job))
        )
        with progress_bar("publish", len(pending), "files") as advance:
            for number, _ in enumerate(workspace.map(copy, pending), 1):
                advance(number)
    if new:
        _finish(workspace, folder, pack.manifest, verdict, others)
    return pack.manifest.id, new


def publish(job: Job) -> PublishResult:
    id_, new = copy_to_release(job)
    make_latest(job.workspace, id_)
    return PublishResult(done=int(new), reused=int(not new), release=job.workspace.locate(layout.release(id_)))


def _is_up_to_date(job: Job, _: CatalogView) -> bool:
    return latest_release(job.workspace) == require_pack(job.workspace).manifest.id


FUNCTIONS = StageFunctions(publish, _is_up_to_date)
