"""Write one shard: its tar file, its tables, and last the marker that vouches for them."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..schemas.corpus import PackedShard, Subset, TableFile
from ..schemas.settings import CorpusSettings
from ..schemas.tables import TABLES_OF, schema_of
from ..transforms.corpus.archives import HashingWriter, add_member, tar_writer, to_parquet
from ..transforms.corpus.tables import Rows, joined_rows
from . import layout
from .shards import keep_if_intact
from .stores import Store


class Totals(NamedTuple):
    """These are what one sample adds to its shard's marker."""

    steps: int = 0
    ticks: int = 0
    writers: dict[str, int] = {}
    actions: dict[str, int] = {}


class Packed(NamedTuple):
    key: str
    text: bytes
    image: bytes | None
    rows: Rows
    totals: Totals = Totals()


def write_shard(
    workspace: Store, key: str, subset: Subset, columns: CorpusSettings, samples: Iterable[Packed]
) -> PackedShard | None:
    """Write a shard and return its marker, or None if that was done before."""
    if keep_if_intact(workspace, key):
        return None
    steps, ticks, writers, actions, rows = 0, 0, Counter[str](), Counter[str](), list[Rows]()
    with workspace.create(layout.shard(key)) as file, tar_writer(hashed := HashingWriter(file)) as archive:
        for name, text, image, own_rows, totals in samples:
            for column, extension, data in (("image_at", "jpg", image), ("json_at", "json", text)):
                if data is not None:
                    span = add_member(archive, f"{name}.{extension}", data)
                    place = {"offset": span.offset, "size": span.size, "crc32": zlib.crc32(data)}
                    own_rows[TABLES_OF[subset][0]][0][column] = place
            rows.append(own_rows)
            steps, ticks = steps + totals.steps, ticks + totals.ticks
            writers.update(totals.writers)
            actions.update(totals.actions)
    tables = _write_tables(workspace, key, subset, columns, joined_rows(rows))
    files = [layout.shard(key), *(layout.shard_table(key, table.name) for table in tables)]
    stamp, *table_stamps = (stored.stamp if stored else "" for stored in map(workspace.stat, files))
    size, sha256 = hashed.tell(), hashed.sha256.hexdigest()
    marker = PackedShard(len(rows), steps, ticks, writers, actions, size, sha256, stamp, tables, tuple(table_stamps))
    workspace.save(layout.shard_marker(key), marker)
    return marker


def _write_tables(
    workspace: Store, key: str, subset: Subset, columns: CorpusSettings, rows: Rows
) -> tuple[TableFile, ...]:
    def write(table: str) -> TableFile:
        workspace.write(layout.shard_table(key, table), data := to_parquet(rows[table], schema_of(table, columns)))
        return TableFile(table, len(rows[table]), len(data), hashlib.sha256(data).hexdigest())

    return tuple(workspace.map(write, TABLES_OF[subset]))
