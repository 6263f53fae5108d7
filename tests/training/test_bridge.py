"""Minecraft's side of `play` and `eval`, across a real process boundary. The game itself is a stand-in."""

import json
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from tests.conftest import attempt, omnijarvis, wait_for

SUITE = """
game = "minecraft"
episodes = 5
max_steps = 6
[[tasks]]
name = "a log"
instruction = "Chop."
item = "*_log"
inventory = { iron_axe = 1, torch = 8 }
biome = "forest"
"""


class Game:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "python"
        stand_in = Path(__file__).parents[1] / "stand_ins/pretend_minecraft.py"
        for program in (self.python, folder / "java"):
            program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(stand_in)])} "$@"\n')
            program.chmod(0o755)

    def noted(self, key):
        return [
            one for line in (self.folder / "notes.jsonl").read_text().splitlines() if key in (one := json.loads(line))
        ]


@pytest.fixture
def game(source, monkeypatch):
    for name, value in {
        "PRETEND_FOLDER": source,
        "PATH": source,
        "DISPLAY": ":none",
        "OPENAI_API_KEY": "sk-made-up",
    }.items():
        monkeypatch.setenv(name, str(value))
    (source / "logs.toml").write_text(SUITE)
    return Game(source)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("world", ["minerl", "minestudio"])
@pytest.mark.services
def test_a_hang_a_death_and_an_error_are_crashes_and_are_played_again(trained, game, world):
    (game.folder / "faults").write_text("hang none die error barren")
    command = ("eval", game.folder / "logs.toml", "-w", trained, "--env", world, "--python", game.python)
    outcome = attempt(*command, "--set=play.step_timeout_s=1.5", "--json")
    (task,) = outcome.json["tasks"]
    assert [task[key] for key in ("episodes", "successes", "crashes", "success_rate")] == [5, 1, 3, 0.5]
    for cause in ("gave no answer in 1.5 s", "died: out of memory", "failed: RuntimeError: Connection timed out!"):
        assert f"the simulator {cause}" in outcome.err
    assert [note["key"] for note in game.noted("game")] == [None] * 4
    assert wait_for(lambda: all(is_gone(note["game"]) for note in game.noted("game")))

    again = omnijarvis(*command)
    assert again["done"] == 3
    assert again["reused"] == 2
    assert again["tasks"][0]["successes"] == 4
    assert again["tasks"][0]["crashes"] == 0
    assert not list(trained.glob("episodes/recordings/crash/*"))
    resets = game.noted("seed")
    assert [reset["seed"] for reset in resets[5:]] == [resets[number]["seed"] for number in (0, 2, 3)]
    slots = {"0": {"type": "iron_axe", "quantity": 1}, "1": {"type": "torch", "quantity": 8}}
    assert resets[-1]["start"][-2:] == [["inventory", slots], ["biome", "forest"]]
    assert resets[-1]["screen"]["resolution"] == [640, 360]


def test_a_task_without_a_biome_gets_a_game_that_was_never_given_one(trained, game):
    anywhere = '[[tasks]]\nname = "anywhere"\ninstruction = "Chop."\nitem = "*_log"\n'
    (game.folder / "two.toml").write_text(SUITE + anywhere)
    omnijarvis("eval", game.folder / "two.toml", "-w", trained, "--python", game.python, "--episodes", 2)
    assert len(game.noted("seed")) == 4
    assert len(game.noted("game")) == 2


@pytest.mark.parametrize("world", ["minerl", "minestudio"])
def test_ingest_reads_back_the_very_actions_that_the_game_was_sent(trained, game, tmp_path, world):
    result = omnijarvis("play", "Chop.", "-w", trained, "--env", world, "--python", game.python, "--steps", 20)
    assert result["inventory"] == {"oak_log": 4}
    assert result["counters"] == {"mine_block:oak_log": 4}
    assert len(game.noted("closed")) == 1
    omnijarvis("ingest", result["recording"], "-w", tmp_path / "next", "--set=ingest.keep_idle=true")
    shown = omnijarvis("show", Path(result["recording"]).stem, "-w", tmp_path / "next")
    (trunk,), sent = shown["trunks"], [action["action"] for action in game.noted("action")]
    assert shown["agent"] == f"omnijarvis {result['policy']}"
    assert [event["tick"] for event in trunk["events"]] == [7, 12, 17, 22]
    assert len(sent) == len(trunk["actions"][:-1]) == 20
    for action, read in zip(sent, trunk["actions"], strict=False):
        assert action.pop("camera") == pytest.approx(read["camera"], abs=1e-5)
        assert {name for name, pressed in action.items() if pressed} == set(read["buttons"])


@pytest.mark.parametrize(
    ("world", "lacking", "message"),
    [
        ("minerl", "--python", "has no MineRL 1.0 (No module named 'minerl'): run `pip install git+"),
        ("minestudio", "--python", "has no MineStudio"),
        ("minerl", "python", "there is no such program"),
        ("minerl", "java", "needs JDK 8"),
        ("minerl", "DISPLAY", "put `xvfb-run -a` before"),
        ("minestudio", "engine", "-m minestudio.simulator.entry -y"),
    ],
)
def test_a_missing_piece_is_named(trained, game, monkeypatch, world, lacking, message):
    (game.folder / lacking).unlink(missing_ok=True)
    (game.folder / f"no-{lacking}").touch()
    monkeypatch.delenv(lacking, raising=False)
    python = () if lacking == "--python" else ("--python", game.python)
    outcome = attempt("eval", "atomic", "-w", trained, "--env", world, *python)
    assert outcome.status == 2, outcome.err
    assert message in outcome.err


def test_luanti_names_the_package_that_is_missing(trained, source, monkeypatch):
    (source / "minetest").touch(0o755)
    monkeypatch.setenv("PATH", str(source))
    for command in (("eval", "luanti", "-w", trained), ("demo", "--agent", "--for=luanti", "-w", source / "w")):
        outcome = attempt(*command)
        assert outcome.status == 2
        assert "Luanti needs `Xvfb`, from the package xvfb" in outcome.err
