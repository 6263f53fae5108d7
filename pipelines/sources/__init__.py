"""Turn the sources that a user names into listed recordings."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...schemas.errors import OmnijarvisError, for_user
from ...schemas.recordings import Listing, Selection
from ..job import Job
from ..stores import Store, is_bucket
from .buckets import list_bucket
from .folders import list_path
from .indexes import PUBLIC_INDEXES, is_remote, list_index

_log = logging.getLogger(__name__)


class Found(NamedTuple):
    # What each selection's sources hold, before its filters.
    groups: list[tuple[Selection, list[Listing]]]
    # False if a source could not be read: what it held may still exist.
    whole: bool


def list_sources(job: Job, selections: Sequence[Selection], new: set[str]) -> Found:
    """A `new` source must exist and hold recordings. One that the workspace knows may have gone."""
    groups, whole = [], True
    for selection in selections:
        listings = []
        for source in selection.sources:
            try:
                found = _list_source(job, source)
            except (OmnijarvisError, OSError) as error:
                if source in new:
                    raise
                _log.warning("%s; what was ingested from it is kept", for_user(error))
                found, whole = [], False
            if not found and source in new:
                raise OmnijarvisError(f"no recordings in {source}: a recording is NAME.mp4 with NAME.jsonl beside it")
            if repeats := len(found) - len(set(found)):
                _log.warning("%s lists the same file again %d times; each counts once", source, repeats)
            listings += found
        groups.append((selection, listings))
    return Found(groups, whole)


def _list_source(job: Job, source: str) -> list[Listing]:
    source = located(source, job.workspace)
    if is_bucket(source) and not source.lower().endswith(".json"):
        return list_bucket(source)
    if is_remote(source):
        return list_index(source, job.settings.ingest)
    path = Path(source)
    if path.suffix.lower() == ".json" and path.is_file():
        return list_index(str(path), job.settings.ingest)
    return list_path(path)


def came_from(job: Job, source: str) -> Callable[[Listing], bool]:
    """Tells the recordings of a source, which may have gone."""
    try:
        listed = {one.location for one in _list_source(job, source)}
    except (OmnijarvisError, OSError) as error:
        # What an index listed may lie anywhere.
        if source.lower().endswith(".json") or source in PUBLIC_INDEXES:
            raise OmnijarvisError(f"{for_user(error)}; it is needed to tell which recordings are its own") from None
        listed = set()
    place = located(source, job.workspace)
    return lambda one: one.location in listed or place in (one.video, one.log) or one.video.startswith(f"{place}/")


def located(source: str, workspace: Store) -> str:
    """A source inside the workspace is remembered relative to it, and moves with it."""
    return source if is_remote(source) or source.startswith("/") else workspace.locate(source)


def canonical(source: str, workspace: Store) -> str:
    """The form in which a source is remembered: the same from any working directory."""
    if is_bucket(source):
        return source.rstrip("/").removeprefix(workspace.locate(""))
    if is_remote(source):
        return source
    path = Path(source).expanduser()
    # A link to a file is not followed: its log lies beside the link.
    path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
    return str(path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path)
