"""Turn the parts of a recording's cut into windows."""

from collections.abc import Container

from ...schemas.quests import NO_GOAL, NO_QUEST, Cut, Leg, Part, Purpose
from ...schemas.texts import Window
from ...schemas.trunks import Tally
from ..corpus.windows import totals
from .lives import has_death, tallies_of, with_late_events
from .seams import counters_of
from .situations import situations_of


class CutPlay:
    def __init__(self, play: Window, cut: Cut, dark: Container[int] = ()) -> None:
        """`play` is the whole recording as one window. `dark` numbers the trunks whose observation is dark."""
        self._play, self.cut, self._trunks = play, cut, with_late_events(play.trunks, cut.late_events)
        self._situations = list(situations_of(self._trunks, dark))
        counters, life = play.history, tallies_of(counters_of(play.history) - counters_of(cut.forgotten))
        # Before each trunk: all that was counted, and what of that is from the present life.
        self._before = list[tuple[list[Tally], list[Tally]]]()
        for trunk in self._trunks:
            self._before.append((counters, life))
            counters = totals([*counters, *trunk.events])
            life = [] if has_death(trunk) else totals([*life, *trunk.events])

    def sample(self, number: int) -> Window:
        return self._window(number, self.cut.parts.get(number) or self.cut.waiting[number])

    def leg(self, leg: Leg) -> Window:
        """Return a leg as a window. It does not tell which quest it is from, since several may share it."""
        aim = leg.aims[0]
        return self._window(leg.first, Part(leg.first, len(leg.aims), NO_QUEST, aim.milestone, aim.reached, [leg]))

    def stretch(self, trunks: range) -> Window:
        return self._window(trunks.start, Part(trunks.start, len(trunks), NO_QUEST, NO_GOAL))

    def _window(self, index: int, part: Part) -> Window:
        (counters, life), play = self._before[part.first], self._play
        aims = [aim for leg in part.legs for trunk, aim in enumerate(leg.aims, leg.first) if trunk in part.trunks]
        purpose = Purpose(
            self.cut.game,
            part.quest,
            part.goal,
            part.reached,
            aims,
            counters,
            self._situations[part.first :][: part.steps],
        )
        trunks = self._trunks[part.first :][: part.steps]
        return Window(play.recording, index, play.task, life, trunks, purpose, play.action_source)
