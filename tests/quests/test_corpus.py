"""A corpus that is cut by goals, from the recordings to the release."""

import json
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from benchmarks.real_logs import blank_video
from omnijarvis.api import read_trunks
from tests.conftest import attempt, omnijarvis, recordings_of, samples_of, shards_of
from tests.quests.conftest import FIRST_LIFE, RECIPE, SECOND_LIFE, latest, miner, quest_for, quests_of, windows_of
from tests.quests.player import Player
from tests.tampering import flip_bit

DIAMOND_LOG = "logs/cheeky-cornflower-setter-032f4eb01e68-20220418-130337.jsonl"


def test_a_quest_spans_its_recordings_in_order_and_only_its_last_step_is_done(quest_corpus):
    parts = quest_for(latest(quest_corpus), "iron_pickaxe")
    steps = [step for part in parts for step in part["steps"]]
    assert list(dict.fromkeys(part["recording"] for part in parts)) == ["zebra", "mango", "apple"]
    assert [(part["quest"]["part"], part["quest"]["parts"]) for part in parts] == [
        (n, len(parts)) for n in range(len(parts))
    ]
    assert [step["done"] for step in steps] == [False] * (len(steps) - 1) + [True]
    assert steps[-1]["subgoal"] == parts[0]["goal"] == {"kind": "craft_item", "name": "iron_pickaxe", "count": 1}
    assert {"kind": "craft_item", "name": "wooden_pickaxe", "count": 1} in [step["subgoal"] for step in steps]


def test_a_sample_has_every_key_of_a_window_and_loads_with_datasets(quest_corpus, built, tmp_path):
    import datasets

    window, release = samples_of(latest(built).folder)[0]["json"], latest(quest_corpus)
    loaded = datasets.load_dataset(str(release.folder), cache_dir=str(tmp_path))
    samples = [sample for split in loaded.values() for sample in split["json"]]
    assert len(samples) == len(windows_of(release))
    for sample in samples:
        assert sample.keys() - window.keys() == {"goal", "quest"}
        assert sample["steps"][0].keys() - window["steps"][0].keys() == {"subgoal", "done"}
    assert {sample["goal"]["kind"] for sample in samples if not sample["quest"]["id"]} == {""}


def test_every_trunk_is_in_a_sample_and_a_session_in_one_split(quest_corpus):
    release, status = latest(quest_corpus), recordings_of(quest_corpus)
    trunks = {
        (trunk["recording"], trunk["ticks"][0], trunk["split"]) for trunk in read_trunks(quest_corpus, images=False)
    }
    assert trunks == {
        (sample["json"]["recording"], step["first_tick"], sample["shard"]["split"])
        for sample in windows_of(release)
        for step in sample["json"]["steps"]
    }
    assert {(name, split) for name, _, split in trunks} == {(name, own["split"]) for name, own in status.items()}
    assert len({status[name]["split"] for name in ("zebra", "mango", "apple")}) == 1
    assert {account["id"]: (account["session"], account["join"]) for account in release.accounts["recordings"]} == {
        "zebra": ("zebra", "start"), "mango": ("zebra", "continuous"), "apple": ("zebra", "continuous"),
        FIRST_LIFE: (FIRST_LIFE, "start"), SECOND_LIFE: (FIRST_LIFE, "death"),
    }  # fmt: skip


def test_no_memory_tells_of_the_life_before(quest_corpus):
    samples = [
        sample["json"] for sample in windows_of(latest(quest_corpus)) if sample["json"]["recording"] == SECOND_LIFE
    ]
    memories = " ".join(sample["memory"] for sample in samples)
    assert "spruce" in memories
    assert "birch" not in memories
    assert all("birch_log" in str(sample["facts"]["history"]) for sample in samples)


def test_the_card_and_the_report_give_the_goals(quest_corpus):
    release = latest(quest_corpus)
    counts = Counter(f"{parts[0]['goal']['kind']}:{parts[0]['goal']['name']}" for parts in quests_of(release))
    profile = json.loads((release.folder / "quality.json").read_bytes())["profile"]
    assert {goal: own["quests"] for goal, own in profile["quests"]["goals"].items()} == counts
    assert profile["ticks"] == sum(len(trunk["ticks"]) for trunk in read_trunks(quest_corpus, images=False))
    assert [profile["quests"]["milestones"][name] for name in ("log", "iron pickaxe", "diamond")] == [3, 1, 0]
    steps = sum(len(part["steps"]) for part in quest_for(release, "iron_pickaxe"))
    assert f"| `craft_item:iron_pickaxe` | 1 | {steps}.0 |" in (release.folder / "README.md").read_text()
    assert "How far quests reach" in (quest_corpus / "reports" / release.folder.name / "index.html").read_text()


def test_the_workspace_remembers_the_recipe_and_a_rerun_does_nothing(quests, workspace):
    rerun = attempt("run", "-w", quests, "--json")
    assert {stage["done"] for stage in rerun.json["stages"].values()} == {0}
    assert rerun.json["stages"]["link"] | {"quests": 0} == {
        "done": 0, "reused": 5, "sessions": 2, "joins": {"continuous": 2, "death": 1}, "quests": 0, "capped": 0,
    }  # fmt: skip
    assert omnijarvis("plan", "-w", quests)["up_to_date"]
    assert "--recipe" not in rerun.err
    without = attempt("run", "-w", workspace, "--json")
    assert "link" not in without.json["stages"]
    assert without.err.count("--recipe quests") == 1
    assert not omnijarvis("plan", "-w", workspace, "--recipe=quests")["up_to_date"]
    assert (
        attempt("link", "-w", workspace).status == attempt("run", "-w", quests, "--set=llm.on_fault=drop").status == 2
    )


def test_a_later_recording_extends_its_session_and_little_else_is_made_again(quests, tmp_path, source):
    before, player = latest(quests), miner()
    end = len(player.states)
    player.mine("diamond_ore", 3).craft("diamond_pickaxe", diamond=3, stick=2).write(source, "kiwi", end)
    stages = omnijarvis("run", source, "-w", quests, "--workers=1")["stages"]
    after = latest(quests)
    assert [part["recording"] for part in quest_for(after, "diamond_pickaxe")][
        :: len(quest_for(after, "diamond_pickaxe")) - 1
    ] == ["zebra", "kiwi"]
    assert (stages["annotate"]["done"], stages["annotate"]["reused"]) == (4, 2)
    old, new = ({own["key"]: (own["json"], own["jpg"]) for own in windows_of(release)} for release in (before, after))
    assert all(new[key] == sample for key, sample in old.items() if sample[0]["quest"]["id"])
    assert omnijarvis("prune", "-w", quests, "--yes")["bytes"]
    assert omnijarvis("plan", "-w", quests)["up_to_date"]


def test_a_goal_is_capped_and_the_choice_stays_put(source, tmp_path):
    def run(*numbers):
        for number in numbers:
            Player(x=1000 * number).walk(number).mine("oak_log", 8).write(source, f"chopper{number}")
        omnijarvis("ingest", source, "-w", tmp_path / "w", *RECIPE, "--set=corpus.quests_per_goal=2")
        result = omnijarvis("link", "-w", tmp_path / "w", "--workers=1")
        rows = json.loads((tmp_path / "w/cuts/links.json").read_bytes())["recordings"]
        assert all(row["samples"] for row in rows)
        return result["capped"], {row["id"] for row in rows if row["quests"]}

    (capped, first), (later_capped, second) = run(0, 1, 2), run(*range(3, 12))
    assert (capped, later_capped, len(first)) == (1, 10, 2)
    assert second == first


def test_events_select_whole_quests_and_the_stages_link_by_themselves(quests):
    for stage in ("annotate", "qa", "pack", "validate", "publish"):
        omnijarvis(stage, "-w", quests, '--set=corpus.events=["iron_pickaxe"]', "--workers=1")
    release = latest(quests)
    assert all("iron_pickaxe" in str(parts[-1]["steps"][-1]["events"]) for parts in quests_of(release))
    assert {part["recording"] for part in quest_for(release, "iron_pickaxe")} == {"zebra", "mango", "apple"}
    assert "corpus.events" in attempt("annotate", "-w", quests, '--set=corpus.events=["cake"]', "--workers=1").err


@pytest.mark.parametrize("pattern", ["cuts/links.json", "cuts/[0-9a-f]*.json", "trunks/*.parquet"])
def test_a_damaged_file_is_made_again(quests, pattern):
    expected = shards_of(latest(quests).folder)
    flip_bit(min(quests.glob(pattern)))
    shutil.rmtree(quests / "texts")
    if "trunks" in pattern:
        (quests / "cuts/links.json").unlink()
    outcome = attempt("run", "-w", quests, "--workers=1", "--json")
    assert "so it is made again" in outcome.err
    assert shards_of(outcome.json["release"]) == expected


def test_the_real_way_to_a_diamond_pickaxe_is_found_in_three_renamed_pieces(data, tmp_path):
    lines, goals = (data / DIAMOND_LOG).read_bytes().splitlines(keepends=True), []
    # Line 581 is the one on which the iron pickaxe is counted, with a menu open.
    for cuts in ((), (306, 581), (306, 612)):
        (source := tmp_path / f"source{len(goals)}").mkdir()
        for name, (start, stop) in zip(("zebra", "run1", "apple"), pairwise((0, *cuts, None)), strict=False):
            (source / f"{name}.jsonl").write_bytes(b"".join(lines[start:stop]))
            blank_video(source / f"{name}.mp4", len(lines[start:stop]) + 1)
        omnijarvis("ingest", source, "-w", workspace := tmp_path / f"w{len(goals)}", *RECIPE)
        omnijarvis("link", "-w", workspace, "--workers=1")
        cut_files = [json.loads(path.read_bytes()) for path in workspace.glob("cuts/[0-9a-f]*.json")]
        goals.append(
            {tuple(part["goal"].values()) for cut in cut_files for part in cut["parts"].values() if part["quest"]["id"]}
        )
    crafted = {("craft_item", *goal) for goal in (("diamond_pickaxe", 1), ("iron_ingot", 3), ("iron_pickaxe", 1))}
    assert goals == [crafted | {("mine_block", "diamond_ore", 3)}] * 3

    omnijarvis("run", "-w", workspace, "--pairs=0", "--workers=1")
    parts = quest_for(latest(workspace), "diamond_pickaxe")
    assert [part["recording"] for part in parts] == ["zebra", "run1", "apple"]
    assert {"kind": "mine_block", "name": "diamond_ore", "count": 3} in [step["subgoal"] for step in parts[2]["steps"]]
    page = Path(__file__).parents[2].joinpath("docs/quests.md").read_text()
    texts = [
        text
        for part in parts
        for text in (part["instruction"], part["memory"], *(step["thought"] for step in part["steps"]))
    ]
    assert [text for text in texts if text not in page] == []


def test_no_two_of_the_real_logs_are_linked(data, source, tmp_path):
    for number, log in enumerate(sorted(data.glob("logs/*f153ac423f61*"))):
        lines = log.read_bytes().splitlines(keepends=True)[:250]
        # Under these names each is one player's next segment. Under its own, all share a session id.
        name = f"a-b-c-f153ac423f61-20220414-11{5 * number:02d}00"
        (source / f"{name}.jsonl").write_bytes(b"".join(lines))
        blank_video(source / f"{name}.mp4", len(lines) + 1)
    omnijarvis("ingest", source, "-w", tmp_path / "w", *RECIPE)
    assert omnijarvis("link", "-w", Path(tmp_path, "w"), "--workers=1")["sessions"] == 4


def test_the_report_counts_a_placed_table_and_a_nested_trunk_no_further(quest_corpus):
    (figures,) = (json.loads(path.read_text()) for path in quest_corpus.glob("reports/*/figures.json"))
    made = "SELECT DISTINCT key FROM events WHERE kind = 'craft_item' AND name = 'furnace'"
    assert figures["profile"]["milestones"]["furnace"] == len(omnijarvis("query", made, "-w", quest_corpus)["rows"])
    assert figures["profile"]["quests"]["milestones"]["furnace"] == 1
    # This player holds `forward` on every tick.
    assert {tuple(code["actions"]["forward"]) for code in figures["atlas"]} == {(1.0, 1.0)}
