"""Turn the sources that a user names into listed recordings."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..runtime.spooled import HashedSet, SpooledList
from ..schemas.errors import OmnijarvisError, UsageError, for_user
from ..schemas.recordings import Listing, Selection
from ..transforms.recordings.siblings import pair_siblings
from ..workspace.job import Job
from ..workspace.remembered import located
from .alone import as_accepted
from .base import Source
from .buckets import BucketSource
from .folders import FolderSource
from .hub import HubSource
from .indexes import PUBLIC_INDEXES, IndexSource
from .minestudio import MineStudioSource

_log = logging.getLogger(__name__)


# The first one that handles a location gets it.
SOURCES: list[Source] = [
    HubSource(),
    MineStudioSource(),
    IndexSource(),
    BucketSource(),
    FolderSource(),
]


def source_for(location: str) -> Source:
    if kind := next((kind for kind in SOURCES if kind.handles(location)), None):
        return kind
    names = ", ".join(PUBLIC_INDEXES)
    raise UsageError(
        f"unknown source {location!r}: give a path, an http, https, s3, gs, az or hf URL, or one of {names}"
    )


class Found(NamedTuple):
    # What each selection's sources hold, before its filters.
    groups: list[tuple[Selection, Sequence[Listing]]]
    # False if a source could not be read: what it held may still exist.
    whole: bool


def list_sources(job: Job, selections: Sequence[Selection], new: set[str]) -> Found:
    """List each selection. A `new` source must hold recordings, while one that the workspace knows may have gone."""
    groups, whole = [], True
    for selection in selections:
        listings = SpooledList(Listing)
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
            if repeats := len(found) - len(HashedSet(found)):
                _log.warning("%s lists the same file again %d times; each counts once", source, repeats)
            listings.extend(found)
        groups.append((selection, listings))
    paired = pair_siblings(listing for _, listings in groups for listing in listings)

    def settled(listings: Sequence[Listing]) -> Sequence[Listing]:
        own = (pair for listing in listings for pair in (listing.missing and paired.get(listing)) or [listing])
        return SpooledList(Listing, (as_accepted(one, job.settings.ingest, job.sources.to_fetch) for one in own))

    return Found([(selection, settled(listings)) for selection, listings in groups], whole)


def _list_source(job: Job, source: str) -> Sequence[Listing]:
    location = located(source, job.workspace)
    return SpooledList(Listing, source_for(location).list_recordings(location, job.settings.ingest))


def came_from(job: Job, source: str) -> Callable[[Listing], bool]:
    """Return a test for whether a listing came from this source, which may have gone."""
    try:
        listed = HashedSet(listing.location for listing in _list_source(job, source))
    except (OmnijarvisError, OSError) as error:
        # What an index listed may lie anywhere.
        if source.lower().endswith(".json") or source in PUBLIC_INDEXES:
            raise OmnijarvisError(f"{for_user(error)}; it is needed to tell which recordings are its own") from None
        listed = ()
    place = located(source, job.workspace)
    return lambda listing: any(
        file in listed or file == place or file.startswith(f"{place}/") for file in (listing.video, listing.log)
    )
