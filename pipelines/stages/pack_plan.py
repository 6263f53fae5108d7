"""Decide which windows of which recordings are packed, and account for every line of their logs."""

import hashlib
import logging
import tempfile
import weakref
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence, Sized
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...llm.writers import writer_id
from ...runtime.spooled import SpooledList
from ...schemas.checksums import sha256_of
from ...schemas.corpus import Manifest, Pack, Subset
from ...schemas.errors import OmnijarvisError
from ...schemas.qa import QaBlock, QaIndex, QaPart
from ...schemas.quality import Accounts, RecordingAccount
from ...schemas.recordings import Entry
from ...schemas.stored import fingerprint
from ...schemas.texts import Texts
from ...transforms.corpus import sharding
from ...transforms.corpus.accounting import account_of, left_out_of
from ...transforms.corpus.counting import beside
from ...transforms.corpus.sharding import ShardInputs, ToPack
from ...transforms.qa.assembly import key_of
from ...workspace import layout
from ...workspace.catalog import CatalogView, without_output
from ...workspace.curation.files import load_exclusions
from ...workspace.imported import annotation_stamps
from ...workspace.job import Job
from ...workspace.links import load_links, splits
from ...workspace.long_documents import write_long
from ...workspace.packing import PlayShard, QaShard, WholeShard
from ...workspace.recording_cache import cached_per_recording
from ...workspace.releases import latest_release
from ...workspace.selection import select
from ...workspace.shards import read_accounts
from ...workspace.texts import Described, provisional_texts, without_texts
from ...workspace.tokenizers import require_tokenizer
from .link import described_recordings
from .pack_curation import Curation
from .pack_duplicates import near_duplicates
from .qa import play_id

_log = logging.getLogger(__name__)


class Place(NamedTuple):
    subset: Subset
    split: str


class _Windows(NamedTuple):
    """These are the numbers of a recording's windows that pass the filters, and of those that also have texts."""

    id: str
    selected: list[int]
    packed: list[int]


class _Dropped(NamedTuple):
    """These are the numbers of a recording's windows that were dropped for their texts."""

    id: str
    windows: list[int]


def _require(stage: str, pending: Sized) -> None:
    if pending:
        raise OmnijarvisError(
            f"run `omnijarvis {stage}` first: it is still to be done for {len(pending):,} of the recordings"
        )


class PackPlan:
    """Making a plan writes nothing but caches. It raises if an earlier stage has not finished."""

    def __init__(self, job: Job, catalog: CatalogView, previous: Pack | None) -> None:
        self._job, self.catalog, settings = job, catalog, job.settings.corpus
        self._exclusions = load_exclusions(job.workspace)
        self._selected = select(job, "corpus", catalog)
        self.entries = SpooledList(Entry, (match.entry for match in self._selected))
        self.tokenizer = require_tokenizer(job.workspace, self.entries[0].trunk_length).info
        fields = settings.step_fields, settings.sample_fields
        self.inputs = ShardInputs(self.tokenizer.id, writer_id(job.settings), settings.window, *fields)
        self.described = described_recordings(job, self.entries, catalog)
        tokens = partial(layout.tokens, self.inputs.tokenizer)
        _require("tokenize", without_output(job.workspace, self.entries, tokens))
        _require("annotate", without_texts(job.workspace, self.inputs.writer, self.described))

        # The key of the search for near-duplicates, and what that has found.
        self.search, self._originals = "", None
        if settings.near_duplicates:
            compared = (entry for entry in self.entries if not self._exclusions.cover(entry.id))
            self.search, self._originals = near_duplicates(job, compared)
        accounts, offered = self._list_recordings()
        if not offered:
            raise OmnijarvisError(
                "every window was dropped for a fault in its texts: use a stronger model, or llm.on_fault=rules"
            )
        self.curation = Curation(job, self.inputs, offered, (entry.id for entry in catalog.entries))

        self.recordings = SpooledList(ToPack)
        # The number of samples in each split and generation.
        self.samples = Counter[tuple[str, int]]()
        # This holds the bytes of recordings.json.
        self.accounts = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.accounts.close)
        self._basis = hashlib.sha256(fingerprint(sharding.VERSION, self.inputs, settings.samples_per_shard).encode())
        write_long(self.accounts, Accounts([]), "recordings", self._settle(accounts, self._earlier_accounts(previous)))
        self.basis, self.accounts_sha256 = self._basis.hexdigest()[:24], sha256_of(self.accounts)
        self.qa = job.workspace.load(layout.QA_INDEX, QaIndex) if job.settings.qa.pairs != 0 else None

    def whole_shards(self) -> Iterator[tuple[WholeShard, Place]]:
        """Yield the shards of questions and of play, in the order that they have in the manifest."""
        for part in self._qa_parts():
            if len(without := self._lost_decisions(part)) < part.samples:
                yield (
                    QaShard(fingerprint(sharding.VERSION, part, *without), part, without),
                    Place(part.subset, part.split),
                )
        if (settings := self._job.settings.corpus).frames:
            without_actions = {entry.id for entry in self.entries if entry.action_source == "none"}
            with_actions = SpooledList(
                ToPack, (recording for recording in self.recordings if recording.id not in without_actions)
            )
            for group in sharding.group_recordings(with_actions, settings.samples_per_shard):
                yield PlayShard(fingerprint(sharding.VERSION, self.inputs, group), group), Place("play", group[0].split)

    def _list_recordings(self) -> tuple[Sequence[RecordingAccount], Sequence[ToPack]]:
        """Return every recording's account, and the recordings that have samples, as they are before curation."""
        workspace, settings = self._job.workspace, self._job.settings.corpus
        provisional = provisional_texts(workspace, self.inputs.writer)
        own_windows = beside(() if settings.by_goals else self._windows(provisional))
        own_link = beside(load_links(workspace)[1] if settings.by_goals else ())
        split_of, imported = splits(workspace, settings), annotation_stamps(workspace)
        accounts, offered = SpooledList(RecordingAccount), SpooledList(ToPack)
        for entry in self.catalog.entries:
            (_, selected, packed), linked = own_windows(entry.id) or (entry.id, [], []), own_link(entry.id)
            packed, cut = (linked.samples, linked.cut) if linked else (packed, "")
            left_out = (
                {"not_selected": linked.unselected, "waiting": linked.waiting_ticks}
                if linked
                else left_out_of(entry, settings.window, selected, packed)
            )
            accounts.append(account_of(entry, left_out, linked))
            if packed:
                split, stamp = split_of(entry.id), provisional.get(cut or entry.key, "") + imported(entry.id)
                originals = None if self._originals is None else list(self._originals.get(entry.id, {}).items())
                offered.append(
                    ToPack(entry.id, entry.key, entry.task, entry.trunks, split, 0, stamp, packed, cut, originals)
                )
        return accounts, offered

    def _settle(
        self, accounts: Iterable[RecordingAccount], earlier: Sequence[RecordingAccount]
    ) -> Iterator[RecordingAccount]:
        """Yield each account with its curation and its generation. On the way, add what is packed to the plan."""
        newest = max((account.generation + 1 for account in earlier), default=0)
        own_account, own_samples, curation = beside(earlier), beside(self.curation.recordings), self.curation
        for account in accounts:
            before, recording, lost = (
                own_account(account.id),
                own_samples(account.id),
                curation.lost_samples(account.id),
            )
            # Play that comes back goes into the shards that it has left.
            stays = before and (before.packed_lines or before.curated)
            generation = 0 if not (recording or lost) else before.generation if before and stays else newest
            left_out = account.left_out | {
                why: ticks for why, ticks in curation.lost_ticks(account.id).items() if ticks
            }
            yield replace(account, left_out=left_out, generation=generation, curated=lost)
            if recording:
                self.recordings.append_json(encoded := msgspec.json.encode(replace(recording, generation=generation)))
                self._basis.update(encoded)
                self.samples[recording.split, generation] += len(recording.windows)

    def _windows(self, provisional: Container[str]) -> Iterator[_Windows]:
        own_dropped = beside(self._dropped_windows(provisional))
        for match in self._selected:
            selected = match.windows(self.inputs.window)
            dropped = own.windows if (own := own_dropped(match.entry.id)) else ()
            yield _Windows(match.entry.id, selected, [number for number in selected if number not in dropped])

    def _dropped_windows(self, provisional: Container[str]) -> Iterable[_Dropped]:
        job, writer = self._job, self.inputs.writer
        if not (job.settings.llm.active and job.settings.llm.on_fault == "drop"):
            return ()

        def dropped_in(entry: Described) -> list[int]:
            texts = job.workspace.require(layout.texts(writer, entry.key), Texts)
            return [number for number, window in enumerate(texts.windows) if window is None]

        dropped = cached_per_recording(job, ("dropped", writer), self.described, dropped_in, provisional)
        return (_Dropped(entry.id, windows) for entry, windows in zip(self.described, dropped, strict=True))

    def _lost_decisions(self, part: QaPart) -> list[str]:
        """Return the keys of the questions about play that curation has taken out."""
        if part.subset != "decision" or not self.curation.has_losses:
            return []
        pairs = (entry.sample for entry in self._job.workspace.require(layout.qa_block(part.key), QaBlock).entries)
        return [key_of(pair) for pair in pairs if self.curation.has_lost(pair.source, pair.tick)]

    def _earlier_accounts(self, previous: Pack | None) -> Sequence[RecordingAccount]:
        """Return the accounts of the corpus to append to: the last pack, or if that is lost the latest release."""
        workspace, places = self._job.workspace, list[tuple[Manifest, str]]()
        if not self._job.appends:
            return ()
        if previous:
            places.append((previous.manifest, layout.accounts(previous.manifest.accounts)))
        if latest := latest_release(workspace):
            manifest = workspace.require(layout.manifest(latest), Manifest)
            places.append((manifest, f"{layout.release(latest)}/{layout.RECORDINGS}"))
        for manifest, key in places:
            # With other tokens or windows, no shard can stay.
            before, now = (
                (settings.window, settings.cut) for settings in (manifest.settings, self._job.settings.corpus)
            )
            if manifest.tokenizer.id != self.inputs.tokenizer or before != now:
                break
            if accounts := read_accounts(workspace, key, manifest):
                return accounts
        return ()

    def _qa_parts(self) -> list[QaPart]:
        """Return the QA shards, without decisions from other play, which could lie in the wrong split."""
        if self.qa is None or self.qa.play == play_id(self._job, self.entries):
            return self.qa.parts if self.qa else []
        parts = [part for part in self.qa.parts if part.subset == "qa"]
        if not self._job.read_only and len(parts) < len(self.qa.parts):
            _log.warning("the decision questions are from other play, and are left out: run `omnijarvis qa` first")
        return parts
