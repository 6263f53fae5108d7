"""Render the page about the play that waits for its videos."""

from typing import NamedTuple

from .filters import TEMPLATES, viewer_environment


class Goal(NamedTuple):
    kind: str
    name: str
    quests: int
    ticks: int
    recordings: int


class WaitingFigures(NamedTuple):
    samples: int
    quests: int
    goals: list[Goal]
    # How often each event happened, and how many ticks each player played.
    events: dict[str, int]
    players: dict[str, int]

    @property
    def ticks(self) -> int:
        return sum(self.players.values())


def render_waiting(figures: WaitingFigures, recordings: int) -> str:
    style = (TEMPLATES / "style.css").read_text(encoding="utf-8")
    return viewer_environment().get_template("waiting.html").render(f=figures, recordings=recordings, style=style)
