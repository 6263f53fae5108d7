"""The real game, on a virtual screen."""

import json
import math
import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from omnijarvis.schemas.actions import BIT
from omnijarvis.schemas.decoded_actions import Action, camera_class
from omnijarvis.schemas.errors import UsageError
from omnijarvis.schemas.settings import PlaySettings
from omnijarvis.training.luanti.programs import require_luanti
from omnijarvis.training.worlds.bridge import Crash
from omnijarvis.training.worlds.games import open_world
from omnijarvis.transforms.evaluation.suite import BUILT_IN
from tests.conftest import omnijarvis, samples_of

pytestmark = pytest.mark.services


@pytest.fixture(autouse=True)
def _installed():
    try:
        require_luanti()
    except UsageError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def programs(*names):
    return [child for child in psutil.Process().children(recursive=True) if child.name() in names]


def test_each_action_shows_in_the_next_state_and_the_game_waits_in_between():
    with closing(open_world("luanti", None, PlaySettings())) as world:

        def hold(ticks, button=None, pitch=0, yaw=0):
            return [world.step(Action(BIT.get(button, 0), int(camera_class(pitch, yaw)))) for _ in range(ticks)][-1]

        start = world.reset(1, {"iron_axe": 1, "iron_shovel": 1}, None)
        assert (start.frame.shape, start.inventory) == ((144, 256, 3), {"iron_axe": 1, "iron_shovel": 1})
        turned = hold(1, yaw=10)
        assert turned.pose.yaw - start.pose.yaw == pytest.approx(10, abs=0.01)
        # The scene has moved to the left: 10° are 17 pixels in the middle of the screen.
        before, after = (state.frame[20:110].astype(int) for state in (start, turned))
        assert min(range(-30, 31), key=lambda by: np.abs(np.roll(before, -by, 1) - after)[:, 90:160].mean()) in (17, 18)
        hold(1, yaw=-10)
        # A player walks four blocks a second, and yaw 0 is south.
        first, second = (hold(ticks, "forward").pose for ticks in (10, 20))
        assert (second.x - first.x, second.z - first.z) == pytest.approx((0, 4), abs=0.15)
        hold(1, "hotbar.2")
        hold(9, pitch=10)
        dug = hold(40, "attack")
        assert dug.counters["mine_block:grass_block"] == 1
        assert dug.inventory["dirt"] == dug.counters["pickup:dirt"] >= 2
        assert dug.pose.y < second.y

        (game,) = programs("minetest")
        assert {one.laddr.ip for one in game.net_connections() if one.laddr.ip != "0.0.0.0"} == {"127.0.0.1"}
        game.kill()
        with pytest.raises(Crash, match="Luanti has ended"):
            hold(2)
        again = world.reset(1, {}, None)
        assert math.dist((again.pose.x, again.pose.z), (start.pose.x, start.pose.z)) == 0
        assert again.counters == {}
        running = programs("minetest", "Xvfb")
    assert len(running) == 2
    assert not [one for one in psutil.wait_procs(running, timeout=5)[1] if one.status() != psutil.STATUS_ZOMBIE]


def test_the_demo_records_builds_trains_and_plays(tmp_path):
    workspace, short = tmp_path / "w", ("--set=tokenizer.steps=2", "--set=policy.steps=2", "--workers=1")
    result = omnijarvis("demo", "--agent", "--for=luanti", "--episodes=2", "-w", workspace, *short)
    recordings = json.loads(Path(result["release"], "recordings.json").read_text())["recordings"]
    assert [recording["camera_agreement"] for recording in recordings] == [1, 1]
    goals = {sample["json"]["goal"]["name"] for sample in samples_of(result["release"])}
    assert goals >= {"oak_log", "stone"}
    played = omnijarvis("play", "Chop some oak logs.", "-w", workspace, "--env=luanti", "--steps=5")
    assert (played["steps"], Path(played["video"]).is_file()) == (5, True)


@pytest.mark.slow
def test_the_suite_is_played_beside_its_baselines(trained, tmp_path):
    suite = Path(shutil.copy(BUILT_IN["luanti"], tmp_path))
    suite.write_text(suite.read_text().replace("max_steps = 600", "max_steps = 20"))
    result = omnijarvis("eval", suite, "-w", trained, "--episodes=1", "--workers=2")
    assert (result["world"], result["done"], result["overall"]["crashes"]) == ("luanti", 12, 0)
