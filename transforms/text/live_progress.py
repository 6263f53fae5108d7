"""Present an agent's state as the part of a quest, so that its memory in play is written as the corpus writes it."""

import re
from collections import Counter

from msgspec.structs import replace

from ...schemas.quests import NO_GOAL, Purpose, QuestPlace
from ...schemas.texts import Window
from ...schemas.trunks import Inventory, Tally
from ..corpus.windows import window_after
from ..grounding.evidence import counters_for
from ..grounding.reading import read
from ..quests.games import Game
from ..quests.lives import tallies_of
from ..quests.seams import DEATHS, counters_of


def goal_in(game: Game, instruction: str) -> Tally:
    """Return the goal that an instruction names last, or NO_GOAL if it names none of the game's."""
    # In Minecraft a number of trees is no count of anything. In Crafter each is one piece of wood.
    words = re.sub(r"(?i)\btrees\b", "wood", instruction) if game.goal_rule("mine_block", "tree") else instruction
    for claim in reversed(read(words, "command").claims):
        if not claim.denied and game.goal_rule("custom", claim.relation):
            return Tally("custom", claim.relation, 1)
        if claim.thing is None or claim.denied or claim.relation in ("known", "use", "screen"):
            continue
        counters = counters_for(claim.relation, claim.thing.names)
        named = [
            (kind, name) for kind, names in counters for name in names if claim.thing.mob == (kind == "kill_entity")
        ]
        known = [
            deed for deed in named if game.goal_rule(*deed) and (not game.counters or ":".join(deed) in game.counters)
        ]
        if known:
            # What can be made is usually meant to be made, and of the woods any will do.
            kind, name = min(
                known, key=lambda deed: (game.source(deed[1]) != deed, not deed[1].startswith("oak"), deed)
            )
            return Tally(kind, name, max(int(claim.amount.low), 1) if claim.amount else 1)
    return NO_GOAL


class LiveProgress:
    """This follows one episode, and must be shown its first state first."""

    def __init__(self, game: Game, instruction: str) -> None:
        self._game, self._goal = game, goal_in(game, instruction)
        self._first: Counter[str] | None = None
        self._forgotten = Counter[str]()

    def window(self, counters: dict[str, int], inventory: Inventory) -> Window:
        window, goal = window_after(counters, inventory), self._goal
        now = counters_of(window.history)
        part = int(self._first is not None and now != self._first)
        if self._first is None or now[DEATHS] > self._forgotten[DEATHS]:
            self._first, self._forgotten = now, now if now[DEATHS] else self._forgotten
        done = (now - self._first)[f"{goal.kind}:{goal.name}"]
        # No quest in a corpus goes on past its goal. A first part may have no memory, where a later one says "nothing".
        reached, part = min(done, max(goal.count - 1, 0)), 0 if 0 < goal.count <= done else part
        purpose = Purpose(self._game.name, QuestPlace("play", part, part + 2), goal, reached, [], window.history)
        return replace(window, history=tallies_of(now - self._forgotten), purpose=purpose)
