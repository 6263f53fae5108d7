"""A task that forbids other deeds, or asks the agent to stop, is judged by the game's counters."""

from collections import Counter

import pytest

from omnijarvis.schemas.decoded_actions import Action
from omnijarvis.schemas.errors import UsageError
from omnijarvis.schemas.play import PolicyPlayer
from omnijarvis.training.play.episodes import play_episode
from omnijarvis.training.worlds.bridge import GameState
from omnijarvis.transforms.evaluation.scoreboard import scoreboard
from omnijarvis.transforms.evaluation.suite import BUILT_IN, assignments_of, parse_suite

SUITE = parse_suite(BUILT_IN["crafter-long"].read_bytes(), "crafter-long")
ROUNDS = assignments_of(SUITE, "crafter", lambda words: PolicyPlayer("p", "t", words, 8, 1.0, None))
TREE, DRINK, COW = "mine_block:tree", "custom:drink_water", "kill_entity:cow"
SWORD, PICKAXE = "craft_item:wooden_sword", "craft_item:wooden_pickaxe"


class Script:
    """This is both a world in which one deed happens a step, and a player that may stop after the last."""

    def __init__(self, deeds, stops):
        self.deeds, self.stops, self.steps = deeds, stops, 0

    def reset(self, *_):
        return GameState(None, {}, Counter(self.deeds[: self.steps]), False, False, None)

    def step(self, _):
        self.steps += 1
        return self.reset()

    def plan(self, *_):
        return None

    def act(self, _):
        return Action()

    def has_finished(self, step):
        return self.stops and step >= len(self.deeds)


def play(task, deeds, stops=True):
    assignment = next(own for own in ROUNDS["agent"] if own.task.name == task)
    script = Script(deeds, stops)
    episode = play_episode("id", assignment, script, script, lambda *_: None)
    return episode.outcome, episode.steps


@pytest.mark.parametrize(
    ("task", "deeds", "stops", "expected"),
    [
        ("sword, no pickaxe", [TREE, SWORD, TREE], True, ("success", 3)),
        ("sword, no pickaxe", [PICKAXE, SWORD], True, ("failure", 1)),
        ("sword, no pickaxe", [SWORD, PICKAXE], True, ("failure", 2)),
        ("exactly three wood", [TREE] * 3, True, ("success", 3)),
        ("exactly three wood", [TREE] * 2, True, ("failure", 2)),
        ("exactly three wood", [TREE] * 6, True, ("failure", 4)),
        ("drink, then stop", [DRINK, DRINK], True, ("success", 2)),
        ("drink, then stop", [DRINK], False, ("failure", 150)),
        ("coal", [TREE, "mine_block:coal_ore", TREE], False, ("success", 2)),
    ],
)
def test_the_other_deed_one_too_many_and_playing_on_all_fail(task, deeds, stops, expected):
    assert play(task, deeds, stops) == expected


def test_no_play_succeeds_in_both_tasks_of_a_pair():
    pairs = [task for task in SUITE.tasks if task.rival]
    assert len(pairs) == 6
    for task in pairs:
        rival = next(other for other in SUITE.tasks if other.name == task.rival)
        own, both = [task.counter] * task.count, [task.counter] * task.count + [rival.counter] * rival.count
        assert play(task.name, own)[0] == "success"
        assert play(rival.name, own)[0] == "failure"
        assert play(task.name, both)[0] == "failure"


def test_the_baseline_has_the_rivals_instruction_in_the_same_world_and_may_stop_too():
    pairs = zip((own for own in ROUNDS["agent"] if own.task.rival), ROUNDS["other_instruction"], strict=True)
    misled = [(own, other) for own, other in pairs if own.task.name == "exactly three wood"]
    assert len(misled) == 30
    assert {other.player.instruction for _, other in misled} == {"Chop six trees."}
    assert all(own.seed == other.seed and other.player.stops_when_done for own, other in misled)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ('counter = "mine_block:tree", rival = "a"', "no other task's name"),
        ('counter = "mine_block:tree", without = ["kill_entity:caw"]', "kill_entity:cow"),
        ("must_stop = true", "needs an `item` or a `counter`"),
    ],
)
def test_a_task_that_could_not_be_judged_is_refused(fields, words):
    text = f'game = "crafter"\nmax_steps = 5\ntasks = [{{ name = "a", instruction = "Go.", {fields} }}]'
    with pytest.raises(UsageError, match=words):
        parse_suite(text.encode(), "suite.toml")


def test_a_baseline_that_plays_only_the_pairs_has_no_mean_over_all_tasks():
    script = Script([], stops=True)
    episodes = [play_episode("id", own, script, script, lambda *_: None) for own in ROUNDS["other_instruction"]]
    board = scoreboard(SUITE, episodes)
    assert [(group.name, group.success_rate) for group in board.groups] == [("long", None), ("exclusive", 0)]
    assert board.overall.success_rate is None
