"""Run a user's query on a release's tables, and on those of the play that waits for its videos."""

from collections.abc import Sequence

import duckdb
import msgspec

from ..schemas.errors import UsageError
from ..schemas.results import QueryResult
from ..schemas.settings import CorpusSettings
from ..schemas.tables import SELECTABLE, TABLES, schema_of
from . import layout
from .candidates import table_files
from .database import Database, tables_named_in, users_sql
from .releases import Release
from .stores import Store

MOST_ROWS = 1_000_000
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


def query(release: Release | None, sql: str, workspace: Store, waiting_keys: Sequence[str] = ()) -> QueryResult:
    """Query a release, the workspace's tables of waiting play that have these keys, or both together."""
    named, settings = tables_named_in(sql), release.manifest.settings if release else CorpusSettings()
    if release and "actions" in named and not any(shard.tables for shard in release.manifest.shards):
        raise UsageError(f"{release.folder.root} is from 1.0.0 and has no actions: `omnijarvis run` makes one that has")
    with Database() as database, users_sql("the query"):
        statements = database.connection.extract_statements(sql)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise UsageError("`query` only reads: give it one SELECT, DESCRIBE, SUMMARIZE or SHOW")
        waiting = {
            table: table_files(database, workspace, layout.WAITING, waiting_keys if table in named else (), table)
            for table in SELECTABLE
        }
        if release:
            database.add_release(release, named, waiting=waiting)
        for table in (table for table in TABLES if not (release and table in named)):
            database.add_files(table, schema_of(table, settings), [], waiting.get(table))
        rows = database.interruptibly(lambda: database.connection.execute(sql).fetchmany(MOST_ROWS + 1))
        columns = _unique([column[0] for column in database.connection.description])
    if len(rows) > MOST_ROWS:
        raise UsageError(f"the query gives more than {MOST_ROWS:,} rows: add a LIMIT, or read the tables with DuckDB")
    plain = [dict(zip(columns, row, strict=True)) for row in msgspec.json.decode(_encode(rows))]
    return QueryResult(release=release and release.manifest.id, columns=columns, rows=plain)


def _unique(names: list[str]) -> list[str]:
    """A join can give two columns one name, which an object cannot have twice."""
    unique = list[str]()
    for name in names:
        numbered = (f"{name}_{number}" if number else name for number in range(len(names) + 1))
        unique.append(next(candidate for candidate in numbered if candidate not in unique))
    return unique
