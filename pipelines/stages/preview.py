"""Make the tables and the page that show the play which waits for its videos, so that a user can choose from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...runtime.spooled import SpooledList
from ...schemas.actions import TICKS_PER_HOUR
from ...schemas.errors import OmnijarvisError
from ...schemas.results import PreviewResult
from ...transforms.corpus import sharding
from ...transforms.corpus.sharding import ToPack
from ...transforms.report.waiting import render_waiting
from ...transforms.text import rules
from ...workspace import layout
from ...workspace.candidates import Candidates, plan_tables
from ...workspace.catalog import CatalogView, load_catalog
from ...workspace.job import Job
from ...workspace.links import splits
from ...workspace.prune import InUse, Kept
from ...workspace.selection import not_excluded, select, with_waiting
from ...workspace.waiting import figures_of, write_tables
from . import StageFunctions
from .candidates import write_missing
from .link import linked_recordings

STAGE = "preview"


def all_play_waits(job: Job, catalog: CatalogView | None = None) -> bool:
    """Tell whether no sample can be made until a video comes."""
    entries = with_waiting(job, catalog)
    if job.settings.corpus.by_goals and any(entry.waiting for entry in entries):
        return not any(linked.samples for linked in linked_recordings(job, catalog))
    return all(entry.waiting for entry in entries)


def _waiting_samples(job: Job, catalog: CatalogView) -> Iterator[ToPack]:
    corpus = job.settings.corpus
    if corpus.by_goals:
        recordings, split_of = linked_recordings(job, catalog), splits(job.workspace, corpus)
        for own in (linked for linked in recordings if linked.waiting):
            yield ToPack(own.id, own.key, own.task, own.trunks, split_of(own.id), 0, "", own.waiting, own.cut)
        return
    split_of = splits(job.workspace, corpus)
    for match in (match for match in select(job, "corpus", catalog, waiting=True) if match.entry.waiting):
        entry, windows = match.entry, match.windows(corpus.window)
        yield ToPack(entry.id, entry.key, entry.task, entry.trunks, split_of(entry.id), 0, "", windows)


def _plan(job: Job, catalog: CatalogView) -> tuple[list[str], Sequence[Candidates]]:
    """Return the keys of all the tables, and the groups of recordings whose tables are missing."""
    if not any(entry.waiting for entry in catalog.entries):
        return [], []
    recordings = not_excluded(job.workspace, SpooledList(ToPack, _waiting_samples(job, catalog)))
    shaping = sharding.VERSION, rules.VERSION, rules.QUEST_VERSION, job.settings.corpus.window
    return plan_tables(job.workspace, layout.WAITING, recordings, shaping)


def _write(job: Job, missing: Sequence[Candidates]) -> None:
    write_missing(job, STAGE, "WriteTables", missing, partial(write_tables, job.workspace, job.settings.corpus.window))


def waiting_tables(job: Job) -> list[str]:
    """Return the keys of the tables. They are made first if that is still to be done."""
    keys, missing = _plan(job, load_catalog(job.workspace))
    if missing:
        with job.workspace.lease(STAGE, wait=True):
            _write(job, missing)
    return keys


def preview(job: Job) -> PreviewResult:
    workspace, catalog = job.workspace, load_catalog(job.workspace)
    keys, missing = _plan(job, catalog)
    _write(job, missing)
    figures, recordings = figures_of(workspace, keys), sum(entry.waiting for entry in catalog.entries)
    if keys:
        workspace.write(layout.WAITING_PAGE, render_waiting(figures, recordings).encode(errors="replace"))
    else:
        workspace.delete(layout.WAITING_PAGE)
    return PreviewResult(
        done=len(missing),
        reused=len(keys) - len(missing),
        recordings=recordings,
        samples=figures.samples,
        quests=figures.quests,
        hours=round(figures.ticks / TICKS_PER_HOUR, 4),
        path=workspace.locate(layout.WAITING_PAGE) if keys else None,
    )


def _is_up_to_date(job: Job, catalog: CatalogView) -> bool:
    return not _plan(job, catalog)[1]


def _outputs_in_use(job: Job, _: Kept) -> list[InUse]:
    try:
        return [InUse(layout.WAITING, set(_plan(replace(job, read_only=True), load_catalog(job.workspace))[0]))]
    except OmnijarvisError:
        # The play is to be linked anew, so nothing tells yet which tables will stay.
        return []


FUNCTIONS = StageFunctions(preview, _is_up_to_date, _outputs_in_use)
