"""A video without a log becomes trunks and tokens, and claims nothing that its pictures do not show."""

import json
from pathlib import Path

import pytest

from tests.conftest import QUICK, attempt, omnijarvis, recordings_of, samples_of
from tests.curation.helpers import rows
from tests.llm_server import LlmServer, completion
from tests.made_up import chopping, log_bytes, numbered_frame, vpt_name, write_recording, write_video
from tests.sources.helpers import actions_of, ingest, move, numbers_shown, release_of

ALONE = "--set=ingest.videos_alone=true"


@pytest.mark.parametrize(
    ("name", "rate", "frames"),
    [("a.mp4", 60, 120), ("a.mkv", 30, 60), ("a.mov", 24, 48), ("a.mp4", 20, 40), ("a.avi", 10, 20)],
)
def test_each_tick_gets_the_frame_that_is_in_view_then(source, tmp_path, name, rate, frames):
    write_video(source / name, frames, rate=rate, codec="mjpeg" if "avi" in name else "h264", pix_fmt="yuvj420p")
    assert omnijarvis("plan", source, "-w", tmp_path / "w", ALONE)["hours"] == round(40 / 72_000, 4)
    assert ingest(tmp_path / "w", source, ALONE)["videos_alone"] == 1
    assert numbers_shown(tmp_path / "w", "a") == {tick: tick * rate // 20 for tick in range(40)}


def test_a_varying_rate_goes_by_the_clock_and_a_long_gap_is_left_out(source, tmp_path):
    # In hundredths of a second: quick frames, slow ones, and a gap of five seconds.
    stamps = [*range(0, 50, 2), *range(50, 100, 10), *range(600, 620, 2)]
    write_video(source / "a.mp4", {stamp: numbered_frame(stamp) for stamp in stamps}, rate=100)
    ingest(tmp_path / "w", source, ALONE)
    ticks = [*range(38), *range(120, 124)]
    assert numbers_shown(tmp_path / "w", "a") == {n: max(at for at in stamps if at <= 5 * n) for n in ticks}
    assert omnijarvis("show", "a", "-w", tmp_path / "w")["dropped"] == {"no_frame": 82}


def labelled(source, name, ticks):
    actions = ({"forward": 1, "jump": tick % 2 == 0, "ESC": 0, "camera": [0.0, tick / 8]} for tick in range(ticks))
    (source / f"{name}.jsonl").write_bytes(log_bytes({"action": own, "inferred_by": "idm-4x"} for own in actions))


@pytest.fixture(scope="module", params=["windows", "goals"])
def mixed(request, tmp_path_factory):
    source, workspace = tmp_path_factory.mktemp("mixed"), tmp_path_factory.mktemp("w")
    write_recording(source, "logged", chopping(48))
    write_video(source / "alone.mkv", (numbered_frame(n, 1)[:, :240] for n in range(72)), rate=30)
    write_video(source / "guessed.mp4", (numbered_frame(n, 2) for n in range(96)), rate=60)
    labelled(source, "guessed", 32)
    flags = ("--set=corpus.frames=true", f"--set=corpus.cut={request.param}", "--set=corpus.validation_share=0")
    return workspace, omnijarvis("run", source, "-w", workspace, *QUICK, ALONE, *flags, "--workers=1")


def test_they_run_to_a_release_in_which_each_sample_is_marked(mixed):
    workspace, result = mixed
    sources = rows(workspace, "SELECT DISTINCT recording, action_source FROM samples ORDER BY ALL")
    assert [tuple(row.values()) for row in sources] == [
        ("alone", "none"),
        ("guessed", "inferred"),
        ("logged", "logged"),
    ]
    alone = [own["json"] for own in samples_of(result["release"]) if own["json"]["recording"] == "alone"]
    steps = [step for sample in alone for step in sample["steps"]]
    assert [(len(step["behavior"]), step["events"], step["screen"]) for step in steps] == [(5, [], "unknown")] * 3
    assert {(sample["action_source"], sample["memory"]) for sample in alone} == {("none", "")}
    card = Path(result["release"], "README.md").read_text()
    assert "model-labelled, by `idm-4x`" in card
    assert "Videos alone, with no actions or events, are 1" in card
    assert {id_: own["action_source"] for id_, own in recordings_of(workspace).items()} == {
        row["recording"]: row["action_source"] for row in sources
    }


def test_a_video_alone_trains_no_decoder_and_is_nowhere_with_actions(mixed, tmp_path):
    workspace, result = mixed
    assert result["stages"]["train_tokenizer"]["training_trunks"] == 3 + 2
    play = {(own["json"]["recording"], own["json"]["action_source"]) for own in samples_of(result["release"], "play")}
    assert play == {("logged", "logged"), ("guessed", "inferred")}
    acted = rows(workspace, "SELECT DISTINCT recording FROM samples SEMI JOIN actions USING (key) ORDER BY ALL")
    assert acted == [{"recording": "guessed"}, {"recording": "logged"}]
    exported = omnijarvis("export", "chat", "-w", workspace, "--out", tmp_path, "--actions=text", "--workers=1")
    assert [{"n": exported["samples"]}] == rows(workspace, "SELECT count(*) n FROM samples WHERE recording != 'alone'")


def test_inferred_actions_go_with_the_frames_of_their_times(mixed):
    assert actions_of(mixed[0], "guessed") == {
        n: (["forward", *["jump"] * (n % 2 == 0)], [0, n / 8]) for n in range(32)
    }
    assert numbers_shown(mixed[0], "guessed") == {tick: 3 * tick for tick in range(32)}


def test_without_any_log_a_tokenizer_must_be_given(source, tmp_path):
    write_video(source / "a.mp4", 40)
    outcome = attempt("run", source, "-w", tmp_path / "w", *QUICK, ALONE)
    assert outcome.status == 1
    assert "--tokenizer" in outcome.err


@pytest.mark.parametrize("cut", ["windows", "goals"])
def test_a_model_is_asked_only_what_it_sees_and_may_claim_nothing_else(source, tmp_path, built, cut):
    write_video(source / "a.mp4", 64)
    seen = "A grassy hill with oak trees under a blue sky."
    captions = [seen, "I have three diamonds.", "My inventory is empty.", "No menu is open."]
    with LlmServer() as server:
        server.respond = lambda _: completion(json.dumps({"steps": [{"caption": text} for text in captions]}))
        flags = (ALONE, f"--set=corpus.cut={cut}", "--llm-model=made-up", f"--llm-base-url={server.url}")
        release_of(tmp_path / "w", built, source, *flags)
        assert server.requests == []
        omnijarvis("run", "-w", tmp_path / "w", "--set=llm.vision=true", "--set=corpus.window=4", "--workers=1")
    written = rows(tmp_path / "w", "SELECT caption FROM steps WHERE 'made-up' IN (caption_writer, thought_writer)")
    assert written == [{"caption": seen}]


def test_a_log_that_comes_later_is_taken_and_one_that_goes_is_not_missed(source, tmp_path):
    log = write_recording(source, vpt_name(1), chopping(40)).with_suffix(".jsonl")
    aside = move(log, tmp_path)
    ingest(tmp_path / "w", source, ALONE)
    move(aside, source / "jsonl")
    assert (ingest(tmp_path / "w")["videos_alone"], list(recordings_of(tmp_path / "w"))) == (0, [vpt_name(1)])
    (source / "jsonl" / log.name).unlink()
    result = ingest(tmp_path / "w")
    assert (result["ingested"], result["videos_alone"], result["done"]) == (1, 0, 0)
