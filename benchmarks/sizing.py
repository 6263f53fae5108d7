"""What 2,000 hours of play take in core-hours and storage, from each stage's cost on real footage."""

import argparse
import logging
import resource
import tempfile
from pathlib import Path

from omnijarvis.pipelines import layout
from omnijarvis.pipelines.stores import open_store
from omnijarvis.schemas.actions import TICKS_PER_HOUR

from .footage import write_recordings
from .measure import omnijarvis, report
from .real_logs import DATA

_HOURS, _LINES = 2000, 6000
_FEW, _MANY = 1, 9
_FOLDERS = (layout.TRUNKS, layout.TOKENS, layout.TEXTS, layout.SHARDS, layout.RELEASES)


def measure(data: Path, folder: Path, recordings: int) -> dict[str, float]:
    """CPU-seconds by stage, and bytes by folder."""
    source, workspace = (
        write_recordings(data, folder / f"source{recordings}", recordings, _LINES),
        folder / f"w{recordings}",
    )
    figures = {}
    for words in (
        ("ingest", source),
        ("train", "tokenizer", "--steps=1"),
        ("tokenize",),
        ("annotate",),
        ("pack",),
        ("validate",),
        ("publish",),
        ("report",),
    ):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run = omnijarvis(*words, "-w", workspace, "--workers", 1, watch_memory=words[0] == "ingest")
        figures[words[0]] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before + run.helper_seconds
    store = open_store(workspace)
    figures |= {name: sum(file.size for file in store.files(name).values()) for name in (*_FOLDERS, layout.REPORTS)}
    return figures | {"source": sum(path.stat().st_size for path in source.iterdir())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (measure(data, Path(scratch), recordings) for recordings in (_FEW, _MANY))
    # The difference leaves out what it costs to start.
    scale = _HOURS * TICKS_PER_HOUR / ((_MANY - _FEW) * _LINES)
    for stage in ("ingest", "tokenize", "annotate", "pack", "validate", "publish"):
        report(f"{stage}, core-hours", f"{(many[stage] - few[stage]) * scale / 3600:,.1f}")
    for name in ("source", *_FOLDERS):
        report(f"{name}, GB", f"{(many[name] - few[name]) * scale / 1e9:,.1f}")
    report(f"the report on {_MANY} recordings, MB", f"{many[layout.REPORTS] / 1e6:.1f}", "under 30")


if __name__ == "__main__":
    main()
