"""Compare encodings for the subset `play`, and measure how fast it loads and how much memory an export takes."""

import argparse
import io
import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np
import simplejpeg

from omnijarvis import api
from omnijarvis.transforms.video.encode import video_writer
from omnijarvis.transforms.video.pictures import Pixels, strip_frames
from omnijarvis.workspace.releases import open_release
from omnijarvis.workspace.shard_reading import each_sample
from omnijarvis.workspace.stores import open_store

from .measure import omnijarvis, report
from .multiplied import made_up_workspace
from .real_logs import DATA

_ROUNDS = 9


def _seconds(*functions: Callable[[], object]) -> list[float]:
    """Time the functions in turns, and return each one's best."""
    times = np.empty((_ROUNDS, len(functions)))
    for turn, number in np.ndindex(times.shape):
        started = time.process_time()
        functions[number]()
        times[turn, number] = time.process_time() - started
    return times.min(0).tolist()


def _h264(frames: Pixels, crf: int) -> bytes:
    with video_writer(buffer := io.BytesIO(), crf=str(crf)) as add:
        for frame in frames:
            add(frame)
    return buffer.getvalue()


def _from_h264(data: bytes) -> Pixels:
    with av.open(io.BytesIO(data)) as video:
        video.streams.video[0].codec_context.thread_count = 1
        return np.stack([frame.to_ndarray(format="rgb24", threads=1) for frame in video.decode(video=0)])


def _webp(frames: Pixels) -> list[bytes]:
    return [cv2.imencode(".webp", frame, [cv2.IMWRITE_WEBP_QUALITY, 90])[1].tobytes() for frame in frames]


def _from_webp(images: list[bytes]) -> Pixels:
    return np.stack([cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR) for image in images])


def measure_frames(data: Path, size: int) -> None:
    with tempfile.TemporaryDirectory() as workspace:
        settings = ("corpus.frames=true", f"ingest.frame_size={size}", "tokenizer.steps=1", "corpus.validation_share=0")
        omnijarvis("run", data / "recordings", "-w", workspace, *(f"--set={setting}" for setting in settings))
        release, dataset = open_release(open_store(workspace), None), api.ReleaseDataset(workspace, "play")
        shards = release.manifest.of_kind("play")
        strips = [jpeg for shard in shards for jpeg in each_sample(release, shard, lambda _key, _text, jpeg: jpeg)]
        bare, ours = _seconds(
            lambda: [simplejpeg.decode_jpeg(jpeg).shape for jpeg in strips],
            lambda: [dataset[number]["frames"].shape for number in range(len(dataset))],
        )
    report(f"{size} px: ReleaseDataset over bare decoding", f"{bare / ours:.2f}", "0.85 or more")
    trunks = list(map(strip_frames, strips))
    count, stored = sum(map(len, trunks)), np.concatenate(trunks).astype(np.float32)
    encodings = {
        "the stored JPEG": (strips, strip_frames),
        "H.264, crf 18": ([_h264(frames, 18) for frames in trunks], _from_h264),
        "H.264, crf 23": ([_h264(frames, 23) for frames in trunks], _from_h264),
        "WebP, a frame each": (list(map(_webp, trunks)), _from_webp),
    }
    for name, (files, decode) in encodings.items():
        (seconds,) = _seconds(lambda files=files, decode=decode: [decode(file).shape for file in files])
        error = np.square(np.concatenate(list(map(decode, files))) - stored).mean()
        weight = sum(len(file) if isinstance(file, bytes) else sum(map(len, file)) for file in files)
        quality = f"{10 * np.log10(255**2 / error):.0f} dB" if error else "no further loss"
        report(
            f"  {name}", f"{weight / count / 1000:.1f} kB a frame, {quality}, {count / seconds:,.0f} frames a second"
        )


def measure_exports(trunks: int) -> None:
    peaks = {}
    for size in (trunks, 10 * trunks):
        with tempfile.TemporaryDirectory() as scratch:
            workspace, _ = made_up_workspace(Path(scratch), size)
            omnijarvis("run", "-w", workspace.root, "--set=corpus.frames=true")
            for kind in ("chat", "sharegpt", "lerobot"):
                flags = ("-w", workspace.root, "--out", Path(scratch, kind), "--workers", 2)
                run = omnijarvis("export", kind, *flags, watch_memory=True)
                memory = f"{run.own_peak / 1e6:.0f} MB, or {run.peak / 1e6:.0f} MB with its workers"
                growth = f"{run.peak / peaks.setdefault(kind, run.peak):.2f} of the smaller one's"
                report(f"{size:,} trunks: export {kind}", f"{run.seconds:.0f} s, {memory}", growth * (size > trunks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with recordings/")
    parser.add_argument("--only", choices=["frames", "exports"])
    parser.add_argument("--trunks", type=int, default=4000, help="the size of the smaller export")
    arguments = parser.parse_args()
    logging.disable()
    for size in (128, 224) if arguments.only != "exports" else ():
        measure_frames(arguments.data, size)
    if arguments.only != "frames":
        measure_exports(arguments.trunks)


if __name__ == "__main__":
    main()
