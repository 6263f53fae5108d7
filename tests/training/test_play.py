"""`play`, `ask` and `eval` in Crafter, with a policy that has learnt next to nothing."""

import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from omnijarvis.schemas.settings import TokenizerSettings
from omnijarvis.training.tokenizer.presets import PRESETS
from omnijarvis.transforms.video.pictures import Strip, as_stored, picture_of, strip_frames
from tests.conftest import attempt, omnijarvis
from tests.llm_server import LlmServer, completion
from tests.made_up import numbered_frame, vpt_name
from tests.training.test_bridge import game  # noqa: F401

MARKUP = "<script>alert(1)</script>"
SUITE = f"""
game = "crafter"
episodes = 2
max_steps = 40
baselines = true
paper = {{ plants = 0.5 }}
tasks = [
    {{ name = "sapling", group = "plants", instruction = "Dig.", item = "sap*" }},
    {{ name = "{MARKUP}", instruction = "{MARKUP}", counter = "mine_block:diamond_ore", max_steps = 3 }},
]
"""


def frames_of(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


@pytest.mark.services
def test_a_seed_replays_its_episode_and_thoughts_show_live(trained):
    command = ("play", "Chop some quokkas.", "-w", trained, "--steps", 12, "--think-every", 5, "--seed", 7, "--json")
    outcome = attempt(*command)
    result, files = outcome.json, [Path(outcome.json["recording"]).with_suffix(end) for end in (".mp4", ".jsonl")]
    first = [path.read_bytes() for path in files]
    assert [plan["step"] for plan in result["plans"]] == [0, 5, 10]
    assert all(f"{plan['behavior']}" in outcome.err for plan in result["plans"])
    assert "quokkas" in outcome.err
    stored = json.loads(Path(result["path"]).read_bytes())["assignment"]
    assert stored["seed"] == 7
    assert stored["player"]["policy"] == result["policy"]
    assert stored["player"]["tokenizer"] == result["tokenizer"]
    shown = frames_of(result["video"])
    assert len(shown) == 13
    assert shown[0].shape == (508, 384, 3)
    assert shown[0][:124].max() > 200
    assert attempt(*command).json["plans"] == result["plans"]
    assert [path.read_bytes() for path in files] == first


def test_a_reference_video_is_played_by_its_codes(workspace, recordings):
    video = recordings / f"{vpt_name(0)}.mp4"
    result = omnijarvis("play", "--like", video, "-w", workspace, "--steps", 20)
    assert [(plan["step"], plan["thought"], len(plan["behavior"])) for plan in result["plans"]] == [
        (0, "", 5),
        (16, "", 5),
    ]
    assert result["policy"] is None
    assert len(json.loads(Path(result["path"]).read_bytes())["assignment"]["player"]["codes"]) == 6


def test_play_prepares_a_frame_as_ingest_does(built, recordings, tmp_path):
    shown = omnijarvis("show", vpt_name(0), "-w", built, "--frames", tmp_path / "frames.npy")
    stored, tick = np.load(tmp_path / "frames.npy")[5], shown["trunks"][0]["ticks"][5]
    with av.open(str(recordings / f"{vpt_name(0)}.mp4")) as video:
        (strip := Strip(1, 128)).add(picture_of(list(video.decode(video=0))[tick]))
        assert np.array_equal(strip_frames(strip.take_jpeg())[0][1:-1], stored[1:-1])
    assert (
        np.abs(
            as_stored([numbered_frame(tick)], PRESETS["base"].architecture(16, TokenizerSettings()))[0].astype(int)
            - stored
        ).mean()
        < 2
    )


@pytest.mark.services
def test_the_memory_is_rewritten_by_the_corpus_writer(trained, game, monkeypatch):  # noqa: F811
    command = (
        "play",
        "Chop.",
        "-w",
        trained,
        "--env",
        "minerl",
        "--python",
        game.python,
        "--think-every",
        8,
        "--steps",
        41,
    )
    assert {plan["memory"] for plan in omnijarvis(*command)["plans"]} == {""}
    memories = [plan["memory"] for plan in omnijarvis(*command, "--set=play.rewrite_memory=true")["plans"]]
    # The context holds the step of a trunk before. The memory tells what came before that: up to steps 16 and 24.
    assert memories[:4] == [""] * 4
    assert "three oak logs" in memories[4]
    assert "four oak logs" in memories[5]
    with LlmServer() as server:
        model = ("--set=llm.model=gpt-6-luna", f"--set=llm.base_url={server.url}", "--set=play.rewrite_memory=true")
        server.script = [completion('{"memory": "I have felled some oak logs."}')] * 2
        first, second = (omnijarvis(*command, *model) for _ in range(2))
        assert first["llm_requests"] == 2
        assert second["llm_requests"] == 0
        assert second["plans"][-1]["memory"] == "I have felled some oak logs."


@pytest.mark.services
def test_a_users_suite_runs_with_its_baselines_and_resumes(trained, tmp_path):
    (suite := tmp_path / "mine.toml").write_text(SUITE)
    part = omnijarvis("eval", suite, "-w", trained, "--episodes", 1, "--no-baselines")
    assert part["done"] == 2
    assert part["baselines"] == {}
    result = omnijarvis("eval", suite, "-w", trained, "--workers", 1)
    assert result["done"] == 10
    assert result["reused"] == 2
    assert list(result["baselines"]) == ["random", "other_instruction"]
    episodes = [json.loads(path.read_bytes()) for path in trained.glob("episodes/*.json")]
    for episode in episodes:
        assert (episode["outcome"] == "success") == (
            "sapling" in episode["inventory"] and episode["assignment"]["task"]["name"] == "sapling"
        )
    wins = [episode for episode in episodes if episode["outcome"] == "success" and episode["assignment"]["filmed"]]
    assert [task["successes"] for task in result["tasks"]] == [len(wins), 0] != [0, 0]
    assert len(list(trained.glob("episodes/recordings/success/*.jsonl"))) == len(wins)
    assert [(group["name"], group["paper"]) for group in result["groups"]] == [("plants", 0.5)]
    page = Path(result["page"])
    assert MARKUP not in page.read_text()
    assert page.read_text().count("<video") == 4
    assert json.loads(Path(result["path"]).read_bytes())["tasks"] == result["tasks"]
    assert "0 episodes played, 12 reused" in attempt("eval", suite, "-w", trained).out


def test_the_policy_answers_questions_and_the_benchmark(trained, tmp_path):
    Image.new("RGBA", (301, 1), "red").save(tmp_path / "odd.png")
    short = ("-w", trained, "--set=llm.max_tokens=2")
    asked = omnijarvis("ask", "What is this? \udcff", "--image", tmp_path / "odd.png", *short)
    result = omnijarvis("eval", "qa", *short)
    assert result["model"] == f"policy {asked['policy']}"
    assert result["overall"]["episodes"] == 160
    assert result["llm_requests"] == 0
    assert (
        attempt("ask", "What is this? \udcff", "--image", tmp_path / "odd.png", *short).out.strip() == asked["answer"]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["play"], "give an instruction, or --like"),
        (["play", "Go.", "--until", "wood"], "--until takes KIND:NAME"),
        (["play", "--like", __file__], "test_play.py: the video does not decode"),
        (["ask", "Why?", "--image", __file__], "test_play.py: it does not decode"),
        (["ask", "Why?", "--policy", "nobody"], "neither a policy's folder nor an id"),
        (["eval", "crafter", "--env", "minerl"], "is a suite for crafter"),
        (["eval", "creative"], "give --reference"),
        (["eval", "fsd"], "give --videos and --reference, or --env"),
        (["eval", __file__], "test_play.py is not TOML"),
    ],
)
def test_what_cannot_work_is_refused(trained, words, message):
    outcome = attempt(*words, "-w", trained)
    assert outcome.status == 2, outcome.err
    assert message in outcome.err


def test_codes_that_tell_no_events_cannot_confirm_that_a_task_is_done(trained):
    assert "--preset grid" in attempt("play", "Dig.", "-w", trained, "--set=play.confirm_done=true").err
