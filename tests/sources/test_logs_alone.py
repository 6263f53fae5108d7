"""Logs are ingested and searched without their videos, of which only the wanted ones are fetched."""

import json
import shutil
from pathlib import Path

import pytest

from tests.conftest import attempt, omnijarvis, recordings_of, samples_of
from tests.curation.helpers import rows
from tests.file_server import FileServer
from tests.llm_server import LlmServer
from tests.made_up import chopping, vpt_name, write_recording
from tests.quests.player import Player
from tests.sources.helpers import ingest, move, release_of

ALONE = "--set=ingest.logs_alone=true"
# The miner's two recordings, and the woodcutter's.
WOOD, STONE, BIRCH = "a-b-c-00000000000a-20220414-110000", "a-b-c-00000000000a-20220414-110100", vpt_name(7)


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    folder, miner = tmp_path_factory.mktemp("play"), Player(pace=0.4).wooden_pickaxe().walk(80)
    seam = len(miner.states) - 10
    miner.mine("stone", 3).craft("stone_pickaxe", cobblestone=3, stick=2).walk(80)
    miner.write(folder, WOOD, 0, seam)
    miner.write(folder, STONE, seam)
    Player(x=3000, pace=0.4).mine("birch_log", 4).walk(80).write(folder, BIRCH)
    return folder


@pytest.fixture
def index(play):
    with FileServer() as server:
        server.files = {f"10.0/{path.name}": path.read_bytes() for path in play.iterdir()}
        paths = [path for path in server.files if path.endswith(".mp4")]
        server.files["all.json"] = json.dumps({"basedir": server.url, "relpaths": paths}).encode()
        yield server


def videos_fetched(server):
    return sorted(Path(path).stem for path in server.requests.elements() if path.endswith(".mp4"))


def goals(workspace, where):
    return {row["goal_name"] for row in rows(workspace, f"SELECT goal_name FROM samples WHERE {where}")} - {None}


@pytest.mark.services
def test_a_user_reads_all_logs_fetches_one_goal_and_never_pays_twice(index, tmp_path, built):
    workspace = tmp_path / "w"
    with LlmServer() as llm:
        model = ("--llm-model=made-up", f"--llm-base-url={llm.url}", "--set=llm.prices={made-up={input=1, output=2}}")
        words = (f"{index.url}/all.json", ALONE, "--recipe=quests", *model)
        plan = omnijarvis("plan", *words, "-w", workspace, "--pairs=0")
        assert (plan["logs_alone"], plan["llm_requests"], plan["download_bytes"]) == (3, 0, 3 * 6000 * 4000)
        assert release_of(workspace, built, *words) is None
        assert (videos_fetched(index), llm.requests) == ([], [])
        assert {"wooden_pickaxe", "stone_pickaxe", "birch_log"} <= goals(workspace, "waiting")
        assert "stone_pickaxe" in Path(omnijarvis("report", "-w", workspace)["path"]).read_text()
        assert omnijarvis("plan", "-w", workspace)["up_to_date"] is True
        foreseen = {row["key"] for row in rows(workspace, "SELECT key FROM samples")}

        def fetch(goal, *flags):
            return omnijarvis("fetch", "-w", workspace, "--where", f"goal_name = '{goal}'", "--workers=1", *flags)

        told = fetch("wooden_pickaxe")
        assert (told["recordings"], told["quests"], told["fetched"], videos_fetched(index)) == ([WOOD], 1, None, [])
        assert min(told["download_bytes"], told["cost_usd"], told["llm_requests"]) > 0
        assert fetch("wooden_pickaxe", "--yes")["fetched"] == 1
        first = omnijarvis("run", "-w", workspace, "--workers=1")
        assert {sample["json"]["recording"] for sample in samples_of(first["release"])} == {WOOD}
        # The quest for a stone pickaxe begins in that recording, and waits whole.
        assert "wooden_pickaxe" in goals(workspace, "NOT waiting")
        assert goals(workspace, "waiting") & goals(workspace, "NOT waiting") == set()
        assert "stone_pickaxe" in goals(workspace, f"waiting AND recording = '{WOOD}'")
        assert omnijarvis("status", "-w", workspace)["waiting"] == 2

        assert fetch("stone_pickaxe", "--yes")["recordings"] == [STONE]
        assert omnijarvis("fetch", "-w", workspace, "--yes", "--workers=1")["recordings"] == [BIRCH]
        last = omnijarvis("run", "-w", workspace, "--workers=1")
        assert videos_fetched(index) == sorted([WOOD, STONE, BIRCH])
        assert {sample["__key__"] for sample in samples_of(last["release"])} == foreseen
        assert last["stages"]["preview"]["path"] is None

        in_stages = sorted(map(json.dumps, llm.requests))
        llm.requests.clear()
        release_of(tmp_path / "at once", built, f"{index.url}/all.json", "--recipe=quests", *model)
        assert in_stages == sorted(map(json.dumps, llm.requests))


def test_play_that_waits_is_in_no_shard_and_is_accounted_for(source, tmp_path, built):
    write_recording(source, "filmed", chopping(40))
    write_recording(source, "unfilmed", chopping(50, "birch")).unlink()
    release = release_of(workspace := tmp_path / "w", built, source, ALONE, "--set=corpus.frames=true")
    assert {own["json"]["recording"] for kind in ("interaction", "play") for own in samples_of(release, kind)} == {
        "filmed"
    }
    accounts = json.loads(Path(release, "recordings.json").read_text())["recordings"]
    assert [account.get("left_out") for account in accounts] == [None, {"waiting": 50}]
    counted = rows(workspace, "SELECT name, waiting, sum(count) AS n FROM events GROUP BY ALL ORDER BY ALL")
    assert [tuple(row.values()) for row in counted] == [("birch_log", True, 2), ("oak_log", False, 1)]
    assert omnijarvis("fetch", "-w", workspace)["unavailable"] == ["unfilmed"]
    assert "waits for its video" in attempt("show", "unfilmed", "-w", workspace, "--frames", tmp_path / "f.npy").err
    report = Path(omnijarvis("report", "-w", workspace)["path"])
    assert 'href="../waiting/index.html"' in report.read_text()
    assert "birch log" in (report.parent / "../waiting/index.html").read_text()
    assert omnijarvis("prune", "-w", workspace)["stale"] == []


@pytest.mark.parametrize("place", ["logs", "videos", "elsewhere"])
def test_a_video_that_is_brought_joins_its_log_under_the_same_id(source, tmp_path, place):
    video = write_recording(source / "logs", "run", chopping(40))
    aside = move(video, tmp_path)
    assert ingest(tmp_path / "w", source, ALONE)["waiting"] == 1
    brought = move(aside, source / place)
    if place == "elsewhere":
        shutil.copy(video.with_suffix(".jsonl"), brought.with_name("renamed.jsonl"))
        brought = brought.rename(brought.with_name("renamed.mp4"))
    for done in (1, 0):
        result = ingest(tmp_path / "w")
        assert (result["ingested"], result["waiting"], result["done"]) == (1, 0, done)
        assert list(recordings_of(tmp_path / "w")) == ["logs/run"]
    brought.unlink()
    assert ingest(tmp_path / "w")["waiting"] == 0


def test_an_index_gives_the_videos_of_logs_on_a_disk(play, index, source, tmp_path):
    shutil.copy(play / f"{BIRCH}.jsonl", source)
    ingest(tmp_path / "w", source, ALONE)
    assert ingest(tmp_path / "w", f"{index.url}/all.json")["waiting"] == 3
    words = ("fetch", "-w", tmp_path / "w", "--where", f"recording = '{BIRCH}'", "--yes", "--workers=1")
    assert omnijarvis(*words)["fetched"] == 1
    result = ingest(tmp_path / "w")
    assert (result["ingested"], result["waiting"], result["done"], videos_fetched(index)) == (3, 2, 0, [BIRCH])


def test_a_download_that_fails_leaves_the_play_waiting_with_the_cause(index, tmp_path):
    ingest(tmp_path / "w", f"{index.url}/all.json", ALONE, "--set=ingest.attempts=1")
    index.faults[f"10.0/{BIRCH}.mp4"] = [503]
    words = ("fetch", "-w", tmp_path / "w", "--yes", "--workers=1")
    assert omnijarvis(*words)["fetched"] == 2
    waiting = recordings_of(tmp_path / "w")[BIRCH]
    assert (waiting["lacks"], "HTTP 503" in waiting["warning"]) == ("video", True)
    assert omnijarvis(*words)["fetched"] == 1


def test_the_eleven_real_logs_are_queried_without_a_video(data, tmp_path):
    workspace = tmp_path / "w"
    result = omnijarvis("ingest", data / "logs", "-w", workspace, ALONE, "--recipe=quests", "--workers=1")
    assert (result["ingested"], result["waiting"]) == (11, 11)
    assert rows(workspace, "SELECT count(DISTINCT recording) AS n FROM samples") == [{"n": 11}]
    assert "iron_pickaxe" in goals(workspace, "goal_kind = 'craft_item'")
