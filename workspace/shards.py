"""Find the shards of the current pack, for the later stages."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ..schemas.checksums import MISMATCH, sha256_of
from ..schemas.corpus import Manifest, Pack, PackedShard, Shard
from ..schemas.errors import DamagedError, OmnijarvisError
from ..schemas.quality import Accounts, RecordingAccount
from . import layout
from .job import Job
from .long_documents import read_long
from .releases import Release
from .stores import File, Store


def require_pack(workspace: Store) -> Pack:
    pack = workspace.load(layout.PACK, Pack)
    if pack is None:
        raise OmnijarvisError(f"{workspace.root} has no pack: run `omnijarvis pack` first")
    return pack


def stamps_of(key: str, marker: PackedShard) -> dict[str, str]:
    """Return the shard's files in the workspace, each with the stamp that it had when it was last found sound."""
    return dict(zip(files_of(key, marker), (marker.stamp, *marker.table_stamps), strict=True))


def files_of(key: str, shard: Shard | PackedShard) -> dict[str, str]:
    """Return the checksums of the shard's tar file and tables, by their keys in the workspace."""
    tables = {layout.shard_table(key, table.name): table.sha256 for table in shard.tables}
    return {layout.shard(key): shard.sha256} | tables


def intact_shards(job: Job, pack: Pack) -> dict[str, PackedShard]:
    """Return the markers of the pack's shards that are as they were packed.

    This takes one listing, and reads a file only if its stamp has changed.
    """
    workspace = job.workspace
    files = {f"{layout.SHARDS}/{name}": file for name, file in workspace.files(layout.SHARDS).items()}

    def marker_of(key: str) -> PackedShard | None:
        if all(
            name in files and files[name].stamp == stamp for name, stamp in stamps_of(key, pack.packed[key]).items()
        ):
            return pack.packed[key]
        marker = workspace.require(layout.shard_marker(key), PackedShard)
        return _verified(workspace, key, marker, files.get, save=not job.read_only)

    present = [key for key in pack.packed if layout.shard_marker(key) in files]
    return {key: marker for key, marker in zip(present, workspace.map(marker_of, present), strict=True) if marker}


def keep_if_intact(workspace: Store, key: str) -> bool:
    """Tell whether a shard is stored as it was packed. If it is not, its marker goes."""
    if (marker := workspace.load(layout.shard_marker(key), PackedShard)) is None:
        return False
    if _verified(workspace, key, marker, workspace.stat, save=True):
        return True
    workspace.delete(layout.shard_marker(key))
    return False


def _verified(
    workspace: Store, key: str, marker: PackedShard, stat: Callable[[str], File | None], *, save: bool
) -> PackedShard | None:
    """Return the marker with the present stamps of the shard's files, or None if one of those has changed."""
    stamps, checksums = list[str](), files_of(key, marker)
    for name, stamp in stamps_of(key, marker).items():
        if (file := stat(name)) is None or (file.stamp != stamp and workspace.checksum(name) != checksums[name]):
            return None
        stamps.append(file.stamp)
    present = replace(marker, stamp=stamps[0], table_stamps=tuple(stamps[1:]))
    if save and present != marker:
        workspace.save(layout.shard_marker(key), present)
    return present


def read_accounts(store: Store, key: str, manifest: Manifest) -> Sequence[RecordingAccount] | None:
    """Return the accounts in the order of their ids, or None unless they are those that the manifest names."""
    with suppress(FileNotFoundError), store.open(key) as file:
        if sha256_of(file) == manifest.accounts:
            return read_long(file, Accounts, "recordings", RecordingAccount, store.locate(key))[1]
    return None


def accounts_of(release: Release) -> Sequence[RecordingAccount]:
    """Return the accounts of a release, or of a pack that was opened as one."""
    folder, manifest = release
    for key in (layout.RECORDINGS, layout.accounts(manifest.accounts)):
        if (accounts := read_accounts(folder, key, manifest)) is not None:
            return accounts
    raise DamagedError({folder.locate(layout.RECORDINGS): MISMATCH})
