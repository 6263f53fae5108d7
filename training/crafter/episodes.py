"""Episodes of the scripted player, ready to be recorded."""

from collections.abc import Iterator
from itertools import chain, islice
from random import Random

from ...transforms.recorder import Moment
from .controls import buttons_of
from .player import play
from .world import World

_GOALS = 80
_LONGEST = 512


def scripted_episode(seed: int) -> Iterator[Moment]:
    world = World(seed)

    def moment(action: str) -> Moment:
        return Moment(world.frame, world.inventory(), world.counters(), buttons_of(action))

    # Ingest takes a session's first two frames for a loading screen, so nothing may happen on them.
    for action in chain(("noop", "noop"), islice(play(world, Random(seed), _GOALS), _LONGEST)):
        yield moment(action)
        world.step(action)
        if world.over:
            break
    # What the last action did shows only on the line after it.
    yield moment("noop")
