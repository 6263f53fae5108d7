"""Script a player who gathers one thing. It knows only the blocks that are on its screen.

Like a person, it speeds the mouse up and slows it down, pauses, glances aside, and now and then takes the wrong tool.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from random import Random
from typing import NamedTuple

from ...schemas.luanti import STARTING_TOOLS
from ...transforms.recordings.recorder import Moment
from .engine import Block, Point
from .world import World


class Errand(NamedTuple):
    blocks: tuple[str, ...]
    # This is the slot of the hotbar that has its tool. The last one stays empty.
    slot: int


ERRANDS = (Errand(("oak_log",), 1), Errand(("stone",), 2), Errand(("dirt", "grass_block"), 3), Errand(("grass",), 9))

# These are in blocks. What is higher up than the last is left alone, like the branches of a tree.
_EYE_HEIGHT, _NEAR, _HIGHEST = 1.47, 3.0, 3.8
# These are in degrees, and the first is for one tick.
_FASTEST_TURN, _RESTING_PITCH, _WIDEST_WALK, _STEADY = 10.0, 12.0, 30.0, 4.0
# In choosing a target, a block of distance counts as much as so many degrees of turning.
_DEGREES_A_BLOCK = 7.0
_SURVEY_EVERY, _STUCK_AFTER, _SEARCH_TICKS = 3, 8, 50
# These are the chances on each tick.
_PAUSE, _GLANCE, _FUMBLE, _SWITCH = 1 / 200, 1 / 200, 1 / 300, 0.35


class Move(NamedTuple):
    buttons: tuple[str, ...] = ()
    # The hand tends towards this speed, in degrees a tick.
    pitch: float = 0
    yaw: float = 0


class Player:
    def __init__(self, world: World, errand: Errand, rng: Random) -> None:
        self._world, self._errand, self._rng = world, errand, rng
        self._slot = 1
        self._target: Block | None = None
        self._searched = self._blocked = 0
        self._before = world.pose()
        # Each episode's player has a pace of its own.
        self._eagerness = rng.uniform(0.25, 0.4)

    def moves(self) -> Iterator[Move]:
        rng = self._rng
        while True:
            if rng.random() < _PAUSE:
                yield from [Move()] * rng.randint(5, 20)
            if rng.random() < _GLANCE:
                yield from [Move((), rng.uniform(-5, 5), rng.uniform(-8, 8))] * rng.randint(4, 9)
                self._target = None
            if self._blocked > _STUCK_AFTER:
                yield from [Move((rng.choice(["left", "right"]), "forward", "jump"))] * 8
                self._blocked, self._target = 0, None
            move = self._work()
            yield move._replace(buttons=(*move.buttons, *self._tool_key()))

    def notice(self, in_sight: list[Block]) -> None:
        highest = self._world.pose().y + _HIGHEST
        wanted = [block for block in in_sight if block.name in self._errand.blocks and block.place.y < highest]
        self._target = min(wanted, key=self._effort, default=None)

    def _work(self) -> Move:
        pose, aimed_at = self._world.pose(), self._world.aimed_at()
        has_moved = math.dist((pose.x, pose.z), (self._before.x, self._before.z)) > 0.05
        self._before = pose
        if aimed_at and aimed_at.name in self._errand.blocks:
            self._searched, self._blocked, self._target = 0, 0, None
            pitch, yaw, _ = self._way_to(_middle(aimed_at))
            return Move(("attack",) * (self._slot == self._errand.slot), 0.1 * pitch, 0.1 * yaw)
        if self._target is None:
            return self._search(has_moved)
        pitch, yaw, distance = self._way_to(_middle(self._target))
        walks = distance > _NEAR and abs(yaw) < _WIDEST_WALK
        is_turning = math.hypot(pitch, yaw) > _STEADY
        self._searched, self._blocked = 0, 0 if has_moved or is_turning else self._blocked + 1
        return Move(("forward",) * walks, self._eagerness * pitch, self._eagerness * yaw)

    def _search(self, has_moved: bool) -> Move:
        """Wait for the next survey, then look all around, then walk on, and so on."""
        self._searched += 1
        if self._searched <= _SURVEY_EVERY:
            return Move()
        level = 0.2 * (_RESTING_PITCH - self._world.pose().pitch)
        if self._searched // _SEARCH_TICKS % 2 == 0:
            return Move((), level, 7)
        self._blocked = 0 if has_moved else self._blocked + 1
        return Move(("forward",), level, 0)

    def _tool_key(self) -> tuple[str, ...]:
        if self._rng.random() < _FUMBLE:
            self._slot = self._rng.choice(ERRANDS).slot
        elif self._slot != self._errand.slot and self._rng.random() < _SWITCH:
            self._slot = self._errand.slot
        else:
            return ()
        return (f"hotbar.{self._slot}",)

    def _effort(self, block: Block) -> float:
        pitch, yaw, distance = self._way_to(block.point)
        return math.hypot(pitch, yaw) + _DEGREES_A_BLOCK * max(distance, _NEAR)

    def _way_to(self, point: Point) -> tuple[float, float, float]:
        """Return how far to turn down and to the right, and the distance."""
        pose = self._world.pose()
        east, up, south = point.x - pose.x, point.y - pose.y - _EYE_HEIGHT, point.z - pose.z
        yaw = (math.degrees(math.atan2(-east, south)) - pose.yaw + 180) % 360 - 180
        return -math.degrees(math.atan2(up, math.hypot(east, south))) - pose.pitch, yaw, math.hypot(east, up, south)


def _middle(block: Block) -> Point:
    """Return a point towards the middle of the side that is seen. Grass can be hit only at its root."""
    place, point = block.place, block.point
    return Point(
        (place.x + point.x) / 2, point.y if block.name == "grass" else (place.y + point.y) / 2, (place.z + point.z) / 2
    )


def scripted_episode(seed: int, ticks: int) -> Iterator[Moment]:
    """Do one errand in a new world, for so many ticks. The seed decides which."""
    rng, pitch, yaw = Random(seed), 0.0, 0.0

    def towards(speed: float, wanted: float) -> float:
        speed += 0.6 * (max(-_FASTEST_TURN, min(_FASTEST_TURN, wanted * rng.gauss(1, 0.1))) - speed)
        # A hand at rest does not move the mouse at all.
        return round(speed, 2) if abs(speed) > 0.15 else 0.0

    with closing(World(seed, STARTING_TOOLS)) as world:
        player = Player(world, ERRANDS[seed % len(ERRANDS)], rng)
        for tick, move in zip(range(ticks), player.moves(), strict=False):
            pitch, yaw = towards(pitch, move.pitch), towards(yaw, move.yaw)
            state = (world.frame, world.inventory(), world.counters())
            yield Moment(*state, list(move.buttons), (pitch, yaw), pose=world.pose())
            surveys = tick % _SURVEY_EVERY == 0 and "attack" not in move.buttons
            world.step(move.buttons, pitch, yaw, survey=surveys)
            if surveys:
                player.notice(world.in_sight())
