"""Compare a shard's tables with the rows that its samples give."""

import hashlib
from collections.abc import Mapping

import pyarrow as pa

from ...schemas.corpus import Manifest, Shard
from ...schemas.errors import DamagedError
from ...schemas.quality import TableReading
from ...schemas.tables import TABLES, schema_of
from ..corpus.archives import from_parquet
from ..corpus.tables import Rows


def compare_tables(
    shard: Shard, files: Mapping[str, bytes], expected: Rows | None, manifest: Manifest
) -> list[TableReading]:
    """Read each table that the manifest lists. `expected` is None if the shard is lost."""

    def reading_of(name: str) -> TableReading:
        if name not in files:
            return TableReading(None, None)
        comparable = expected is not None and name in TABLES
        differences = _differences(name, files[name], expected or {}, manifest, shard) if comparable else None
        return TableReading(hashlib.sha256(files[name]).hexdigest(), differences)

    return [reading_of(table.name) for table in shard.tables]


def _differences(name: str, data: bytes, expected: Rows, manifest: Manifest, shard: Shard) -> int:
    """Count the columns that differ. In a file that cannot be read, all do."""
    schema = schema_of(name, manifest.settings, from_shards_only=True)
    try:
        found, due = from_parquet(data, schema, shard.table_path(name)), pa.Table.from_pylist(expected[name], schema)
        differing = sum(not found[column].equals(due[column]) for column in schema.names)
        return differing + (_misfitting_actions(found, expected) if name == "actions" else 0)
    except (DamagedError, KeyError, OverflowError, pa.ArrowException):
        return len(schema)


def _misfitting_actions(actions: pa.Table, expected: Rows) -> int:
    """A sample does not hold its actions, but it does tell how many ticks each step has."""
    with_actions = {row["key"] for row in expected["actions"]}
    ticks = [step["ticks"] for step in expected["steps"] if step["key"] in with_actions]
    lists = (column for column in actions.columns if pa.types.is_list(column.type))
    return sum(column.combine_chunks().value_lengths().to_pylist() != ticks for column in lists)
