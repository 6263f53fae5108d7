"""Find what is new, have the workers read it, and account for every recording."""

import functools
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...schemas.actions import TICKS_PER_HOUR
from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.recordings import Catalog, Entry, Selection
from ...transforms.cataloguing import Pending, reconcile, set_aside
from ...transforms.selecting import choose, merge_selections, without
from .. import layout
from ..catalog import journal_key, load_catalog, save_catalog
from ..job import Job, Result
from ..remembered import recall, remember
from ..runner import Work, run_each
from ..sources import came_from, canonical, list_sources
from ..stores import Store
from .supervisor import ingest_recording

_log = logging.getLogger(__name__)
_NAMED_IN_LOG = 10


@dataclass(frozen=True)
class SourceOptions:
    """What one command changes about the sources that the workspace remembers."""

    sources: Sequence[str] = ()
    # Fields of a Selection.
    filters: dict[str, Any] = field(default_factory=dict)
    retry: bool = False
    removed: Sequence[str] = ()


class Survey(NamedTuple):
    selections: list[Selection]
    catalog: Catalog
    pending: list[Pending]
    # The output keys that have all their files.
    stored: set[str]


def survey(job: Job, options: SourceOptions) -> Survey:
    """What ingest would do. Changes nothing."""
    remembered = recall(job.workspace)
    if "" in (*options.sources, *options.removed):
        raise UsageError("a source is an empty string")
    sources = [canonical(source, job.workspace) for source in options.sources]
    removed = [canonical(source, job.workspace) for source in options.removed]
    known = {source for selection in remembered.selections for source in selection.sources}
    for source in set(removed) - known:
        _log.warning("%s is not a source of this workspace: `omnijarvis status` lists them", source)
    selections = merge_selections(without(remembered.selections, removed), sources, options.filters)
    if not selections and known:
        raise UsageError("that would leave the workspace without a source: name another with it")
    if not selections:
        raise UsageError(f"{job.workspace.root} has no sources yet: name a folder, a video or an index")
    found = list_sources(job, selections, set(sources) - known)
    old = load_catalog(job.workspace)
    for source in known.intersection(removed):
        old = set_aside(old, came_from(job, source))
    chosen = choose(found.groups, old.entries)
    if chosen.listed and not chosen.selected:
        raise UsageError(f"none of the {len(chosen.listed):,} listed recordings passes the filters")
    stored = _stored_keys(job.workspace)
    catalog, pending = reconcile(
        old, chosen, job.settings.ingest, stored=stored, retry=options.retry, whole=found.whole
    )
    if job.runner.name == "dataflow":
        from ..runner.dataflow_options import check_reachable

        check_reachable([one.listing.location for one in pending])
    return Survey(selections, catalog, pending, stored)


def ingest(job: Job, options: SourceOptions) -> Result:
    workspace = job.workspace
    # A mistyped source must not leave a new workspace behind, and the lease would.
    first = None if workspace.exists(layout.WORKSPACE) else survey(job, options)
    with workspace.lease("ingest"):
        still_new = first is not None and not workspace.exists(layout.WORKSPACE)
        selections, catalog, pending, before = first if first and still_new else survey(job, options)
        # In this order, a source is forgotten only once its recordings have been set aside.
        save_catalog(workspace, catalog)
        remember(workspace, settings=job.settings, selections=selections)
        if pending:
            pending.sort(key=lambda one: -(one.listing.size or 0))
            function = functools.partial(ingest_recording, workspace, job.settings.ingest)
            items = {journal_key(one.listing.id): one for one in pending}
            seconds = sum(one.listing.size or 1e8 for one in pending) / 5e6
            run_each(job, Work("ingest", "recordings", function, items, seconds))
            catalog = load_catalog(workspace)
            save_catalog(workspace, catalog)
    tried = [catalog.entries[one.listing.id] for one in pending]
    _warn(tried)
    if not catalog.ingested():
        raise _nothing_usable(catalog)
    done = sum(entry.state == "ingested" and entry.key not in before for entry in tried)
    return {"done": done, "reused": len(catalog.ingested()) - done, **tally(catalog)}


def _stored_keys(workspace: Store) -> set[str]:
    files = {f"{layout.TRUNKS}/{name}" for name in workspace.names(layout.TRUNKS)}
    keys = {name.rpartition("/")[2].partition(".")[0] for name in files}
    return {key for key in keys if files.issuperset(layout.trunk_files(key))}


def tally(catalog: Catalog) -> Result:
    ingested = catalog.ingested()
    faults = Counter(entry.fault for entry in catalog.entries.values() if entry.state == "quarantined")
    return {
        "listed": max(catalog.listed, len(catalog.entries)),
        "ingested": len(ingested),
        "quarantined": faults.total(),
        "duplicates": len(catalog.duplicates),
        "faults": dict(faults.most_common()),
        "trunks": sum(entry.trunks for entry in ingested),
        "hours": round(sum(entry.ticks for entry in ingested) / TICKS_PER_HOUR, 4),
    }


def _warn(tried: list[Entry]) -> None:
    lines = [f"quarantined {entry.id}: {entry.reason}" for entry in tried if entry.state == "quarantined"]
    lines += [f"{entry.id}: {entry.warning}" for entry in tried if entry.warning]
    for line in lines[:_NAMED_IN_LOG]:
        _log.warning("%s", line)
    if len(lines) > _NAMED_IN_LOG:
        _log.warning("and %d more: `omnijarvis status` lists them", len(lines) - _NAMED_IN_LOG)


def _nothing_usable(catalog: Catalog) -> OmnijarvisError:
    first = next(iter(catalog.entries.values()), None)
    if first is None:
        return OmnijarvisError("no usable recording: the sources hold none")
    return OmnijarvisError(f"no usable recording: {len(catalog.entries):,} quarantined, the first as {first.reason}")
