"""How long a run with nothing to do takes in a large workspace, beside just listing its source."""

import argparse
import logging
import os
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

from omnijarvis.pipelines import layout
from omnijarvis.pipelines.annotate.writers import writer_id
from omnijarvis.pipelines.catalog import load_catalog, save_catalog
from omnijarvis.pipelines.memory import recall
from omnijarvis.pipelines.sources.folders import list_path
from omnijarvis.pipelines.stores import Store, open_store
from omnijarvis.transforms.cataloguing import attempt_of, output_key

from .measure import omnijarvis, report
from .real_logs import blank_video

_LINE = b'{"keyboard": {"keys": ["key.keyboard.w"]}, "isGuiOpen": false}\n'


def multiply(workspace: Store, source: Path, tokenizer: str, recordings: int) -> None:
    """Give the workspace's one recording, and its outputs up to the texts, more names."""
    for number in range(1, recordings):
        for extension in ("mp4", "jsonl"):
            os.link(source / f"play0.{extension}", source / f"play{number}.{extension}")
    catalog, settings = load_catalog(workspace), recall(workspace).settings
    (first,) = catalog.entries.values()

    def outputs(key: str) -> list[Path]:
        keys = (*layout.trunk_files(key), layout.tokens(tokenizer, key), layout.texts(writer_id(settings), key))
        return [Path(workspace.locate(one)) for one in keys]

    for listing in list_path(source):
        key = output_key(listing, first.digest or "", settings.ingest)
        if key != first.key:
            for original, copy in zip(outputs(first.key), outputs(key), strict=True):
                os.link(original, copy)
        catalog.entries[listing.id] = replace(
            first, listing=listing, key=key, attempt=attempt_of(listing, settings.ingest)
        )
    save_catalog(workspace, catalog)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=20_000)
    recordings = parser.parse_args().recordings
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        source, workspace = Path(scratch, "source"), open_store(Path(scratch, "workspace"))
        source.mkdir()
        # Six windows a recording, as five minutes of play have.
        blank_video(source / "play0.mp4", 15)
        (source / "play0.jsonl").write_bytes(14 * _LINE)
        short = ("--set=ingest.trunk_length=2", "--set=corpus.window=1", "--set=tokenizer.steps=1")
        first = omnijarvis("run", source, "-w", workspace.root, *short).result
        report("one recording, nothing to do", f"{omnijarvis('run', '-w', workspace.root).seconds:.1f} s", "under 3 s")
        multiply(workspace, source, first["stages"]["tokenize"]["tokenizer"], recordings)
        samples = omnijarvis("run", "-w", workspace.root).result["stages"]["pack"]["samples"]

        started = time.perf_counter()
        for entry in os.scandir(source):
            entry.stat()
        listing = time.perf_counter() - started
        rerun = omnijarvis("run", "-w", workspace.root)
        if any(stage["done"] for stage in rerun.result["stages"].values()):
            raise SystemExit(f"the rerun did work: {rerun.result}")
        figure = f"{rerun.seconds:.1f} s; listing alone {listing:.2f} s"
        report(f"{recordings:,} recordings, {samples:,} samples, nothing to do", figure, "under 15 s")


if __name__ == "__main__":
    main()
