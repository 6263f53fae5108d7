"""Find the releases of a workspace, and the order in which they were published."""

import re
from typing import NamedTuple

from ..schemas.corpus import Latest, Manifest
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
