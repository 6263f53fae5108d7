"""The releases of a workspace, and the order in which they were published."""

from ..schemas.corpus import Latest
from . import layout
from .stores import Store


def release_history(workspace: Store) -> list[str]:
    """Their ids, the latest first. Some may have been deleted."""
    latest = workspace.load(layout.LATEST, Latest)
    return [latest.id, *latest.earlier] if latest else []


def latest_release(workspace: Store) -> str | None:
    """Its id."""
    return next((id_ for id_ in release_history(workspace)[:1] if workspace.exists(layout.manifest(id_))), None)


def make_latest(workspace: Store, release: str) -> None:
    workspace.update(layout.LATEST, Latest(release, [id_ for id_ in release_history(workspace) if id_ != release]))
