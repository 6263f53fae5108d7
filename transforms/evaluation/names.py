"""Refuse a task that names something which the game does not have. It could only ever score 0 %."""

import functools
from collections.abc import Collection
from fnmatch import filter as matching

from ...schemas.crafter import CRAFTER_COUNTERS, CRAFTER_ITEMS
from ...schemas.errors import UsageError, did_you_mean
from ...schemas.luanti import LUANTI_COUNTERS, LUANTI_ITEMS
from ...schemas.play import Game, Task
from ..game.data import game

_OF_ITEMS = ("craft_item", "use_item", "break_item", "pickup", "drop")
_OF_ENTITIES = ("kill_entity", "entity_killed_by")
_OWN_NAMES = {
    "crafter": (CRAFTER_ITEMS, set[str]().union(*CRAFTER_COUNTERS.values())),
    "luanti": (LUANTI_ITEMS, LUANTI_COUNTERS),
}


def check_names(task: Task, played: Game, origin: str) -> None:
    """Raise UsageError for an unknown item or counter. `origin` names where the task came from."""
    world, (items, counters) = played.capitalize(), _OWN_NAMES.get(played) or (game().items_name, _minecraft_counters())
    for item in filter(None, [task.item, *task.inventory]):
        _check(item, items, f"{origin}: {world} has no item")
    # The game's data does not list the counters of the kind `custom`.
    for counter in filter(None, [task.counter, *(task.without or ())]):
        if played in _OWN_NAMES or not matching(["custom"], counter.partition(":")[0]):
            _check(counter, counters, f"{origin}: {world} has no counter")


@functools.cache
def _minecraft_counters() -> list[str]:
    return [
        *(f"mine_block:{name}" for name in game().blocks_name),
        *(f"{kind}:{name}" for kind in _OF_ITEMS for name in game().items_name),
        *(f"{kind}:{entity['name']}" for kind in _OF_ENTITIES for entity in game().entities_list),
    ]


def _check(pattern: str, known: Collection[str], complaint: str) -> None:
    if not matching(known, pattern):
        raise UsageError(f"{complaint} {pattern!r}{did_you_mean(pattern, known)}")
