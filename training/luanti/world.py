"""Play Luanti with Minecraft's controls, and give its state in Minecraft's names and axes."""

from collections import Counter
from collections.abc import Collection

from ...schemas.luanti import CONTROLS, LUANTI_ITEMS, MINECRAFT_NAMES
from ...schemas.trunks import Inventory, Pose
from ...transforms.video.pictures import Pixels
from .engine import Block, Engine, Point

# This is `mouse_sensitivity` in minetest.conf.
_DEGREES_PER_PIXEL = 0.01
# The ground lies at about 4, and Minecraft's at about 64.
_HEIGHT_OFFSET = 60.5
# The sky takes so long to reach its colour.
_SETTLING_TICKS = 60


class World:
    def __init__(self, seed: int, inventory: Inventory) -> None:
        self._engine = Engine(seed, [f"{LUANTI_ITEMS[name]} {count}" for name, count in inventory.items()])
        for _ in range(_SETTLING_TICKS):
            self.step(())

    def step(self, buttons: Collection[str], pitch: float = 0, yaw: float = 0, *, survey: bool = False) -> None:
        """Play one tick. The turn is in degrees, down and to the right. After a `survey`, `in_sight` has blocks."""
        controls = [CONTROLS[button] for button in buttons if button in CONTROLS]
        self._engine.step(controls, round(yaw / _DEGREES_PER_PIXEL), round(pitch / _DEGREES_PER_PIXEL), survey=survey)

    def close(self) -> None:
        self._engine.close()

    @property
    def frame(self) -> Pixels:
        return self._engine.frame

    def pose(self) -> Pose:
        x, y, z, yaw, pitch = self._engine.report.pose
        return Pose(*(round(value, 3) for value in (-x, y + _HEIGHT_OFFSET, z, -yaw, pitch)))

    def inventory(self) -> Inventory:
        held = Counter[str]()
        for name, count in (self._engine.report.inventory or {}).items():
            held[_minecraft_name(name)] += count
        return dict(held)

    def counters(self) -> dict[str, int]:
        """Return the cumulative counters, each as `kind:name`."""
        totals = Counter[str]()
        for counter, count in sorted((self._engine.report.counters or {}).items()):
            kind, name = counter.split(" ")
            totals[f"{kind}:{_minecraft_name(name)}"] += count
        return dict(totals)

    def aimed_at(self) -> Block | None:
        """Return the block under the crosshair, if it is within reach."""
        return (block := self._engine.report.aimed_at) and _minecraft_block(block)

    def in_sight(self) -> list[Block]:
        return [_minecraft_block(block) for block in self._engine.report.in_sight or ()]


def _minecraft_name(name: str) -> str:
    return MINECRAFT_NAMES.get(name) or name.rpartition(":")[2]


def _minecraft_block(block: Block) -> Block:
    place, point = (Point(-at.x, at.y + _HEIGHT_OFFSET, at.z) for at in (block.place, block.point))
    return Block(_minecraft_name(block.name), place, point)
