"""Play Crafter without a set task: one wish after another, with detours, and often to an early death.

The player acts on what the screen shows now. Its log does not say what it wished for, so a corpus must find the goals
in hindsight.
"""

import heapq
from collections.abc import Callable, Collection, Iterator
from itertools import count, islice
from random import Random

from ...transforms.recordings.recorder import Moment
from .controls import MOVES
from .world import FOES, OPEN, SIGHT, Cell, World, moments_of

# What each material takes to be dug.
_PICKAXE_FOR = {"stone": "wood_pickaxe", "coal": "wood_pickaxe", "iron": "stone_pickaxe", "diamond": "iron_pickaxe"}
_INGREDIENTS = {"wood": (), "stone": ("stone",), "iron": ("coal", "iron")}
_FURNACE_STONES = 4
# A table takes two wood, and the tool that is made on it one.
_TOOL_WOOD = 3
# Each wish is one of Crafter's achievements. It has its weight, and the wood that it takes with all its tools.
_WISHES = {
    "collect_wood": (5, 0), "collect_drink": (2, 0), "eat_cow": (2, 0), "make_wood_sword": (3, 3),
    "make_wood_pickaxe": (2, 3), "make_stone_pickaxe": (1, 6), "make_stone_sword": (2, 6), "place_furnace": (1, 3),
    "collect_coal": (1, 3), "collect_iron": (1, 6), "make_iron_pickaxe": (3, 9), "make_iron_sword": (2, 9),
    "collect_diamond": (2, 9),
}  # fmt: skip
_MODEST = ("collect_wood", "collect_drink", "eat_cow", "make_wood_sword", "make_wood_pickaxe")
_AMOUNTS = {"collect_wood": (2, 6), "collect_drink": (1, 3)}
# After each step of a search, it turns with this chance. After each wish, it strolls with the other.
_WHIM, _DETOUR = 0.04, 0.5
_STROLL = (4, 12)
_LONGEST_LIFE = 350
# A vital is topped up when its source is in sight and it is at the first level, and sought at the second.
_PECKISH, _DESPERATE = 5, 1


class OpenEndedPlayer:
    def __init__(self, world: World, rng: Random) -> None:
        self._world, self._rng = world, rng
        # So much wood is gathered from the trees in sight, since there are none in the mountains.
        self._stock = 0

    def play(self, wishes: int) -> Iterator[str]:
        """Follow so many wishes that the dice pick. The caller takes each action before it asks for the next."""
        for _ in range(wishes):
            # A life of one wish has a modest one, and goes on a little, which shows what it is to leave off.
            wish = self._pick(_MODEST if wishes == 1 else _WISHES)
            yield from self.fulfil(wish, self._rng.randint(*_AMOUNTS.get(wish, (1, 1))))
            if wishes == 1 or self._rng.random() < _DETOUR:
                strolling = (self._defend() or self._wander() for _ in count())
                yield from islice(strolling, self._rng.randint(*_STROLL))

    def fulfil(self, wish: str, times: int = 1) -> Iterator[str]:
        """Yield actions until an achievement has been reached so many more times."""
        achievements, (verb, _, thing) = self._world.achievements, wish.partition("_")
        steps: dict[str, Callable[[str], str]] = {"make": self._make, "place": lambda _: self._set_up(furnace=True)}
        step = steps.get(verb, self._get)
        goal, wood = achievements[wish] + times, _WISHES[wish][1]
        while achievements[wish] < goal:
            # Each pickaxe that it has made is a table and a handle less to provide for.
            self._stock = wood - _TOOL_WOOD * sum(bool(self._holds(tool)) for tool in {*_PICKAXE_FOR.values()})
            yield self._defend() or self._look_after_itself() or self._stock_up() or step(thing)

    def _pick(self, choices: Collection[str]) -> str:
        # It wants no second tool of a kind, and no wooden sword once it can mine stone.
        needless = {f"make_{thing}" for thing, held in self._world.holdings.items() if held}
        needless |= {"make_wood_sword"} if self._holds("wood_pickaxe") else set()
        wishes = [wish for wish in choices if wish not in needless]
        return self._rng.choices(wishes, [_WISHES[wish][0] for wish in wishes])[0]

    def _defend(self) -> str | None:
        if self._world.sleeping:
            return "noop"
        if self._ahead() in FOES:
            return "do"
        return next((move for direction, move in MOVES.items() if self._world.beside(direction) in FOES), None)

    def _look_after_itself(self) -> str | None:
        holds = self._holds
        # Once it has begun to drink, it drinks its fill.
        if self._ahead() == "water" and holds("drink") <= 7:
            return "do"
        for vital, source in (("drink", "water"), ("food", "cow")):
            if holds(vital) <= _PECKISH and (action := self._work_at([source])):
                return action
        if holds("energy") <= _DESPERATE and not self._sees(FOES):
            return "sleep"
        return None

    def _stock_up(self) -> str | None:
        if self._holds("wood") >= self._stock:
            return None
        can_start = self._holds("wood_pickaxe") or self._holds("wood") >= max(self._stock - _TOOL_WOOD, _TOOL_WOOD)
        return self._work_at(["tree"]) or (None if can_start else self._wander())

    def _get(self, thing: str) -> str:
        if (tool := _PICKAXE_FOR.get(thing)) and not self._holds(tool):
            return self._make(tool)
        source = {"wood": "tree", "drink": "water"}.get(thing, thing)
        return self._work_at([source]) or (self._prospect() if tool else self._wander())

    def _make(self, tool: str) -> str:
        material = tool.partition("_")[0]
        if missing := [thing for thing in _INGREDIENTS[material] if not self._holds(thing)]:
            return self._work_at([thing for thing in missing if self._can_dig(thing)]) or self._get(missing[-1])
        return self._set_up(tool, furnace=material == "iron")

    def _set_up(self, tool: str = "", *, furnace: bool) -> str:
        """Make a tool, or else place what that takes. Without a `tool`, only place a furnace."""
        near = {self._world.beside((x, y)) for x in (-1, 0, 1) for y in (-1, 0, 1)}
        furnace = furnace and not (tool and "furnace" in near)
        if furnace and self._holds("stone") < _FURNACE_STONES:
            return self._get("stone")
        if tool and not self._holds("wood"):
            return self._get("wood")
        if tool and "table" not in near:
            if way := self._way_to(["table"]):
                return way
            return self._place("table") if self._holds("wood") >= _TOOL_WOOD else self._get("wood")
        return self._place("furnace") if furnace else f"make_{tool}"

    def _place(self, thing: str) -> str:
        if self._ahead() in OPEN:
            return f"place_{thing}"
        if self._can_dig(self._ahead()):
            return "do"
        # It turns to a wall that it can dig, or steps aside. Either keeps what it was facing within reach.
        x, y = self._world.facing
        sides = [side for side in MOVES if side not in ((x, y), (-x, -y))]
        walls = [side for side in sides if self._can_dig(self._world.beside(side))]
        free = walls or [side for side in sides if self._world.beside(side) in OPEN]
        return MOVES[free[0]] if free else self._wander()

    def _work_at(self, targets: Collection[str]) -> str | None:
        return "do" if self._ahead() in targets else self._way_to(targets)

    def _way_to(self, targets: Collection[str]) -> str | None:
        """Return the first action of the quickest way to face one of the `targets` in sight, digging if need be."""
        facing, reached = self._world.facing, {(0, 0)}
        # Of equally quick ways, it takes the one that goes straight on.
        directions, order = sorted(MOVES, key=lambda direction: direction != facing), count()
        frontier = [(0, next(order), (0, 0), "")]
        while frontier:
            steps, _, (x, y), first = heapq.heappop(frontier)
            for dx, dy in directions:
                if (cell := (x + dx, y + dy)) in reached or abs(cell[0]) > SIGHT[0] or abs(cell[1]) > SIGHT[1]:
                    continue
                reached.add(cell)
                thing = self._world.beside(cell)
                action = first or ("do" if (dx, dy) == facing and thing not in OPEN else MOVES[dx, dy])
                if thing in targets:
                    return action
                if thing in OPEN or self._can_dig(thing):
                    heapq.heappush(frontier, (steps + (1 if thing in OPEN else 2), next(order), cell, action))
        return None

    def _prospect(self) -> str:
        """Search for ore: go on while there is rock ahead, and turn to where there is more of it otherwise."""
        rock = self._sees(_PICKAXE_FOR)

        def rock_towards(direction: Cell) -> int:
            return sum(x * direction[0] + y * direction[1] > 1 for x, y in rock)

        facing, ways = self._world.facing, self._ways()
        if facing in ways and rock_towards(facing) > 2 and self._rng.random() > _WHIM:
            return self._go(facing)
        onward = [way for way in ways if way != (-facing[0], -facing[1]) and rock_towards(way) > 2]
        return self._go(max(onward, key=rock_towards)) if onward else self._wander()

    def _wander(self) -> str:
        """Go straight on until something is in the way or chance says otherwise. Turn back only from a dead end."""
        (x, y), ways = self._world.facing, self._ways()
        if (x, y) in ways and self._rng.random() > _WHIM:
            return self._go((x, y))
        onward = [way for way in ways if way != (-x, -y)] or ways
        return self._go(self._rng.choice(onward)) if onward else "do"

    def _ways(self) -> list[Cell]:
        things = {direction: self._world.beside(direction) for direction in MOVES}
        return [direction for direction, thing in things.items() if thing in OPEN or self._can_dig(thing)]

    def _go(self, direction: Cell) -> str:
        return "do" if direction == self._world.facing and self._ahead() not in OPEN else MOVES[direction]

    def _sees(self, things: Collection[str]) -> list[Cell]:
        cells = ((x, y) for x in range(-SIGHT[0], SIGHT[0] + 1) for y in range(-SIGHT[1], SIGHT[1] + 1))
        return [cell for cell in cells if self._world.beside(cell) in things]

    def _can_dig(self, thing: str | None) -> bool:
        return thing in _PICKAXE_FOR and bool(self._holds(_PICKAXE_FOR[thing]))

    def _ahead(self) -> str | None:
        return self._world.beside(self._world.facing)

    def _holds(self, thing: str) -> int:
        return self._world.holdings[thing]


def open_ended_episode(seed: int, wishes: int) -> Iterator[Moment]:
    world = World(seed)
    return moments_of(world, islice(OpenEndedPlayer(world, Random(seed)).play(wishes), _LONGEST_LIFE))
