"""Work out what a run would do. This changes nothing, and fetches nothing but indexes."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import msgspec

from ..llm.estimate import ExpectedPlay, estimate_cost
from ..runtime.spooled import HashedSet, SpooledList
from ..schemas.actions import TICKS_PER_HOUR
from ..schemas.errors import DamagedError, NewerFormatError, OmnijarvisError
from ..schemas.recordings import Catalog, Entry, Listing, Summary
from ..schemas.results import LlmEstimate, PlanResult
from ..sources.lengths import line_guesser
from ..sources.survey import Batch, Survey, survey
from ..transforms.corpus.windows import window_count
from ..transforms.recordings.forecast import forecast
from ..transforms.recordings.names import name_of
from ..transforms.recordings.output_keys import was_tried
from ..transforms.recordings.pending import Pending, Rules, is_resized, resizing_note
from ..transforms.recordings.selection import listing_passes
from ..workspace.catalog import CatalogView, joined
from ..workspace.curation.conditions import foresee_count
from ..workspace.curation.files import load_exclusions
from ..workspace.job import Job
from ..workspace.selection import matching
from ..workspace.tokenizers import current_tokenizer, require_tokenizer
from .runners import check_runner
from .stages.preview import all_play_waits
from .table import STAGES, stages_for

_log = logging.getLogger(__name__)
_NAMED = 5


class _Outlook:
    """This adds up what the batches of a survey tell."""

    def __init__(self, job: Job, found: Survey) -> None:
        self._wanted, self._rules, self._exclusions = job.settings.corpus, found.rules, load_exclusions(job.workspace)
        # This is the file that a recording may lack and still get a model's texts: its log, if the model sees pictures.
        self._may_lack = ("", "log") if job.settings.llm.vision else ("",)
        # The recordings to read, and for each whether its texts are still to be paid for.
        self.new, self.unpaid = SpooledList(Listing), list[bool]()
        # The ids of the ingested recordings that stay as they are.
        self.kept = SpooledList(str)
        self.missing, self.ambiguous, self.counts = SpooledList(str), SpooledList(str), Counter[str]()
        self.catalog = joined(map(self._add, found.batches()))

    def _add(self, batch: Batch) -> Catalog:
        catalog, pending = batch.catalog, batch.pending
        ingested = [entry for _, entry in sorted(catalog.entries.items()) if entry.state == "ingested"]
        # Files of one name and one size are very likely copies. Ingest reads them to be sure.
        distinct = {(new.listing.id, new.listing.size): new.listing for new in pending}.values()
        twins, upgraded = _twins(ingested, pending), [new for new in pending if _is_same_play(new, self._rules)]
        paid_for = twins.keys() | {new.listing.video for new in upgraded}
        lines = {name_of(entry.id): entry.summary.lines for entry in ingested if entry.summary and entry.waiting}
        for listing in (listing for listing in distinct if listing.complete):
            known = lines.get(name_of(listing.id)) if listing.has_both else None
            self.new.append(msgspec.structs.replace(listing, length=known or listing.length))
            self.counts[listing.lacks] += 1
            # Only what the corpus selects gets texts. A new recording's events are not known yet.
            is_wanted = listing_passes(listing, self._wanted) and not self._exclusions.cover(listing.id)
            self.unpaid.append(is_wanted and listing.video not in paid_for and listing.lacks in self._may_lack)
        again = {new.listing.id for new in pending if new.before} - {new.listing.id for new in upgraded}
        self.kept.extend(entry.id for entry in ingested if entry.id not in again and not entry.waiting)
        self.counts["waiting"] += sum(entry.waiting and entry.id not in again for entry in ingested)
        logs = {entry.listing.log for entry in ingested}
        lone = [one for one in batch.chosen.selected if one.log not in logs]
        self.missing.extend(one.missing for one in lone if one.missing and not one.ambiguity)
        self.ambiguous.extend(one.ambiguity for one in lone if one.ambiguity)
        copies = len(pending) - len(distinct) + len(twins)
        moved = sum(entry.listing.video not in batch.chosen.listed for entry in twins.values())
        counted = twins.keys() | {entry.listing.video for entry in catalog.entries.values()}
        self.counts.update(
            pending=len(pending),
            resized=sum(is_resized(new, self._rules.settings) for new in pending),
            listed=catalog.listed - copies,
            selected=len(catalog.entries) + sum(listing.video not in counted for listing in distinct),
            duplicates=len(catalog.duplicates) + copies - moved,
        )
        return catalog


def plan(job: Job) -> PlanResult:
    job = replace(job, read_only=True)
    outlook = _Outlook(job, survey(job))
    check_runner(job, (listing.location for listing in outlook.new))
    seen = SpooledList(Summary, (entry.summary for entry in outlook.catalog.ingested() if entry.summary))
    ahead = forecast(outlook.new, seen, line_guesser(outlook.new), job.settings.ingest.frame_size)
    kept = HashedSet(outlook.kept)
    known = matching(job, (entry for entry in outlook.catalog.entries if entry.id in kept), job.settings.corpus)
    warnings = [*_of_missing_files(outlook.missing), *_of_ambiguous(outlook.ambiguous), *_of_tokenizer(job)]
    if resized := outlook.counts["resized"]:
        warnings.append(resizing_note(resized, job.settings.ingest))
    for warning in warnings:
        _log.warning("%s", warning)
    result = PlanResult(
        up_to_date=not outlook.counts["pending"] and _is_up_to_date(job, outlook.catalog),
        listed=outlook.counts["listed"],
        selected=outlook.counts["selected"],
        duplicates=outlook.counts["duplicates"],
        new_recordings=len(outlook.new),
        logs_alone=outlook.counts["video"],
        videos_alone=outlook.counts["log"],
        waiting=outlook.counts["waiting"],
        incomplete=len(outlook.missing) + len(outlook.ambiguous),
        warnings=warnings,
        hours=round(sum(ahead.ticks) / TICKS_PER_HOUR, 4),
        download_bytes=ahead.download_bytes,
        disk_bytes=ahead.stored_bytes,
        estimated_from="workspace" if ahead.measured else "nominal",
        **_llm_estimate(
            job, SpooledList(Entry, (match.entry for match in known)), compress(ahead.ticks, outlook.unpaid)
        ),
    )
    if job.settings.corpus.where and (count := foresee_count(job.workspace, job.settings.corpus)):
        result.where = count
    return result


def _twins(ingested: list[Entry], pending: list[Pending]) -> dict[str, Entry]:
    """Return the ingested recording that each new video is probably a copy of, going by its name and size."""
    held = {(name_of(entry.id), entry.listing.size): entry for entry in ingested}
    new = {(new.listing.id, new.listing.size): new.listing for new in pending if not new.before}
    return {listing.video: held[likeness] for likeness, listing in new.items() if listing.size and likeness in held}


def _is_same_play(pending: Pending, rules: Rules) -> bool:
    """Tell whether the same files are merely cut by a newer version or at another size, so the replies stay of use."""
    if (before := pending.before) is None or before.key not in rules.stored:
        return False
    return was_tried(before, pending.listing, rules.settings) or is_resized(pending, rules.settings)


def _of_missing_files(missing: Sequence[str]) -> Iterator[str]:
    if missing:
        named = ", ".join(missing[:_NAMED]) + (f" and {len(missing) - _NAMED:,} more" if len(missing) > _NAMED else "")
        yield f"{len(missing):,} of the recordings cannot be ingested, since a file is missing: {named}"


def _of_ambiguous(reasons: Sequence[str]) -> Iterator[str]:
    if reasons:
        yield f"{len(reasons):,} of the videos cannot be ingested, the first because {reasons[0]}"


def _of_tokenizer(job: Job) -> Iterator[str]:
    try:
        if current_tokenizer(job.workspace):
            require_tokenizer(job.workspace, job.settings.ingest.trunk_length)
    except (DamagedError, NewerFormatError):
        raise
    except OmnijarvisError as error:
        yield f"the run would stop after ingest: {error}"


def _is_up_to_date(job: Job, catalog: CatalogView) -> bool:
    try:
        stages = stages_for(job.settings).values()
        if all_play_waits(job, catalog):
            stages = [stage for stage in stages if stage.takes_waiting]
        return all(stage.functions.is_up_to_date(job, catalog) for stage in stages)
    except NewerFormatError:
        raise
    except OmnijarvisError:
        # A stage cannot even plan, so an earlier one has work to do.
        return False


def _llm_estimate(job: Job, ingested: Sequence[Entry], new_ticks: Iterable[int]) -> LlmEstimate:
    trunks = [window_count(ticks, job.settings.ingest.trunk_length) for ticks in new_ticks]
    play = ExpectedPlay(ingested, sum(trunks), sum(window_count(count, job.settings.corpus.window) for count in trunks))
    stages = STAGES.values() if job.settings.llm.active else ()
    return estimate_cost(
        job.settings.llm, [pair for stage in stages for pair in stage.functions.llm_requests(job, play)]
    )
