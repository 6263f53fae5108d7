"""Read the lines of a log, however it was saved and whatever damage it took."""

import codecs
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import itemgetter
from typing import Annotated, Any, BinaryIO

import msgspec
from msgspec import Meta

from ...schemas.actions import BUTTONS, DEGREES_PER_PIXEL, KEYS, MOUSE_BUTTONS
from ...schemas.errors import BadRecording
from ..recordings import limits
from .counter_names import around_clocks

Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
Count = Annotated[int, Meta(ge=-(2**40), le=2**40)]


class Mouse(msgspec.Struct, rename="camel", gc=False):
    dx: Number
    dy: Number
    buttons: tuple[int, ...]
    new_buttons: tuple[int, ...] = ()
    x: Number = 0.0
    y: Number = 0.0
    dwheel: Number = 0.0


class Keyboard(msgspec.Struct, gc=False):
    """This leaves out `chars`, which holds what the player typed."""

    keys: tuple[str, ...]


class LoggedStack(msgspec.Struct, gc=False):
    type: str
    quantity: Count


class Line(msgspec.Struct, rename="camel", gc=False):
    """A line holds the game's state before a tick, and the input of that tick."""

    mouse: Mouse | None = None
    keyboard: Keyboard | None = None
    is_gui_open: bool | None = None
    is_gui_inventory: bool | None = None
    hotbar: Annotated[int, Meta(ge=0, le=8)] | None = None
    tick: int | None = None
    # The clock, in milliseconds. It only tells the log's rate, so a value of any type passes.
    milli: Any = None
    xpos: Number | None = None
    ypos: Number | None = None
    zpos: Number | None = None
    yaw: Number | None = None
    pitch: Number | None = None
    inventory: tuple[LoggedStack, ...] | None = None
    stats: dict[str, Count] | None = None
    # Names the program that played. People's recordings lack it. Any type passes: other tools may use the name too.
    agent: Any = None
    # An action under MineRL's names stands for the mouse and the keyboard. Beside those, it is another tool's field.
    action: Any = None
    inferred_by: Any = msgspec.field(default=None, name="inferred_by")


_NULL = msgspec.Raw(b"null")
_RawLine: Any = msgspec.defstruct(
    "_RawLine", [("inventory", msgspec.Raw, _NULL), ("stats", msgspec.Raw, _NULL)], bases=(Line,), gc=False
)
# A button that is left out is not pressed. MineRL's names have dots, which a field's cannot have.
_Action = msgspec.defstruct(
    "_Action",
    [("camera", tuple[Number, Number]), *((button.replace(".", "_"), bool | float, False) for button in BUTTONS)],
    rename=lambda name: name.replace("_", "."),
)
_KEY_FIELDS = [(button.replace(".", "_"), key) for key, button in KEYS.items()]
# Decoding is not strict, since tools that rewrite a log turn 3 into 3.0.
_DECODER = msgspec.json.Decoder(_RawLine, strict=False)
_STACKS = msgspec.json.Decoder(tuple[LoggedStack, ...] | None, strict=False)
_STATS = msgspec.json.Decoder(dict[str, Count] | None, strict=False)
_RECORD_START = re.compile(r'(?=\{\s*"mouse"\s*:)')
_CHARS = re.compile(r'"chars"\s*:\s*".{0,1000}?"(?=\s*(?:\}|,\s*"))')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NOT_BRACKET = re.compile(r"[^\[\]{}]+")


def read_lines(file: BinaryIO, repairs: Counter[str]) -> Iterator[Line | str]:
    """Yield each line that is not blank: parsed, or as the name of what is wrong with it."""
    # What a player typed may be in any code page. It is not kept, so its bytes may be replaced.
    utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding="utf-16" if utf16 else "utf-8", errors="replace")
    # By default it would ask for two lines at a time, whatever the file's own buffer.
    stream._CHUNK_SIZE = 1 << 17  # pyright: ignore[reportAttributeAccessIssue]
    parse = _Parser().parse
    try:
        # Blank lines get an allowance of their own: some editors double every line end.
        for _ in range(3 * limits.LINES):
            text = stream.readline(limits.LINE_BYTES + 1)
            if not text:
                return
            if len(text) > limits.LINE_BYTES:
                while text and not text.endswith("\n"):
                    text = stream.readline(limits.LINE_BYTES)
                yield "line_too_long"
            elif isinstance(line := parse(text), Line):
                yield line
            else:
                yield from _salvage(text, parse, repairs)
        raise too_many_lines()
    finally:
        stream.detach()


def complaint_about(file: BinaryIO) -> str:
    """Say why the first record of a log that cannot be read is not one of VPT's."""
    file.seek(0)
    try:
        first = json.loads(file.readline(limits.LINE_BYTES))
    except (ValueError, RecursionError):
        return "its first line is not one whole JSON value"
    try:
        line = msgspec.convert(first, Line, strict=False)
        if line.mouse is None and line.keyboard is None and line.action is not None:
            _as_action(line.action)
    except msgspec.ValidationError as error:
        return f"in its first line: {str(error).replace('`$.', '`')}"
    if line.mouse is None and line.keyboard is None and line.action is None:
        return f"its first line lacks the fields `mouse` and `keyboard`, and has {', '.join(first)[:200] or 'none'}"
    return "its first line is sound, but most others are not"


def too_many_lines() -> BadRecording:
    return BadRecording("over_limit", f"the log has more than {limits.LINES:,} lines: cut it into parts")


class _Parser:
    """The inventory and the counters are most of a line, and seldom change. They are decoded only when they do."""

    def __init__(self) -> None:
        self._stacks: tuple[msgspec.Raw, tuple[LoggedStack, ...] | None] = _NULL, None
        # These are the length of the last counters' text, a function that cuts the clocks out of it, and the rest.
        self._counted: tuple[int, Callable[[bytes], object], object] = 0, len, None

    def parse(self, text: str) -> Line | str:
        """Return a line or its fault. `stats` is None if only clocks and distances have moved since the last line."""
        try:
            line = _DECODER.decode(text)
            if line.inventory != self._stacks[0]:
                self._stacks = line.inventory.copy(), _STACKS.decode(line.inventory)
            raw, line.inventory = bytes(line.stats), self._stacks[1]
            length, without_clocks, rest = self._counted
            line.stats = None if len(raw) == length and without_clocks(raw) == rest else _STATS.decode(raw)
        except RecursionError:
            return "line_too_deep"
        except (msgspec.DecodeError, UnicodeError):
            return "corrupt_line"
        if not _complete_input(line):
            return "corrupt_line"
        if _too_deep(text, len(line.inventory or ()), len(raw)):
            return "line_too_deep"
        if line.stats is not None:
            without_clocks = itemgetter(*around_clocks(raw, line.stats))
            self._counted = len(raw), without_clocks, without_clocks(raw)
        return line


def _complete_input(line: Line) -> bool:
    """Give a line that has only an action the mouse and keyboard that make it. Tell whether the line is a record.

    Afterwards `action` only tells whether the input came from an action.
    """
    if line.mouse is not None or line.keyboard is not None:
        line.action = None
        return True
    if line.action is None:
        return line.is_gui_open is not None
    try:
        line.mouse, line.keyboard = _devices_for(line.action)
    except msgspec.ValidationError:
        return False
    line.action = True
    return True


def _devices_for(action: object) -> tuple[Mouse, Keyboard]:
    """Return the input that gives an action of MineRL's with the default controls."""
    values = _as_action(action)
    pitch, yaw = values.camera
    clicked = tuple(number for number, button in MOUSE_BUTTONS.items() if getattr(values, button) >= 0.5)
    keys = tuple(key for name, key in _KEY_FIELDS if getattr(values, name) >= 0.5)
    return Mouse(yaw / DEGREES_PER_PIXEL, pitch / DEGREES_PER_PIXEL, clicked), Keyboard(keys)


def _as_action(action: object) -> Any:
    return msgspec.convert(action, _Action, strict=False)


def _too_deep(text: str, stacks: int, stats_length: int) -> bool:
    # Nesting needs brackets, so counting them clears nearly every line. A stack opens one that nests nothing.
    # The counters, which nest nothing either, are mostly the long end of the line.
    end = len(text) - stats_length
    end = end if text.find('"stats"', max(end - 16, 0), end) >= 0 else len(text)
    if text.count("[", 0, end) + text.count("{", 0, end) < limits.NESTING + stacks:
        return False
    brackets = _NOT_BRACKET.sub("", _STRING.sub("", text))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0) > limits.NESTING


def _salvage(text: str, parse: Callable[[str], Line | str], repairs: Counter[str]) -> Iterator[Line | str]:
    """Yield the records in a damaged line. A torn write takes its line end with it, so there may be several."""
    pieces = [piece.strip(" \t\n\x0c\x1a\ufeff") for piece in _RECORD_START.split(text)]
    # A comment is no damaged record, and must not take a frame's place.
    for piece in () if pieces[0].startswith(("# ", "// ", "```")) else filter(None, pieces):
        line = parse(piece)
        # In a two-byte code page, half of a typed character can be a backslash.
        if line == "corrupt_line" and isinstance(bare := parse(_CHARS.sub('"chars":""', piece, 1)), Line):
            repairs["unreadable_chars"] += 1
            line = bare
        yield line
