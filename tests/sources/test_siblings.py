"""Videos and logs in different folders are paired, unless that would be a guess."""

import shutil

import pytest

from tests.conftest import attempt, omnijarvis, recordings_of, samples_of
from tests.made_up import chopping, line, vpt_name, walk, write_recording
from tests.sources.helpers import actions_of, ingest, move, release_of


def apart(source, videos, logs, name, lines, world=0):
    video = write_recording(source / videos, name, lines, world=world)
    return video, move(video.with_suffix(".jsonl"), source / logs)


def test_sibling_folders_run_to_a_release_like_that_of_files_side_by_side(tmp_path, recordings, built):
    for path in shutil.copytree(recordings, tmp_path / "play/clips").glob("*.jsonl"):
        move(path, tmp_path / "play/what was pressed")
    plan = omnijarvis("plan", tmp_path / "play", "-w", tmp_path / "w")
    assert (plan["listed"], plan["new_recordings"], plan["incomplete"]) == (6, 6, 0)
    release, usual = release_of(tmp_path / "w", built, tmp_path / "play"), omnijarvis("status", "-w", built)["release"]
    ours, theirs = ({sample["__key__"]: sample["json"] for sample in samples_of(own)} for own in (release, usual))
    assert len(ours) == 18
    assert ours == theirs


@pytest.mark.parametrize(
    ("videos", "logs"),
    [("videos", "jsonl"), ("videos/day", "jsonl/day"), ("day/mp4", "day/actions"), (".", "logs"), ("mp4", ".")],
)
def test_a_name_that_comes_twice_goes_with_the_nearest_log(source, tmp_path, videos, logs):
    apart(source / "one", videos, logs, "run", walk(20))
    apart(source / "two", videos, logs, "run", [line(tick, keys=["s"]) for tick in range(20)], world=1)
    assert ingest(tmp_path / "w", source)["ingested"] == 2
    pressed = {id_[:3]: actions_of(tmp_path / "w", id_)[5][0] for id_ in recordings_of(tmp_path / "w")}
    assert pressed == {"one": ["forward"], "two": ["back"]}


def test_the_folders_may_be_named_by_two_commands_and_one_above_them_tells_the_recorder(source, tmp_path):
    in_menu = [line(tick, gui=True, dx=10) for tick in range(20)]
    apart(source, "6.8/videos", "6.8/jsonl", vpt_name(1), in_menu)
    assert attempt("ingest", source / "6.8/videos", "-w", tmp_path / "w").status == 1
    result = ingest(tmp_path / "w", source / "6.8/jsonl")
    assert (result["listed"], result["ingested"], result["quarantined"], result["duplicates"]) == (1, 1, 0, 0)
    assert actions_of(tmp_path / "w", vpt_name(1))[5] == (["forward"], [0, 3.0])
    assert ingest(tmp_path / "w")["done"] == 0


def test_two_possible_logs_are_named_until_one_has_gone(source, tmp_path):
    write_recording(source, "sound", walk(20), world=1)
    video, log = apart(source, "videos", "jsonl", "run", chopping(30))
    (source / "backup").mkdir()
    other = shutil.copy(log, source / "backup")
    plan = omnijarvis("plan", source, "-w", tmp_path / "w")
    assert plan["incomplete"] == 1
    assert all(str(path) in plan["warnings"][0] for path in (video, log, other))
    assert ingest(tmp_path / "w", source, "--set=ingest.videos_alone=true")["faults"] == {"ambiguous_pair": 1}
    assert all(str(path) in recordings_of(tmp_path / "w")["videos/run"]["reason"] for path in (video, log, other))
    shutil.rmtree(source / "backup")
    assert ingest(tmp_path / "w")["ingested"] == 2


def test_two_possible_videos_get_no_log(source, tmp_path):
    write_recording(source, "sound", walk(20), world=1)
    video, _ = apart(source, "videos", "jsonl", "run", chopping(30))
    shutil.copytree(video.parent, source / "small")
    assert ingest(tmp_path / "w", source)["faults"] == {"ambiguous_pair": 2}
