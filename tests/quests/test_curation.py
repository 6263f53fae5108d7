from tests.conftest import omnijarvis
from tests.curation.helpers import counts, rows, write_lines


def test_a_quest_goes_whole_with_all_that_share_the_play(quests):
    before = rows(quests, "SELECT key, recording, goal_name, first_tick, last_tick, quest FROM samples")
    made = "FROM events JOIN samples USING (key) WHERE name = 'furnace' AND kind = 'craft_item'"
    (furnace,) = rows(quests, f"SELECT DISTINCT recording, tick {made}")
    touched = [
        row
        for row in before
        if row["recording"] == furnace["recording"] and row["first_tick"] <= furnace["tick"] <= row["last_tick"]
    ]
    going = {row["key"] for row in before if row["quest"] in {own["quest"] for own in touched}}
    assert len(going) > len(touched) > 1
    write_lines(
        quests,
        "exclusions",
        {"recording": furnace["recording"], "first_tick": furnace["tick"], "last_tick": furnace["tick"]},
    )

    first = omnijarvis("status", "-w", quests)["release"]
    omnijarvis("run", "-w", quests, "--workers=1")
    assert {row["key"] for row in rows(quests, "SELECT key FROM samples")} == {row["key"] for row in before} - going
    diff = omnijarvis("diff", "-w", quests)
    assert counts(diff) == {"removed": {"curation": len(going)}}
    moved = {goal["goal"]: (goal["before"], goal["after"]) for goal in diff["goals"]}
    assert moved["craft_item:iron_pickaxe"] == (1, 0)
    assert moved["craft_item:wooden_pickaxe"] == (1, 1)

    omnijarvis("exclude", furnace["recording"], "--undo", "-w", quests)
    assert omnijarvis("run", "-w", quests, "--workers=1")["release"] == first


def test_all_parts_of_a_quest_get_its_instruction_and_a_thought_stays_in_its_quest(quests):
    parts = rows(quests, "SELECT key, recording FROM samples WHERE goal_name = 'iron_pickaxe' ORDER BY part")
    assert len({part["recording"] for part in parts}) == 3
    assert omnijarvis("edit", parts[1]["key"], "instruction", "Forge an iron pickaxe.", "-w", quests)["samples"] == len(
        parts
    )
    omnijarvis("edit", parts[0]["key"], "thought", "I will look for a tree.", "--step=0", "-w", quests)
    omnijarvis("run", "-w", quests, "--workers=1")
    edited = rows(
        quests, "SELECT key, recording FROM samples WHERE instruction = 'Forge an iron pickaxe.' ORDER BY part"
    )
    assert edited == parts
    assert rows(quests, "SELECT key FROM steps WHERE thought_writer = 'user'") == [{"key": parts[0]["key"]}]
    assert counts(omnijarvis("diff", "-w", quests)) == {"changed": {"curation": len(parts)}}


def test_a_quest_is_packed_only_if_all_its_parts_meet_the_condition(quests):
    condition = "goal_name = 'wooden_pickaxe' OR (goal_name = 'iron_pickaxe' AND part = 0)"
    omnijarvis("run", "-w", quests, f"--set=corpus.where={condition}", "--workers=1")
    assert rows(quests, "SELECT DISTINCT goal_name FROM samples") == [{"goal_name": "wooden_pickaxe"}]
    stray = "FROM questions ANTI JOIN steps ON source = recording AND tick = first_tick WHERE category = 'decision'"
    assert rows(quests, stray) == []
