"""Compare what the sources list with what the catalog holds, to find what ingest has to do.

A listed recording is matched to its entry by the path of its video, never by its name alone.
"""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ...schemas.recordings import Catalog, Entry, Listing
from ...schemas.settings import IngestSettings
from .identities import under_free_ids, with_id
from .names import is_vpt_name, name_of
from .output_keys import INGEST_VERSION, was_tried
from .selection import Chosen


class Pending(NamedTuple):
    listing: Listing
    # What was ingested from these paths before, if anything was.
    before: Entry | None = None
    # Whether its stored trunks are damaged, and must be cut again though they are there.
    damaged: bool = False


class Rules(NamedTuple):
    """These decide whether an earlier outcome still holds."""

    settings: IngestSettings
    # The output keys that have all their files.
    stored: Container[str]
    # Whether lasting faults are tried again, and whether a URL is downloaded again for a newer version of ingest.
    retry: bool = False
    recut: bool = False
    # The videos that this command has tried already.
    tried: Container[str] = ()


def is_resized(pending: Pending, settings: IngestSettings) -> bool:
    """Tell whether a recording is cut again only because its frames are to have another size."""
    before = pending.before
    if before is None or before.frame_size in (0, settings.frame_size):
        return False
    same_length = before.trunk_length == settings.trunk_length
    return same_length and was_tried(before, pending.listing, replace(settings, frame_size=before.frame_size))


def resizing_note(recordings: int, settings: IngestSettings) -> str:
    return (
        f"ingest.frame_size is now {settings.frame_size}, so {recordings:,} of the recordings are read and cut again, "
        "and get new tokens and shards. The tokenizer stays, no LLM request is repeated, and one whose source has gone "
        "is quarantined until the size is set back. `omnijarvis prune` frees the room of the old trunks"
    )


def set_aside(catalog: Catalog, unwanted: Callable[[Listing], bool]) -> Catalog:
    """Set the `unwanted` recordings aside. `reconcile` takes back those that another source lists too."""
    gone = {id_: entry for id_, entry in catalog.entries.items() if unwanted(entry.listing)}
    kept = {id_: entry for id_, entry in catalog.entries.items() if id_ not in gone}
    return replace(catalog, entries=kept, set_aside=catalog.set_aside | gone)


def reconcile(old: Catalog, chosen: Chosen, rules: Rules, *, whole: bool) -> tuple[Catalog, list[Pending]]:
    """Return the catalog without the pending work, and that work. `whole` says that every source could be listed."""
    selected = {listing.video: listing for listing in chosen.selected}
    held = {id_: entry for id_, entry in (old.set_aside | old.entries).items() if entry.digest}
    held |= {entry.id: entry for entry in _moved(held, old.duplicates, selected)}

    entries, aside, pending = {}, {}, []
    for id_, entry in held.items():
        place = entry.listing.video
        if place not in selected and (place in chosen.listed or id_ in old.set_aside):
            aside[id_] = entry
            continue
        # It keeps its place until a new outcome is in, so that an interrupted run loses nothing.
        entries[id_] = entry
        listing = _present_files(entry, selected)
        if not _stands(entry, listing, rules):
            pending.append(Pending(listing or entry.listing, entry))

    owned = {entry.listing.video for entry in entries.values() if not entry.listing.overwritten}
    # A log whose video was deleted after ingest is no new recording.
    logs = {entry.listing.log for entry in entries.values()}
    unowned = (listing for listing in chosen.selected if listing.video not in owned)
    others = [listing for listing in unowned if listing.has_both or listing.log not in logs]
    unread, failed, duplicates = _sort_out(others, old, entries, rules)
    if not whole:
        failed += [
            entry for entry in old.entries.values() if not entry.digest and entry.listing.video not in chosen.listed
        ]

    entries |= under_free_ids(failed, set(held))
    names = {name_of(entry.id) for entry in (*entries.values(), *chosen.selected)}
    unselected = {name for place, name in chosen.listed.items() if place not in selected} - names
    retried = {entry.listing.video for entry in failed}
    listed = len(entries) + len(unselected) + sum(listing.video not in retried for listing in unread)
    return Catalog(entries, duplicates, aside, listed), pending + [Pending(listing) for listing in unread]


def _present_files(entry: Entry, selected: dict[str, Listing]) -> Listing | None:
    """Return the entry's files as they are listed now, or None if they have gone."""
    listing = selected.get(entry.listing.video)
    return _under_id(listing, entry) if listing and _serves(listing, entry) and not entry.listing.overwritten else None


def _serves(listing: Listing, entry: Entry) -> bool:
    """A recording never gives up its video or its log because only the other is listed now."""
    return listing.complete and listing.lacks in ("", entry.lacks)


def _under_id(listing: Listing, entry: Entry) -> Listing:
    """Give a listing its entry's id, and the entry's recorder and task where its folder tells none."""
    version, task = listing.version or entry.listing.version, listing.task or entry.listing.task
    return replace(listing, id=entry.id, version=version, task=task)


def _stands(entry: Entry, listing: Listing | None, rules: Rules) -> bool:
    """Tell whether an outcome holds for the files that are listed now, or with None for files that have gone."""
    if not was_tried(entry, listing or entry.listing, rules.settings):
        return False
    if entry.state == "ingested" and entry.key not in rules.stored:
        return False
    if entry.listing.video in rules.tried:
        return True
    if entry.summary and not entry.damage:
        version = entry.summary.version
    elif entry.passing or rules.retry:
        return False
    else:
        version = entry.version
    # A download may be terabytes, so that waits until it is asked for.
    return version >= INGEST_VERSION or listing is None or (listing.size is None and not rules.recut)


def _moved(held: dict[str, Entry], duplicates: list[Entry], selected: dict[str, Listing]) -> Iterator[Entry]:
    """Yield the entries whose own files have gone but are listed elsewhere, each with its new files."""
    owned = {entry.listing.video for entry in held.values() if not entry.listing.overwritten}
    free = {place: listing for place, listing in selected.items() if place not in owned and listing.complete}
    copies = {
        copy.original: copy
        for copy in reversed(duplicates)
        if copy.digest and (listing := free.get(copy.listing.video)) and listing.stamp == copy.listing.stamp
    }
    namesakes = {_unread_identity(listing): listing for listing in reversed(free.values())}
    by_log = {listing.log: listing for listing in free.values() if listing.has_both}

    def taken(listing: Listing | None, entry: Entry) -> Listing | None:
        return free.pop(listing.video, None) if listing and _serves(listing, entry) else None

    for entry in held.values():
        if _present_files(entry, selected):
            continue
        if entry.waiting and (listing := taken(by_log.get(entry.listing.log), entry)):
            # Its video has come, under another path than the one beside its log.
            yield replace(entry, listing=replace(entry.listing, video=listing.video))
        elif (copy := copies.get(entry.id)) and (listing := taken(free.get(copy.listing.video), entry)):
            digest = copy.digest if copy.ticks > entry.ticks else entry.digest
            attempt = entry.attempt if digest == entry.digest else ""
            yield replace(entry, listing=_under_id(listing, entry), digest=digest, attempt=attempt, damage=None)
        elif listing := taken(namesakes.get(_unread_identity(entry.listing)), entry):
            yield replace(entry, listing=_under_id(listing, entry))


def _unread_identity(listing: Listing) -> tuple[str, str]:
    """Return what two listings must share to pass for the same files without being read."""
    name = name_of(listing.id)
    if listing.size is not None:
        return name, listing.stamp
    return name, "" if is_vpt_name(name) else listing.video


def _sort_out(
    listings: list[Listing], old: Catalog, held: dict[str, Entry], rules: Rules
) -> tuple[list[Listing], list[Entry], list[Entry]]:
    """Divide listings that own no entry into those to read, the entries of those that failed, and duplicates."""
    never_ingested = (entry for entry in old.entries.values() if not entry.digest)
    earlier = {entry.listing.video: entry for entry in (*never_ingested, *old.duplicates)}
    unread, failed, duplicates = list[Listing](), list[Entry](), list[Entry]()
    # The listing that stands for each name.
    counted = {name_of(id_): entry.listing for id_, entry in sorted(held.items(), reverse=True)}

    def outcome_of(listing: Listing) -> Entry | None:
        entry = earlier.get(listing.video)
        return entry if entry and entry.fault and not entry.digest else None

    def is_namesake(listing: Listing) -> bool:
        """It would take a download to compare, or cannot be read. A VPT name is given to one recording alone."""
        if not (is_vpt_name(listing.id) and (other := counted.get(listing.id))):
            return False
        return not listing.complete or (listing.size is None and not (other.lacks and listing.has_both))

    def has_failed(listing: Listing) -> bool:
        return (entry := outcome_of(listing)) is not None and _stands(entry, listing, rules)

    # So when the first copy of a name has failed, the next one is read in its place.
    for listing in sorted(
        listings,
        key=lambda listing: (
            has_failed(listing),
            not listing.complete,
            bool(listing.lacks),
            listing.size is None,
            listing.video,
        ),
    ):
        copy, outcome = earlier.get(listing.video), outcome_of(listing)
        if copy and copy.digest and copy.original in held and copy.listing.stamp == listing.stamp:
            duplicates.append(with_id(copy, listing.id))
        elif is_namesake(listing):
            reason = f"{listing.location} has the same name as {counted[listing.id].location}, which counts"
            unknown = Entry(listing, "duplicate")
            duplicates.append(replace(outcome or unknown, listing=listing, state="duplicate", reason=reason))
        else:
            counted.setdefault(listing.id, listing)
            if outcome:
                # One that failed as a duplicate has lost its reason, and keeps only the fault's name.
                reason = outcome.reason if outcome.state == "quarantined" else f"{listing.location}: {outcome.fault}"
                failed.append(replace(outcome, state="quarantined", reason=reason))
            if not has_failed(listing):
                unread.append(listing)
    return unread, failed, duplicates
