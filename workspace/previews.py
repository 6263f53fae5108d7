"""Gather the samples and clips that a report shows, within a fixed number of bytes."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..schemas.corpus import Sample
from ..schemas.errors import DamagedError, OmnijarvisError
from ..schemas.qa import QaSample
from ..schemas.quality import RecordingAccount, Verdict
from ..schemas.trunks import FRAME_SIZE, Span, Trunk
from ..transforms.corpus.counting import find_by_id
from ..transforms.quality.readback import contradictions_in, pair_contradictions
from ..transforms.quality.rows import parse
from ..transforms.quality.totals import flat, owners
from ..transforms.report import previews
from ..transforms.report.atlas import code_profile, commonest_codes
from ..transforms.report.figures import CodeProfile
from ..transforms.text.nouns import sentence
from . import layout
from .catalog import CatalogView
from .checks import PackState, load_rows
from .stores import Store
from .trunks import read_frames, trunks_by_first_tick

# The rest of a report's 30 MB is left for its page and the Data Docs.
MEDIA_BYTES = 20_000_000
_SAMPLES, _STEPS = 40, 240
# Of the samples that the gate names, so many are shown for each expectation.
_NAMED = 3
_CLIPS_A_CODE, _PAIRS_A_CATEGORY = 3, 5


class _Play(NamedTuple):
    recording: str
    key: str
    trunk: Trunk
    sample_key: str
    step: int


class _Row(NamedTuple):
    shard: int
    key: str
    category: str
    json_at: dict[str, int]
    image_at: dict[str, int]


def _rows_of(shard: int, table: pa.Table) -> list[_Row]:
    return [_Row(shard, *row) for row in zip(*(table[name].to_pylist() for name in _Row._fields[1:]), strict=True)]


class Previews:
    def __init__(
        self,
        workspace: Store,
        state: PackState,
        verdict: Verdict,
        accounts: Sequence[RecordingAccount],
        catalog: CatalogView,
    ) -> None:
        self._workspace, self._state, self._verdict, self._catalog = workspace, state, verdict, catalog
        self._accounts, self._trunks = (
            accounts,
            functools.lru_cache(32)(functools.partial(trunks_by_first_tick, workspace)),
        )
        # The pictures and clips, by their paths in the report.
        self.media: dict[str, bytes] = {}

    def _tables(self, shards: Iterable[int], *columns: str) -> Iterator[pa.Table]:
        files = [self._state.shards[shard] for shard in shards]
        return load_rows(self._workspace, self._state.pack.manifest, files, *columns)

    def atlas(self) -> tuple[list[CodeProfile], list[list[previews.AtlasClip]]]:
        every_shard = range(len(self._state.shards))

        def play_at(place: tuple[int, int]) -> _Play | None:
            shard, position = place
            (table,) = self._tables([shard], "codes", *_Row._fields[1:])
            rows = owners(table["codes"])
            row = _rows_of(shard, table.slice(rows[position], 1))[0]
            sample = parse(self._member(row, row.json_at), Sample)[0]
            return sample and self._play(row.key, sample, position - int(np.searchsorted(rows, rows[position])))

        def each_shard() -> Iterator[NDArray[np.int64]]:
            return (flat(table["codes"]) for table in self._tables(every_shard, "codes"))

        profiles, clips = [], []
        for code, steps, positions in commonest_codes(each_shard):
            # Nested quests have the same trunk several times.
            found = filter(None, self._workspace.map(play_at, positions))
            plays = list({(play.recording, play.trunk.ticks[0]): play for play in found}.values())
            trunks = [play.trunk for play in plays]
            profiles.append(code_profile(code, steps, trunks, self._state.pack.manifest, self._verdict.profile))
            clips.append(list(filter(None, map(self._atlas_clip, plays[:_CLIPS_A_CODE]))))
        return profiles, clips

    def samples(self, atlas: Sequence[Sequence[previews.AtlasClip]]) -> list[previews.SamplePreview]:
        samples, steps = [], 0
        for row in self._chosen("interaction", _SAMPLES, [clips[0].key for clips in atlas if clips]):
            samples.append(self._sample(row))
            steps += len(samples[-1].steps)
            if len(samples) == _SAMPLES or steps >= _STEPS or self._room() < MEDIA_BYTES // 20:
                break
        return samples

    def pairs(self) -> list[previews.PairPreview]:
        """Return the pairs that the gate names, and a few of each category."""
        return [self._pair(row) for row in self._chosen("qa", _PAIRS_A_CATEGORY)[:_SAMPLES]]

    def _pair(self, row: _Row) -> previews.PairPreview:
        key, shard, faults = self._about(row)
        pair = parse(self._member(row, row.json_at), QaSample)[0]
        pictures, _ = previews.pictures_of(self._member(row, row.image_at), 1)
        faults += [sentence(f"in the game, {text}") for text in (pair_contradictions(pair) if pair else ())]
        return previews.PairPreview(key, shard, pair, self._add("jpg", next(iter(pictures), None)), faults)

    def _about(self, row: _Row) -> tuple[str, str, list[str]]:
        """Return a sample's key, its shard, and the messages of the checks that name it."""
        key, shard = row.key, self._state.pack.manifest.shards[row.shard].path
        return key, shard, [outcome.message for outcome in self._verdict.outcomes if key in outcome.keys]

    def _named(self) -> list[str]:
        failed = [*self._verdict.failed("error"), *self._verdict.failed("warning")]
        return list(dict.fromkeys(key for outcome in failed for key in outcome.keys[:_NAMED]))[: _SAMPLES // 2]

    def _chosen(self, kind: str, each_category: int, wanted: Sequence[str] = ()) -> list[_Row]:
        """Return the rows that the gate names or that are `wanted`, and enough others for so many of each category.

        A key is a hash, so the lowest are a random choice that changes little over time.
        """
        shards = [number for number, shard in enumerate(self._state.pack.manifest.shards) if shard.kind == kind]
        ranks, chosen = {key: rank for rank, key in enumerate(dict.fromkeys([*self._named(), *wanted]))}, list[_Row]()
        for shard, table in zip(shards, self._tables(shards, *_Row._fields[1:]), strict=True):
            rows = sorted([*chosen, *_rows_of(shard, table)], key=lambda row: (ranks.get(row.key, len(ranks)), row.key))
            seen, chosen = Counter[str](), []
            for row in rows:
                seen[row.category] += 1
                if seen[row.category] <= each_category or row.key in ranks:
                    chosen.append(row)
        return chosen

    def _sample(self, row: _Row) -> previews.SamplePreview:
        key, shard, faults = self._about(row)
        if (sample := parse(self._member(row, row.json_at), Sample)[0]) is None:
            return previews.SamplePreview(key, shard, None, "", 1.0, [], faults)
        pictures, aspect = previews.pictures_of(self._member(row, row.image_at), len(sample.steps))
        views = []
        for number in range(min(len(sample.steps), self._state.pack.manifest.settings.window)):
            play, picture = self._play(key, sample, number), self._add("jpg", pictures[number] if pictures else None)
            timeline = previews.timeline_of(play.trunk) if play else {}
            views.append(previews.StepView(picture, play and self._clip(play), timeline))
        entry = self._catalog.find(sample.recording)
        faults += [sentence(text) for text in contradictions_in(sample)]
        log = entry.listing.log.partition("?")[0] if entry else ""
        return previews.SamplePreview(key, shard, sample, log, aspect, views, faults)

    def _atlas_clip(self, play: _Play) -> previews.AtlasClip | None:
        if (clip := self._clip(play)) is None:
            return None
        try:
            jpeg = self._workspace.read(layout.trunk_media(play.key), play.trunk.observation)
        except DamagedError:
            return None
        pictures, aspect = previews.pictures_of(jpeg, 1)
        picture = self._add("jpg", next(iter(pictures), None))
        first_tick, in_menu = play.trunk.ticks[0], 2 * sum(play.trunk.gui) > len(play.trunk.gui)
        return previews.AtlasClip(
            clip, picture or "", aspect, play.recording, first_tick, in_menu, play.sample_key, play.step
        )

    def _member(self, row: _Row, span: dict[str, int]) -> bytes:
        return self._workspace.read(self._state.shards[row.shard].key, Span(**span)) if span["size"] else b""

    def _play(self, sample_key: str, sample: Sample, step: int) -> _Play | None:
        key = (account := find_by_id(self._accounts, sample.recording)) and account.key
        trunk = self._trunks(key).get(sample.steps[step].first_tick) if key else None
        return _Play(sample.recording, key, trunk, sample_key, step) if key and trunk else None

    def _clip(self, play: _Play) -> str | None:
        name = f"media/{play.key}-{play.trunk.ticks[0]}.mp4"
        if name in self.media:
            return name
        try:
            return self._add(
                "mp4", previews.clip_of(read_frames(self._workspace, play.key, play.trunk.frames, FRAME_SIZE)), name
            )
        except (FileNotFoundError, OmnijarvisError):
            return None

    def _add(self, extension: str, data: bytes | None, name: str | None = None) -> str | None:
        if data is None or len(data) > self._room():
            return None
        name = name or f"media/{len(self.media)}.{extension}"
        self.media[name] = data
        return name

    def _room(self) -> int:
        return MEDIA_BYTES - sum(map(len, self.media.values()))
