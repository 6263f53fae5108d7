"""A tick's frame, action and events stay together."""

import gzip
import io

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from omnijarvis.workspace.catalog import load_catalog
from omnijarvis.workspace.stores import open_store
from omnijarvis.workspace.trunks import read_trunks
from tests.conftest import attempt, omnijarvis, recordings_of
from tests.made_up import line, log_bytes, number_on, numbered_frame, walk, write_recording, write_video


@pytest.fixture
def ingested(source, tmp_path):
    """Ingests `source`, and gives one recording's `show` with its frames."""

    def run(*flags, name="play"):
        omnijarvis("ingest", source, "-w", tmp_path / "w", "--set", "ingest.trunk_length=10", *flags)
        shown = omnijarvis("show", name, "-w", tmp_path / "w", "--frames", tmp_path / "frames.npy")
        shown["ticks"] = [tick for trunk in shown["trunks"] for tick in trunk["ticks"]]
        assert shown["lines"] == len(shown["ticks"]) + sum(shown["dropped"].values())
        return shown, np.load(tmp_path / "frames.npy")

    return run


def observations(tmp_path, name="play"):
    workspace = open_store(tmp_path / "w")
    key = load_catalog(workspace).find(name).key
    jpegs = [workspace.read(f"trunks/{key}.tar", trunk.observation) for trunk in read_trunks(workspace, key)]
    return [np.array(Image.open(io.BytesIO(jpeg))) for jpeg in jpegs]


def test_through_idle_dropping_damage_and_cutting(source, tmp_path, ingested):
    idle = {0, 1, 2, 13, 14, 15, 16, 30}
    rises = [1, 12, 15, 17, 18, 39]
    lines = [
        line(
            n,
            keys=(),
            dx=0 if n in idle else n,
            stats={"mine_block:dirt": sum(rise <= n for rise in rises)},
            inventory=[("dirt", n)],
        )
        for n in range(40)
    ]
    lines[21] = b'{"mouse": {"x": 6'
    write_recording(source, "play", lines)
    shown, frames = ingested()

    kept = [n for n in range(40) if n not in idle and n != 21]
    assert [trunk["ticks"] for trunk in shown["trunks"]] == [kept[:10], kept[10:20], kept[20:30], [39]]
    assert frames.shape == (31, 128, 128, 3)
    assert frames.dtype == np.uint8
    assert [number_on(frame) for frame in frames] == kept
    assert [round(a["camera"][1] / 0.15) for trunk in shown["trunks"] for a in trunk["actions"]] == kept
    # The second trunk begins on line 17, so what rose on that line was the first trunk's work.
    assert [[e["tick"] for e in trunk["events"]] for trunk in shown["trunks"]] == [[1, 12, 15, 17], [18], [39], []]
    assert [trunk["inventory"] for trunk in shown["trunks"]] == [{"dirt": n} for n in (3, 17, 28, 39)]
    assert [(number_on(image), image.shape) for image in observations(tmp_path)] == [
        (n, (180, 320, 3)) for n in (3, 17, 28, 39)
    ]
    assert shown["dropped"] == {"idle": 8, "corrupt_line": 1}


def test_idle_ticks_can_be_kept(source, ingested):
    write_recording(source, "play", [line(n, keys=["w"] * (n % 2)) for n in range(8)])
    assert ingested("--set", "ingest.keep_idle=true")[0]["ticks"] == list(range(8))


@pytest.mark.parametrize(
    ("frames", "kept", "dropped", "repairs"), [(22, 22, {"no_frame": 8}, {}), (45, 30, {}, {"frame_without_line": 15})]
)
def test_of_unequal_lengths_the_common_part_is_kept(source, ingested, frames, kept, dropped, repairs):
    write_recording(source, "play", walk(30), frames)
    shown, stored = ingested()
    assert [number_on(frame) for frame in stored] == shown["ticks"] == list(range(kept))
    assert shown["dropped"] == dropped
    assert shown["repairs"] == repairs


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("play.MP4", {}),
        ("play.mkv", {}),
        ("play.m4v", {}),
        ("play.avi", {}),
        ("play.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("play.mp4", {"rate": 30}),
        ("play.mp4", {"codec": "mpeg4"}),
        ("play.mov", {"pix_fmt": "yuv444p"}),
        ("play.mp4", {"pix_fmt": "yuvj420p"}),
        ("play.mp4", {"pix_fmt": "yuv420p10le"}),
    ],
)
def test_other_encodings_give_the_same_frames(source, ingested, name, options):
    write_video(source / name, 31, **options)
    (source / "play.jsonl").write_bytes(log_bytes(walk(30)))
    _, frames = ingested()
    assert [number_on(frame) for frame in frames] == list(range(30))
    assert frames[:, 64:].mean(axis=(0, 1, 2)) == pytest.approx([60, 120, 30], abs=3)


def test_damage_in_the_video_costs_frames_up_to_the_next_key_frame_and_shifts_nothing(source, ingested):
    video = write_recording(source, "play", walk(75))
    with av.open(str(video)) as container:
        packet = [packet for packet in container.demux(video=0) if packet.size][32]
        data = bytearray(video.read_bytes())
        data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    video.write_bytes(data)
    shown, frames = ingested()
    assert [number_on(frame) for frame in frames] == shown["ticks"]
    assert set(range(25)) | set(range(55, 75)) <= set(shown["ticks"])
    assert list(shown["dropped"]) == ["damaged_frame"]


@pytest.mark.parametrize(
    ("name", "rate", "missing"),
    [
        ("play.mp4", 20, range(40, 75)),
        ("play.mp4", 20, [50]),
        ("play.mp4", 30, [0, 33, 66, 99]),
        ("play.mp4", 20, range(8)),
        ("play.mkv", 30, [3, *range(20, 90)]),
        ("play.mp4", 20, range(3, 110, 4)),
    ],
    ids=["a long gap", "one frame", "one now and then", "the start", "rounded timestamps", "every fourth"],
)
def test_frames_that_are_missing_shift_no_later_one(source, ingested, name, rate, missing):
    write_video(source / name, {n: numbered_frame(n) for n in range(111) if n not in missing}, rate=rate)
    (source / "play.jsonl").write_bytes(log_bytes(walk(110)))
    shown, frames = ingested()
    assert shown["ticks"] == [n for n in range(110) if n not in missing]
    assert [number_on(frame) for frame in frames] == shown["ticks"]
    assert shown["dropped"] == {"no_frame": len(missing)}


def test_in_avi_a_gap_also_costs_the_frames_whose_place_is_in_doubt(source, ingested):
    write_video(source / "play.avi", {n: numbered_frame(n) for n in range(61) if not 30 <= n < 36})
    (source / "play.jsonl").write_bytes(log_bytes(walk(60)))
    shown, frames = ingested()
    assert [number_on(frame) for frame in frames] == shown["ticks"]
    assert len(frames) == 50


def test_timestamps_that_only_show_a_pause_move_no_frame(source, ingested):
    write_recording(source, "play", walk(60), {n + 40 * (n >= 30): numbered_frame(n) for n in range(61)})
    shown, frames = ingested()
    assert [number_on(frame) for frame in frames] == shown["ticks"] == list(range(60))


@pytest.mark.parametrize(
    ("rotation", "stored"),
    [
        ({"degrees": 90}, lambda frame: np.rot90(frame, -1)),
        ({"degrees": 180}, lambda frame: np.rot90(frame, 2)),
        ({"degrees": -90}, lambda frame: np.rot90(frame, 1)),
        ({"degrees": 0, "vflip": True}, np.flipud),
    ],
    ids=["left", "upside down", "right", "mirrored"],
)
def test_a_video_is_turned_as_players_turn_it(source, tmp_path, ingested, rotation, stored):
    write_video(source / "play.mp4", [stored(numbered_frame(n)) for n in range(7)], rotation=rotation)
    (source / "play.jsonl").write_bytes(log_bytes(walk(6)))
    assert [number_on(frame) for frame in ingested()[1]] == list(range(6))
    assert observations(tmp_path)[0].shape == (180, 320, 3)


def test_the_cursor_goes_by_the_window_in_the_options(source, tmp_path, ingested):
    write_recording(source, "play", [line(n, gui=True, x=600, y=720) for n in range(4)])
    (source / "play-options.json").write_text('{"fov": 0, "windowWidth": 1920, "windowHeight": 1080}', "utf-8-sig")
    ingested()
    # The tip is at (600, 720) / 6.
    rows, columns = np.nonzero(observations(tmp_path)[0][60:, :, 2] > 150)
    assert 60 + rows.min() == 122
    assert columns.min() == 101
    (source / "play-options.json").write_text("{")
    assert "play-options.json cannot be read" in ingested()[0]["warning"]


def test_a_cursor_that_is_always_at_zero_is_not_drawn(source, tmp_path, ingested):
    write_recording(source, "play", [line(n, gui=True, x=0, y=0) for n in range(4)])
    ingested()
    assert observations(tmp_path)[0][:16, :16].max() < 30


def test_a_compressed_log_gives_what_a_plain_one_does(source, tmp_path, ingested):
    log = write_recording(source, "play", [line(n, agent="Zoë") for n in range(30)]).with_suffix(".jsonl")
    (source / "play.jsonl.gz").write_bytes(gzip.compress(log.read_bytes().replace(b"\\u00eb", "ë".encode())))
    log.unlink()
    assert omnijarvis("plan", source, "-w", tmp_path / "w")["hours"] == pytest.approx(0.91 * 30 / 72_000, abs=1e-4)
    shown, _ = ingested()
    assert shown["ticks"] == list(range(30))
    assert shown["agent"] == "Zoë"


def test_the_cursor_is_drawn_in_menus_and_nowhere_else(source, tmp_path, ingested):
    write_recording(source, "play", [line(n, gui=n < 10, x=400, y=480) for n in range(20)])
    _, frames = ingested()
    menu, world = observations(tmp_path)
    # At 180 rows, the tip is at (400, 480) / 4.
    rows, columns = np.nonzero(menu[60:, :, 2] > 150)
    assert 60 + rows.min() == 122
    assert columns.min() == 101
    assert rows.max() + 60 < 136
    assert world[60:, :, 2].max() < 60
    assert [bool(frame[50:, :, 2].max() > 120) for frame in frames] == [True] * 10 + [False] * 10


def test_no_observation_is_a_loading_or_death_screen(source, ingested):
    def state(n):
        stats = {"custom:time_since_death": n, "custom:deaths": int(n >= 12)}
        return line(n, gui=12 <= n < 20, stats=stats, buttons=[0], new_buttons=[0] * (n == 0))

    write_recording(source, "play", [state(n) for n in range(30)])
    shown, _ = ingested()
    assert shown["ticks"] == [*range(2, 12), *range(22, 30)]
    assert shown["dropped"] == {"death_screen": 10, "loading_screen": 2}


def panning(turns):
    """What a player sees who turns by so many pixels a tick, in a landscape of noise."""
    scene = np.kron(np.random.default_rng(1).integers(0, 255, (6, 200, 3)), np.ones((16, 16, 1))).astype(np.uint8)
    return [np.roll(scene, shift, axis=1)[:, :160].copy() for shift in np.cumsum([0, *turns])]


@pytest.mark.parametrize(
    ("edit", "rate", "reason"),
    [
        (lambda frames: frames, 20, None),
        (lambda frames: frames[:300], 20, None),
        (lambda frames: frames[60:], 20, "60 frames ahead"),
        (lambda frames: [frames[n * 2 // 3] for n in range(600)], 30, "resampled"),
        (lambda frames: [frames[n * 2 // 3] for n in range(600)], 20, "resampled"),
        (lambda frames: frames[::2], 10, "resampled"),
    ],
)
def test_a_video_that_cannot_be_aligned_is_quarantined(source, tmp_path, edit, rate, reason):
    turns = np.random.default_rng(2).choice([0, 0, 1, 4, 12], 400).tolist()
    (source / "play.jsonl").write_bytes(log_bytes(line(n, dx=5 * turn) for n, turn in enumerate(turns)))
    write_video(source / "play.mp4", edit(panning(turns)), rate=rate)
    attempt("ingest", source, "-w", tmp_path / "w")
    outcome = recordings_of(tmp_path / "w")["play"]
    assert outcome["fault"] == (reason and "misaligned")
    assert reason is None or reason in outcome["reason"]


def test_a_wrong_sensitivity_is_reported(source, tmp_path):
    write_recording(source, "play", [line(n, dx=10, yaw=3.0 * n) for n in range(40)])
    assert "2 times as far" in attempt("ingest", source, "-w", tmp_path / "w").err
    assert omnijarvis("show", "play", "-w", tmp_path / "w")["camera"] == {
        "ticks": 39, "agreement": 0.0, "scale": 2.0, "shift": 0,
    }  # fmt: skip


def test_the_version_in_the_path_scales_the_mouse_in_menus(source, ingested):
    write_recording(source, "6.8/play", [line(n, dx=10, gui=True) for n in range(4)])
    assert ingested(name="6.8/play")[0]["trunks"][0]["actions"][0]["camera"] == [0, 3.0]


def test_frames_are_resized_as_vpt_agents_see_them(source, ingested):
    stripes = numbered_frame(0)
    stripes[:] = (128 + 100 * np.sin(np.arange(320) / 5))[:, None]
    write_recording(source, "play", walk(3), [stripes] * 4)
    expected = cv2.resize(stripes, (128, 128), interpolation=cv2.INTER_LINEAR)
    assert np.abs(ingested()[1][0].astype(int) - expected).mean() < 3
