"""Define what is measured on each sample. No limit is applied here: that is the expectations' job."""

import hashlib
from typing import TypeVar, get_type_hints

import msgspec
import pyarrow as pa

from ...schemas.arrow import SPAN
from ...schemas.trunks import Span
from ..text.kinds import KINDS
from .members import Member

T = TypeVar("T")
# Each text is hashed as it is, and as its template.
HASHED = [*KINDS, *(f"{kind}_template" for kind in KINDS)]


class SampleRow(msgspec.Struct):
    """docs/quality.md explains the columns. A value that cannot be measured is None, which expectations pass over."""

    key: str
    # Where its two members lie in the shard.
    json_at: Span
    image_at: Span
    members: str
    schema_error: str | None = None
    recording: str = ""
    writer: str = ""
    steps: int = 0
    text_bytes: int = 0
    shortest_text: int | None = None
    contradictions: int = 0
    observations: int | None = None
    # These are for windows.
    tokenizer: str | None = None
    instruction: str = ""
    ticks: int = 0
    events: int = 0
    texts: int = 0
    rule_texts: int = 0
    code_lengths: str | None = None
    lowest_token: int | None = None
    token_headroom: int | None = None
    smallest_gap: int | None = None
    shortest_step: int | None = None
    black_observations: int = 0
    frozen_observations: int = 0
    # A hash of its pictures and of all that its steps say happened, without the texts and the recording's name.
    play_hash: int = 0
    # One number for each step's tokens, or -1 if they are out of range.
    codes: list[int] = []
    # A hash of each step, which a trunk of the subset `play` must share.
    step_hashes: list[int] = []
    # Repeats are counted by these hashes, so that the texts need not be kept.
    text_hashes: dict[str, list[int]] = {}
    # The same for the user's own fields: in turn the `number_of` a kind, and a hash.
    field_hashes: list[int] = []
    # These are for a window that was cut by goal. `goal` is `kind:name`, and `goal_events` counts those in its steps.
    quest: str | None = None
    part: int = 0
    parts: int = 0
    goal: str = ""
    goal_count: int = 0
    goal_events: int = 0
    # How many steps have the wrong `done`, or lack the goal that it stands for.
    wrong_done: int = 0
    first_tick: int = 0
    last_tick: int = 0
    # Hashes of all that the game had counted before it and after it.
    counters_before: int = 0
    counters_after: int = 0
    # Each step's first tick, and its number of ticks.
    step_starts: list[int] = []
    step_ticks: list[int] = []
    # These are for a question and its answer.
    category: str = ""
    topic: str = ""
    question_hash: str | None = None
    benchmark_matches: int = 0


_TYPES = {
    **dict.fromkeys((str, str | None), pa.string()),
    **dict.fromkeys((int, int | None), pa.int64()),
    Span: SPAN,
    list[int]: pa.list_(pa.int64()),
    dict[str, list[int]]: pa.struct([(kind, pa.list_(pa.int64())) for kind in HASHED]),
}
SAMPLE_ROWS = pa.schema(
    [(name, _TYPES[kind]) for name, kind in get_type_hints(SampleRow).items()], metadata={"format": "1"}
)


def open_sample(key: str, members: list[Member], kind: type[T]) -> tuple[SampleRow, T | None, bytes]:
    """Return a sample's new row, its JSON as `kind` if it fits that schema, and its image."""
    found = {member.extension: member for member in members}
    text, image = (found.get(extension, Member(key, extension, b"", Span(0, 0))) for extension in ("json", "jpg"))
    row = SampleRow(key, text.span, image.span, ",".join(sorted(member.extension for member in members)))
    sample, row.schema_error = parse(text.data, kind)
    return row, sample, image.data


def parse(data: bytes, kind: type[T]) -> tuple[T | None, str | None]:
    """Return the record and None, or None and the reason why the JSON does not fit."""
    try:
        return msgspec.json.decode(data, type=kind), None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return None, str(error)[:200]


def hash_of(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def number_of(kind: str) -> int:
    """Return the number that stands for a kind of text, or for its templates, where repeats are counted."""
    return hash_of(kind.encode())
