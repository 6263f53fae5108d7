import json
import shutil
from random import Random

import av
import pytest

from benchmarks.real_logs import blank_video
from tests.conftest import omnijarvis
from tests.curation.helpers import rows
from tests.made_up import line, log_bytes, write_video

FLAGS = (
    "--set=corpus.near_duplicates=true",
    "--set=corpus.window=1",
    "--set=tokenizer.steps=1",
    "--pairs=0",
    "--workers=1",
)


def originals(workspace):
    sql = "SELECT recording, list(duplicate_of ORDER BY first_tick) AS found FROM samples GROUP BY recording"
    return {row["recording"]: row["found"] for row in rows(workspace, sql)}


def test_play_that_was_cut_from_another_recording_is_found_and_can_be_left_out(source, tmp_path):
    def looking_about(seed, ticks):
        random = Random(seed)
        return [line(tick, dx=random.randint(-30, 30), dy=random.randint(-9, 9)) for tick in range(ticks)]

    def write(name, lines):
        renumbered = [own | {"tick": tick, "milli": 50 * tick} for tick, own in enumerate(lines)]
        blank_video(source / f"{name}.mp4", len(lines) + 1)
        (source / f"{name}.jsonl").write_bytes(log_bytes(renumbered))

    write("whole", whole := looking_about(1, 768))
    write("excerpt", whole[37:421] + looking_about(2, 256))
    write("other", looking_about(3, 512))
    omnijarvis("run", source, "-w", tmp_path / "w", *FLAGS)
    assert originals(tmp_path / "w") == {
        "whole": [None] * 6,
        "excerpt": ["whole"] * 3 + [None] * 2,
        "other": [None] * 4,
    }
    pack = omnijarvis("pack", "-w", tmp_path / "w", "--set=corpus.where=duplicate_share < 0.5", "--workers=1")
    assert pack["samples"] == 12


def test_nothing_is_said_of_duplicates_unless_they_were_looked_for(built):
    assert rows(built, "SELECT DISTINCT duplicate_share, duplicate_of FROM samples") == [
        {"duplicate_share": None, "duplicate_of": None}
    ]


@pytest.mark.services
def test_real_play_is_found_again_after_it_was_trimmed_or_its_log_was_altered(data, source, tmp_path):
    first, second = sorted(data.glob("recordings/*.mp4"))
    for file in data.glob("recordings/*"):
        shutil.copy(file, source)

    def copy(video, name, start, stop, change):
        with av.open(str(video)) as container:
            frames = [frame.to_ndarray(format="rgb24", width=426, height=240) for frame in container.decode(video=0)]
        write_video(source / f"{name}.mp4", frames[start : stop + 1], options={"crf": "30", "preset": "ultrafast"})
        lines = video.with_suffix(".jsonl").read_text(errors="replace").splitlines()[start:stop]
        (source / f"{name}.jsonl").write_bytes(log_bytes([change(json.loads(own)) for own in lines]))

    def scaled(own):
        return own | {"mouse": own["mouse"] | {"dx": own["mouse"]["dx"] * 1.01, "dy": own["mouse"]["dy"] * 1.01}}

    copy(first, "trimmed", 57, 900, lambda own: own)
    copy(second, "altered", 0, 420, scaled)
    omnijarvis("run", source, "-w", tmp_path / "w", *FLAGS)
    found = originals(tmp_path / "w")
    assert set(found[first.stem] + found[second.stem]) == {None}
    assert found["trimmed"].count(first.stem) > len(found["trimmed"]) / 2
    assert found["altered"].count(second.stem) > len(found["altered"]) / 2
