"""Take what the workers have read into the catalog, so that each play counts once and no play replaces another.

A recording keeps the id under which it was first ingested, wherever its files go: its split, its samples' keys and its
LLM requests follow from that id.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from ...schemas.recordings import Catalog, Entry
from .names import name_of, with_suffix

# Compares the stored trunks of two recordings whose logs have the same fingerprint.
SamePlay = Callable[[Entry, Entry], bool]


def admit(catalog: Catalog, journal: Sequence[Entry], same_play: SamePlay) -> Catalog:
    """Return the catalog with the journal's outcomes in it. Admitting them a second time changes nothing."""
    if not journal:
        return catalog
    known = catalog.set_aside | catalog.entries
    updated = {entry.id: entry for entry in journal if not entry.new}
    changed = {
        id_ for id_, entry in updated.items() if entry.play and (id_ not in known or entry.play != known[id_].play)
    }
    held = {id_: entry for id_, entry in (known | updated).items() if entry.digest}
    # Those that were never ingested, and the duplicates, go by the path of their video.
    failed = {entry.listing.video: entry for entry in (known | updated).values() if not entry.digest}
    duplicates = {entry.listing.video: entry for entry in catalog.duplicates}
    plays = _Plays((entry for id_, entry in held.items() if id_ not in changed and entry.play), same_play)

    for entry in (held[id_] for id_ in sorted(changed & held.keys())):
        if original := plays.original_of(entry):
            duplicates[entry.listing.video] = _as_duplicate(held.pop(entry.id), original)
        else:
            plays.add(entry)
    # Those that have no fingerprint yet, or no trunks for now, are still known by their files' content.
    for entry in held.values():
        if not entry.play:
            plays.add(entry)

    owners = {entry.listing.video: entry for entry in held.values() if not entry.listing.overwritten}
    # Of several copies, the one with a video and the most ticks counts.
    arrivals = (replace(entry, new=False) for entry in journal if entry.new)
    for entry in sorted(arrivals, key=lambda entry: (entry.waiting, -entry.ticks, entry.listing.video)):
        place, owner = entry.listing.video, owners.get(entry.listing.video)
        failed.pop(place, None)
        duplicates.pop(place, None)
        if not entry.digest:
            failed[place] = entry
        elif owner is None or owner.digest != entry.digest:
            if owner:
                held[owner.id] = replace(owner, listing=replace(owner.listing, overwritten=True), damage=None)
            if (original := plays.original_of(entry)) and original.waiting and not entry.waiting:
                held[original.id] = entry = with_id(entry, original.id)
                duplicates[original.listing.video] = _as_duplicate(original, entry)
                plays.remove(original)
                plays.add(entry)
            elif original:
                duplicates[place] = _as_duplicate(entry, original)
            else:
                entry = with_id(entry, with_suffix(entry.id, entry.digest)) if entry.id in held else entry
                held[entry.id] = entry
                plays.add(entry)

    aside = {id_: held.pop(id_) for id_ in catalog.set_aside if id_ in held and id_ not in updated}
    entries = held | under_free_ids(failed.values(), held.keys() | aside.keys())
    return replace(catalog, entries=entries, set_aside=aside, duplicates=list(duplicates.values()))


def with_id(entry: Entry, id_: str) -> Entry:
    return replace(entry, listing=replace(entry.listing, id=id_))


def under_free_ids(failed: Iterable[Entry], taken: set[str]) -> dict[str, Entry]:
    """Return recordings that were never ingested by their ids. They give way to any namesake that was."""
    named: dict[str, Entry] = {}
    for entry in sorted(failed, key=lambda entry: entry.listing.video):
        name = name_of(entry.id)
        id_ = with_suffix(name, entry.listing.video) if name in taken or name in named else name
        named[id_] = with_id(entry, id_)
    return named


def _as_duplicate(entry: Entry, original: Entry) -> Entry:
    reason = f"{entry.listing.video} is the same play as {original.listing.video}, which counts as {original.id}"
    return replace(entry, state="duplicate", reason=reason, original=original.id)


class _Plays:
    """This indexes the recordings that count, by their files' content and by their logs' fingerprints."""

    def __init__(self, entries: Iterable[Entry], same_play: SamePlay) -> None:
        self._same_play = same_play
        self._by_digest: dict[str | None, Entry] = {}
        self._by_log: dict[str | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self._by_digest.setdefault(entry.digest, entry)
        if entry.play:
            self._by_log[entry.play].append(entry)

    def remove(self, entry: Entry) -> None:
        self._by_digest.pop(entry.digest, None)
        self._by_log[entry.play].remove(entry)

    def original_of(self, entry: Entry) -> Entry | None:
        # A scripted player can press the same keys in two worlds, so the same log is not proof enough.
        twins = (other for other in self._by_log.get(entry.play, ()) if self._same_play(other, entry))
        return self._by_digest.get(entry.digest) or next(twins, None)
