"""Refuse a task that names something which the game does not have. It could only ever score 0 %."""

from collections.abc import Collection
from fnmatch import filter as matching

from ...schemas.crafter import CRAFTER_COUNTERS, CRAFTER_ITEMS
from ...schemas.errors import UsageError, did_you_mean
from ...schemas.play import Task
from ..game.data import game

_OF_ITEMS = ("craft_item", "use_item", "break_item", "pickup", "drop")
_OF_ENTITIES = ("kill_entity", "entity_killed_by")


def check_names(task: Task, in_crafter: bool, origin: str) -> None:
    """Raise UsageError for an unknown item or counter. `origin` names where the task came from."""
    world = "Crafter" if in_crafter else "Minecraft"
    for item in filter(None, [task.item, *task.inventory]):
        _check(item, CRAFTER_ITEMS if in_crafter else game().items_name, f"{origin}: {world} has no item")
    # The game's data does not list the counters of the kind `custom`.
    for counter in filter(None, [task.counter, *(task.without or ())]):
        if in_crafter or not matching(["custom"], counter.partition(":")[0]):
            counters = set[str]().union(*CRAFTER_COUNTERS.values()) if in_crafter else _minecraft_counters()
            _check(counter, counters, f"{origin}: {world} has no counter")


def _minecraft_counters() -> list[str]:
    return [
        *(f"mine_block:{name}" for name in game().blocks_name),
        *(f"{kind}:{name}" for kind in _OF_ITEMS for name in game().items_name),
        *(f"{kind}:{entity['name']}" for kind in _OF_ENTITIES for entity in game().entities_list),
    ]


def _check(pattern: str, known: Collection[str], complaint: str) -> None:
    if not matching(known, pattern):
        raise UsageError(f"{complaint} {pattern!r}{did_you_mean(pattern, known)}")
