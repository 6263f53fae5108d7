"""How long `browse` takes to answer, on the tables of the real logs repeated under other names."""

import argparse
import hashlib
import json
import logging
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import psutil
import pyarrow.parquet as pq
import requests
from msgspec.structs import replace

from omnijarvis.schemas.corpus import Shard, TableFile
from omnijarvis.schemas.tables import SELECTABLE
from omnijarvis.workspace import layout
from omnijarvis.workspace.releases import Release, open_release
from omnijarvis.workspace.stores import open_store

from .measure import omnijarvis, report
from .real_logs import DATA, write_real_logs

_COPIES_A_SHARD = 25
_RENAMED = {
    "key": "md5(key || copy)[:24]",
    "quest": "md5(quest || copy)[:16]",
    "recording": "recording || '~' || md5(copy::TEXT)[:8]",
    "player": "player || '-' || copy % 50",
}
_SEARCHES = {
    "everything": "",
    "the last page": "?page=10000",
    "a word that none has": "?text=netherite",
    "three common words": "?text=log+craft+have",
    "an event": "?event=mine_block:spruce_log",
    "a goal and a player": "?goal=craft_item:crafting_table&player=shabby-viridian-beaver-7",
    "a score, in its order": "?score=still_share&least=0.2&order=still_share",
    "SQL on every thought": "?sql=key IN (SELECT key FROM steps WHERE thought LIKE '%25pickaxe%25')",
    "the codes": "codes",
}


def multiply(release: Release, trunks: int) -> int:
    """Replace the release's tables by copies with so many trunks in all. Return the number of their steps."""
    folder, manifest = Path(release.folder.root), release.manifest
    connection, shards = duckdb.connect(), list[Shard]()
    for table in SELECTABLE:
        connection.execute(f"CREATE TABLE {table} AS FROM '{folder}/tables/{table}/*.parquet'")
    ((own, steps),) = connection.execute(
        "SELECT count(DISTINCT (recording, first_tick)), count(*) FROM steps"
    ).fetchall()
    for number in range(-(-trunks // own // _COPIES_A_SHARD)):
        shard, tables = replace(manifest.shards[0], path=f"shards/copy-{number}.tar"), []
        for table in SELECTABLE:
            names = connection.table(table).columns
            renamed = ", ".join(f"{sql} AS {name}" for name, sql in _RENAMED.items() if name in names)
            copies = f"range({number * _COPIES_A_SHARD}, {(number + 1) * _COPIES_A_SHARD}) AS copies(copy)"
            sql = f"SELECT {table}.* REPLACE ({renamed}) FROM {table}, {copies} ORDER BY 1"
            pq.write_table(rows := connection.sql(sql).to_arrow_table(), path := folder / shard.table_path(table))
            tables.append(
                TableFile(table, len(rows), path.stat().st_size, hashlib.sha256(path.read_bytes()).hexdigest())
            )
        shards.append(replace(shard, samples=tables[0].rows, tables=tuple(tables)))
    release.folder.save(layout.MANIFEST, replace(manifest, shards=shards))
    return steps * _COPIES_A_SHARD * len(shards)


def measure_server(workspace: Path) -> None:
    started, command = time.perf_counter(), [sys.executable, "-m", "omnijarvis.cli", "browse", "--port=0", "--json"]
    with psutil.Popen([*command, "-w", workspace], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            report("browse starts", f"{time.perf_counter() - started:.1f} s, {server.memory_info().rss / 1e9:.1f} GB")
            for name, path in _SEARCHES.items():
                answers = [requests.get(url + path, timeout=60) for _ in range(5)]
                assert all(answer.ok for answer in answers)
                seconds = [answer.elapsed.total_seconds() for answer in answers]
                report(name, f"{statistics.median(seconds):.2f} s, at most {max(seconds):.2f}", "under 1 s")
        finally:
            server.send_signal(signal.SIGINT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with logs/ and recordings/")
    parser.add_argument("--trunks", type=int, default=1_000_000)
    arguments = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        write_real_logs(arguments.data, source := Path(scratch, "logs"))
        omnijarvis("run", source, "-w", workspace := Path(scratch, "w"), "--recipe=quests", "--set=tokenizer.steps=1")
        release = open_release(open_store(workspace), None)
        report(f"{arguments.trunks:,} trunks", f"{multiply(release, arguments.trunks):,} steps")
        measure_server(workspace)
        query = omnijarvis("query", "SELECT name, sum(count) FROM events GROUP BY name", "-w", workspace)
        report("query, the whole command", f"{query.seconds:.1f} s")
        diff = omnijarvis("diff", release.manifest.id, release.manifest.id, "-w", workspace, watch_memory=True)
        report("diff", f"{diff.seconds:.1f} s, {diff.peak / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
