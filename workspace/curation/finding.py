"""Look samples up in the table `samples`, and read them from their shards."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection
from msgspec.structs import asdict

from ...schemas.corpus import Sample
from ...schemas.curation import Exclusion
from ...schemas.qa import QaSample
from ...schemas.trunks import Span
from ...transforms.corpus.tables import Row
from ..releases import Release
from ..shard_reading import parse_sample, reading_shard


def fetch_rows(connection: DuckDBPyConnection, sql: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[Row]:
    result = connection.execute(sql, values)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def read_sample(release: Release, row: Row) -> Sample | QaSample:
    shard = next(shard for shard in release.manifest.shards if shard.path == row["shard"])
    with reading_shard(release.folder.locate(shard.path)):
        return parse_sample(release.folder.read(shard.path, Span(**row["json_at"])), shard, release.manifest.tokenizer)


def read_interaction(release: Release, row: Row) -> Sample:
    sample = read_sample(release, row)
    assert isinstance(sample, Sample), "the row is one of the table `samples`"
    return sample


def read_image(release: Release, row: Row) -> bytes:
    """Return a sample's JPEG, which is empty if it has none."""
    return release.folder.read(row["shard"], Span(**row["image_at"])) if row["image_at"] else b""


def exclusions_where(
    connection: DuckDBPyConnection, condition: str, values: Mapping[str, Any], reason: str
) -> list[Exclusion]:
    """Return an exclusion for each sample that meets a condition."""
    sql = f"SELECT recording, first_tick, last_tick, key FROM samples WHERE {condition} ORDER BY ALL"
    return [Exclusion(**row, reason=reason) for row in fetch_rows(connection, sql, values)]


def count_excluded(connection: DuckDBPyConnection, exclusions: Iterable[Exclusion]) -> int:
    """Count the samples that have any of this play, with the other parts of their quests."""
    texts, ticks = dict.fromkeys(("recording", "player"), pa.string()), ("first_tick", "last_tick")
    schema = pa.schema(texts | dict.fromkeys(ticks, pa.int64()))
    connection.register("excluded", pa.Table.from_pylist(list(map(asdict, exclusions)), schema))
    ((count,),) = connection.execute("""
        SELECT count(*) FROM samples WHERE coalesce(quest, key) IN (
            SELECT coalesce(quest, key) FROM samples WHERE player IN (SELECT player FROM excluded)
            UNION
            SELECT coalesce(quest, key) FROM samples JOIN excluded USING (recording)
            WHERE excluded.first_tick <= samples.last_tick AND coalesce(samples.first_tick <= excluded.last_tick, true)
        )
    """).fetchall()
    return count
