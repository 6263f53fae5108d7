"""Find what the sources hold, and what ingest would have to do about it. This changes nothing."""

import logging
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ..runtime.spooled import HashedSet, SpooledList
from ..schemas.errors import UsageError
from ..schemas.recordings import Catalog, Selection
from ..transforms.recordings.names import name_of, player_of
from ..transforms.recordings.pending import Pending, Rules, reconcile, set_aside
from ..transforms.recordings.related import entry_marks, listing_marks
from ..transforms.recordings.selection import Chosen, Listed, choose, listing_passes, merge_selections, without
from ..workspace import layout
from ..workspace.catalog import CatalogView, in_batches, joined, load_catalog
from ..workspace.job import Job
from ..workspace.remembered import canonical, load_remembered
from ..workspace.stores import Store
from .hub import other_commits, pinned
from .listing import Found, came_from, list_sources

_log = logging.getLogger(__name__)


class Batch(NamedTuple):
    """A batch holds some recordings with all that are related to them, and what ingest has to do about them."""

    chosen: Chosen
    catalog: Catalog
    pending: list[Pending]


class Survey(NamedTuple):
    selections: list[Selection]
    listed: Sequence[Listed]
    whole: bool
    rules: Rules
    # The catalog as it was, except that the recordings of removed sources are set aside.
    catalog: CatalogView

    def batches(self) -> Iterator[Batch]:
        for old, listed in in_batches(self.catalog, self.listed, lambda listed: listing_marks(listed.listing)):
            chosen = Chosen.of(listed)
            yield Batch(chosen, *reconcile(old, chosen, self.rules, whole=self.whole))

    def reconciled(self) -> tuple[CatalogView, Sequence[Pending]]:
        """Return the catalog without the pending work, and that work."""
        pending = SpooledList(Pending)

        def parts() -> Iterator[Catalog]:
            for batch in self.batches():
                pending.extend(batch.pending)
                yield batch.catalog

        return joined(parts()), pending


def survey(job: Job) -> Survey:
    remembered, options = load_remembered(job.workspace), job.sources
    if "" in (*options.sources, *options.removed):
        raise UsageError("a source is an empty string")
    known = {source for selection in remembered.selections for source in selection.sources}
    sources = [pinned(canonical(source, job.workspace), job.settings.ingest) for source in options.sources]
    removed = [canonical(source, job.workspace) for source in options.removed]
    removed = [own for source in removed for own in other_commits(source, known) or [source]]
    # Naming a folder on the Hub again moves it to the commit that is named now.
    superseded = [own for source in sources for own in other_commits(source, known) if own not in sources]
    for source in set(removed) - known:
        _log.warning("%s is not a source of this workspace: `omnijarvis status` lists them", source)
    selections = merge_selections(without(remembered.selections, [*removed, *superseded]), sources, options.filters)
    if not selections and known:
        raise UsageError("that would leave the workspace without a source: name another with it")
    if not selections:
        raise UsageError(f"{job.workspace.root} has no sources yet: name a folder, a video or an index")
    found = list_sources(job, selections, set(sources) - known)
    old = load_catalog(job.workspace)
    for source in known.intersection(removed):
        unwanted = came_from(job, source)
        old = joined(set_aside(part, unwanted) for part, _ in in_batches(old, [], entry_marks))
    listed = _listed(found, old)
    if listed and not any(one.selected for one in listed):
        names = HashedSet(one.listing.id for one in listed)
        raise UsageError(f"none of the {len(names):,} listed recordings passes the filters")
    if options.filters.get("limit") and not options.filters.get("sampled"):
        _warn_of_one_player(found, listed)
    rules = Rules(job.settings.ingest, stored_keys(job.workspace), options.retry, options.recut)
    return Survey(selections, listed, found.whole, rules, old)


def _listed(found: Found, catalog: CatalogView) -> Sequence[Listed]:
    known = chain(catalog.entries, catalog.duplicates) if any(selection.limit for selection, _ in found.groups) else ()
    familiar = HashedSet(mark for entry in known for mark in (name_of(entry.id), entry.listing.video))
    # In this order, the first selection names a file that several list.
    return SpooledList(Listed, (one for group in reversed(found.groups) for one in choose(*group, familiar)))


def stored_keys(workspace: Store) -> Container[str]:
    """Return the output keys that have all their files."""
    return _StoredKeys(workspace.listing(layout.TRUNKS))


class _StoredKeys(Container[str]):
    def __init__(self, files: Container[str]) -> None:
        self._files = files

    def __contains__(self, key: object) -> bool:
        return all(file in self._files for file in layout.trunk_files(str(key)))


def _warn_of_one_player(found: Found, listed: Sequence[Listed]) -> None:
    passing = (listing for selection, own in found.groups for listing in own if listing_passes(listing, selection))
    players = {player_of(listing.id) for listing in passing}
    taken = {listing.video: player_of(listing.id) for listing, selected in listed if selected}
    if len(taken) > 1 and len(set(taken.values())) == 1 < len(players):
        _log.warning("--limit takes only one player's recordings here; --sample N draws from all %d", len(players))
