"""Open Parquet tables in DuckDB, so that SQL can read them and do nothing else.

Every command imports this, and few use it. So DuckDB and Arrow's datasets, which take half a second, are imported late.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import pyarrow as pa

from ..schemas.checksums import MISMATCH
from ..schemas.corpus import Shard
from ..schemas.errors import DamagedError, UsageError
from ..schemas.settings import CorpusSettings
from ..schemas.tables import SHARD_COLUMN, TABLES, TABLES_OF, WAITING_COLUMN, schema_of
from ..transforms.corpus.archives import from_parquet, to_parquet
from ..transforms.corpus.tables import Rows, joined_rows, rows_of
from .releases import Release
from .shard_reading import Members, find_members, parse_sample, reading_shard
from .stores import Store

T = TypeVar("T")
_LOCKED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "lock_configuration": True,
}


class Database:
    """What is fetched, and what does not fit into memory, goes into a temporary folder."""

    def __init__(self) -> None:
        import duckdb

        self._folder = tempfile.TemporaryDirectory(prefix="omnijarvis-")
        self.connection = duckdb.connect(config={"temp_directory": f"{self._folder.name}/spill"})
        self.connection.execute("SET enable_progress_bar = false")
        for name, value in _LOCKED.items():
            self.connection.execute(f"SET {name} = {value}")

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        self._folder.cleanup()

    def interruptibly(self, work: Callable[[], T]) -> T:
        """Do work that may take long in another thread, since DuckDB does not notice Ctrl-C within a task."""
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(work).result()
            except KeyboardInterrupt:
                self.connection.interrupt()
                raise

    def add_files(
        self,
        name: str,
        schema: pa.Schema,
        files: Sequence[tuple[str, str | None]],
        waiting: Sequence[str] | None = None,
    ) -> None:
        """Make a table of files on this machine, each given with its shard. A column that they lack is null.

        If the files of `waiting` play are given, even none, the table has them too, and a column that marks their rows.
        """
        import pyarrow.dataset as ds
        from pyarrow.fs import LocalFileSystem

        schema = schema.append(pa.field(SHARD_COLUMN, pa.string()))
        marks = [ds.field(SHARD_COLUMN) == shard if shard else ds.scalar(True) for _, shard in files]
        if waiting is not None:
            schema, column = schema.append(pa.field(WAITING_COLUMN, pa.bool_())), ds.field(WAITING_COLUMN)
            marks = [mark & (column == pa.scalar(False)) for mark in marks] + [column == pa.scalar(True)] * len(waiting)
        paths = [*(path for path, _ in files), *(waiting or ())]
        dataset = ds.FileSystemDataset.from_paths(paths, schema, ds.ParquetFileFormat(), LocalFileSystem(), marks)
        self.connection.register(name, dataset)

    def add_release(
        self,
        release: Release,
        tables: Iterable[str],
        prefix: str = "",
        columns: CorpusSettings | None = None,
        waiting: Mapping[str, Sequence[str]] = {},
    ) -> None:
        """Add these tables of a release, with their checksums verified. 1.0.0's are made from its shards."""
        folder, tables, columns = release.folder, list(tables), columns or release.manifest.settings

        def files_of(shard: Shard) -> dict[str, tuple[str, str]]:
            names = [name for name in tables if name in TABLES_OF[shard.subset]]
            if shard.tables:
                sums = {table.name: table.sha256 for table in shard.tables if table.name in names}
                return {n: (self.local_path(folder, shard.table_path(n), sums[n]), shard.path) for n in sums}
            rows = _rows_in(release, shard) if names else {}
            return {n: (self._keep(to_parquet(rows[n], schema_of(n, columns))), shard.path) for n in names}

        files = list(folder.map(files_of, release.manifest.shards))
        for name in tables:
            own_files = [own[name] for own in files if name in own]
            self.add_files(prefix + name, schema_of(name, columns), own_files, waiting.get(name))

    def local_path(self, store: Store, key: str, sha256: str | None = None) -> str:
        """Verify a table, by this checksum or else by its own. Return its path, or that of a copy on this machine."""
        data = store.read(key)
        if sha256 is None:
            from_parquet(data, schema_of("samples", CorpusSettings()), store.locate(key), [])
        elif hashlib.sha256(data).hexdigest() != sha256:
            raise DamagedError({store.locate(key): MISMATCH})
        return self._keep(data) if store.remote else store.locate(key)

    def _keep(self, data: bytes) -> str:
        with tempfile.NamedTemporaryFile(dir=self._folder.name, delete=False) as file:
            file.write(data)
        return file.name


def _rows_in(release: Release, shard: Shard) -> Rows:
    def rows_at(members: Members) -> Rows:
        sample = parse_sample(release.folder.read(shard.path, members.json), shard, release.manifest.tokenizer)
        rows = rows_of(members.key, shard.split, sample)
        rows[TABLES_OF[shard.subset][0]][0] |= {"json_at": members.json, "image_at": members.jpg}
        return rows

    with reading_shard(release.folder.locate(shard.path)):
        return joined_rows(map(rows_at, find_members(release, shard)))


def tables_named_in(sql: str) -> list[str]:
    """Return the tables that some SQL may use, so that no others are fetched and verified."""
    return [name for name in TABLES if re.search(rf"\b{name}\b", sql, re.IGNORECASE)]


def as_condition(sql: str) -> str:
    """Return a user's condition in a form that can stand inside a statement. It raises unless that is one."""
    import duckdb

    duckdb.SQLExpression(sql)
    # It may end in a comment.
    return f"coalesce((\n{sql}\n)::BOOLEAN, false)"


@contextmanager
def users_sql(origin: str) -> Iterator[None]:
    """Turn DuckDB's refusal of what a user wrote into an error for that user."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        # The rest shows the place in a statement that the user may not have written.
        raise UsageError(f"{origin}: {' '.join(str(error).partition('LINE ')[0].split())}") from None
