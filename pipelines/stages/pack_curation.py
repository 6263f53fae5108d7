"""Apply the user's exclusions, edits and corpus.where to what would be packed, in that order."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from ...runtime.spooled import SpooledList
from ...schemas.curation import Edit, Exclusion, Outline, Stretch
from ...schemas.errors import OmnijarvisError, SettingsRefused
from ...schemas.results import WhereCount
from ...schemas.texts import SampleText
from ...transforms.corpus import sharding
from ...transforms.corpus.sharding import ShardInputs, ToPack, sample_key
from ...transforms.curation.edits import fault_of, kinds_in, placed_in
from ...transforms.curation.exclusions import Exclusions, Loss, losses_in
from ...transforms.recordings.names import player_of
from ...workspace import layout
from ...workspace.candidates import plan_tables
from ...workspace.curation.conditions import apply_condition, write_candidates
from ...workspace.curation.files import load_lines
from ...workspace.job import Job
from ...workspace.links import load_links
from ...workspace.recording_cache import cached_per_recording
from ...workspace.samples import assemble_samples, numbered_windows
from .candidates import write_missing

_log = logging.getLogger(__name__)
_WARNINGS = 10


class Curation:
    """`recordings` are those that still have samples. The other attributes tell what the corpus has lost."""

    def __init__(self, job: Job, inputs: ShardInputs, recordings: Sequence[ToPack], known: Iterable[str]) -> None:
        """`known` are the ids of all the workspace's recordings."""
        self._job, self._inputs, self.recordings = job, inputs, recordings
        self._samples, self._steps = Counter[str](), defaultdict[str, dict[str, list[Stretch]]](dict)
        self.warnings, self.candidates, self.where = list[str](), list[str](), None
        if lines := load_lines(job.workspace, Exclusion):
            self._note_unknown(lines, known)
            self._exclude(Exclusions(lines))
        if edits := load_lines(job.workspace, Edit):
            self._edit(list({edit.place: edit for edit in edits}.values()), Exclusions(lines))
        if job.settings.corpus.where:
            self.where = self._select()

    def lost_samples(self, recording: str) -> int:
        return self._samples[recording]

    def lost_ticks(self, recording: str) -> dict[str, int]:
        """Count the ticks that are in no sample now, by the reason."""
        return {reason: sum(step.ticks for step in steps) for reason, steps in self._steps.get(recording, {}).items()}

    def has_lost(self, recording: str, tick: int) -> bool:
        steps = (step for own in self._steps.get(recording, {}).values() for step in own)
        return any(step.first_tick <= tick <= step.last_tick for step in steps)

    @property
    def has_losses(self) -> bool:
        return bool(self._samples)

    def warn(self) -> None:
        for warning in self.warnings[:_WARNINGS]:
            _log.warning("%s", warning)
        if others := self.warnings[_WARNINGS:]:
            _log.warning("%d more exclusions or edits have no effect", len(others))

    def _note_unknown(self, lines: list[Exclusion], known: Iterable[str]) -> None:
        """A mistyped name must not pass for a withdrawn consent that was honoured."""
        names = {line.recording or line.player for line in lines}
        for recording in known:
            names -= {recording, player_of(recording)}
        file = self._job.workspace.locate(layout.EXCLUSIONS)
        self.warnings += [f"{file} names {name}, but no recording or player has that name" for name in sorted(names)]

    def _exclude(self, exclusions: Exclusions) -> None:
        losses = dict[str, Loss]()
        for session in self._sessions_with(lambda recording: bool(exclusions.of(recording))):
            losses |= losses_in(session, exclusions)
        self._drop("excluded", lambda recording: losses.get(recording.id))
        if not self.recordings:
            file = self._job.workspace.locate(layout.EXCLUSIONS)
            raise OmnijarvisError(f"{file} excludes every sample: `omnijarvis exclude --undo` brings some back")

    def _edit(self, edits: list[Edit], exclusions: Exclusions) -> None:
        kinds, by_recording = kinds_in(self._job.settings.corpus), defaultdict[str, list[Edit]](list)
        for edit in edits:
            by_recording[edit.recording].append(edit)
        found = defaultdict[str, list[tuple[int, Edit, SampleText]]](list)
        for session in self._sessions_with(by_recording.__contains__):
            own = [edit for recording in session for edit in by_recording.get(recording, ())]
            for recording, samples in session.items():
                places = ((n, edit, placed_in(sample, edit, kinds)) for n, sample in samples.items() for edit in own)
                found[recording] += [(number, edit, text) for number, edit, text in places if text]

        faults = dict[Edit, str | None]()
        for recording in (recording for recording in self.recordings if found.get(recording.id)):
            numbers = [number for number, _, _ in found[recording.id]]
            samples = assemble_samples(self._job.workspace, self._inputs, recording.only(numbers))
            for (_, edit, text), assembled in zip(found[recording.id], samples, strict=True):
                faults[edit] = faults.get(edit) or fault_of(text, assembled.sample, kinds)

        def edited(recording: ToPack) -> ToPack:
            return replace(
                recording, edits=[(n, text) for n, edit, text in found.get(recording.id, ()) if not faults[edit]]
            )

        self.recordings = SpooledList(ToPack, map(edited, self.recordings))
        for edit in edits:
            is_excluded = exclusions.within(edit.recording, edit.first_tick, edit.last_tick)
            if fault := faults.get(edit, None if is_excluded else "no sample has such a text for just these ticks"):
                place = f"the {edit.kind} for ticks {edit.first_tick} to {edit.last_tick} of {edit.recording}"
                self.warnings.append(f"{self._job.workspace.locate(layout.EDITS)}: {place} is not used: {fault}")

    def _select(self) -> WhereCount:
        job, settings = self._job, self._job.settings.corpus
        shaping = sharding.VERSION, self._inputs
        self.candidates, missing = plan_tables(job.workspace, layout.CANDIDATES, self.recordings, *shaping)
        if missing and job.read_only:
            raise OmnijarvisError("run `omnijarvis pack` first")
        write_missing(job, "pack", "ScoreCandidates", missing, partial(write_candidates, job.workspace, self._inputs))

        count, keys, steps = apply_condition(job.workspace, settings, self.candidates)
        if not count.samples:
            message = f"none of the {count.candidates:,} samples meets corpus.where: choose another condition"
            raise SettingsRefused(f"{message}, or lift it with --set corpus.where=", ["corpus.where"])

        def loss_of(recording: ToPack) -> Loss | None:
            numbers = {number for number in recording.windows if sample_key(recording.id, number) in keys}
            return Loss(numbers, steps.get(recording.id, [])) if numbers else None

        self._drop("outside_where", loss_of)
        return count

    def _drop(self, reason: str, loss_of: Callable[[ToPack], Loss | None]) -> None:
        kept = SpooledList(ToPack)
        for recording in self.recordings:
            if loss := loss_of(recording):
                self._samples[recording.id] += len(loss.samples)
                self._steps[recording.id][reason] = loss.steps
                recording = recording.only([number for number in recording.windows if number not in loss.samples])
            if recording.windows:
                kept.append(recording)
        self.recordings = kept

    def _sessions_with(self, is_named: Callable[[str], bool]) -> Iterator[Mapping[str, Mapping[int, Outline]]]:
        """Yield the samples of each session that has such a recording, by their recordings and their numbers."""
        job, size = self._job, self._inputs.window
        links = load_links(job.workspace)[1] if job.settings.corpus.by_goals else ()
        named = {linked.session for linked in links if is_named(linked.id)}
        sessions = {linked.id: linked.session for linked in links if linked.session in named}
        recordings = [own for own in self.recordings if own.id in sessions or is_named(own.id)]
        recordings.sort(key=lambda own: sessions.get(own.id, own.id))

        def read_outlines(recording: ToPack) -> dict[str, tuple[str, list[list[int]]]]:
            return {
                str(number): (
                    window.purpose.quest.id if window.purpose else "",
                    [[trunk.ticks[0], trunk.ticks[-1], len(trunk.ticks)] for trunk in window.trunks],
                )
                for number, (_, window) in numbered_windows(job.workspace, recording, size).items()
            }

        stored = cached_per_recording(
            job, ("outlines", size), recordings, read_outlines, key_of=attrgetter("texts_key")
        )
        for _, members in groupby(
            zip(recordings, stored, strict=True), key=lambda pair: sessions.get(pair[0].id, pair[0].id)
        ):
            yield {own.id: {n: _outline(own.id, *samples[str(n)]) for n in own.windows} for own, samples in members}


def _outline(recording: str, quest: str, steps: list[list[int]]) -> Outline:
    return Outline(recording, quest, [Stretch(*step) for step in steps])
