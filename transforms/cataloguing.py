"""Compare what the sources list with what the catalog holds, to find what ingest has to do."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from ..schemas.recordings import Catalog, Entry, Listing
from ..schemas.settings import TRUNK_LENGTHS, IngestSettings
from ..schemas.stored import fingerprint
from .selecting import Chosen

# Raise it when the same files would give other trunks. Recordings whose source has gone cannot be cut again, so
# that needs a migration for them.
_INGEST_VERSION = 1


class Pending(NamedTuple):
    listing: Listing
    # The fingerprint of its content, if the files were read before and have not changed.
    digest: str | None


def output_key(listing: Listing, digest: str, settings: IngestSettings) -> str:
    return fingerprint(digest, _shape(listing, settings))


def possible_keys(entry: Entry) -> list[str]:
    """The keys of outputs that a recording may yet need.

    If it could not be cut with new settings, as when its source has gone, going back to the old ones restores it.
    """
    if entry.state == "ingested" or entry.digest is None:
        return [entry.key]
    shapes = [IngestSettings(length, keep_idle) for length in TRUNK_LENGTHS for keep_idle in (False, True)]
    return [output_key(entry.listing, entry.digest, shape) for shape in shapes]


def attempt_of(listing: Listing, settings: IngestSettings) -> str:
    return fingerprint(listing.stamp, _shape(listing, settings))


def _shape(listing: Listing, settings: IngestSettings) -> tuple[object, ...]:
    """All that shapes a recording's outputs, apart from its files."""
    return (
        _INGEST_VERSION,
        listing.id,
        listing.version,
        listing.task,
        settings.trunk_length,
        settings.keep_idle,
    )


def set_aside(catalog: Catalog, unwanted: Callable[[Listing], bool]) -> Catalog:
    """`reconcile` takes back those that another source lists too."""
    gone = {id_: entry for id_, entry in catalog.entries.items() if unwanted(entry.listing)}
    kept = {id_: entry for id_, entry in catalog.entries.items() if id_ not in gone}
    return replace(catalog, entries=kept, set_aside=catalog.set_aside | gone)


def reconcile(
    old: Catalog, chosen: Chosen, settings: IngestSettings, *, stored: set[str], retry: bool, whole: bool
) -> tuple[Catalog, list[Pending]]:
    """The catalog without the pending work, and that work.

    `stored` has the output keys with all their files. `whole` says that every source could be listed.
    """
    known = old.set_aside | old.entries
    listings = {listing.id: listing for listing in chosen.selected}
    duplicates = list(chosen.duplicates)
    locations = {listing.location for listing in chosen.selected}
    locations |= {listing.location for listing, _ in duplicates}
    former_duplicates = {entry.listing.location for entry in old.duplicates}
    for id_, entry in old.entries.items():
        listing = listings.get(id_)
        if listing is None:
            # Its source has gone. What was read from it stays; a mere complaint about it goes.
            if id_ not in chosen.listed and entry.listing.location not in locations and (entry.digest or not whole):
                listings[id_] = entry.listing
        elif entry.digest and not listing.complete:
            listings[id_] = entry.listing
        elif entry.digest and listing.location in former_duplicates and entry.listing.location not in locations:
            listings[id_] = entry.listing
            duplicates.append((listing, entry.listing))

    entries, pending = {}, []
    for id_, listing in listings.items():
        entry = known.get(id_)
        if entry is None:
            pending.append(Pending(listing, None))
            continue
        settled = entry.key in stored if entry.state == "ingested" else not (entry.passing or retry)
        if settled and entry.attempt == attempt_of(listing, settings):
            entries[id_] = replace(entry, listing=listing)
        else:
            # It keeps its place until the new outcome is in, so that an interrupted run loses nothing.
            entries[id_] = entry
            pending.append(Pending(listing, entry.digest if entry.listing.stamp == listing.stamp else None))
    catalog = Catalog(
        entries=entries,
        duplicates=[_duplicate(listing, listings[winner.id]) for listing, winner in duplicates],
        set_aside={id_: entry for id_, entry in known.items() if id_ not in listings and entry.digest},
        listed=len(chosen.listed | listings.keys()),
    )
    return catalog, pending


def _duplicate(listing: Listing, winner: Listing) -> Entry:
    return Entry(listing, "duplicate", f"{listing.location} has the same id as {winner.location}, which counts")
