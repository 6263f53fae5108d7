"""Cut a session by its goals: find its quests, keep those within their goal's cap, and fill in the play between."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby

import msgspec

from ...schemas.quests import Cut, Join, Linked, Part
from ...schemas.settings import CorpusSettings
from ...schemas.stored import fingerprint
from ...schemas.texts import Window
from ...schemas.trunks import Event, Tally
from ..recordings.selection import has_event
from .games import game_of
from .lives import has_death, lives_of
from .parts import in_even_runs, quests_in
from .seams import counters_of

# Raise it when the same recordings would get other sessions or parts.
VERSION = 1


class ToLink(msgspec.Struct, frozen=True, array_like=True):
    """This is what `link` needs of a recording's entry."""

    id: str
    key: str
    task: str | None
    agent: str | None
    trunks: int
    trunk_length: int
    lines: int
    # The quests that ended in it when it was last linked.
    quests: list[str] = []
    waiting: bool = False


class Outline(msgspec.Struct, frozen=True, array_like=True):
    """This is all that it takes to cut a recording, apart from which quests are within their cap."""

    recording: ToLink
    session: str
    join: Join
    game: str
    forgotten: list[Tally]
    late_events: list[Event]
    # The ticks of each trunk, and the numbers of those with a death and of those that the filters select.
    ticks: list[int]
    deaths: list[int]
    selected: list[int]
    parts: list[Part]
    # The ids of its quests that pass through a recording which waits for its video.
    waiting: list[str]


class Candidate(msgspec.Struct, frozen=True, array_like=True):
    """This is what the cap needs to know of a quest."""

    id: str
    goal: Tally
    recordings: list[str]
    was_kept: bool
    waiting: bool = False


def find_quests(
    session: Sequence[tuple[ToLink, Join, Window]], settings: CorpusSettings
) -> tuple[list[Outline], list[Candidate]]:
    """Find the quests of a session. Each recording comes with all its play as one window."""
    lives, contexts = lives_of([(play, join, recording.lines) for recording, join, play in session])
    counters = counters_of(count for _, _, play in session for count in (*play.history, *play.events))
    # A video alone tells nothing against its being Minecraft.
    has_positions = any(play.trunks[0].pose or not play.has_state for _, _, play in session)
    game, first = game_of(counters, has_positions=has_positions), session[0][0]
    outlines = {
        recording.id: Outline(
            recording,
            first.id,
            join,
            game.name,
            *context,
            ticks=[len(trunk.ticks) for trunk in play.trunks],
            deaths=[number for number, trunk in enumerate(play.trunks) if has_death(trunk)],
            selected=[
                number
                for number, trunk in enumerate(play.trunks)
                if not settings.events or has_event(trunk.events, settings.events)
            ],
            parts=[],
            waiting=[],
        )
        for (recording, join, play), context in zip(session, contexts, strict=True)
    }
    candidates = []
    for quest in (quest for life in lives for quest in quests_in(game, life, settings, first.trunk_length)):
        if any({*part.trunks} & {*outlines[recording].selected} for recording, part in quest.parts):
            for recording, part in quest.parts:
                outlines[recording].parts.append(part)
            recordings = list(dict.fromkeys(recording for recording, _ in quest.parts))
            was_kept = quest.id in outlines[recordings[-1]].recording.quests
            if waiting := any(outlines[recording].recording.waiting for recording in recordings):
                for recording in recordings:
                    outlines[recording].waiting.append(quest.id)
            candidates.append(Candidate(quest.id, quest.goal, recordings, was_kept, waiting))
    return list(outlines.values()), candidates


def within_cap(candidates: Iterable[Candidate], cap: int) -> list[Candidate]:
    """Choose among the quests for one goal: first those with videos, then those kept before, and the rest by lot."""
    return sorted(candidates, key=lambda candidate: (candidate.waiting, not candidate.was_kept, candidate.id))[:cap]


def cut_of(outline: Outline, kept: Container[str], window: int) -> tuple[Cut, Linked]:
    """Cut one recording into the parts of the `kept` quests, and parts without a goal for the rest of its trunks."""
    recording, parts = outline.recording, [part for part in outline.parts if part.quest.id in kept]
    parts += [part for part in _without_goal(outline, parts, window) if {*part.trunks} & {*outline.selected}]
    parts.sort(key=lambda part: (part.first, part.steps, part.quest.id))

    def number_of(part: Part) -> int:
        at_end = any(recording.trunks - 1 in own.trunks for own in (part, *part.legs))
        late_events = outline.late_events if at_end else []
        return int(fingerprint(VERSION, window, outline.game, outline.forgotten, late_events, part)[:12], 16)

    ready, waiting = dict[int, Part](), dict[int, Part]()
    for part in parts:
        (waiting if recording.waiting or part.quest.id in outline.waiting else ready)[number_of(part)] = part
    cut = Cut(outline.game, outline.forgotten, outline.late_events, ready, waiting)
    covered, packed = ({trunk for part in own for trunk in part.trunks} for own in (parts, ready.values()))
    return cut, Linked(
        id=recording.id,
        key=recording.key,
        task=recording.task,
        trunks=recording.trunks,
        ticks=sum(outline.ticks),
        session=outline.session,
        join=outline.join,
        cut=fingerprint(recording.id, recording.key, recording.task, list(ready), *waiting),
        samples=list(cut.parts),
        quests=[part.quest.id for part in parts if part.quest.is_last],
        unselected=sum(ticks for number, ticks in enumerate(outline.ticks) if number not in covered),
        waiting=list(waiting),
        waiting_ticks=sum(outline.ticks[number] for number in covered - packed),
    )


def _without_goal(outline: Outline, quest_parts: list[Part], window: int) -> Iterator[Part]:
    covered, ticks = {trunk for part in quest_parts for trunk in part.trunks}, outline.ticks

    def stretch_of(trunk: int) -> tuple[bool, int]:
        return trunk in covered, sum(death < trunk for death in outline.deaths)

    for (in_quest, _), stretch in groupby(range(len(ticks)), key=stretch_of):
        for run in () if in_quest else in_even_runs(list(stretch), window):
            # The last few ticks of a recording would be a stub by themselves, so they get the trunk before them.
            borrowed = ticks[run[0]] < outline.recording.trunk_length and run[0] > 0 and window > 1
            yield Part(run[0] - borrowed, len(run) + borrowed)
