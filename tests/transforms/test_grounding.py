"""Texts about one made-up window. Its second step is the one that captions and thoughts are about."""

import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.grounding import WINDOW, labelled, score
from benchmarks.real_logs import real_windows
from omnijarvis.llm.writers import model_writer
from omnijarvis.schemas.settings import LlmSettings
from omnijarvis.transforms.grounding.check import spans_before
from omnijarvis.transforms.grounding.reading import read
from omnijarvis.transforms.text import phrases
from omnijarvis.transforms.text.kinds import KINDS, check_text, slots_of
from tests.windows import trunk, window

HELD = {"oak_log": 3, "cobblestone": 21, "wooden_pickaxe": 1, "stick": 4}
PLAY = window(
    trunk({"mine_block:oak_log": 2, "pickup:oak_log": 2, "kill_entity:sheep": 1}, HELD | {"oak_log": 1}),
    trunk({"craft_item:oak_planks": 12, "craft_item:crafting_table": 1}, HELD, screen="inventory"),
    trunk({"use_item:crafting_table": 1, "craft_item:stone_pickaxe": 1}, {"oak_planks": 8, "crafting_table": 1}),
    history={
        "mine_block:oak_log": 4, "mine_block:stone": 21, "pickup:cobblestone": 21, "craft_item:stick": 8,
        "craft_item:wooden_pickaxe": 1, "use_item:wooden_pickaxe": 21, "mine_block:iron_ore": 2,
        "craft_item:iron_ingot": 2, "pickup:apple": 1, "use_item:apple": 1, "entity_killed_by:zombie": 1,
        "custom:deaths": 1,
    },
)  # fmt: skip

TRUE = {
    "instruction": """
        Chop two oak logs, craft twelve planks and make a crafting table.
        Get some wood and upgrade to a stone pick.
        Please punch a tree, then turn the logs into a dozen planks.
        Make a stone pickaxe so that you can mine iron and diamonds later.
        Use your cobble and sticks to craft a stone pickaxe.
        Gather wood to build a house and make a bed.
        Set up a workbench. Don't craft a sword yet.
        Hunt a sheep, and look for a cave with coal in it.
        Prepare for mining iron: make yourself a stone pickaxe.
        Craft a stone pickaxe for digging up iron ore.
        Craft a stone pickaxe to replace your wooden one.
        Make your way to the trees and cut a couple of logs.
        Chop logs before you try to make a furnace.
        Craft a table and put it down, ready for making iron tools.
        Collect enough wood for a chest, a boat and a few torches.
        Take the three logs from your inventory and craft them into planks.
        I need planks, so chop two oak logs.
        I have mined some stone. Please craft a stone pickaxe from it.
        Make planks, and don't forget to craft a table.
        You are to cut two logs and then to make planks.
        Visit an oak tree and cut two logs.
        Bring your logs up to three.
        Hold on to your sticks, and craft a stone pickaxe.
    """,
    "memory": """
        I mined 21 cobblestone with a wooden pickaxe that I made.
        I've smelted two iron ore, eaten an apple and died once.
        A zombie killed me, but I still have my pick and twenty-one cobble.
        So far: four logs chopped, about twenty stone mined, no diamonds or gold yet.
        I have made sticks but never a furnace, a bed or a sword.
        I mined iron, hoping to make an iron pickaxe and a shield.
        I gathered stone for a furnace.
        I have yet to craft a stone pickaxe.
        I still lack a crafting table and torches.
        I was killed by a zombie and lost my iron ingots.
        Twenty-one stone blocks were mined, and no furnace has been built.
        Yoinked a bunch of cobble, then got bodied by a zomb.
        It wasn't a creeper that killed me, but a zombie.
        I had to dig through 21 stone.
        I made eight sticks, four of which are still with me.
        I got by without ever having reached diamonds.
        I found an apple.
        Death count: one.
        I didn't collect all the logs, with four logs cut.
    """,
    "caption": """
        The inventory screen is open, with three oak logs and a wooden pick in it.
        I carry cobblestone and four sticks, but no planks.
        Behind the open inventory, sheep graze among birch trees and flowers.
        The 2x2 crafting grid is empty, and the logs are ready to become planks.
        Three logs, enough for twelve planks, sit in the inventory.
        My inventory is open and the crafting table recipe shows in the book.
        The player has opened the inventory, which shows cobblestone and four sticks.
        The inventory screen is all set to go.
        The four sticks haven't been used.
    """,
    "thought": """
        I just chopped two logs, so I'll make planks and a table.
        I've cut six oak logs in all. Three logs make twelve planks, and a table takes four.
        I want diamonds one day, which means an iron pickaxe first.
        Once I've crafted the table, I can make a stone pickaxe.
        After making planks, I'll have enough for a crafting table.
        If I had a furnace, I could cook some mutton.
        I don't have a crafting table, so I need to get one made.
        I have enough cobblestone for a stone pickaxe and a furnace.
        That sheep I killed might have dropped wool. Time to craft my first table.
        A stone pickaxe is made from three cobblestone and two sticks, so I need a table.
        I have logs and planks are the next step.
        With a table placed, I could make better tools.
        Planks are needed for a table, and I'm crafting twelve of them now.
        I have 3 logs, which is 12 planks.
        I have to make planks, since stone tools are crafted at a table.
        Having a crafting table will let me make a stone pickaxe.
        My wooden pickaxe is slow, and my next pickaxe should be a stone one.
        I haven't got any planks, so let's make some.
        I've gathered enough wood, and a crafting table comes next.
        I have logs but still need planks and a table.
        I'm four planks short of a crafting table.
        Iron ore can't be mined with a wooden pickaxe.
        3 logs. Planks next, then table.
        By the end of this I'll have made twelve planks.
        I won't waste these three oak logs.
        Three logs won't be enough.
        I'll put four on the table, as the recipe demands.
        Logs next. Twelve planks later, at four planks apiece.
        Iron ore: a stone pickaxe is enough.
        Torches are just coal on a stick.
        Cobblestone won't work for a crafting table.
        Stone won't drop for anything weaker than a wooden pickaxe.
        Sticks soon. The recipe will be planks only.
        Now I'm sorted for wood, and nothing is in my way.
        A table takes four planks and no sticks.
        My third log came down a moment ago.
        Sticks fit the 2x2 grid, but a pickaxe is too big for the inventory grid.
    """,
}
FALSE = {
    "instruction": """
        event: Chop two birch logs.
        event: Pick up a crafting table.
        event: Craft two oak logs.
        event: Kill a cow and make planks.
        event: Mine some stone.
        event: Start a campfire.
        event: Make planks, sticks and a crafting table.
        count: Chop five logs.
        count: Craft a couple of stone picks.
        event: I mined 5 diamond ore.
        place: Head back into the Nether.
        no_goal: Swim across the river and wait there.
        not_a_task: I'm sorry, I can't help with that.
        not_a_task: As an AI, I have no way to see the video.
        event: Make planks, and don't forget to craft a bed.
        event: You are to cut two logs and then to make a boat.
        event: Visit a birch tree and cut two logs.
        count: Bring your logs up to nine.
        event: Planks, table, chest.
        event: The three oak logs are to be thrown away.
        event: Use the logs so that you will have crafted a door.
    """,
    "memory": """
        event: I made a crafting table.
        event: I killed a sheep.
        event: I crafted an apple.
        event: I ate a wooden pickaxe.
        event: I killed a zombie.
        event: It was a creeper that killed me.
        denial: I never made a wooden pickaxe.
        denial: No iron has been smelted.
        denial: I haven't died.
        unread: I crafted two glorbs.
        unread: Ich habe viel Stein abgebaut.
        unread: The of stone the when.
        place: I went to the Nether and back.
        count: I have chopped six logs.
        count: I died twice.
        inventory: I have two iron ingots.
        inventory: I don't have a pickaxe.
        count: I had to dig through 50 stone.
        event: I couldn't resist making a shield.
        denial: I got by without ever having died.
        denial: Iron ore was never reached.
        event: I found a wooden pickaxe.
        event: It wasn't a fall that killed me, but a spider.
        inventory: I cut four logs, mined stone, made sticks and a pickaxe, and have nothing in my bag.
        count: Death count: three.
        count: I walked on, and ninety are left.
    """,
    "caption": """
        screen: The furnace screen is open.
        screen: No menu is open.
        inventory: I am holding twelve planks.
        count: There are five oak logs in my inventory.
        screen: The player has opened a chest.
        inventory: The inventory shows a furnace and four sticks.
        screen: The furnace screen is all set to go.
        count: The nine sticks haven't been used.
    """,
    "thought": """
        event: I made twelve planks, so I'll craft a table.
        event: Now that my table is placed, I'll make a pickaxe.
        event: I'll use my iron pickaxe on that ore.
        inventory: I've got a crafting table, so I'll put it down.
        count: With nine logs, I can make lots of planks.
        form: The player wants planks.
        event: Twelve planks have been crafted.
        recipe: A crafting table takes six planks.
        recipe: Each log gives two planks.
        recipe: My wooden pickaxe can mine iron ore.
        recipe: I'll make sticks from cobblestone.
        recipe: I'm three planks short of a crafting table.
        event: I won't waste these three birch logs.
        count: Nine logs won't be enough.
        event: I'll go and open the furnace.
        count: My ninth log came down a moment ago.
        recipe: I want planks, and I'll put seven on a table, as the recipe demands.
        recipe: Logs are great. Six planks apiece.
        recipe: Iron ore: a wooden pickaxe is enough.
        recipe: Torches are just dirt on a stick.
        recipe: Birch planks won't work for a crafting table.
        recipe: Stone won't drop for anything weaker than an iron pickaxe.
        recipe: Torches soon. The recipe will be cobblestone only.
        recipe: A stone pickaxe takes three cobblestone and no sticks.
        recipe: Iron pickaxe later: 2 ingots, 3 sticks.
        recipe: A wooden pickaxe can be crafted in the 2x2 grid.
        recipe: I'll have to smelt my logs to get planks.
        recipe: Cobblestone is dropped when stone is punched bare-handed.
        recipe: I have a wooden pickaxe. It harvests diamonds fine.
        recipe: Stone is mined fastest with an axe.
        unread: Torched three oak logs so far.
        event: I have three logs, after planting two saplings.
        recipe: Sticks next, 2 planks per batch of 8.
        recipe: I have four sticks, but a wooden axe doesn't take any.
    """,
}


def cases(texts):
    return [(kind, line.strip()) for kind, block in texts.items() for line in block.strip().splitlines()]


@pytest.mark.parametrize(("kind", "text"), cases(TRUE))
def test_a_true_text_passes(kind, text):
    assert check_text(text, kind, PLAY, 1 if kind in ("caption", "thought") else 0) == []


@pytest.mark.parametrize(("kind", "case"), cases(FALSE))
def test_a_false_text_fails(kind, case):
    fault, text = case.split(": ", 1)
    assert {fault.name for fault in check_text(text, kind, PLAY, 1 if kind in ("caption", "thought") else 0)} == {fault}


VOCABULARY = " ".join([*TRUE.values(), *FALSE.values()]).replace(",", " ,").split()


@given(st.text() | st.lists(st.sampled_from(VOCABULARY), max_size=30).map(" ".join), st.sampled_from(sorted(TRUE)))
def test_any_text_gets_a_verdict(text, kind):
    assert all(fault.explanation for fault in check_text(text, kind, PLAY))


@pytest.mark.parametrize("aim", ["a furnace", "a stone pickaxe"])
def test_that_no_more_is_needed_is_true_only_of_what_is_held(aim):
    text, poor = f"No more cobblestone would be needed to craft {aim}.", window(trunk({}, {"cobblestone": 1}))
    assert check_text(text, "thought", PLAY, 1) == []
    assert [fault.name for fault in check_text(text, "thought", poor, 0)] == ["recipe"]


def test_an_assignment_at_its_end_does_not_excuse_an_instruction():
    play = msgspec.structs.replace(window(trunk()), task="find-cave")
    assert check_text("Please find a cave.", "instruction", play) == []
    assert [fault.name for fault in check_text("Go to the Nether and find a cave.", "instruction", play)] == ["place"]


def test_every_stock_phrase_is_understood_and_claims_nothing():
    motives = [*phrases.REASONS.values(), *phrases.MOTIVES.values(), *phrases.TASK_MOTIVES.values()]
    doings = [doing for own in phrases.DOINGS.values() for doing in own]
    texts = [("thought", f"{motive}, so I will look around.") for own in motives for motive in own]
    texts += [("thought", f"{form.format(doing)}.") for form in phrases.INTENTIONS for doing in doings]
    texts += [("instruction", f"{form.format(doing)}.") for form in phrases.COMMANDS for doing in doings]
    assert [text for kind, text in texts if check_text(text, kind, window(trunk()))] == []


def test_the_prompts_own_examples_have_the_right_number_of_steps():
    messages = model_writer(LlmSettings(model="any")).prompts.by_file["window.md"]
    for record, answer in zip(messages[1:-1:2], messages[2::2], strict=True):
        assert len(json.loads(answer.text)["steps"]) == record.text.count("\nActions:") > 0


@pytest.fixture(scope="module")
def windows(data):
    return real_windows(data, WINDOW)


def test_every_rule_based_text_about_the_real_logs_is_true(windows):
    for play in (msgspec.structs.replace(played, index=seed) for played in windows for seed in range(5)):
        for name, step in slots_of(list(KINDS.values()), play):
            text = KINDS[name].write_by_rule(play, step)
            assert (name == "memory" and not text) or check_text(text, name, play, step) == []


@pytest.mark.parametrize("name", ["tuning", pytest.param("tuning_voices", marks=pytest.mark.services)])
def test_the_check_keeps_its_score_on_the_texts_that_it_was_tuned_on(windows, name):
    result = score(labelled(name), windows)
    assert result.caught >= 0.98 * result.false
    assert result.rejected <= 0.025 * result.true


def test_a_text_is_parsed_once_and_a_window_is_summed_once():
    read.cache_clear()
    assert check_text("Chop two oak logs.", "instruction", PLAY) == []
    assert read.cache_info().misses == 1
    assert spans_before(PLAY, 1) is spans_before(PLAY, 1)
