"""MineStudio's LMDB sets are read like any other source, and their pickles can do nothing."""

import os
import pickle
import shutil

import numpy as np
import pytest

from tests.conftest import attempt, omnijarvis, recordings_of, samples_of
from tests.lmdb_sets import action_chunks, image_chunks, write_part, write_set
from tests.made_up import vpt_name, walk, write_recording
from tests.sources.helpers import actions_of, ingest, numbers_shown, release_of

NAMES = [vpt_name(1), "my episode/2?"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("sets") / "10xx", NAMES)


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "sets/10xx")


def test_a_set_runs_to_a_release_with_each_frame_beside_its_action(whole, tmp_path, built):
    workspace, before = tmp_path / "w", {path: path.stat().st_mtime_ns for path in whole.rglob("*")}
    assert omnijarvis("plan", whole, "-w", workspace)["hours"] == round(2 * round(0.91 * 96) / 72_000, 4)
    samples = samples_of(release_of(workspace, built, whole))
    assert {sample["json"]["recording"] for sample in samples} == set(NAMES)
    assert numbers_shown(workspace, NAMES[1]) == {tick: tick for tick in range(96)}
    assert actions_of(workspace, NAMES[1]) == {
        tick: (["attack"] * (tick % 3 == 0) + ["forward"], [0, tick / 100]) for tick in range(96)
    }
    events = [event for trunk in omnijarvis("show", NAMES[0], "-w", workspace)["trunks"] for event in trunk["events"]]
    assert events == [{"tick": 40, "kind": "mine_block", "name": "oak_log", "count": 1}]
    assert [own["warning"] for own in recordings_of(workspace).values()] == [None, None]
    assert ingest(workspace)["done"] == 0
    assert {path: path.stat().st_mtime_ns for path in whole.rglob("*")} == before


def test_the_older_names_of_folders_and_other_recordings_beside_a_set_are_found(copy, tmp_path):
    (copy / "image").rename(copy / "video")
    (copy / "meta_info").rename(copy / "contractor_info")
    write_recording(copy.parent, "plain", walk(20))
    ingest(tmp_path / "w", copy.parent)
    assert set(recordings_of(tmp_path / "w")) == {*NAMES, "plain"}
    assert omnijarvis("show", NAMES[0], "-w", tmp_path / "w")["trunks"][-1]["inventory"] == {"oak_log": 1}


@pytest.mark.parametrize(("kind", "chunks"), [("image", image_chunks), ("action", action_chunks)])
def test_a_missing_chunk_moves_no_other(tmp_path, kind, chunks):
    root, own = write_set(tmp_path / "set", ["a"], 4), list(chunks(4))
    shutil.rmtree(root / kind)
    write_part(root / kind / "part-1", {"a": [own[0], None, *own[2:]]})
    ingest(tmp_path / "w", root)
    kept = [*range(32), *range(64, 128)]
    assert numbers_shown(tmp_path / "w", "a") == {tick: tick for tick in kept}
    assert [camera[1] for _, camera in actions_of(tmp_path / "w", "a").values()] == [tick / 100 for tick in kept]


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [
        (MakesFolder, "mkdir, and only plain data and numpy arrays are loaded"),
        (lambda path: {"camera": np.array([MakesFolder(path)] * 32)}, "only arrays of numbers"),
        (lambda _: pickle.dumps(next(action_chunks(1)))[:-40], "no whole pickle"),
        (lambda _: {"camera": np.zeros((31, 2))}, "does not have 32 frames"),
    ],
)
def test_a_pickle_of_anything_else_is_refused_and_the_other_episodes_go_on(copy, tmp_path, chunk, cause):
    write_part(copy / "action/part-0", {NAMES[0]: [chunk(tmp_path / "made")] * 3})
    assert ingest(tmp_path / "w", copy)["faults"] == {"unreadable_lmdb": 1}
    reason = recordings_of(tmp_path / "w")[NAMES[0]]["reason"]
    assert cause in reason
    assert "action/part-0/data.mdb" in reason
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("protocol", [3, 5])
def test_arrays_are_read_in_any_protocol_type_and_order(tmp_path, protocol):
    root, camera = write_set(tmp_path / "set", ["a"], 1), np.asfortranarray([[0.5, tick] for tick in range(32)], ">f4")
    chunk = pickle.dumps({"camera": camera, "jump": np.ones(32, bool)}, protocol)
    write_part(root / "action/part-0", {"a": [chunk]})
    ingest(tmp_path / "w", root)
    assert actions_of(tmp_path / "w", "a")[7] == (["jump"], [0.5, 7])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "bytes: fetch it again"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "fetch it again"),
        (lambda data: b"", "fetch it again"),
    ],
)
def test_a_damaged_part_is_named(copy, tmp_path, damage, cause):
    file = copy / "image/part-1/data.mdb"
    file.write_bytes(damage(file.read_bytes()))
    outcome = attempt("ingest", copy, "-w", tmp_path / "w")
    assert outcome.status == 2
    assert str(file) in outcome.err
    assert cause in outcome.err


def test_a_set_without_its_images_is_logs_alone_until_they_come(copy, tmp_path):
    (copy / "image").rename(tmp_path / "image")
    (copy / "action/part-1").rename(tmp_path / "part-1")
    assert ingest(tmp_path / "w", copy, "--set=ingest.logs_alone=true")["waiting"] == 1
    (tmp_path / "image").rename(copy / "image")
    result = ingest(tmp_path / "w")
    assert (result["ingested"], result["waiting"], result["faults"]) == (1, 0, {"missing_file": 1})
    assert recordings_of(tmp_path / "w")[NAMES[0]]["state"] == "ingested"
