"""Decide which samples the exclusions keep out."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...schemas.curation import Exclusion, Outline, Stretch
from ..recordings.names import player_of


class Loss(NamedTuple):
    """These are the numbers of a recording's samples that are not packed, and the steps that no sample has then."""

    samples: set[int]
    steps: list[Stretch]


class Exclusions:
    def __init__(self, lines: Iterable[Exclusion]) -> None:
        self._by_recording, self._by_player = defaultdict[str, list[Exclusion]](list), defaultdict(list)
        for line in lines:
            (self._by_player[line.player] if line.player else self._by_recording[line.recording]).append(line)

    def __bool__(self) -> bool:
        return bool(self._by_recording or self._by_player)

    def of(self, recording: str) -> list[Exclusion]:
        of_player = self._by_player.get(player_of(recording), []) if self._by_player else []
        return [*self._by_recording.get(recording, ()), *of_player]

    def cover(self, recording: str) -> bool:
        """Tell whether all of a recording is excluded, however it may be cut."""
        return any(line.is_whole for line in self.of(recording))

    def within(self, recording: str, first_tick: int, last_tick: int) -> list[Exclusion]:
        """Return those that have any of these ticks."""
        return [line for line in self.of(recording) if line.first_tick <= last_tick and first_tick <= _end_of(line)]

    def touch(self, sample: Outline) -> bool:
        return bool(self.within(sample.recording, sample.steps[0].first_tick, sample.steps[-1].last_tick))


def _end_of(line: Exclusion) -> float:
    return math.inf if line.last_tick is None else line.last_tick


def losses_in(session: Mapping[str, Mapping[int, Outline]], exclusions: Exclusions) -> dict[str, Loss]:
    """Return what each recording of a session loses. A quest goes whole, since it needs all its parts."""
    quests = {sample.quest for own in session.values() for sample in own.values() if exclusions.touch(sample)} - {""}
    losses = {}
    for recording, samples in session.items():
        if lost := {number for number, own in samples.items() if own.quest in quests or exclusions.touch(own)}:
            kept = {step for number, own in samples.items() if number not in lost for step in own.steps}
            losses[recording] = Loss(lost, sorted({step for number in lost for step in samples[number].steps} - kept))
    return losses
