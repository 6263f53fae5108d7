"""Ingest beside bare decoding and VPT's loader; its scaling, storage and memory."""

import argparse
import importlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import av
import cv2
import numpy as np

from omnijarvis.pipelines.stages.ingest import ingest
from omnijarvis.schemas.settings import Settings
from omnijarvis.workspace.catalog import usable_recordings
from omnijarvis.workspace.job import Job, Runner, SourceOptions
from omnijarvis.workspace.stores import Store, open_store
from omnijarvis.workspace.trunks import read_frames, read_trunks
from tests.made_up import walk, write_recording

from .footage import write_recordings
from .measure import omnijarvis, race, report
from .real_logs import DATA

LINES = 6000
# The share of bare decoding that ingest should reach, at the bit rate of real recordings and at a low one.
_TARGETS = {4_300_000: 0.9, 1_000_000: 0.85}
_serial = count()


def bare_decoding(video: Path) -> Iterator[None]:
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            yield


def vpt_loader(checkout: Path) -> Callable[[list[Path]], None]:
    """Return the worker of VPT's own loader, with its output thrown away."""
    # Its modules also import the game and the models, which the loader does not use.
    unused = ("gym", "gym3.types", "lib.action_mapping", "lib.actions", "lib.policy", "lib.torch_util")
    sys.modules.update(dict.fromkeys((*unused, "gym3", "inverse_dynamics_model"), mock.MagicMock()))
    sys.path.append(str(checkout))
    worker = importlib.import_module("data_loader").data_loader_worker
    # Every reader here decodes on one thread.
    os.environ["OPENCV_FFMPEG_THREADS"] = "1"

    def read(videos: list[Path]) -> None:
        tasks = iter([*((0, str(video), str(video.with_suffix(".jsonl"))) for video in videos), None])
        worker(SimpleNamespace(get=tasks.__next__), SimpleNamespace(put=lambda *_, **__: None), threading.Event())

    return read


def whole_ingest(videos: list[Path]) -> Store:
    """The stage itself: listing, Beam, the reader process, hashing, parsing, decoding and storing."""
    workspace = open_store(videos[0].parent.parent / f"workspace{next(_serial)}")
    ingest(Job(workspace, Settings(), Runner(workers=1), SourceOptions([str(video) for video in videos])))
    return workspace


def speed(videos: list[Path], rounds: int, vpt: Path | None, target: float) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    # This pays for the imports and the reader process.
    whole_ingest(videos[:1])
    for name, reader in ({"ingest": whole_ingest} | ({"VPT's loader": vpt_loader(vpt)} if vpt else {})).items():
        rates = sorted(
            (
                race(partial(reader, videos), len(videos) * LINES, partial(bare_decoding, videos[0]))
                for _ in range(rounds)
            ),
            key=lambda rate: rate[0] / rate[1],
        )
        low, middle, high = (ours / bare for ours, bare in (rates[0], rates[rounds // 2], rates[-1]))
        report(f"{name}, frames a CPU-second", "{:,.0f}; bare decoding {:,.0f}".format(*rates[rounds // 2]))
        report(
            "  of bare decoding", f"{middle:.2f} ({low:.2f} to {high:.2f})", f"{target} or more" * (name == "ingest")
        )
    os.sched_setaffinity(0, cores)


def storage(video: Path) -> None:
    workspace = whole_ingest([video])
    (entry,) = usable_recordings(workspace)
    trunks = read_trunks(workspace, entry.key)
    stored = {
        tick: frame
        for trunk in trunks
        for tick, gui, frame in zip(
            trunk.ticks, trunk.gui, read_frames(workspace, entry.key, trunk.frames), strict=True
        )
        if not gui
    }
    errors = []
    with av.open(str(video)) as container:
        for tick, frame in enumerate(container.decode(video=0)):
            if tick in stored:
                errors.append(np.mean((_resized(frame) - stored[tick]) ** 2))
    report("stored kB a frame", f"{sum(t.frames.size for t in trunks) / entry.ticks / 1000:.2f}", "6.5 or less")
    report("dB against the resize before compression", f"{10 * np.log10(255**2 / np.mean(errors)):.1f}", "30 or more")


def _resized(frame: av.VideoFrame) -> np.ndarray:
    """Ingest's resize, written again from its description, and turned into RGB by FFmpeg."""
    y, u, v = np.split(frame.to_ndarray().ravel(), [640 * 360, 640 * 360 * 5 // 4])
    planes = [(y.reshape(360, 640), 128), (u.reshape(180, 320), 64), (v.reshape(180, 320), 64)]
    small = np.concatenate([cv2.resize(plane, (size, size)).ravel() for plane, size in planes])
    return av.VideoFrame.from_ndarray(small.reshape(192, 128), "yuv420p").to_ndarray(format="rgb24").astype(float)


def scaling(folder: Path, recordings: int) -> None:
    def seconds(workers: int, source: Path = folder) -> float:
        workspace = folder.parent / f"workspace{next(_serial)}"
        return omnijarvis("ingest", source, "-w", workspace, "--workers", workers).seconds

    # In the order 1, 2, 2, 1, a drift in the machine's speed cancels out.
    first, second, third, fourth = (seconds(workers) for workers in (1, 2, 2, 1))
    one, two = (first + fourth) / 2, (second + third) / 2
    figure = f"{one / two:.2f} ({one:.0f} s, {two:.0f} s)"
    report(f"two workers over one, {recordings} recordings, whole command", figure, "1.8 or more")
    slight = folder.with_name("slight")
    for world in range(2):
        write_recording(slight, str(world), walk(4), world=world)
    starts = seconds(1, slight), seconds(2, slight)
    report(
        "  without start-up", "{:.2f} (less {:.1f} s, {:.1f} s)".format((one - starts[0]) / (two - starts[1]), *starts)
    )


def memory(data: Path, scratch: Path) -> None:
    for factor in (1, 10):
        folder = write_recordings(data, scratch / f"long{factor}", 1, factor * LINES)
        run = omnijarvis("ingest", folder, "-w", scratch / f"memory{factor}", "--workers", 1, watch_memory=True)
        report(f"peak MB, worker and reader, {5 * factor} minutes", f"{run.peak / 1e6:.0f}", "under 600")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with clips/ and logs/")
    parser.add_argument("--vpt", type=Path, help="a checkout of openai/Video-Pre-Training, to measure its loader too")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--recordings", type=int, default=24, help="for the scaling")
    parser.add_argument("--only", choices=["speed", "storage", "scaling", "memory"])
    arguments = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_recordings(arguments.data, Path(scratch) / "play", arguments.recordings, LINES)

        def speeds() -> None:
            for bit_rate, target in _TARGETS.items():
                report(f"at {bit_rate / 1e6:g} Mbit/s", "")
                footage = write_recordings(arguments.data, Path(scratch, str(bit_rate)), 2, LINES, bit_rate)
                speed(sorted(footage.glob("*.mp4")), arguments.rounds, arguments.vpt, target)

        parts = {
            "speed": speeds,
            "storage": lambda: storage(folder / "play0.mp4"),
            "scaling": lambda: scaling(folder, arguments.recordings),
            "memory": lambda: memory(arguments.data, Path(scratch)),
        }
        for name in [arguments.only] if arguments.only else parts:
            parts[name]()


if __name__ == "__main__":
    main()
