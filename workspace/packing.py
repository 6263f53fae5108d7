"""Do the workers' part of `pack`: find the missing shards, draft their samples, and write them.

A shard's samples come from hundreds of recordings. So that each recording's files are read only once, its samples are
first drafted into an interim file, without their pictures.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from ..schemas.corpus import PackedShard, Sample
from ..schemas.errors import DamagedError
from ..schemas.qa import QaBlock, QaEntry, QaPart
from ..schemas.stored import Document, fingerprint
from ..schemas.texts import CORE_TEXTS
from ..schemas.trunks import Span
from ..transforms.corpus.counting import action_counts
from ..transforms.corpus.play import play_key, play_trunks
from ..transforms.corpus.samples import texts_of
from ..transforms.corpus.scores import Inputs, scored_rows
from ..transforms.corpus.sharding import PlannedShard, ShardInputs, ToPack, sample_key
from ..transforms.corpus.tables import rows_of
from ..transforms.qa.assembly import key_of
from ..transforms.video.pictures import stack_observations
from . import layout
from .samples import Assembled, assemble_samples, tabled_inputs
from .shard_writing import Packed, Totals, write_shard
from .shards import keep_if_intact
from .stores import Store
from .trunks import reading_observations


class RangePlan(Document):
    shards: list[PlannedShard]


class Wanted(msgspec.Struct, frozen=True, array_like=True):
    """This is one window, which a shard of so many samples needs."""

    sample: ToPack
    shard: str
    shard_samples: int


class DraftPlace(msgspec.Struct, frozen=True, array_like=True):
    sample_key: str
    shard_samples: int
    file: str
    span: Span


class QaShard(msgspec.Struct, frozen=True, tag=True):
    key: str
    part: QaPart
    # The keys of its decisions whose play is not packed.
    without: list[str]


class PlayShard(msgspec.Struct, frozen=True, tag=True):
    key: str
    recordings: list[ToPack]


# The command plans these itself, and a worker writes one without anything being grouped.
WholeShard = QaShard | PlayShard


class ToWrite(NamedTuple):
    shard: WholeShard


class _Draft(NamedTuple):
    sample: Sample
    split: str
    recording_key: str
    observations: list[Span]
    inputs: list[Inputs]
    totals: Totals


_decode_draft = msgspec.msgpack.Decoder(_Draft).decode


def find_missing(workspace: Store, folder: str, planned: list[tuple[PlannedShard, list[ToPack]]]) -> list[Wanted]:
    """Note the plan of one range in `folder`, and return the samples of those shards that must be written."""
    missing = [(shard, samples) for shard, samples in planned if not keep_if_intact(workspace, shard.key)]
    plan = RangePlan([shard for shard, _ in planned])
    workspace.save(f"{folder}/plans/{plan.shards[0].key}.json", plan)
    return [Wanted(sample, shard.key, shard.samples) for shard, samples in missing for sample in samples]


def draft_samples(
    workspace: Store, folder: str, inputs: ShardInputs, wanted: Iterable[Wanted]
) -> Iterator[tuple[str, DraftPlace]]:
    """Draft some recordings' samples into one file in `folder`. Yield each one's shard and place."""
    by_recording, damage, places = defaultdict[str, list[Wanted]](list), dict[str, str](), []
    for each in sorted(wanted, key=lambda each: (each.sample.id, each.sample.windows)):
        by_recording[each.sample.id].append(each)

    def drafts_of(own: list[Wanted]) -> list[tuple[Wanted, _Draft]]:
        try:
            windows = [each.sample.windows[0] for each in own]
            edits = [edit for each in own for edit in each.sample.edits]
            recording = msgspec.structs.replace(own[0].sample, windows=windows, edits=edits)
            samples = assemble_samples(workspace, inputs, recording)
            return [(each, _draft_of(recording, sample)) for each, sample in zip(own, samples, strict=True)]
        except DamagedError as error:
            damage.update(error.causes)
            return []

    # A second attempt may find other shards missing, and must not write other bytes under the first one's name.
    drafts = [pair for own in workspace.map(drafts_of, by_recording.values()) for pair in own]
    key = f"{folder}/drafts/{fingerprint([each for each, _ in drafts])}"
    with workspace.create(key) as file:
        for each, draft in drafts:
            data, name = msgspec.msgpack.encode(draft), sample_key(each.sample.id, each.sample.windows[0])
            span = Span(file.tell(), file.write(data), zlib.crc32(data))
            places.append((each.shard, DraftPlace(name, each.shard_samples, key, span)))
    yield from places
    if damage:
        raise DamagedError(damage)


def _draft_of(recording: ToPack, assembled: Assembled) -> _Draft:
    sample, trunks = assembled.sample, assembled.window.trunks
    writers = Counter(text.writer for text in texts_of(sample) if text.text or text.kind in CORE_TEXTS)
    totals = Totals(len(sample.steps), sum(step.ticks for step in sample.steps), writers, action_counts(trunks))
    observations, inputs = [trunk.observation for trunk in trunks], tabled_inputs(recording, assembled)
    return _Draft(sample, recording.split, recording.key, observations, inputs, totals)


def write_window_shard(
    workspace: Store, inputs: ShardInputs, key: str, drafts: Iterable[DraftPlace]
) -> PackedShard | None:
    """Write a shard, unless it lacks a sample whose files were damaged."""
    places = sorted(drafts, key=lambda place: place.sample_key)
    if len(places) != places[0].shard_samples:
        return None

    def packed(place: DraftPlace) -> Packed:
        draft = _decode_draft(workspace.read(place.file, place.span))
        with reading_observations(workspace, draft.recording_key, draft.observations) as jpegs:
            rows = scored_rows(place.sample_key, draft.split, draft.sample, draft.inputs, jpegs)
            image = stack_observations(jpegs)
        return Packed(place.sample_key, msgspec.json.encode(draft.sample), image, rows, draft.totals)

    return write_shard(workspace, key, "interaction", inputs.columns, workspace.map(packed, places))


def write_whole_shard(workspace: Store, inputs: ShardInputs, shard: WholeShard) -> PackedShard | None:
    if isinstance(shard, QaShard):
        return write_shard(workspace, shard.key, shard.part.subset, inputs.columns, _pairs(workspace, shard))
    trunks = (trunk for recording in shard.recordings for trunk in _trunks(workspace, inputs, recording))
    return write_shard(workspace, shard.key, "play", inputs.columns, trunks)


def _pairs(workspace: Store, shard: QaShard) -> Iterator[Packed]:
    def packed(entry: QaEntry) -> Packed:
        key, image = key_of(entry.sample), workspace.read(entry.file, entry.span) if entry.file else None
        return Packed(key, msgspec.json.encode(entry.sample), image, rows_of(key, shard.part.split, entry.sample))

    entries, without = workspace.require(layout.qa_block(shard.part.key), QaBlock).entries, set(shard.without)
    yield from workspace.map(packed, (entry for entry in entries if key_of(entry.sample) not in without))


def _trunks(workspace: Store, inputs: ShardInputs, recording: ToPack) -> Iterator[Packed]:
    """The frames are copied as they are stored, so they lose nothing more."""
    samples = ((own.key, own.window, own.sample) for own in assemble_samples(workspace, inputs, recording))
    trunks, media = list(play_trunks(samples)), layout.trunk_media(recording.key)
    strips = workspace.map(lambda trunk: workspace.read(media, trunk[1]), trunks)
    for (trunk, _), strip in zip(trunks, strips, strict=True):
        key = play_key(trunk)
        yield Packed(key, msgspec.json.encode(trunk), strip, rows_of(key, recording.split, trunk), Totals(steps=1))
