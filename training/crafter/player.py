"""The scripted player acts only on what the screen shows, so that a model can learn its play from the pixels."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from ...transforms.recordings.recorder import Moment
from .controls import MOVES
from .world import FOES, OPEN, SIGHT, Cell, World, moments_of

# An errand gives the next action, or None when it is done.
Errand = Callable[[], str | None]

_WHIM = 0.05
_PATIENCE = 200
_LOW = 2


class ScriptedPlayer:
    def __init__(self, world: World, rng: Random) -> None:
        self._world, self._rng = world, rng

    def play(self, errands: int) -> Iterator[str]:
        """Run errands that the dice pick. The caller takes each action before it asks for the next."""
        for _ in range(errands):
            errand = self._pick()
            yield from islice(iter(lambda errand=errand: self._next(errand), None), _PATIENCE)

    def _next(self, errand: Errand) -> str | None:
        action, holdings = errand(), self._world.holdings
        if action is None:
            return None
        if blow := self._fight():
            return blow
        if holdings["drink"] <= _LOW:
            return self._work_at("water")
        return self._work_at("cow") if holdings["food"] <= _LOW else action

    def _pick(self) -> Errand:
        # Each with its weight, the achievement that counts it, how often that is wanted, and the way to it.
        choices: list[tuple[int, str, tuple[int, int], Callable[[], str]]] = [
            (4, "collect_wood", (2, 8), lambda: self._work_at("tree")),
            (4, "collect_drink", (2, 6), lambda: self._work_at("water")),
            (4, "eat_cow", (1, 2), lambda: self._work_at("cow")),
            (4, "place_table", (1, 2), lambda: self._place_table(wood=2)),
            (4, "make_wood_pickaxe", (1, 1), lambda: self._make("wood_pickaxe")),
            (5, "collect_stone", (2, 7), lambda: self._mine("stone")),
            (1, "make_wood_sword", (1, 1), lambda: self._make("wood_sword")),
            (1, "make_stone_pickaxe", (1, 1), lambda: self._make("stone_pickaxe")),
        ]
        ((_, achievement, times, step),) = self._rng.choices(choices, [weight for weight, *_ in choices])
        goal = self._world.achievements[achievement] + self._rng.randint(*times)
        return lambda: step() if self._world.achievements[achievement] < goal else None

    def _fight(self) -> str | None:
        for direction, move in MOVES.items():
            if self._world.beside(direction) in FOES:
                return "do" if self._world.facing == direction else move
        return None

    def _mine(self, material: str) -> str:
        return self._work_at(material) if self._world.holdings["wood_pickaxe"] else self._make("wood_pickaxe")

    def _make(self, tool: str) -> str:
        holdings = self._world.holdings
        if tool.startswith("stone") and not holdings["stone"]:
            return self._mine("stone")
        if not holdings["wood"]:
            return self._work_at("tree")
        if any(self._world.beside((x, y)) == "table" for x in (-1, 0, 1) for y in (-1, 0, 1)):
            return f"make_{tool}"
        return self._towards("table") or self._place_table(wood=3)

    def _place_table(self, wood: int) -> str:
        """Place a table once so much `wood` is at hand."""
        if self._world.holdings["wood"] < wood:
            return self._work_at("tree")
        return "place_table" if self._world.beside(self._world.facing) in OPEN else self._wander()

    def _work_at(self, target: str) -> str:
        if self._world.beside(self._world.facing) == target:
            return "do"
        return self._towards(target) or self._wander()

    def _towards(self, target: str) -> str | None:
        """Return the first move of a shortest way to face `target`, if there is one in sight."""
        first_move: dict[Cell, str | None] = {(0, 0): None}
        frontier = deque(first_move)
        while frontier:
            x, y = cell = frontier.popleft()
            for (dx, dy), move in MOVES.items():
                beyond = (x + dx, y + dy)
                if beyond in first_move or abs(beyond[0]) > SIGHT[0] or abs(beyond[1]) > SIGHT[1]:
                    continue
                first_move[beyond] = first_move[cell] or move
                if (thing := self._world.beside(beyond)) == target:
                    return first_move[beyond]
                if thing in OPEN:
                    frontier.append(beyond)
        return None

    def _wander(self) -> str:
        """Go straight on until something is in the way or chance says otherwise. Turn back only from a dead end."""
        x, y = ahead = self._world.facing
        free = [direction for direction in MOVES if self._world.beside(direction) in OPEN]
        if ahead in free and self._rng.random() > _WHIM:
            return MOVES[ahead]
        ways = [direction for direction in free if direction != (-x, -y)] or free
        return MOVES[self._rng.choice(ways)] if ways else "do"


def scripted_episode(seed: int, errands: int) -> Iterator[Moment]:
    world = World(seed)
    return moments_of(world, ScriptedPlayer(world, Random(seed)).play(errands))
