import numpy as np
import pytest

from omnijarvis import api
from tests.conftest import QUICK, attempt, omnijarvis, recordings_of, samples_of
from tests.made_up import number_on


@pytest.mark.parametrize("size", [48, 224])
def test_every_stage_takes_another_size(recordings, tmp_path, size):
    result = omnijarvis("run", recordings, "-w", tmp_path, *QUICK, "--limit=2", f"--set=ingest.frame_size={size}")
    trunks, tokenizer = list(api.read_trunks(tmp_path)), api.load_tokenizer(result["release"])
    assert {trunk["frames"].shape for trunk in trunks} == {(16, size, size, 3)}
    assert [list(map(number_on, trunk["frames"])) for trunk in trunks] == [trunk["ticks"] for trunk in trunks]
    assert [tokenizer.encode(trunk["frames"]) for trunk in trunks] == [trunk["behavior"] for trunk in trunks]
    omnijarvis("show", trunks[0]["recording"], "-w", tmp_path, "--frames", tmp_path / "frames.npy")
    assert np.load(tmp_path / "frames.npy").shape == (80, size, size, 3)


def test_a_change_is_announced_and_can_be_taken_back(workspace):
    before, larger = omnijarvis("status", "-w", workspace), "--set=ingest.frame_size=224"
    (warning,) = omnijarvis("plan", "-w", workspace, larger)["warnings"]
    assert "6 of the recordings are read and cut again" in warning
    outcome = attempt("run", "-w", workspace, larger, "--json")
    assert warning in outcome.err
    assert outcome.json["stages"]["train_tokenizer"]["tokenizer"] == before["tokenizer"]
    texts = [
        [(sample["__key__"], sample["json"]["instruction"]) for sample in samples_of(release)]
        for release in (before["release"], outcome.json["release"])
    ]
    assert texts[0] == texts[1]
    back = omnijarvis("run", "-w", workspace, "--set=ingest.frame_size=128")
    assert back["stages"]["ingest"]["done"] == 0
    assert back["release"] == before["release"]
    assert {recording["state"] for recording in recordings_of(workspace).values()} == {"ingested"}


@pytest.mark.parametrize(("size", "cause"), [(100, "multiple of 16"), (512, "can be at most 496")])
def test_a_size_that_cannot_be_stored_is_refused(recordings, tmp_path, size, cause):
    outcome = attempt("ingest", recordings, "-w", tmp_path / "w", f"--set=ingest.frame_size={size}")
    assert outcome.status == 2
    assert cause in outcome.err
    assert not (tmp_path / "w").exists()
