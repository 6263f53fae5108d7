"""Find the new recordings, have the workers cut them into trunks, and record in the catalog what became of each."""

import functools
import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

import numpy as np
from msgspec.structs import replace

from ...runtime.spooled import HashedSet, SpooledList
from ...schemas.errors import OmnijarvisError
from ...schemas.recordings import Entry, Ingested
from ...schemas.results import IngestResult
from ...sources.survey import Survey, stored_keys, survey
from ...transforms.recordings.names import name_of
from ...transforms.recordings.output_keys import INGEST_VERSION
from ...transforms.recordings.pending import Pending, is_resized, resizing_note
from ...transforms.recordings.similarity import play_of_trunks
from ...workspace import layout
from ...workspace.catalog import (
    CatalogView,
    admitted,
    count_recordings,
    journal_key,
    load_catalog,
    save_catalog,
    with_entries,
)
from ...workspace.comparing import load_comparisons
from ...workspace.job import Job
from ...workspace.prune import InUse
from ...workspace.remembered import is_workspace, remember
from ...workspace.stores import Store
from ...workspace.trunks import read_trunks
from ..runners import check_runner, run_pipeline
from ..runners.base import BeamJob
from ..runners.work_lists import work_folder, write_work_list
from . import StageFunctions

_log = logging.getLogger(__name__)
_NAMED_IN_LOG = 10
# Recordings take long, so they are dealt out more finely than in the other pipelines that group.
_MOST_PARTS, _KNOWN_A_PART = 2048, 2000


def _plan(job: Job) -> tuple[Survey, CatalogView, Sequence[Pending]]:
    catalog, pending = (found := survey(job)).reconciled()
    check_runner(job, (new.listing.location for new in pending))
    return found, catalog, pending


def _read(job: Job, catalog: CatalogView, pending: Sequence[Pending]) -> CatalogView:
    """Have the workers read these, and return the catalog with their outcomes."""
    if not pending:
        return catalog
    from ..graphs.ingest import Ingest

    workspace, sizes = job.workspace, np.array([new.listing.size or 0 for new in pending])
    largest_first = (pending[number] for number in np.argsort(-sizes, kind="stable"))
    known = SpooledList(Entry, (entry for entry in catalog.with_set_aside() if entry.play))

    def progress() -> tuple[int, int]:
        journal = workspace.listing(layout.JOURNAL)
        return sum(journal_key(new.listing) in journal for new in pending), len(pending)

    with work_folder(workspace, "ingest") as folder:
        transform = functools.partial(
            Ingest,
            pending=write_work_list(workspace, f"{folder}/pending", largest_first, len(pending), _MOST_PARTS),
            known=write_work_list(workspace, f"{folder}/known", known, len(known), 1 + len(known) // _KNOWN_A_PART),
            settings=job.settings.ingest,
        )
        seconds = sum(new.listing.size or 1e8 for new in pending) / 5e6
        run_pipeline(job, BeamJob("ingest", folder, transform, len(pending), seconds, "recordings", progress))
        return load_catalog(workspace, load_comparisons(workspace, folder))


def ingest(job: Job) -> IngestResult:
    workspace = job.workspace
    # A mistyped source must not leave a new workspace behind, and the lease would.
    first = None if is_workspace(workspace) else _plan(job)
    with workspace.lease("ingest"):
        found, catalog, pending = first if first and not is_workspace(workspace) else _plan(job)
        videos, rules = SpooledList(str), found.rules
        # In this order, a source is forgotten only once its recordings have been set aside.
        save_catalog(workspace, catalog)
        remember(job, found.selections)
        _tell_of_older_trunks(catalog, pending)
        if resized := sum(is_resized(new, rules.settings) for new in pending):
            _log.info("%s", resizing_note(resized, rules.settings))
        # One round can call for another: a copy is tried in place of one that failed, or a recording has moved.
        while pending or any(_without_play(catalog)):
            catalog = _read(job, catalog, pending) if pending else _with_plays(workspace, catalog)
            videos.extend(new.listing.video for new in pending)
            rules = rules._replace(stored=stored_keys(workspace), tried=HashedSet(videos))
            catalog, pending = found._replace(catalog=catalog, rules=rules).reconciled()
            save_catalog(workspace, catalog)
    if videos:
        _warn(SpooledList(Entry, (entry for entry in catalog.entries if entry.listing.video in rules.tried)))
    if not (counts := count_recordings(catalog))["ingested"]:
        raise _nothing_usable(catalog.entries)
    done = sum(entry.key not in found.rules.stored for entry in catalog.ingested())
    return IngestResult(done=done, reused=counts["ingested"] - done, **counts)


def cut_again(job: Job, keys: Collection[str]) -> dict[str, str]:
    """Replace the damaged trunks with these keys from their sources. Return the reason for each that cannot be."""
    with job.workspace.lease("ingest"):
        catalog = load_catalog(job.workspace)
        save_catalog(job.workspace, catalog)
        entries = [entry for entry in catalog.ingested() if entry.key in keys]
        unused = set(keys) - {entry.key for entry in entries}
        job.workspace.delete(*(file for key in unused for file in layout.trunk_files(key)))
        after = _read(job, catalog, [Pending(entry.listing, entry, damaged=True) for entry in entries])
        lost = {entry.key: damage for entry in entries if (damage := (after.find(entry.id) or entry).damage)}
        save_catalog(job.workspace, with_entries(after, [entry for entry in entries if entry.key in lost]))
    return lost


def _without_play(catalog: CatalogView) -> Iterator[Entry]:
    """Yield the recordings that 1.0.0 cut and that were not cut again, whose logs have no fingerprint."""
    return (entry for entry in catalog.entries if entry.summary and not entry.play)


def _with_plays(workspace: Store, catalog: CatalogView) -> CatalogView:
    def identified(entry: Entry) -> Entry:
        assert entry.summary is not None
        history = workspace.require(layout.trunk_marker(entry.key), Ingested).history
        play = play_of_trunks(entry.summary.lines, history, read_trunks(workspace, entry.key))
        return replace(entry, summary=replace(entry.summary, play=play))

    return admitted(workspace, catalog, SpooledList(Entry, workspace.map(identified, _without_play(catalog))))


def _tell_of_older_trunks(catalog: CatalogView, pending: Sequence[Pending]) -> None:
    older = (entry for entry in catalog.ingested() if entry.summary and entry.summary.version < INGEST_VERSION)
    waiting, again, remote = HashedSet(new.listing.id for new in pending), 0, 0
    for entry in older:
        again += entry.id in waiting
        remote += entry.id not in waiting and entry.listing.size is None
    if again:
        _log.info("an older omnijarvis has cut %d of the recordings, so they are cut again", again)
    if remote:
        _log.info("an older omnijarvis has cut %d of the downloads; --recut fetches them again", remote)


def _warn(tried: Sequence[Entry]) -> None:
    renamed = (entry for entry in tried if entry.state == "ingested" and name_of(entry.id) != entry.id)
    lines = chain(
        (f"quarantined {entry.id}: {entry.reason}" for entry in tried if entry.state == "quarantined"),
        (f"{entry.id}: {entry.warning}" for entry in tried if entry.warning),
        (f"other play has the name of {entry.listing.video}, so its id is {entry.id}" for entry in renamed),
    )
    for line in islice(lines, _NAMED_IN_LOG):
        _log.warning("%s", line)
    if more := sum(1 for _ in lines):
        _log.warning("and %d more: `omnijarvis status` lists them", more)


def _nothing_usable(entries: Sequence[Entry]) -> OmnijarvisError:
    if not entries:
        return OmnijarvisError("no usable recording: the sources hold none")
    return OmnijarvisError(f"no usable recording: {len(entries):,} quarantined, the first as {entries[0].reason}")


FUNCTIONS = StageFunctions(ingest, outputs_in_use=lambda _, kept: [InUse(layout.TRUNKS, kept.recording_keys)])
