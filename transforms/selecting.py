"""Which of the listed recordings a workspace should hold, and which of those a filter lets through."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..schemas.recordings import Entry, Listing, Selection
from ..schemas.settings import Filter
from ..schemas.trunks import Event
from .names import player_of, version_matches


class Chosen(NamedTuple):
    selected: list[Listing]
    # Each with the listing that counts in its place.
    duplicates: list[tuple[Listing, Listing]]
    # The id of every listed recording, selected or not.
    listed: set[str]


def merge_selections(
    remembered: Sequence[Selection], sources: Sequence[str], filters: dict[str, Any]
) -> list[Selection]:
    """Sources add up. Naming one again replaces its filters; filters without a source apply to all."""
    if not sources:
        return [replace(selection, **filters) for selection in remembered]
    merged = [*without(remembered, sources), Selection(tuple(sorted(set(sources))), **filters)]
    return sorted(merged, key=lambda selection: selection.sources)


def without(selections: Sequence[Selection], sources: Sequence[str]) -> list[Selection]:
    rest = (replace(one, sources=tuple(s for s in one.sources if s not in sources)) for one in selections)
    return [one for one in rest if one.sources]


def filter_terms(selection: Selection) -> str:
    """As the flags that gave them."""
    terms = [*(f"--version {one}" for one in selection.versions), *(f"--player {one}" for one in selection.players)]
    return " ".join([*terms, *([f"--limit {selection.limit}"] if selection.limit else [])])


def choose(groups: Sequence[tuple[Selection, list[Listing]]], known: Collection[str]) -> Chosen:
    """A limit takes the `known` ids first, so that a source that grows does not push them out."""
    candidates: dict[str, Listing] = {}
    for selection, listings in groups:
        matching = sorted((one for one in listings if listing_passes(one, selection)), key=lambda one: one.location)
        ids = sorted(dict.fromkeys(one.id for one in matching), key=lambda id_: id_ not in known)
        wanted = set(ids[: selection.limit])
        for listing in matching:
            # Overlapping sources list the same file, perhaps under two ids.
            first = candidates.get(listing.location)
            if listing.id in wanted and (first is None or (first.id not in known and listing.id in known)):
                candidates[listing.location] = listing

    winners: dict[str, Listing] = {}
    duplicates = []
    for listing in sorted(candidates.values(), key=lambda one: (not one.complete, one.location)):
        if (winner := winners.setdefault(listing.id, listing)) is not listing:
            duplicates.append((listing, winner))
    listed = {candidates.get(one.location, one).id for _, listings in groups for one in listings}
    return Chosen(list(winners.values()), duplicates, listed)


def listing_passes(listing: Listing, selection: Selection | Filter) -> bool:
    if selection.versions and not any(version_matches(listing.version, v) for v in selection.versions):
        return False
    return not selection.players or player_of(listing.id) in selection.players


def passes(entry: Entry, wanted: Filter) -> bool:
    """All of the filter but its events, which are a trunk's."""
    return listing_passes(entry.listing, wanted) and wanted.played_by in ("any", "agent" if entry.agent else "human")


def has_event(events: Iterable[Event], patterns: Sequence[str]) -> bool:
    """A pattern is `kind:name`, or one of the two alone. It may hold `*`."""
    return any(
        fnmatchcase(text, pattern)
        for event in events
        for pattern in patterns
        for text in ([f"{event.kind}:{event.name}"] if ":" in pattern else [event.kind, event.name])
    )
