"""Find the releases of a workspace, and the order in which they were published."""

import re
from typing import NamedTuple

from msgspec.structs import astuple, replace

from ..schemas.corpus import Latest, Manifest, Pack, Shard
from ..schemas.errors import OmnijarvisError, UsageError
from . import layout
from .stores import Store, open_store

RELEASE_ID = re.compile(r"[0-9a-f]{16}")


class Release(NamedTuple):
    folder: Store
    manifest: Manifest


def open_release(workspace: Store, name: str | None) -> Release:
    """Open a release by its location or by its id in the workspace, or else the workspace's latest."""
    if name is None and (name := latest_release(workspace)) is None:
        raise OmnijarvisError(f"{workspace.root} has no release: run `omnijarvis run` first")
    is_own = RELEASE_ID.fullmatch(name) and workspace.exists(layout.manifest(name))
    folder = workspace.below(layout.release(name)) if is_own else open_store(name)
    if (manifest := folder.load(layout.MANIFEST, Manifest)) is None:
        raise UsageError(f"{folder.root} is not a release: it has no {layout.MANIFEST}")
    return Release(folder, manifest)


class _PackedShard(Shard, frozen=True):
    def table_path(self, table: str) -> str:
        return layout.shard_table(self.stem, table)


def unpublished_pack(workspace: Store) -> Release | None:
    """Open the workspace's pack as if it were a release, unless it is one."""
    if (pack := workspace.load(layout.PACK, Pack)) is None or workspace.exists(layout.manifest(pack.manifest.id)):
        return None
    shards = [_PackedShard(layout.shard(key), *astuple(shard)[1:]) for key, shard in pack.shards()]
    return Release(workspace, replace(pack.manifest, shards=shards))


def open_to_inspect(workspace: Store, name: str | None) -> Release:
    """Open a release, or else the pack if it is named or there is no release: it may have failed the gate."""
    is_wanted = latest_release(workspace) is None if name is None else RELEASE_ID.fullmatch(name)
    pack = unpublished_pack(workspace) if is_wanted else None
    return pack if pack and name in (None, pack.manifest.id) else open_release(workspace, name)


def require_play(release: Release) -> None:
    if not release.manifest.of_kind("play"):
        raise UsageError(
            f"{release.folder.root} has no subset `play`, which holds the frames and their actions: "
            "`omnijarvis run --set corpus.frames=true` in its workspace makes a release that has"
        )


def release_history(workspace: Store) -> list[str]:
    """Return the releases' ids, the latest first. Some may have been deleted."""
    latest = workspace.load(layout.LATEST, Latest)
    return [latest.id, *latest.earlier] if latest else []


def latest_release(workspace: Store) -> str | None:
    """Return the id of the latest release, if there is one."""
    return next((id_ for id_ in release_history(workspace)[:1] if workspace.exists(layout.manifest(id_))), None)


def make_latest(workspace: Store, release: str) -> None:
    workspace.update(layout.LATEST, Latest(release, [id_ for id_ in release_history(workspace) if id_ != release]))
