"""Keep the tables of samples that are not packed: those that corpus.where chooses from, and those that wait."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ..runtime.spooled import SpooledList
from ..schemas.settings import CorpusSettings
from ..schemas.stored import fingerprint
from ..schemas.tables import SELECTABLE, schema_of
from ..transforms.corpus.archives import to_parquet
from ..transforms.corpus.sharding import ToPack, group_recordings
from ..transforms.corpus.tables import Rows, joined_rows
from . import layout
from .database import Database
from .stores import Store

_TRUNKS_A_TABLE = 5000


class Candidates(NamedTuple):
    """These recordings share one file of each table."""

    folder: str
    key: str
    recordings: list[ToPack]

    def file(self, table: str) -> str:
        return layout.candidate_table(self.folder, self.key, table)


def last_table_of(group: Candidates) -> str:
    return group.file(SELECTABLE[-1])


def plan_tables(
    workspace: Store, folder: str, recordings: Sequence[ToPack], *shaping: object
) -> tuple[list[str], Sequence[Candidates]]:
    """Return the keys of all the tables, and the groups of recordings whose tables are missing.

    `shaping` is whatever decides the tables' content, apart from the recordings.
    """
    keys, missing, present = list[str](), SpooledList(Candidates), workspace.listing(folder)
    for members in group_recordings(recordings, _TRUNKS_A_TABLE):
        group = Candidates(folder, fingerprint(*shaping, members), members)
        keys.append(group.key)
        if not all(group.file(table) in present for table in SELECTABLE):
            missing.append(group)
    return keys, missing


def store_tables(workspace: Store, group: Candidates, rows: Iterable[Rows], columns: CorpusSettings) -> dict[str, int]:
    tables = joined_rows(rows)
    for table in SELECTABLE:
        workspace.write(group.file(table), to_parquet(tables[table], schema_of(table, columns)))
    return {"samples": len(tables["samples"])}


def table_files(database: Database, workspace: Store, folder: str, keys: Sequence[str], table: str) -> list[str]:
    """Return the verified files of one table, as paths on this machine."""
    files = (layout.candidate_table(folder, key, table) for key in keys)
    return list(workspace.map(partial(database.local_path, workspace), files))
