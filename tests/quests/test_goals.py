"""Which goals are found in made-up play, where their quests begin, and what is said on the way."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from omnijarvis.schemas.settings import CorpusSettings
from omnijarvis.schemas.trunks import Tally
from omnijarvis.transforms.quests.cutting import Candidate, ToLink, cut_of, find_quests, within_cap
from omnijarvis.transforms.quests.games import CRAFTER, MINECRAFT
from omnijarvis.transforms.quests.needs import needs_of
from omnijarvis.transforms.quests.windows import CutPlay
from omnijarvis.transforms.text.kinds import QUEST_KINDS, Slot, check_text
from omnijarvis.transforms.text.live_progress import LiveProgress, goal_in
from omnijarvis.transforms.text.rules import write_text, write_window
from tests.quests.player import Player

DIAMONDS = Player().diamond_pickaxe().walk(200)


def windows_of(player, cuts=(), length=128, window=8, **others):
    """Return the window of every sample, in the order of the play."""
    plays = [player.play(f"r{start:05d}", start, stop, length) for start, stop in pairwise((0, *cuts, None))]
    session = [
        (ToLink(play.recording, "", None, None, len(play.trunks), length, play.trunks[-1].ticks[-1] + 1), join, play)
        for play, join in zip(plays, ["start", *["continuous"] * len(cuts)], strict=True)
    ]
    outlines, found = find_quests(session, CorpusSettings(window=window, **others))
    for outline, play in zip(outlines, plays, strict=True):
        cut, _ = cut_of(outline, {quest.id for quest in found}, window)
        yield from map(CutPlay(play, cut).sample, cut.parts)


def goals_of(windows):
    return sorted(
        f"{own.goal.kind}:{own.goal.name} {own.goal.count}"
        for window in windows
        if (own := window.purpose).quest.is_last
    )


def quest_for(name, windows, kind="craft_item"):
    return [window for window in windows if (window.purpose.goal.kind, window.purpose.goal.name) == (kind, name)]


def test_the_goals_on_the_way_to_a_diamond_pickaxe():
    crafted = [
        "crafting_table 1",
        "furnace 1",
        "iron_ingot 3",
        *(f"{tier}_pickaxe 1" for tier in ("wooden", "stone", "iron", "diamond")),
    ]
    mined = ["oak_log 5", "stone 14", "coal_ore 3", "iron_ore 3", "stone 64", "diamond_ore 3"]
    expected = [*(f"craft_item:{goal}" for goal in crafted), *(f"mine_block:{goal}" for goal in mined)]
    assert goals_of(windows_of(DIAMONDS)) == sorted([*expected, "use_item:crafting_table 1", "use_item:furnace 1"])


def test_a_pickaxe_is_followed_back_to_the_logs_and_not_to_the_flower():
    parts = quest_for("iron_pickaxe", windows_of(DIAMONDS, length=16))
    subgoals = list(dict.fromkeys(aim.subgoal.name for part in parts for aim in part.purpose.aims))
    assert parts[0].trunks[0].ticks[0] == 0
    assert subgoals == [
        "oak_log", "oak_planks", "crafting_table", "stick", "wooden_pickaxe", "stone", "stone_pickaxe", "furnace",
        "coal_ore", "iron_ore", "iron_ingot", "iron_pickaxe",
    ]  # fmt: skip


def test_what_was_held_already_is_no_part_of_the_work():
    player = Player().wooden_pickaxe().mine("stone", 8).walk(5000).mine("stone", 2).craft("furnace", cobblestone=8)
    (part,) = quest_for("furnace", windows_of(player))
    assert {aim.subgoal.name for aim in part.purpose.aims} == {"furnace"}
    assert len(part.trunks) <= 3


def test_a_tool_that_is_no_better_is_no_goal_unless_the_last_one_broke():
    player = Player().wooden_pickaxe().craft("wooden_pickaxe", oak_planks=3, stick=2).walk(200)
    assert goals_of(windows_of(player)).count("craft_item:wooden_pickaxe 1") == 1
    player.do({"break_item:wooden_pickaxe": 2}, wooden_pickaxe=-2).craft("wooden_pickaxe", oak_planks=3, stick=2)
    assert goals_of(windows_of(player)).count("craft_item:wooden_pickaxe 1") == 2


def test_a_kill_a_meal_and_a_wall_are_goals():
    player = Player().do({"kill_entity:cow": 1, "pickup:beef": 2}, beef=2).place("beef").mine("oak_log", 20)
    for _ in range(16):
        player.place("oak_log")
    assert goals_of(windows_of(player)) == [
        "kill_entity:cow 1",
        "mine_block:oak_log 20",
        "use_item:beef 1",
        "use_item:oak_log 16",
    ]


def test_nothing_reaches_back_over_a_death():
    death = len((player := Player().wooden_pickaxe().walk(100)).states)
    player.die().walk(600).mine("birch_log", 1).craft("birch_planks", 4, birch_log=1).craft(
        "crafting_table", birch_planks=4
    )
    later = [window for window in windows_of(player.walk(300), window=2) if window.trunks[0].ticks[0] > death]
    assert goals_of(later) == ["craft_item:crafting_table 1"]
    memories = [write_window(window).memory.text for window in later]
    assert any("birch" in memory for memory in memories)
    assert not [memory for memory in memories if re.search("oak|pickaxe|died|placed", memory)]


@settings(max_examples=25)
@given(st.sets(st.integers(1, len(DIAMONDS.states) // 140 - 1), max_size=5), st.integers(0, 11), st.integers(2, 9))
def test_any_cut_gives_the_same_goals_covers_every_trunk_and_leaves_no_stub(places, shift, window):
    cuts = [140 * place + shift for place in sorted(places)]
    windows = list(windows_of(DIAMONDS, cuts, window=window))
    assert goals_of(windows) == goals_of(windows_of(DIAMONDS))
    ticks = Counter((window.recording, tick) for window in windows for trunk in window.trunks for tick in trunk.ticks)
    assert len(ticks) == len(DIAMONDS.states)
    assert min(sum(len(trunk.ticks) for trunk in own.trunks) for own in windows) >= 128
    assert max(len(own.trunks) for own in windows) <= window


def test_a_tick_is_in_at_most_two_quests_beside_those_for_the_pickaxes():
    windows = [own for own in windows_of(DIAMONDS, length=2) if "pickaxe" not in own.purpose.goal.name]
    # The trunk in which one goal is reached may also be the first of the next but one.
    inner = Counter(trunk.ticks[0] for window in windows for trunk in window.trunks if not trunk.events)
    assert max(inner.values()) == 2


def test_a_later_part_remembers_the_progress_that_matters():
    memories = [write_window(part).memory.text for part in quest_for("iron_pickaxe", windows_of(DIAMONDS, window=1))]
    assert memories[0] == ""
    assert all(memories[1:])
    (waiting, *_) = (memory for memory in memories if "2 of 3 iron ore" in memory)
    assert "a stone pickaxe" in waiting
    assert not re.search("poppy|wooden|ingot", waiting)


def test_a_memory_that_gets_the_progress_wrong_is_rejected():
    (part, *_) = (
        own
        for own in quest_for("iron_pickaxe", windows_of(DIAMONDS, window=1))
        if own.trunks[0].inventory.get("iron_ore") == 2
    )
    assert not check_text("I carry two of the three iron ore.", "memory", part)
    for false in ("I have 2 of 4 iron ore.", "I have 3 iron ore.", "I have smelted an iron ingot."):
        assert check_text(false, "memory", part)


def test_in_play_the_memory_is_the_one_that_the_corpus_has():
    for name, kind in (("iron_pickaxe", "craft_item"), ("oak_log", "mine_block")):
        parts = quest_for(name, windows_of(DIAMONDS, length=32, window=1), kind)
        live = LiveProgress(MINECRAFT, write_window(parts[0]).instruction.text)
        for part in parts:
            counters, inventory, _ = DIAMONDS.states[part.trunks[0].ticks[0]]
            record = QUEST_KINDS["memory"].prompt.record
            assert record(live.window(counters, inventory)) == record(part)


def test_a_memory_in_play_does_not_deny_a_goal_that_is_reached():
    live = LiveProgress(MINECRAFT, "Dig some dirt.")
    states = [({}, {}), ({"mine_block:grass": 1}, {}), ({"mine_block:dirt": 41}, {"dirt": 41})]
    memories = [write_text(live.window(*state), Slot("memory")).text for state in states]
    assert ["nothing" in memory for memory in memories] == [False, True, False]


@pytest.mark.parametrize(
    ("game", "instruction", "goal"),
    [
        (MINECRAFT, "diamond pickaxe", ("craft_item", "diamond_pickaxe", 1)),
        (MINECRAFT, "Get me 3 diamonds.", ("mine_block", "diamond_ore", 3)),
        (MINECRAFT, "Could you place a furnace?", ("use_item", "furnace", 1)),
        (CRAFTER, "Collect five pieces of wood.", ("mine_block", "tree", 5)),
        (CRAFTER, "Chop down six trees.", ("mine_block", "tree", 6)),
        (CRAFTER, "Drink some water.", ("custom", "drink_water", 1)),
        (CRAFTER, "Hunt a cow.", ("kill_entity", "cow", 1)),
        (CRAFTER, "Have a look around.", ("", "", 0)),
    ],
)
def test_play_reads_its_goal_from_the_instruction(game, instruction, goal):
    assert goal_in(game, instruction) == Tally(*goal)


def test_an_instruction_names_the_goal_alone_in_varied_words():
    instructions = set()
    for number in range(40):
        player = Player().walk(number).wooden_pickaxe()
        parts = quest_for("wooden_pickaxe", windows_of(player, window=2))
        (instruction,) = {write_window(part).instruction.text for part in parts}
        instructions.add(instruction)
    assert "wooden pickaxe" in instructions
    assert len(instructions) > 12
    assert all("wooden pickaxe" in text and not re.search("log|plank|stick|table", text) for text in instructions)
    for false in ("Chop logs and make a wooden pickaxe.", "Make two wooden pickaxes.", "Do your best."):
        assert check_text(false, "instruction", parts[0])


def test_every_rule_based_text_of_a_quest_passes_the_check_as_it_is():
    for window in (own for own in windows_of(DIAMONDS, length=48) if own.purpose.quest.id):
        for kind in QUEST_KINDS.values():
            for step in range(len(window.trunks) if kind.per_step else 1):
                text = kind.write_by_rule(window, step)
                assert not text or not check_text(text, kind.name, window, step), text


@pytest.mark.parametrize(
    ("game", "goal", "held", "wanted"),
    [
        # A table takes 4 planks, the head 3, and the sticks 2. A log gives 4.
        (MINECRAFT, "wooden_pickaxe", {}, {"planks": 9, "log": 3, "stick": 2}),
        (
            MINECRAFT,
            "wooden_pickaxe",
            {"crafting_table": 1, "stick": 4, "birch_planks": 2},
            {"planks": 3, "log": 1, "stick": 2},
        ),
        # A table takes 2 wood, and each of three pickaxes 1. A furnace takes 4 stone, and a stone pickaxe 1.
        (CRAFTER, "iron_pickaxe", {}, {"wood": 5, "stone": 5, "coal": 1, "iron": 1}),
    ],
)
def test_what_a_goal_takes(game, goal, held, wanted):
    needs = needs_of(game, Tally("craft_item", goal, 1), 0, held, [])
    assert {need.label: need.wanted for need in needs if need.role == "ingredient"} == wanted


def test_crafters_recipes_are_those_of_the_game():
    game = yaml.safe_load(Path(pytest.importorskip("crafter").__file__).with_name("data.yaml").read_text())
    renamed = {
        "table": "crafting_table",
        "plant": "sapling",
        "wood_pickaxe": "wooden_pickaxe",
        "wood_sword": "wooden_sword",
    }
    for kind, recipes in (("craft_item", game["make"]), ("use_item", game["place"])):
        for name, recipe in recipes.items():
            (way,) = CRAFTER.ways(kind, renamed.get(name, name))
            assert {slot.names[0]: slot.amount for slot in way.ingredients} == recipe["uses"]
            assert list(way.stations) == [renamed.get(near, near) for near in recipe.get("nearby", ())]
    for item in ("stone", "coal", "iron", "diamond"):
        (way,) = CRAFTER.ways(*CRAFTER.source(item))
        assert list(way.tools) == [renamed.get(tool, tool) for tool in game["collect"][item]["require"]]


def test_the_cap_keeps_what_it_kept_before_and_otherwise_draws_lots():
    def kept(ids, before=()):
        return {quest.id for quest in within_cap((Candidate(id_, None, [], id_ in before) for id_ in ids), 3)}

    assert kept("dbeca") == kept("abcde") == set("abc")
    assert kept("abxyz", before="xy") == set("axy")


def test_with_whole_quests_the_first_of_a_goal_is_pursued_from_an_empty_inventory():
    def inventory_at_the_start(**settings):
        windows = list(windows_of(DIAMONDS, **settings))
        return quest_for("diamond_ore", windows, "mine_block")[0].trunks[0].inventory

    assert "stone_pickaxe" in inventory_at_the_start()
    assert inventory_at_the_start(whole_quests=True) == {}
    assert goals_of(windows_of(DIAMONDS, whole_quests=True)) == goals_of(windows_of(DIAMONDS))


def test_in_crafter_a_thought_may_name_the_ore_that_a_tool_is_made_of():
    window = quest_for("iron_pickaxe", windows_of(DIAMONDS, window=1))[0]
    window = replace(window, purpose=replace(window.purpose, game="crafter"))
    for true in ("To craft an iron sword I need 1 coal, and I have none.", "I need 1 iron to craft an iron pickaxe."):
        assert check_text(true, "thought", window) == []
    for false in ("To craft an iron sword I need 2 coal.", "A wooden pickaxe is enough to mine iron."):
        assert check_text(false, "thought", window)
