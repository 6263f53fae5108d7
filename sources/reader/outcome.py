"""Have one recording read, and decide what that means for the trunks that it had before."""

from msgspec.structs import replace

from ...schemas.errors import BadRecording
from ...schemas.recordings import Entry, Ingested
from ...schemas.settings import IngestSettings
from ...transforms.recordings.names import name_of
from ...transforms.recordings.output_keys import INGEST_VERSION, attempt_of, keys_of
from ...transforms.recordings.pending import Pending
from ...workspace import layout
from ...workspace.catalog import journal_key
from ...workspace.comparing import Comparer
from ...workspace.stores import Store
from .recording import ReadOrder
from .supervisor import read_in_child

# These ticks were left out by choice. All others that are dropped were lost to damage.
_LEFT_OUT = ("idle", "unknown_keys", "loading_screen", "death_screen")


def ingest_recording(workspace: Store, settings: IngestSettings, pending: Pending) -> Entry:
    """Read one recording, note the outcome in the journal, and return it."""
    listing, before, damaged = pending
    digest = before.digest if before and before.listing.stamp == listing.stamp else None
    entry = Entry(listing, "ingested", attempt=attempt_of(listing, settings), version=INGEST_VERSION, new=not before)
    try:
        done = read_in_child(ReadOrder(workspace.root, listing, digest, settings, even_if_stored=damaged))
        entry = replace(entry, digest=done.digest, key=done.key, summary=done.summary)
    except BadRecording as error:
        entry = replace(entry, state="quarantined", reason=str(error), fault=error.fault, passing=error.passing)
    if before and damaged:
        entry = _after_cutting_again(before, entry)
    elif before:
        entry = _best_of(workspace, settings, before, entry)
    workspace.save(journal_key(listing), entry)
    return entry


def _after_cutting_again(before: Entry, entry: Entry) -> Entry:
    if entry.summary and (entry.digest == before.digest or entry.play == before.play):
        return entry
    return replace(before, damage=entry.reason or f"{entry.listing.video} has changed since it was ingested")


def _best_of(workspace: Store, settings: IngestSettings, before: Entry, entry: Entry) -> Entry:
    """Choose between the old outcome and the new. Trunks are never given up for worse ones or for other play."""
    if entry.digest == before.digest:
        return entry
    if entry.summary and not Comparer(workspace).same_recording(before, entry):
        return replace(entry, new=True, listing=replace(entry.listing, id=name_of(entry.id)))
    kept = _with_stored_trunks(workspace, settings, before)
    if kept is None:
        # In quarantine it remembers its content, so that going back to the old settings restores it.
        return entry if entry.summary else replace(entry, listing=before.listing, digest=before.digest, key=before.key)
    if entry.summary and _worth(entry) >= _worth(kept):
        return entry
    fewer = f"{entry.listing.video} or its log now has {_sound_ticks(entry):,} of its {_sound_ticks(kept):,} ticks"
    # People delete raw files once they are ingested, and that needs no warning.
    gone = entry.fault == "overwritten" or (entry.fault == "missing_file" and entry.passing and not kept.waiting)
    damage = None if gone else entry.reason or fewer
    return replace(
        kept, attempt=entry.attempt, version=entry.version, damage=damage, passing=entry.passing and not gone
    )


def _with_stored_trunks(workspace: Store, settings: IngestSettings, before: Entry) -> Entry | None:
    """Return the entry with the trunks that it has for these settings, if it has any."""
    for key in keys_of(before, settings):
        if all(map(workspace.exists, layout.trunk_files(key))):
            summary = workspace.require(layout.trunk_marker(key), Ingested).summary
            return Entry(before.listing, "ingested", digest=before.digest, key=key, summary=summary)
    return None


def _worth(entry: Entry) -> tuple[bool, int]:
    """Rank the readings of a recording: one of both files beats one of a single file, and then more play wins."""
    return not entry.lacks, _sound_ticks(entry)


def _sound_ticks(entry: Entry) -> int:
    return entry.ticks + sum(entry.summary.dropped.get(reason, 0) for reason in _LEFT_OUT) if entry.summary else 0
