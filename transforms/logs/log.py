"""Decode a whole log."""

from collections import Counter
from dataclasses import dataclass, field
from typing import BinaryIO

from ...schemas.actions import TICKS_PER_SECOND
from ...schemas.errors import BadRecording
from ...schemas.settings import IngestSettings
from ...schemas.trunks import Event, Tally
from ..recordings import limits
from .actions import NO_ACTION, LoggedAction, decode_actions
from .counters import LIFE_CLOCK, Counters
from .key_map import apply_key_map
from .lines import Line, complaint_about, read_lines, too_many_lines
from .numbering import Mark, number_lines
from .placeholders import clear_placeholders
from .screens import off_screen_ticks

# A life this young on the first line began with the recording.
_NEW_LIFE_TICKS = 20
# A file that starts with this many unreadable lines is not read to its end.
_HOPELESS_LINES = 2000
_DEFAULTS = IngestSettings()


@dataclass(frozen=True)
class Log:
    # The lines of the file that are not blank.
    line_count: int
    # One entry a tick. A line that is unreadable or missing is None.
    lines: list[Line | None]
    actions: list[LoggedAction]
    events: list[Event]
    history: list[Tally]
    # Ticks that show a loading or death screen.
    off_screen: dict[int, str]
    # Lines that belong to no tick, by reason.
    rejected: Counter[str]
    repairs: Counter[str]
    agent: str | None
    inferred_by: str | None = None
    # False for a video alone, and for inferred actions that come with nothing of the game's state.
    has_state: bool = True
    # Lines a second.
    rate: float = TICKS_PER_SECOND

    @property
    def is_converted(self) -> bool:
        """Tell whether it has MineRL's actions, which some other program has made of a recording."""
        return any(line.action for line in self.lines if line)

    def state_at(self, tick: int) -> Line:
        """Return the last readable line up to `tick`."""
        while (line := self.lines[tick]) is None:
            tick -= 1
        return line


@dataclass
class _Scan:
    """One pass over the file leaves these: the readable lines, without their bulky counters."""

    lines: list[Line] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    rises: list[tuple[int, Tally]] = field(default_factory=list)
    history: list[Tally] = field(default_factory=list)
    first_stats: dict[str, int] | None = None
    skipped: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    repairs: Counter[str] = field(default_factory=Counter)


def blank_log(ticks: int) -> Log:
    """Return the log that stands in for a video alone: it tells nothing."""
    return Log(ticks, [Line()] * ticks, [NO_ACTION] * ticks, [], [], {}, Counter(), Counter(), None, has_state=False)


def read_log(file: BinaryIO, settings: IngestSettings = _DEFAULTS, *, gui_scale: float = 1.0, frames: int = 0) -> Log:
    """Decode a log. `frames` is the length of its video, if known."""
    scan = _scan(file)
    if settings.keys:
        apply_key_map(scan.lines, settings.keys)
    clear_placeholders(scan.lines, scan.repairs)
    numbers = number_lines(scan.marks, frames)
    lines: list[Line | None] = [None] * (max(number or 0 for number in numbers) + 1 + scan.skipped)
    for number, line in zip(numbers, scan.lines, strict=True):
        if number is not None:
            lines[number] = line
    missing = sum(line is None for line in lines) - scan.rejected.total()
    repairs = scan.repairs + Counter(missing_line=missing)
    rejected = scan.rejected + Counter(repeated_line=numbers.count(None))

    events, tick = [], 0
    for position, rise in scan.rises:
        tick = numbers[position] or tick
        events.append(Event(tick, rise.kind, rise.name, rise.count))

    first = scan.lines[0]
    life = (scan.first_stats or {}).get(LIFE_CLOCK)
    clicked = first.mouse is not None and bool(first.mouse.new_buttons)
    session_start = not first.action and (clicked or life is None or life < _NEW_LIFE_TICKS)
    starts_dead = life == 0 and bool(first.is_gui_open)
    inferred_by = _name_in(next((line.inferred_by for line in scan.lines if line.inferred_by), None))
    return Log(
        line_count=len(scan.lines) + scan.rejected.total(),
        lines=lines,
        actions=decode_actions(
            lines, degrees=settings.degrees_per_pixel, gui_scale=gui_scale, session_start=session_start, repairs=repairs
        ),
        events=events,
        history=scan.history,
        off_screen=off_screen_ticks(lines, events, session_start=session_start, starts_dead=starts_dead),
        rejected=rejected,
        repairs=repairs,
        agent=_name_in(first.agent),
        inferred_by=inferred_by,
        has_state=not (inferred_by or first.action) or first.is_gui_open is not None or first.inventory is not None,
        rate=settings.tick_rate,
    )


def _name_in(value: object) -> str | None:
    return value[:100] if isinstance(value, str) and value else None


def _scan(file: BinaryIO) -> _Scan:
    scan = _Scan()
    counters = Counters(scan.repairs)
    stacks = None
    for count, line in enumerate(read_lines(file, scan.repairs)):
        if count >= limits.LINES:
            raise too_many_lines()
        if isinstance(line, str):
            scan.rejected[line] += 1
            scan.skipped += 1
            if not scan.lines and scan.skipped >= _HOPELESS_LINES:
                break
            continue
        if not scan.lines:
            scan.first_stats = line.stats
        if line.stats is not None and (rises := counters.advance(line.stats)):
            scan.rises += [(len(scan.lines), rise) for rise in rises]
            if len(scan.rises) > limits.EVENTS:
                raise BadRecording("over_limit", f"the log has more than {limits.EVENTS:,} events")
        # A line that lists no inventory has that of the line before.
        stacks = stacks if line.inventory is None else line.inventory
        line.inventory, line.stats = stacks, None
        scan.lines.append(line)
        scan.marks.append(Mark(line.tick, scan.skipped))
        scan.skipped = 0
    scan.history = counters.history
    if not scan.lines or scan.rejected.total() > len(scan.lines):
        causes = ", ".join(f"{count} {reason}" for reason, count in scan.rejected.most_common()) or "all blank"
        readable = f"{len(scan.lines)} lines are readable ({causes})"
        raise BadRecording("unreadable_log", f"this is not a VPT action log: {readable}; {complaint_about(file)}")
    return scan
