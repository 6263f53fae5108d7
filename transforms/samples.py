"""Which sample goes into which shard, and what a sample says."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from ..schemas.corpus import SPLITS, Sample, Step, Writers
from ..schemas.recordings import Entry
from ..schemas.settings import CorpusSettings
from ..schemas.stored import fingerprint
from ..schemas.texts import WindowTexts
from ..schemas.trunks import Trunk
from .names import split_of


class SampleRef(NamedTuple):
    # A hash, so it has no dot (which would end a WebDataset key) and sorting by it shuffles.
    key: str
    recording: str
    recording_key: str
    window: int


def plan_shards(
    windows: Sequence[tuple[Entry, Sequence[int]]], settings: CorpusSettings
) -> list[tuple[str, list[SampleRef]]]:
    """`windows` gives each recording with the numbers of its windows that are to be packed."""
    samples: dict[str, list[SampleRef]] = {split: [] for split in SPLITS}
    for entry, numbers in windows:
        samples[split_of(entry.id, settings)] += [
            SampleRef(fingerprint(entry.id, number), entry.id, entry.key, number) for number in numbers
        ]
    return [
        (split, part) for split, refs in samples.items() for part in _halved(sorted(refs), settings.samples_per_shard)
    ]


def _halved(refs: list[SampleRef], size: int, bit: int = 0) -> list[list[SampleRef]]:
    """Halve the range of keys until no part has more than `size`. So a new sample changes one part, and no other."""
    if len(refs) <= size:
        return [refs] if refs else []
    upper = bisect_left(refs, 1, key=lambda ref: int(ref.key[bit // 4], 16) >> (3 - bit % 4) & 1)
    return _halved(refs[:upper], size, bit + 1) + _halved(refs[upper:], size, bit + 1)


def sample_of(
    recording: str, trunks: Sequence[Trunk], texts: WindowTexts, tokens: Sequence[list[int]], tokenizer: str
) -> Sample:
    steps = [
        Step(
            first_tick=trunk.ticks[0],
            last_tick=trunk.ticks[-1],
            caption=step.caption.text,
            thought=step.thought.text,
            writer=step.thought.writer,
            caption_writer=step.caption.writer,
            behavior=behavior,
            events=trunk.events,
        )
        for trunk, step, behavior in zip(trunks, texts.steps, tokens, strict=True)
    ]
    writers = Writers(texts.instruction.writer, texts.memory.writer)
    return Sample(recording, texts.instruction.text, texts.memory.text, tokenizer, writers, steps)


def writers_of(sample: Sample) -> list[str]:
    """The writer of each of the sample's texts."""
    of_steps = [writer for step in sample.steps for writer in (step.caption_writer, step.writer)]
    return [sample.writers.instruction, sample.writers.memory, *of_steps]
