"""Wrap the game, and give its state in Minecraft's words."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import crafter

from ...schemas.crafter import CRAFTER_COUNTERS
from ...schemas.trunks import FRAME_SIZE, Inventory
from ...transforms.recordings.recorder import Moment
from ...transforms.video.pictures import Pixels
from .controls import ACTIONS, buttons_of

Cell = tuple[int, int]

OPEN = ("grass", "sand", "path")
FOES = ("zombie", "skeleton")
# How many cells the screen shows to each side.
SIGHT = (4, 3)
_VITALS = ("health", "food", "drink", "energy")

# Each new world would read the same pictures again, which takes a third of its time.
crafter.engine.Textures = functools.cache(crafter.engine.Textures)  # pyright: ignore[reportAttributeAccessIssue]


class _RepeatableEnv(crafter.Env):
    def _balance_chunk(self, chunk: Any, objs: Any) -> None:
        # Crafter draws from an unordered set here, so the same seed and actions could diverge.
        super()._balance_chunk(chunk, sorted(objs, key=lambda thing: tuple(thing.pos)))


class World:
    def __init__(self, seed: int) -> None:
        self._env: Any = _RepeatableEnv(size=(FRAME_SIZE, FRAME_SIZE), seed=seed)
        self.frame: Pixels = self._env.reset()
        self.over = False

    def step(self, action: str) -> None:
        self.frame, _, self.over, _ = self._env.step(ACTIONS.index(action))

    @property
    def sleeping(self) -> bool:
        return self._env._player.sleeping

    @property
    def facing(self) -> Cell:
        return self._env._player.facing

    @property
    def holdings(self) -> dict[str, int]:
        """Return items and vitals, in Crafter's words."""
        return self._env._player.inventory

    @property
    def achievements(self) -> dict[str, int]:
        return self._env._player.achievements

    def beside(self, offset: Cell) -> str | None:
        """Return the creature in a cell this far from the player, or else its material, or None beyond the edge."""
        x, y = self._env._player.pos.tolist()
        material, creature = self._env._world[x + offset[0], y + offset[1]]
        return type(creature).__name__.lower() if creature else material

    def inventory(self) -> Inventory:
        items = {name: count for name, count in self.holdings.items() if count and name not in _VITALS}
        return {name.replace("wood_", "wooden_"): count for name, count in items.items()}

    def counters(self) -> dict[str, int]:
        """Return the cumulative counters, each as `kind:name`."""
        return {key: count for name, count in self.achievements.items() if count for key in CRAFTER_COUNTERS[name]}


def moments_of(world: World, actions: Iterable[str]) -> Iterator[Moment]:
    """Take each action in turn until the world is over, and yield what a recording holds of it."""

    def moment(action: str) -> Moment:
        return Moment(world.frame, world.inventory(), world.counters(), buttons_of(action))

    for action in actions:
        yield moment(action)
        world.step(action)
        if world.over:
            break
    # What the last action did shows only on the line after it.
    yield moment("noop")
