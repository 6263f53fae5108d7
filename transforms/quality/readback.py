"""Read a shard as a user would, and note what the gate and the report ask about it."""

import functools
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import BinaryIO, TypeVar

import msgspec

from ...schemas.checksums import sha256_of
from ...schemas.corpus import Manifest, PlayTrunk, Sample, Shard, Step
from ...schemas.qa import QaSample
from ...schemas.quality import ShardReading
from ...schemas.stored import fingerprint
from ...schemas.texts import RULES, SampleText
from ...schemas.tokenizer import is_code
from ..corpus.samples import texts_of, window_of
from ..corpus.tables import Rows, joined_rows, rows_of
from ..game.contradictions import contradictions
from ..qa.suite import benchmark_matches
from ..quests.games import MINECRAFT, game_of
from ..text.kinds import KINDS, MAX_LENGTH, check_as, kinds_for
from ..text.kinds.own_field import own_field
from .members import Member, ShardWalk
from .observations import count_frames, measure_image
from .quests import measure_part
from .release_tables import compare_tables
from .repetition import opening_of, template_of, thought_agrees
from .rows import HASHED, SampleRow, hash_of, number_of, open_sample
from .tech_tree import milestone_of

K = TypeVar("K")
# Raise it when the same shard would give other rows.
VERSION = 9
# Longer texts are counted as this long.
_MOST_WORDS = 120
_OPENINGS_A_SHARD = 40


def read_shard(
    file: BinaryIO, shard: Shard, tables: Mapping[str, bytes], manifest: Manifest
) -> tuple[list[SampleRow], ShardReading]:
    """Return a row for each sample, and the shard's totals. Only one sample's image is in memory at a time."""
    reading = ShardReading(sha256_of(file), file.seek(0, io.SEEK_END))
    walk, rows, expected, levels = ShardWalk(file), list[SampleRow](), list[Rows](), manifest.tokenizer.levels
    for key, members in walk:
        if shard.subset == "interaction":
            row, sample = _read_sample(key, members, levels)
        elif shard.subset == "play":
            row, sample = _read_trunk(key, members, levels)
        else:
            row, sample = read_pair(key, members, decision=shard.subset == "decision")
        rows.append(row)
        if sample and tables:
            expected.append(rows_of(key, shard.split, sample))
        if isinstance(sample, Sample):
            _add_totals(reading, sample)
    for kind, openings in reading.openings.items():
        reading.openings[kind] = dict(Counter(openings).most_common(_OPENINGS_A_SHARD))
    reading.end_mark, reading.tables = walk.end_mark, compare_tables(shard, tables, joined_rows(expected), manifest)
    return rows, reading


def _add_totals(reading: ShardReading, sample: Sample) -> None:
    def add(counts: dict[K, int], name: K, count: int = 1) -> None:
        counts[name] = counts.get(name, 0) + count

    events = [(f"{event.kind}:{event.name}", event.count) for step in sample.steps for event in step.events]
    for name, count in events:
        add(reading.events, name, count)
    counters = [*(name for name, _ in events), *(f"{own.kind}:{own.name}" for own in sample.facts.history)]
    is_crafter = (sample.facts.game or game_of(counters, has_positions=False).name) != MINECRAFT.name
    for milestone in sorted(filter(None, {milestone_of(name, placing_makes=is_crafter) for name, _ in events})):
        add(reading.milestones, milestone)
    for text in filter(lambda text: text.text, texts_of(sample)):
        add(reading.lengths.setdefault(text.kind, {}), min(len(text.text.split()), _MOST_WORDS))
        add(reading.writers.setdefault(text.kind, {}), text.writer)
        add(reading.openings.setdefault(text.kind, {}), opening_of(text.text))
    verdicts = [agrees for step in sample.steps if (agrees := thought_agrees(step)) is not None]
    add(reading.agreement, "steps", len(verdicts))
    add(reading.agreement, "agreeing", sum(verdicts))


def contradictions_in(sample: Sample) -> list[str]:
    """Name each text that the sample's own events, inventories and history do not bear out, with the reason."""
    window, texts = window_of(sample), _placed_texts(sample)
    # An own field of steps has a text for each.
    own = {text.kind: own_field(text.kind, per_step=text.step > 0) for text in sample.other_texts}
    kinds = own | kinds_for(window)
    return [
        f"{kinds[text.kind].label(text.step)}: {faults[0].explanation}"
        for text in texts
        if window.trunks and text.text.strip() and (faults := check_as(kinds[text.kind], text.text, window, text.step))
    ]


def code_of(behavior: Sequence[int], levels: Sequence[int]) -> int:
    """Return one number for the tokens, or -1 if they are no code."""
    if not is_code(behavior, levels):
        return -1
    return functools.reduce(lambda code, digit: code * digit[1] + digit[0], zip(behavior, levels, strict=True), 0)


def _read_sample(key: str, members: list[Member], levels: Sequence[int]) -> tuple[SampleRow, Sample | None]:
    row, sample, image = open_sample(key, members, Sample)
    if sample is None:
        return row, None
    steps = sample.steps
    row.recording, row.tokenizer = sample.recording, sample.tokenizer
    row.steps, row.ticks = len(steps), sum(step.ticks for step in steps)
    row.events = sum(len(step.events) for step in steps)
    ends = [-1, *(step.last_tick for step in steps)]
    row.smallest_gap = _least(step.first_tick - end for end, step in zip(ends, steps, strict=False))
    row.shortest_step = _least(step.last_tick - step.first_tick + 1 for step in steps)
    played = [(s.first_tick, s.last_tick, s.ticks, s.events, s.inventory, s.behavior) for s in steps]
    row.play_hash = hash_of(msgspec.json.encode([played, sample.facts]) + image)
    if still := measure_image(image, [step.screen for step in steps]):
        row.observations, (row.black_observations, row.frozen_observations) = len(steps), still
    _measure_tokens(row, [step.behavior for step in steps], levels)
    row.step_hashes = [_step_hash(key, number, step.first_tick, step, sample) for number, step in enumerate(steps)]
    _measure_texts(row, sample)
    measure_part(row, sample)
    return row, sample


def _read_trunk(key: str, members: list[Member], levels: Sequence[int]) -> tuple[SampleRow, PlayTrunk | None]:
    row, trunk, image = open_sample(key, members, PlayTrunk)
    if trunk is not None:
        row.recording, row.tokenizer, row.steps, row.ticks = trunk.recording, trunk.tokenizer, 1, len(trunk.ticks)
        row.observations = int(count_frames(image) == row.ticks == len(trunk.actions) == len(trunk.menu))
        row.step_hashes = [_step_hash(trunk.sample, trunk.step, trunk.ticks[0], trunk, trunk)]
    return row, trunk


def _step_hash(key: str, number: int, first_tick: int, step: Step | PlayTrunk, sample: Sample | PlayTrunk) -> int:
    """Return a hash of all that a trunk of the subset `play` takes from a sample's step."""
    of_sample = key, sample.tokenizer, sample.instruction, sample.memory
    of_step = number, first_tick, step.behavior, step.caption, step.thought, step.events
    return hash_of(msgspec.json.encode([of_sample, of_step]))


def _measure_tokens(row: SampleRow, codes: list[list[int]], levels: Sequence[int]) -> None:
    tokens = [pair for code in codes for pair in zip(code, levels, strict=False)]
    row.codes = [code_of(code, levels) for code in codes]
    row.code_lengths = ",".join(map(str, sorted(set(map(len, codes))))) or None
    row.lowest_token = _least(token for token, _ in tokens)
    row.token_headroom = _least(size - 1 - token for token, size in tokens)


def _measure_texts(row: SampleRow, sample: Sample) -> None:
    texts = _placed_texts(sample)
    written = [text for text in texts if text.text]
    row.instruction, row.writer = sample.instruction, sample.writers.instruction
    row.texts, row.rule_texts = len(written), sum(text.writer == RULES for text in written)
    row.text_bytes = sum(len(text.text.encode()) for text in written)
    needed = [text for text in texts if text.kind in KINDS and not KINDS[text.kind].may_be_empty]
    row.shortest_text = min(len(text.text.strip()) for text in needed)
    row.contradictions = len(contradictions_in(sample))
    row.text_hashes = {name: [] for name in HASHED}
    row.field_hashes = []
    for text in written:
        template = template_of(text.text[:MAX_LENGTH])
        for name, words in ((text.kind, text.text), (f"{text.kind}_template", template)):
            if text.kind in KINDS:
                row.text_hashes[name].append(hash_of(words.encode()))
            else:
                row.field_hashes += [number_of(name), hash_of(words.encode())]


def _placed_texts(sample: Sample) -> list[SampleText]:
    return [text for text in texts_of(sample) if 0 <= text.step <= max(len(sample.steps) - 1, 0)]


def _least(numbers: Iterable[int]) -> int | None:
    """Return the minimum, clipped to what a column can hold: a damaged sample may have any number."""
    least = min(numbers, default=None)
    return None if least is None else max(min(least, 2**53), -(2**53))


def pair_contradictions(pair: QaSample) -> list[str]:
    """Return where a pair contradicts the game data. That data knows nothing of what a player decided."""
    return [] if pair.category == "decision" else contradictions(pair.question, pair.answer)


def read_pair(key: str, members: list[Member], *, decision: bool) -> tuple[SampleRow, QaSample | None]:
    row, pair, image = open_sample(key, members, QaSample)
    if pair and (pair.category == "decision") != decision:
        row.schema_error = f"this subset does not have the category {pair.category}"
    if pair is None or row.schema_error:
        return row, None
    row.category, row.topic, row.writer = pair.category, pair.topic, pair.writer
    row.recording = pair.source if decision else ""
    # Two decisions may read alike and differ in their images.
    row.question_hash = fingerprint(pair.fact if decision else pair.question.casefold().split())
    row.text_bytes = len(pair.question.encode()) + len(pair.answer.encode())
    row.shortest_text = min(len(text.strip()) for text in (pair.question, pair.answer, pair.source, pair.writer))
    row.contradictions = len(pair_contradictions(pair))
    row.benchmark_matches = benchmark_matches(pair.fact, pair.question)
    row.observations = int(decision and measure_image(image, ["world"]) is not None)
    return row, pair
