"""Ingest of logs alone beside bare JSON parsing, and of a MineStudio set beside bare decoding."""

import argparse
import io
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import av
import lmdb
import msgspec

from omnijarvis.pipelines.stages.ingest import ingest
from omnijarvis.schemas.settings import IngestSettings, Settings
from omnijarvis.workspace.catalog import usable_recordings
from omnijarvis.workspace.job import Job, Runner, SourceOptions
from omnijarvis.workspace.stores import open_store

from .footage import write_log, write_video
from .measure import race, report
from .real_logs import DATA

_ROOT = Path(__file__).parents[1]
_serial = count()


def bare_parsing(folder: Path) -> Iterator[None]:
    for log in folder.glob("*.jsonl"):
        with log.open(encoding="utf-8", errors="replace") as file:
            for line in file:
                msgspec.json.decode(line)
                yield


def bare_decoding(folder: Path) -> Iterator[None]:
    """Decode the images of a set, and nothing else of it."""
    with lmdb.open(str(folder / "image/part-1"), readonly=True, lock=False) as part, part.begin() as transaction:
        for chunk in (value for key, value in transaction.cursor() if key.startswith(b"(")):
            with av.open(io.BytesIO(chunk), "r") as container:
                container.streams.video[0].codec_context.thread_count = 1
                for _ in container.decode(video=0):
                    yield


def whole_ingest(source: Path) -> int:
    """Run the stage itself, and return how many lines it has read."""
    workspace = open_store(source.with_name(f"workspace{next(_serial)}"))
    ingest(Job(workspace, Settings(IngestSettings(logs_alone=True)), Runner(workers=1), SourceOptions([str(source)])))
    return sum(entry.summary.lines for entry in usable_recordings(workspace) if entry.summary)


def compare(name: str, source: Path, bare: Callable[[Path], Iterator[None]], target: float) -> None:
    # This pays for the imports and the reader process.
    lines = whole_ingest(source)
    rates = [race(partial(whole_ingest, source), lines, partial(bare, source)) for _ in range(3)]
    (low, _), (middle, rate), (high, _) = sorted((ours / theirs, ours) for ours, theirs in rates)
    report(name, f"{middle:.2f} ({low:.2f} to {high:.2f}), {rate:,.0f} a second", f"{target} or more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with clips/ and logs/")
    parser.add_argument("--only", choices=["logs", "lmdb"])
    arguments = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if arguments.only != "logs":
            writer = (_ROOT / ".tools/minestudio/bin/python", _ROOT / "tests/readers/minestudio_writer.py")
            (play := scratch / "play").mkdir()
            # The converter drops the counters, so only their lengths keep these from being copies.
            for lines in (2000, 2200, 2400):
                write_video(arguments.data, play / f"play{lines}.mp4", lines, 4_300_000)
                write_log(arguments.data, play / f"play{lines}.jsonl", lines, 0)
            subprocess.run([*writer, play, scratch / "set"], check=True, capture_output=True)
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        if arguments.only != "logs":
            compare("a MineStudio set, of bare decoding", scratch / "set", bare_decoding, 0.8)
        if arguments.only != "lmdb":
            (scratch / "long").mkdir()
            for number in range(48):
                write_log(arguments.data, scratch / f"long/play{number}.jsonl", 6000, number)
            compare("five-minute logs, of bare parsing", scratch / "long", bare_parsing, 0.5)
            real = Path(shutil.copytree(arguments.data / "logs", scratch / "real"))
            compare("the short real logs, of bare parsing", real, bare_parsing, 0.5)


if __name__ == "__main__":
    main()
