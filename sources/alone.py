"""Decide which listed recordings are read without their video, or without their log."""

from collections.abc import Container

from msgspec.structs import replace

from ..schemas.recordings import Listing
from ..schemas.settings import IngestSettings
from ..workspace.stores import is_url
from .hub import is_on_hub


def _is_download(location: str) -> bool:
    """Tell whether a file is at a public place, and not on the user's own disk or in their bucket."""
    return is_url(location) or is_on_hub(location)


def as_accepted(listing: Listing, settings: IngestSettings, to_fetch: Container[str]) -> Listing:
    """Return the listing as the settings take it. The videos of the recordings named in `to_fetch` do not wait."""
    if listing.ambiguity:
        return listing
    if settings.videos_alone and listing.missing == listing.log:
        return replace(listing, missing=None, lacks="log", stamp=f"{listing.stamp} without log")
    waits = listing.complete and _is_download(listing.video) and listing.id not in to_fetch
    if settings.logs_alone and (waits or listing.missing == listing.video):
        size = listing.log_size if waits else listing.size
        return replace(listing, missing=None, lacks="video", size=size, stamp=f"{listing.stamp} without video")
    return listing
