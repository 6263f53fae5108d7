"""Turn a suite's file into the episodes that it asks for."""

import tomllib
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...schemas.errors import UsageError
from ...schemas.play import Assignment, PolicyPlayer, RandomPlayer, Suite, WorldName
from ...schemas.stored import check_format, fingerprint
from .names import check_names

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("suites").glob("*.toml"))}
AGENT, RANDOM, MISINSTRUCTED = "agent", "random", "other_instruction"
# The demo's scripted player counts its worlds up from 0, so it has seen none of these.
_SEEDS = range(10**9, 2 * 10**9)


def parse_suite(data: bytes, origin: str) -> Suite:
    try:
        fields = tomllib.loads(data.decode("utf-8-sig"))
        if isinstance(version := fields.get("format"), int):
            check_format(version, Suite.FORMAT, origin)
        suite = msgspec.convert(fields, Suite)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{origin} is not TOML in UTF-8: {error}") from None
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {str(error).replace('`$.', '`')}") from None
    for task in suite.tasks:
        check_names(task, suite.game, f"{origin}, task {task.name!r}")
    return suite


def world_seed(task: str, number: int) -> int:
    """Derive a seed from the task's name, so that a new task or more episodes change no other episode."""
    return _SEEDS[int(fingerprint(task, number), 16) % len(_SEEDS)]


def assignments_of(suite: Suite, world: WorldName, told: Callable[[str], PolicyPlayer]) -> dict[str, list[Assignment]]:
    """Return each player's episodes. Baselines get the agent's worlds.

    One of them gets the other tasks' instructions in turn, or in a suite that names rivals only those.
    """
    rounds: dict[str, list[Assignment]] = {}
    has_rivals = any(task.rival for task in suite.tasks)
    for task in suite.tasks:
        rivals = [other for other in suite.tasks if other.name == task.rival or not has_rivals]
        others = [other.instruction for other in rivals if other.instruction != task.instruction]
        # Where going on can still spoil a success, the episode must go on.
        ends_at_success = suite.measure == "success" and not (task.must_stop or task.exactly)
        stopping = {"stops_when_done": True} if task.must_stop else {}
        for number in range(suite.episodes):
            seed, steps = world_seed(task.name, number), task.max_steps or suite.max_steps
            player = replace(told(task.instruction), **stopping)
            own = Assignment(world, seed, task, steps, ends_at_success, player, filmed=True)
            rounds.setdefault(AGENT, []).append(own)
            if suite.baselines and suite.measure != "fsd":
                rounds.setdefault(RANDOM, []).append(replace(own, player=RandomPlayer(), filmed=False))
                if others:
                    misled = replace(player, instruction=others[number % len(others)])
                    rounds.setdefault(MISINSTRUCTED, []).append(replace(own, player=misled, filmed=False))
    return rounds
