"""Actions, observations and task set-up, against the simulators' own specification code."""

import json
import os
import shlex
from contextlib import closing
from pathlib import Path

import pytest

from omnijarvis.schemas.actions import BIT
from omnijarvis.schemas.decoded_actions import Action
from omnijarvis.schemas.settings import PlaySettings
from omnijarvis.schemas.trunks import Pose
from omnijarvis.training.worlds.games import as_taken, open_world


@pytest.mark.parametrize("world", ["minerl", "minestudio"])
def test_the_simulators_own_code_takes_what_it_is_given(world, tmp_path, monkeypatch):
    if not (python := os.environ.get(variable := f"{world.upper()}_PYTHON")):
        pytest.skip(f"{world} needs an interpreter of its own: name it in {variable}")
    stand_in = Path(__file__).parents[1] / "stand_ins/minerl_without_minecraft.py"
    for name in ("python", "java"):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {shlex.join([python, str(stand_in)])} "$@"\n')
        (tmp_path / name).chmod(0o755)
    for name, value in {
        "PRETEND_FOLDER": tmp_path,
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "DISPLAY": ":none",
    }.items():
        monkeypatch.setenv(name, str(value))
    everything = as_taken(world, Action(sum(BIT.values()), 11 * 10 + 4))
    with closing(open_world(world, str(tmp_path / "python"), PlaySettings())) as bridge:
        bridge.reset(7, {}, None)
        bridge.reset(8, {"iron_axe": 1}, "forest")
        seen = bridge.step(everything)
    assert (seen.frame.shape, *seen[1:]) == (
        (360, 640, 3),
        {"oak_log": 3},
        {"mine_block:oak_log": 3, "custom:jump": 2},
        False,
        True,
        Pose(1.5, 64, -2, 90, 5),
    )

    notes = [json.loads(line) for line in (tmp_path / "notes.jsonl").read_text().splitlines()]
    plain, armed = (item for item in notes if "mission" in item)
    assert plain["seed"] == 7
    assert armed["seed"] == 8
    assert "iron_axe" not in plain["mission"]
    mission = "".join(armed["mission"].split())
    for part in (
        'type="iron_axe"quantity="1"',
        ">forest</PreferredSpawnBiome>",
        "<Width>640</Width><Height>360</Height>",
        "<GuiScale>1.0<",
        "<GammaSetting>2.0<",
        "<FOVSetting>70.0<",
        "<FakeCursorSize>16<",
    ):
        assert part in mission
    commands = {name: values for name, *values in map(str.split, filter(None, notes[-1]["commands"]))}
    assert [float(angle) for angle in commands.pop("camera")] == pytest.approx([10, -0.6154], abs=1e-4)
    assert {name for name, values in commands.items() if values == ["1"]} == {
        name for name, bit in BIT.items() if everything.buttons & bit
    }
