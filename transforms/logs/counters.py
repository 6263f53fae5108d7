"""Turn the game's cumulative counters into history and events, and its stacks into inventories."""

import re
from collections import Counter

from ...schemas.trunks import Inventory, Tally
from .counter_names import counter_of
from .lines import LoggedStack

_ITEM = re.compile(r"(?:\w+[.:])?(?P<name>[a-z0-9_]{1,64})", re.ASCII)
_PLAY_CLOCK = "minecraft.custom:minecraft.play_one_minute"
LIFE_CLOCK = "minecraft.custom:minecraft.time_since_death"
# A new world's clock may run this far ahead of the log before it counts as an old world's.
_CLOCK_SLACK = 200
_MAX_CLOCKS = 64


class Counters:
    """This follows `stats` through a log."""

    def __init__(self, repairs: Counter[str]) -> None:
        self.history: list[Tally] = []
        self._values: dict[str, int] = {}
        self._clocks: set[str] = set()
        self._lines = 0
        self._repairs = repairs

    def advance(self, stats: dict[str, int]) -> list[Tally]:
        """Return what rose since the previous line. This may remove keys from `stats`."""
        self._lines += 1
        # An old world's counters can arrive a few lines late. Its play clock gives it away.
        if not (self._values or self._clocks) and (
            self._lines == 1 or stats.get(_PLAY_CLOCK, 0) > self._lines + _CLOCK_SLACK
        ):
            self.history = self._rises(stats)
            return []
        # On most lines only clocks and distances have moved, and comparing whole dicts is quick.
        for key in self._clocks:
            stats.pop(key, None)
        return [] if stats == self._values else self._rises(stats)

    def _rises(self, stats: dict[str, int]) -> list[Tally]:
        rises = []
        for key, value in stats.items() - self._values.items():
            counter = counter_of(key)
            if counter is None:
                # The bound keeps a log with endless made-up clocks from taking quadratic time.
                if len(self._clocks) < _MAX_CLOCKS:
                    self._clocks.add(key)
                continue
            change = value - self._values.get(key, 0)
            self._values[key] = value
            if change < 0:
                self._repairs["counter_fell"] += 1
            elif change and counter[1] in ("air", ""):
                self._repairs["meaningless_counter"] += 1
            elif change:
                rises.append(Tally(*counter, change))
        rises.sort(key=lambda rise: (rise.kind, rise.name))
        return rises


def inventory_of(stacks: tuple[LoggedStack, ...] | None) -> Inventory:
    totals: Counter[str] = Counter()
    for stack in stacks or ():
        item = _ITEM.fullmatch(stack.type)
        if item and item["name"] != "air" and stack.quantity > 0:
            totals[item["name"]] += stack.quantity
    return dict(sorted(totals.items()))
