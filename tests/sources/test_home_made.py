"""A home-made recorder's keys, sensitivity and rate are settings."""

import pytest

from tests.conftest import attempt, omnijarvis, recordings_of, samples_of
from tests.made_up import line, log_bytes, write_recording, write_video
from tests.sources.helpers import actions_of, ingest, numbers_shown, release_of

RECORDER = """
[ingest]
tick_rate = 60
degrees_per_pixel = 0.1
keys = { "Left Shift" = "sneak", up = "forward" }
"""


def with_keys(tick, *keys, **state):
    return line(tick, **state) | {"keyboard": {"keys": list(keys)}}


def test_a_recorder_at_60_lines_a_second_runs_to_a_release(source, tmp_path, built):
    lines = [
        with_keys(n, "up", *["left shift"] * (n == 31), dx=2, milli=n * 50 // 3, stats={"mine_block:dirt": n // 100})
        for n in range(150)
    ]
    (source / "run.jsonl").write_bytes(log_bytes(lines))
    write_video(source / "run.mp4", 150, rate=60)
    (tmp_path / "recorder.toml").write_text(RECORDER)
    workspace = tmp_path / "w"
    samples = samples_of(release_of(workspace, built, source, "--config", tmp_path / "recorder.toml"))
    assert sum(step["ticks"] for sample in samples for step in sample["json"]["steps"]) == 50
    # Three lines make a tick, and each turns by 2 pixels of 0.1 degrees. A press on one line is not lost.
    assert actions_of(workspace, "run") == {n: (["forward", *["sneak"] * (n == 10)], [0, 0.6]) for n in range(50)}
    assert numbers_shown(workspace, "run") == {tick: 3 * tick for tick in range(50)}
    shown = omnijarvis("show", "run", "-w", workspace)
    assert [event["tick"] for trunk in shown["trunks"] for event in trunk["events"]] == [34]
    assert (shown["lines"], shown["warning"]) == (50, None)


def test_at_10_lines_a_second_two_ticks_share_a_frame_and_a_turn(source, tmp_path):
    lines = [line(n, dx=n, milli=100 * n) for n in range(30)]
    (source / "run.jsonl").write_bytes(log_bytes(lines))
    write_video(source / "run.mp4", 30, rate=10)
    ingest(tmp_path / "w", source)
    assert "10 lines a second (see ingest.tick_rate)" in recordings_of(tmp_path / "w")["run"]["warning"]
    assert ingest(tmp_path / "w", "--set=ingest.tick_rate=10")["done"] == 1
    assert numbers_shown(tmp_path / "w", "run") == {tick: tick // 2 for tick in range(60)}
    assert [actions_of(tmp_path / "w", "run")[tick][1][1] for tick in (8, 9, 10)] == [0.3, 0.3, 0.375]
    assert recordings_of(tmp_path / "w")["run"]["warning"] is None


def test_another_layout_takes_its_keys_from_their_default_actions(source, tmp_path):
    write_recording(source, "run", [line(tick, keys=[key], dx=1) for tick, key in enumerate("zqawsf" * 2)])
    ingest(tmp_path / "w", source, '--set=ingest.keys={z = "forward", q = "left", a = "drop", f = ""}')
    pressed = [buttons for buttons, _ in actions_of(tmp_path / "w", "run").values()]
    assert pressed[:6] == [["forward"], ["left"], ["drop"], [], ["back"], []]


def test_the_yaw_tells_the_sensitivity(source, tmp_path):
    write_recording(source, "run", [line(tick, dx=10, yaw=0.8 * tick) for tick in range(40)])
    for flags in ([], ["--set=ingest.degrees_per_pixel=0.2"]):
        ingest(tmp_path / "w", source, *flags)
        assert "(ingest.degrees_per_pixel=0.08)" in recordings_of(tmp_path / "w")["run"]["warning"]
    ingest(tmp_path / "w", "--set=ingest.degrees_per_pixel=0.08")
    assert recordings_of(tmp_path / "w")["run"]["warning"] is None


@pytest.mark.parametrize("setting", ['keys={up = "foward"}', "tick_rate=0", "degrees_per_pixel=-1"])
def test_a_setting_that_cannot_be_is_refused(recordings, tmp_path, setting):
    outcome = attempt("ingest", recordings, "-w", tmp_path / "w", f"--set=ingest.{setting}")
    assert outcome.status == 2
    assert f"ingest.{setting.partition('=')[0]}" in outcome.err


def test_a_comment_takes_no_frames_place(source, tmp_path):
    lines = [{"mouse": {"dx": tick + 1, "dy": 0, "buttons": []}, "keyboard": {"keys": []}} for tick in range(20)]
    write_recording(source, "run", [b"# my recorder, version 2", *lines[:9], b"// paused", *lines[9:]], 20)
    ingest(tmp_path / "w", source, "--set=ingest.degrees_per_pixel=1")
    assert actions_of(tmp_path / "w", "run") == {tick: ([], [0, tick + 1]) for tick in range(2, 20)}
