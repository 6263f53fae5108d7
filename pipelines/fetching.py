"""Run `fetch`: tell what the videos of some waiting play would cost, and download them if that is asked for."""

import dataclasses

from ..schemas.errors import UsageError
from ..schemas.results import FetchResult
from ..sources.survey import survey
from ..transforms.recordings.names import name_of
from ..workspace.catalog import load_catalog
from ..workspace.database import Database, as_condition, users_sql
from ..workspace.job import Job, SourceOptions
from ..workspace.waiting import add_waiting
from .plan import plan
from .repair import with_repairs
from .stages.preview import waiting_tables
from .table import STAGES


def fetch(job: Job, where: str, *, download: bool) -> FetchResult:
    samples, quests, touched = _selected(job, where)
    wanted = sorted(touched & _waiting(job))
    job = dataclasses.replace(job, sources=SourceOptions(to_fetch=frozenset(map(name_of, wanted))))
    offered = {listing.id for listing, selected in survey(job).listed if selected and listing.has_both}
    unavailable = [recording for recording in wanted if name_of(recording) not in offered]
    costs, fetched = plan(job), None
    if download:
        with_repairs(job, STAGES["ingest"].run)
        fetched = len(set(wanted) - _waiting(job))
    return FetchResult.of(
        costs, samples=samples, quests=quests, recordings=wanted, unavailable=unavailable, fetched=fetched
    )


def _waiting(job: Job) -> set[str]:
    return {entry.id for entry in load_catalog(job.workspace).entries if entry.waiting}


def _selected(job: Job, where: str) -> tuple[int, int, set[str]]:
    """Count the samples that meet the condition, with the other parts of their quests, and name their recordings."""
    if not (keys := waiting_tables(job)):
        raise UsageError(f"no play in {job.workspace.root} waits for its video: ingest.logs_alone makes it wait")
    with Database() as database:
        add_waiting(database, job.workspace, keys)
        with users_sql("--where"):
            sql = f"""
                SELECT count(*), count(DISTINCT quest), list(DISTINCT recording) FROM samples
                WHERE coalesce(quest, key) IN (SELECT coalesce(quest, key) FROM samples WHERE {as_condition(where)})
            """
            ((samples, quests, recordings),) = database.interruptibly(
                lambda: database.connection.execute(sql).fetchall()
            )
    return samples, quests, set(recordings or ())
