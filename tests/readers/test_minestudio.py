"""A real recording gives the same actions and frames by itself and through MineStudio's own converter."""

import itertools

import av
import numpy as np
import pytest

from omnijarvis.api import read_trunks
from tests.conftest import omnijarvis, recordings_of, samples_of
from tests.made_up import write_video
from tests.readers.test_trainers import run_in
from tests.sources.helpers import actions_of
from tests.test_docs import ROOT

pytestmark = pytest.mark.readers
# Their converter leaves these out.
DROPPED = {"swapHands", "pickItem"}


@pytest.fixture(scope="module")
def roads(data, tmp_path_factory):
    plain, converted, direct, through = (tmp_path_factory.mktemp(name) for name in ("plain", "set", "w", "w"))
    for log in (data / "recordings").glob("*.jsonl"):
        # It refuses a video that is not as long as its log.
        with av.open(str(log.with_suffix(".mp4"))) as video:
            lines = log.read_bytes().splitlines(keepends=True)[: video.streams.video[0].frames]
            frames = itertools.islice(video.decode(video=0), len(lines))
            write_video(plain / f"{log.stem}.mp4", (frame.to_ndarray(format="rgb24") for frame in frames))
        (plain / log.name).write_bytes(b"".join(lines))
    run_in("minestudio", "python", ROOT / "tests/readers/minestudio_writer.py", plain, converted)
    omnijarvis("ingest", plain, "-w", direct, "--set=ingest.keep_idle=true")
    release = omnijarvis("run", converted, "-w", through, "--set=ingest.keep_idle=true", "--set=tokenizer.steps=1")
    assert samples_of(release["release"])
    return direct, through


def test_both_roads_give_the_same_actions_as_far_as_the_converter_keeps_them(roads):
    direct, through = roads
    assert len(recordings_of(direct)) == 2
    assert recordings_of(through).keys() == recordings_of(direct).keys()
    for recording in recordings_of(direct):
        ours, theirs = actions_of(direct, recording), actions_of(through, recording)
        # It keeps only whole chunks of 32 frames.
        assert list(theirs) == list(range(omnijarvis("show", recording, "-w", direct)["lines"] // 32 * 32))
        for tick in ours.keys() & theirs.keys():
            assert theirs[tick][1] == ours[tick][1]
            # It presses the wheel's slot one tick later, when the log first shows it.
            late = {name for at in (tick - 1, tick) for name in ours.get(at, [[]])[0] if name.startswith("hotbar.")}
            assert set(theirs[tick][0]) - late == set(ours[tick][0]) - late - DROPPED


def test_both_roads_give_the_same_frames(roads):
    def frames_of(workspace):
        trunks = read_trunks(workspace)
        return {
            (own["recording"], tick): frame
            for own in trunks
            for tick, frame in zip(own["ticks"], own["frames"], strict=True)
        }

    ours, theirs = map(frames_of, roads)
    common = [
        (recording, tick) for recording, tick in ours if {(recording, tick + n) for n in (-1, 1)} <= theirs.keys()
    ]
    before, same, after = (
        np.mean([np.abs(ours[name, tick].astype(int) - theirs[name, tick + shift]).mean() for name, tick in common])
        for shift in (-1, 0, 1)
    )
    # Their frames were encoded twice more, so even the right ones differ.
    assert same < 0.9 * min(before, after)
