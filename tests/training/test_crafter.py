from itertools import islice
from random import Random

import crafter

from omnijarvis.training.crafter.controls import ACTIONS, action_of, buttons_of
from omnijarvis.training.crafter.open_ended import OpenEndedPlayer
from omnijarvis.training.crafter.player import scripted_episode
from omnijarvis.training.crafter.world import World
from omnijarvis.transforms.recordings.recorder import Moment, write_recording
from tests.conftest import omnijarvis
from tests.made_up import numbered_frame


def test_all_17_actions_survive_recording_and_ingest(source, tmp_path):
    assert list(ACTIONS) == crafter.constants.actions
    played = [action for first in ACTIONS for second in ACTIONS for action in (first, second)]
    moments = [Moment(numbered_frame(0), {}, {}, buttons_of(action)) for action in played]
    with (source / "play.mp4").open("wb") as video, (source / "play.jsonl").open("wb") as log:
        write_recording(moments, "a test", video, log)
    omnijarvis("ingest", source, "-w", tmp_path / "w", "--set", "ingest.keep_idle=true")
    trunks = omnijarvis("show", "play", "-w", tmp_path / "w")["trunks"]
    buttons = [action["buttons"] for trunk in trunks for action in trunk["actions"]]
    assert [action_of(pressed) for pressed in buttons] == played
    assert max(map(len, buttons)) == 1


def test_an_episode_repeats_and_each_counter_rises_after_its_action():
    first, second = (list(islice(scripted_episode(1, errands=3), 150)) for _ in range(2))
    assert [(m.buttons, m.frame.tobytes()) for m in first] == [(m.buttons, m.frame.tobytes()) for m in second]
    trees = [moment.counters.get("mine_block:tree", 0) for moment in first]
    causes = [moment.buttons for moment, before, after in zip(first, trees, trees[1:], strict=False) if after > before]
    assert causes == [["attack"]] * trees[-1] != []


class Screen:
    """This shows a player only the cells that are on the screen, which has 9 by 7."""

    def __init__(self, world):
        self._world = world

    def beside(self, offset):
        assert abs(offset[0]) <= 4
        assert abs(offset[1]) <= 3
        return self._world.beside(offset)

    def __getattr__(self, name):
        assert name in ("facing", "holdings", "achievements", "sleeping")
        return getattr(self._world, name)


def test_the_open_ended_player_makes_an_iron_pickaxe_from_what_the_screen_shows():
    world = World(2)
    for action in islice(OpenEndedPlayer(Screen(world), Random(0)).fulfil("make_iron_pickaxe"), 200):
        world.step(action)
    assert not world.over
    assert world.inventory()["iron_pickaxe"] == 1
