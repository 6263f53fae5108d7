"""Look corpus.where up in the candidates: the tables that the samples would have if all were packed."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from ...runtime.spooled import HashedSet
from ...schemas.actions import TICKS_PER_HOUR
from ...schemas.corpus import Pack
from ...schemas.curation import Stretch
from ...schemas.errors import SettingsRefused, UsageError
from ...schemas.results import WhereCount
from ...schemas.settings import CorpusSettings
from ...schemas.tables import SELECTABLE, schema_of
from ...transforms.corpus.scores import scored_rows
from ...transforms.corpus.sharding import ShardInputs, ToPack
from ...transforms.corpus.tables import Rows
from .. import layout
from ..candidates import Candidates, store_tables, table_files
from ..database import Database, as_condition, users_sql
from ..releases import latest_release, open_release
from ..samples import assemble_samples, tabled_inputs
from ..stores import Store
from ..trunks import reading_observations

_ROWS_A_FETCH = 10_000


class Outcome(NamedTuple):
    kept: WhereCount
    # The keys of the samples that are not packed, and by recording the steps that no sample has then.
    keys: Container[str]
    steps: dict[str, list[Stretch]]


def write_candidates(workspace: Store, inputs: ShardInputs, group: Candidates) -> dict[str, int]:
    def rows_of(recording: ToPack) -> Iterator[Rows]:
        for own in assemble_samples(workspace, inputs, recording):
            spans = [trunk.observation for trunk in own.window.trunks]
            with reading_observations(workspace, recording.key, spans) as jpegs:
                yield scored_rows(own.key, recording.split, own.sample, tabled_inputs(recording, own), jpegs)

    rows = (rows for recording in group.recordings for rows in rows_of(recording))
    return store_tables(workspace, group, rows, inputs.columns)


def check_condition(settings: CorpusSettings) -> None:
    """Refuse a condition that is no SQL, or that names what the tables do not have."""
    with Database() as database:
        for table in SELECTABLE:
            database.add_files(table, schema_of(table, settings), [])
        _select(database, settings)


def apply_condition(workspace: Store, settings: CorpusSettings, candidates: Sequence[str]) -> Outcome:
    with Database() as database:
        _add_candidates(database, workspace, settings, candidates)
        try:
            count = _select(database, settings)
        except UsageError as error:
            raise SettingsRefused(str(error), ["corpus.where"]) from None
        keys, steps = HashedSet(key for (key,) in _each_row(database, "FROM dropped")), defaultdict(list)
        lost = "SELECT recording, first_tick, last_tick, ticks FROM steps GROUP BY ALL"
        for recording, *stretch in _each_row(database, f"{lost} HAVING bool_and(key IN (FROM dropped))"):
            steps[recording].append(Stretch(*stretch))
    return Outcome(count, keys, steps)


def foresee_count(workspace: Store, settings: CorpusSettings) -> WhereCount | None:
    """Tell how much of the last pack's play meets the condition. That takes no work, but leaves out what is new."""
    pack, present = workspace.load(layout.PACK, Pack), workspace.listing(layout.CANDIDATES)
    keys = pack.candidates if pack else ()
    files = [layout.candidate_table(layout.CANDIDATES, key, table) for key in keys for table in SELECTABLE]
    with Database() as database:
        if files and all(file in present for file in files):
            _add_candidates(database, workspace, settings, keys)
        elif latest_release(workspace):
            database.add_release(open_release(workspace, None), SELECTABLE, columns=settings)
        else:
            return None
        return _select(database, settings)


def _add_candidates(database: Database, workspace: Store, settings: CorpusSettings, keys: Sequence[str]) -> None:
    for table in SELECTABLE:
        files = table_files(database, workspace, layout.CANDIDATES, keys, table)
        database.add_files(table, schema_of(table, settings), [(path, None) for path in files])


def _select(database: Database, settings: CorpusSettings) -> WhereCount:
    """Make the table `dropped`, and count what stays. A quest stays only if all its parts meet the condition."""
    with users_sql("corpus.where"):
        failing = f"SELECT coalesce(quest, key) FROM samples WHERE NOT {as_condition(settings.where)}"
        sql = f"CREATE TABLE dropped AS SELECT key FROM samples WHERE coalesce(quest, key) IN ({failing})"
        database.interruptibly(lambda: database.connection.execute(sql))
    ((total, dropped, ticks),) = database.connection.execute("""
        SELECT (SELECT count(*) FROM samples), (SELECT count(*) FROM dropped), coalesce(sum(ticks), 0)
        FROM (SELECT DISTINCT recording, first_tick, ticks FROM steps ANTI JOIN dropped USING (key))
    """).fetchall()
    return WhereCount(samples=total - dropped, candidates=total, hours=round(ticks / TICKS_PER_HOUR, 4))


def _each_row(database: Database, sql: str) -> Iterator[tuple]:
    result = database.connection.execute(sql)
    while rows := result.fetchmany(_ROWS_A_FETCH):
        yield from rows
