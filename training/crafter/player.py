"""A scripted player. Each skill yields actions, and looks at the world again after each one."""

from collections import deque
from collections.abc import Callable, Iterator
from random import Random

from .world import Cell, World

Skill = Iterator[str]

_MOVES = {(-1, 0): "move_left", (1, 0): "move_right", (0, -1): "move_up", (0, 1): "move_down"}
_OPEN = ("grass", "sand", "path")
_FOES = ("zombie", "skeleton")
# What each item comes from, and the tool that it takes.
_SOURCES = {"wood": ("tree", None), "stone": ("stone", "wood_pickaxe"), "coal": ("coal", "wood_pickaxe")}


class _Stuck(Exception):
    """What the goal needs is out of reach."""


def play(world: World, dice: Random, goals: int) -> Skill:
    """Pursue `goals` goals that the dice pick, and fight back on the way."""
    choices: list[Callable[[], Skill]] = [
        lambda: _gather(world, "wood", world.holdings["wood"] + dice.randint(2, 4)),
        lambda: _gather(world, "stone", world.holdings["stone"] + dice.randint(2, 5)),
        lambda: _gather(world, "coal", world.holdings["coal"] + 1),
        lambda: _make(world, dice.choice(("wood_pickaxe", "wood_sword"))),
        lambda: _make(world, dice.choice(("stone_pickaxe", "stone_sword"))),
        lambda: _achieve(world, "eat_cow", "cow", 1),
        lambda: _achieve(world, "collect_drink", "water", dice.randint(2, 4)),
    ]
    # A player has habits, so that recordings differ from each other.
    habits = dice.sample(choices, dice.randint(2, 4))
    for _ in range(goals):
        try:
            for action in _upkeep(world) or dice.choice(habits)():
                while (blow := _fight(world)) is not None:
                    yield blow
                yield action
        except _Stuck:
            continue


def _upkeep(world: World) -> Skill | None:
    if world.holdings["drink"] <= 4:
        return _achieve(world, "collect_drink", "water", 9 - world.holdings["drink"])
    if world.holdings["food"] <= 4:
        return _achieve(world, "eat_cow", "cow", 1)
    return None


def _fight(world: World) -> str | None:
    for direction, move in _MOVES.items():
        if world.at(_ahead(world.position, direction)) in _FOES:
            return "do" if world.facing == direction else move
    return None


def _gather(world: World, item: str, amount: int) -> Skill:
    source, tool = _SOURCES[item]
    if tool and not world.holdings[tool]:
        yield from _make(world, tool)
    while world.holdings[item] < min(amount, 9):
        yield _towards(world, source) or "do"


def _achieve(world: World, achievement: str, target: str, times: int) -> Skill:
    goal = world.achievements[achievement] + times
    while world.achievements[achievement] < goal:
        yield _towards(world, target) or "do"


def _make(world: World, tool: str) -> Skill:
    if world.holdings[tool]:
        return
    if tool.startswith("stone"):
        yield from _gather(world, "stone", 1)
    yield from _gather(world, "wood", 3)
    while world.at(_ahead(world.position, world.facing)) != "table":
        yield _towards(world, *_OPEN) or "place_table"
    yield f"make_{tool}"


def _towards(world: World, *targets: str) -> str | None:
    """The next action on a shortest way to face one of `targets`; None when facing one."""
    start = world.position
    if world.at(_ahead(start, world.facing)) in targets:
        return None
    passable = (*_OPEN, "tree", "stone") if world.holdings["wood_pickaxe"] else (*_OPEN, "tree")
    first_step: dict[Cell, Cell | None] = {start: None}
    frontier = deque([start])
    while frontier:
        cell = frontier.popleft()
        for direction in _MOVES:
            if (beyond := _ahead(cell, direction)) in first_step:
                continue
            step = first_step[beyond] = first_step[cell] or direction
            if (thing := world.at(beyond)) in targets:
                blocked = world.facing == step and world.at(_ahead(start, step)) not in _OPEN
                return "do" if blocked else _MOVES[step]
            if thing in passable:
                frontier.append(beyond)
    raise _Stuck


def _ahead(cell: Cell, direction: Cell) -> Cell:
    return cell[0] + direction[0], cell[1] + direction[1]
