"""Made-up windows."""

from omnijarvis.schemas.actions import BIT
from omnijarvis.schemas.texts import Window
from omnijarvis.schemas.trunks import Event, Span, Tally, Trunk


def tallies(counts):
    return [Tally(*key.split(":"), count) for key, count in counts.items()]


def trunk(events=None, inventory=None, *, buttons=("forward",), turn=0.0, screen="world", after=None):
    return Trunk(
        ticks=list(range(20)),
        buttons=[sum(BIT[button] for button in buttons)] * 20,
        pitch=[0.0] * 20,
        yaw=[turn] * 20,
        gui=[screen != "world"] * 20,
        events=[Event(5, tally.kind, tally.name, tally.count) for tally in tallies(events or {})],
        inventory=inventory or {},
        inventory_after=after or inventory or {},
        screen=screen,
        pose=None,
        pose_after=None,
        frames=Span(0, 0),
        observation=Span(0, 0),
    )


def window(*trunks, history=None, task=None, name="play"):
    return Window(name, 0, task, tallies(history or {}), list(trunks))
