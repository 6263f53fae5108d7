"""Measure `tokenize` beside the bare forward pass of its encoder, on real footage and one core."""

import argparse
import logging
import statistics
import tempfile
import time
from pathlib import Path

import torch

from omnijarvis.pipelines.stages.tokenize import tokenize
from omnijarvis.training.loading import load_tokenizer
from omnijarvis.training.loop.devices import make_deterministic
from omnijarvis.training.tokenizer.examples import trunks_of
from omnijarvis.transforms.video.pictures import strip_frames
from omnijarvis.workspace import layout
from omnijarvis.workspace.catalog import usable_recordings
from omnijarvis.workspace.job import Job, Runner
from omnijarvis.workspace.remembered import load_remembered
from omnijarvis.workspace.stores import open_store
from omnijarvis.workspace.tokenizers import require_tokenizer
from omnijarvis.workspace.trunks import read_trunks

from .footage import write_recordings
from .measure import omnijarvis, report
from .real_logs import DATA

# For each preset, so many recordings of so many lines. The larger the encoder, the less footage it takes to tell.
_FOOTAGE = {"tiny": (4, 6000), "small": (4, 6000), "base": (1, 1300)}


def measure(data: Path, preset: str, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source, workspace = write_recordings(data, Path(scratch, "play"), *_FOOTAGE[preset]), open_store(f"{scratch}/w")
        omnijarvis("ingest", source, "-w", workspace.root)
        omnijarvis(
            "train", "tokenizer", "-w", workspace.root, "--preset", preset, "--steps=1", "--set=tokenizer.batch_size=2"
        )
        job = Job(workspace, load_remembered(workspace).settings, Runner(workers=1))
        make_deterministic(threads=1)
        model = load_tokenizer(require_tokenizer(workspace, 128))
        own = (
            trunks_of(workspace, [(entry.key, range(entry.trunks))], model.shape)
            for entry in usable_recordings(workspace)
        )
        batches = [batch for trunks in own for batch in trunks.batches(range(trunks.total))]
        jpegs = [
            workspace.read(layout.trunk_media(entry.key), trunk.frames)
            for entry in usable_recordings(workspace)
            for trunk in read_trunks(workspace, entry.key)
        ]

        @torch.no_grad()
        def bare() -> float:
            started = time.process_time()
            for batch in batches:
                model.code_of(batch)
            return time.process_time() - started

        def decoding() -> float:
            started = time.process_time()
            for jpeg in jpegs:
                strip_frames(jpeg, model.shape.vision.image_size)
            return time.process_time() - started

        def whole() -> float:
            workspace.clear(layout.TOKENS)
            started = time.process_time()
            with workspace.lease("tokenize"):
                tokenize(job)
            return time.process_time() - started

        # This pays for the imports.
        whole()
        times = [(bare(), decoding(), whole()) for _ in range(rounds)]
        frames = sum(batch.units() for batch in batches)
    ratio = statistics.median(alone / ours for alone, _, ours in times)
    rate = frames / statistics.median(ours for *_, ours in times)
    figure = f"{ratio:.2f}, {rate:,.0f} frames a CPU-second"
    report(f"{preset}: tokenize over the bare forward pass", figure, "0.85 or more")
    with_decoding = statistics.median((alone + decoded) / ours for alone, decoded, ours in times)
    report("  over that pass and bare JPEG decoding", f"{with_decoding:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with clips/ and logs/")
    parser.add_argument("--presets", nargs="+", choices=_FOOTAGE, default=list(_FOOTAGE))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable()
    for preset in arguments.presets:
        measure(arguments.data, preset, arguments.rounds)


if __name__ == "__main__":
    main()
