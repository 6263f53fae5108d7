"""Do the workers' part of `validate`: read the shards back, and in the end store the verdict."""

import functools
from contextlib import suppress

import msgspec
import pyarrow as pa

from ..schemas.checksums import MISMATCH
from ..schemas.corpus import Manifest
from ..schemas.errors import DamagedError
from ..schemas.findings import Findings
from ..schemas.quality import Accounts, Profile, RecordingAccount, ShardReading, Verdict
from ..schemas.settings import GateSettings
from ..schemas.stored import Document
from ..transforms.corpus.archives import add_member, from_parquet, tar_writer, to_parquet
from ..transforms.quality import readback
from ..transforms.quality.release_tables import compare_tables
from ..transforms.quality.rows import SAMPLE_ROWS
from . import layout
from .checks import ShardFile, load_rows, reading_key
from .stores import Store, open_store


class GateOrder(Document):
    """This tells the workers what to validate. It grows with the corpus, so it must stay out of the job graph."""

    manifest: Manifest
    gate: GateSettings
    partitions: int
    # The location of the release, if that is what is validated and not the workspace's pack.
    release: str | None
    shards: list[ShardFile]
    # The key of the accounts, unless they are lost.
    accounts: str | None
    # For each of the other files, the checksum that it has and the one that the manifest gives it.
    files: dict[str, tuple[str, str]]
    # These go into the verdict.
    checks: str = ""
    previous: str | None = None
    previous_profile: Profile | None = None


class ShardRead(msgspec.Struct):
    number: int
    # Its rows, as Parquet.
    rows: bytes
    reading: ShardReading
    is_new: bool

    def table(self) -> pa.Table:
        return from_parquet(self.rows, SAMPLE_ROWS, f"the rows of shard {self.number}")


@functools.lru_cache(1)
def load_order(workspace: Store, folder: str) -> GateOrder:
    return workspace.require(order_key(folder), GateOrder)


def order_key(folder: str) -> str:
    return f"{folder}/order.json"


def verdict_key(folder: str) -> str:
    return f"{folder}/verdict.json"


def read_back(workspace: Store, order: GateOrder, number: int) -> ShardRead:
    """Measure one shard, unless that was done before."""
    shard, store = order.shards[number], open_store(order.release) if order.release else workspace
    key = reading_key(order.manifest, shard.subset, shard.state)
    if (reading := workspace.load(layout.shard_reading(key), ShardReading)) and workspace.exists(
        layout.shard_rows(key)
    ):
        from_parquet(
            stored := workspace.read(layout.shard_rows(key)), SAMPLE_ROWS, workspace.locate(layout.shard_rows(key))
        )
        return ShardRead(number, stored, reading, is_new=False)
    listed, tables = order.manifest.shards[number], dict[str, bytes]()
    for table, table_key in zip(listed.tables, shard.tables, strict=True):
        with suppress(FileNotFoundError, IsADirectoryError):
            tables[table.name] = store.read(table_key)
    try:
        with store.open(shard.key) as file:
            rows, reading = readback.read_shard(file, listed, tables, order.manifest)
    except (FileNotFoundError, IsADirectoryError):
        rows, reading = (
            [],
            ShardReading(sha256=None, bytes=0, tables=compare_tables(listed, tables, None, order.manifest)),
        )
    # A disk that fails changes no stamp. What was read must not be remembered under the sound files' checksums.
    for key_of_file, found, due in zip(
        (shard.key, *shard.tables), (reading, *reading.tables), listed.files().values(), strict=True
    ):
        if shard.trusted and found.sha256 != due.sha256:
            raise DamagedError({store.locate(key_of_file): MISMATCH})
    workspace.write(layout.shard_rows(key), stored := to_parquet(rows, SAMPLE_ROWS))
    workspace.save(layout.shard_reading(key), reading)
    return ShardRead(number, stored, reading, is_new=True)


def read_all_accounts(workspace: Store, order: GateOrder) -> list[RecordingAccount]:
    store = open_store(order.release) if order.release else workspace
    return store.require(order.accounts, Accounts).recordings if order.accounts else []


def conclude(workspace: Store, folder: str, findings: Findings) -> Verdict | None:
    """Store the verdict in `folder`, and a pack's Data Docs. There is none if a worker met a damaged file."""
    from ..transforms.quality.verdict import judge

    order = load_order(workspace, folder)
    manifest, before = order.manifest, order.previous_profile
    if len(findings.shards) != len(order.shards) or findings.counted("sums")["partitions"] != order.partitions:
        return None
    read_rows = functools.partial(load_rows, workspace, manifest, order.shards)
    outcomes, profile, data_docs = judge(manifest, findings, order.files, order.gate, before, read_rows)
    if not order.release:
        with workspace.create(layout.data_docs(manifest.id)) as file, tar_writer(file) as archive:
            for name, data in data_docs().items():
                add_member(archive, name, data)
    verdict = Verdict(order.checks, manifest.id, outcomes, profile, order.previous, before)
    workspace.save(verdict_key(folder), verdict)
    return verdict
