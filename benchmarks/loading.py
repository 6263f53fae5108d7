"""Each model's loader in one process, beside bare reading and decoding of the same files, on real footage."""

import functools
import io
import json
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq
import simplejpeg
import torch

from omnijarvis.schemas.policy import SequenceLayout
from omnijarvis.schemas.settings import PolicySettings, TokenizerSettings
from omnijarvis.training.policy.dataset import SampleReader, some_texts
from omnijarvis.training.policy.mixture import Mixture
from omnijarvis.training.policy.sequences import LABELS, SequenceBuilder
from omnijarvis.training.policy.vocabulary import learn_words, own_vocabulary
from omnijarvis.training.tokenizer.examples import trunks_of
from omnijarvis.training.tokenizer.presets import PRESETS
from omnijarvis.workspace.catalog import usable_recordings
from omnijarvis.workspace.releases import open_release
from omnijarvis.workspace.stores import Store, open_store

from .footage import write_recordings
from .measure import omnijarvis, report
from .real_logs import DATA

_ROUNDS = 5
_WIDTH = 640


def compare(name: str, unit: str, bare: Callable[[], int], loader: Callable[[], int]) -> None:
    """Both give how many units they have read. They take turns, and the best round of each counts."""

    def rate(read: Callable[[], int]) -> float:
        started = time.process_time()
        return read() / (time.process_time() - started)

    limit, ours = map(max, zip(*((rate(bare), rate(loader)) for _ in range(_ROUNDS)), strict=True))
    report(name, f"{ours:,.0f} of {limit:,.0f} {unit}/s: {ours / limit:.2f}", "0.8 or better")


def bare_trunks(folder: Path, size: int) -> int:
    frames = 0
    for table in folder.glob("trunks/*.parquet"):
        with table.with_suffix(".tar").open("rb") as media:
            for span in pq.read_table(table, columns=["buttons", "pitch", "yaw", "frames"], use_threads=False)[
                "frames"
            ].to_pylist():
                media.seek(span["offset"])
                frames += len(simplejpeg.decode_jpeg(media.read(span["size"]), min_width=size, min_height=1)) // size
    return frames


def loaded_trunks(workspace: Store, preset: str) -> int:
    shape, size = PRESETS[preset].architecture(128, TokenizerSettings()), PRESETS[preset].schedule.batch_size
    trunks = trunks_of(workspace, [(entry.key, range(entry.trunks)) for entry in usable_recordings(workspace)], shape)
    return sum(trunks.batch(trunks.drawn(size, 0, number)).units() for number in range(trunks.total // size))


def bare_shards(release: Path, width: int) -> int:
    observations = 0
    for shard in release.glob("shards/interaction-*.tar"):
        with tarfile.open(shard) as archive:
            for member in archive:
                data = (archive.extractfile(member) or io.BytesIO()).read()
                if member.name.endswith(".json"):
                    observations += len(json.loads(data)["steps"])
                else:
                    simplejpeg.decode_jpeg(data, min_width=width, min_height=1)
    return observations


def loaded_shards(workspace: Store, builder: SequenceBuilder, size: int) -> int:
    play, qa = (SampleReader(*open_release(workspace, None), kind, "train") for kind in ("interaction", "qa"))
    mixture = Mixture(play, qa, 0, builder, size)
    return sum(
        len(run) for number in range(play.total // 2) for run in mixture.passes(2, 1, 0, 0.3, 1, number)[0].images
    )


def main() -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = write_recordings(DATA, Path(scratch, "source"), 4, 6000), Path(scratch, "w")
        settings = ("--set=corpus.validation_share=0", "--set=tokenizer.steps=1", "--pairs=0")
        release, workspace = (
            Path(omnijarvis("run", source, "-w", folder, *settings).result["release"]),
            open_store(folder),
        )
        for preset in ("paper", "small", "tiny"):
            bare = functools.partial(bare_trunks, folder, PRESETS[preset].vision.image_size)
            compare(f"tokenizer, {preset}", "frames", bare, functools.partial(loaded_trunks, workspace, preset))
        texts = some_texts(SampleReader(*open_release(workspace, None), "interaction", "train"), 100)
        vocabulary = own_vocabulary(learn_words([*texts, *LABELS], 2048), TokenizerSettings().levels)
        # Each with the size of its images, the tokens that one takes, and by how much the decoder shrinks it.
        for preset, size, tokens, shrink in (("smolvlm", 512, 64, 1), ("small", 64, 4, 4)):
            builder = SequenceBuilder(vocabulary, SequenceLayout(PolicySettings().texts, 8, 2048), tokens)
            bare = functools.partial(bare_shards, release, _WIDTH // shrink)
            compare(f"policy, {preset}", "images", bare, functools.partial(loaded_shards, workspace, builder, size))


if __name__ == "__main__":
    main()
