"""Serve Luanti behind the bridge."""

from typing import Any

import msgspec

from ..worlds.guest.serving import serve
from .world import World


class Luanti:
    _world: World | None = None

    def reset(self, seed: int, inventory: dict[str, int], biome: str | None) -> dict[str, Any]:
        self.close()
        self._world = World(seed, inventory)
        return _game_state(self._world)

    def step(self, action: dict[str, Any]) -> dict[str, Any]:
        assert self._world
        self._world.step([name for name, pressed in action.items() if pressed], *action["camera"])
        return _game_state(self._world)

    def close(self) -> None:
        if self._world:
            self._world.close()


def _game_state(world: World) -> dict[str, Any]:
    counters = world.counters()
    state = {"frame": world.frame, "inventory": world.inventory(), "pose": msgspec.to_builtins(world.pose())}
    return state | {"counters": counters, "over": "custom:deaths" in counters}


serve(Luanti)
