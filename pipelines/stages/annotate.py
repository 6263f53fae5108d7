"""Write each recording's texts. With a model, that takes one round for the texts and one for their repairs."""

import functools
import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...llm.cache import cached_reply
from ...llm.estimate import ExpectedPlay
from ...llm.exchange import LlmExchange
from ...llm.writers import first_version_writer_id, model_writer, writer_id
from ...runtime.spooled import SpooledList
from ...schemas.llm import Image, OpenBatch, Outbox
from ...schemas.quests import Linked
from ...schemas.results import AnnotateResult
from ...schemas.texts import RULES, Texts, Window, WindowTexts
from ...transforms.corpus.counting import beside, thin_out
from ...transforms.corpus.windows import window_count
from ...transforms.llm.costs import Weighted
from ...transforms.llm.quests import QuestDrafter
from ...transforms.llm.writer import Draft, Writer
from ...transforms.recordings.forecast import typical_window
from ...transforms.text import rules
from ...workspace import layout
from ...workspace.job import Job, Work
from ...workspace.links import load_links, read_cut_play
from ...workspace.prune import InUse, Kept
from ...workspace.selection import corpus_recordings, not_excluded
from ...workspace.stores import Store
from ...workspace.texts import Described, described_windows, text_outcomes, unanswered_requests, without_texts
from ...workspace.trunks import read_windows
from ..rounds import run_in_rounds
from ..table import STAGES
from . import StageFunctions
from .link import cuts_in_use, described_recordings

_log = logging.getLogger(__name__)
STAGE = "annotate"
_OUTCOMES = ("accepted", "repaired", "failed", "dropped_windows")
# Above this share of failed texts, the user must not miss it.
_ALARMING = 0.2
# Up to this many recordings are drafted, and stand for the others.
_SAMPLE = 200
# Play that is not cut yet is taken to cost so many times what its windows would. See docs/benchmarks.md.
_QUESTS_OVER_WINDOWS = 1.3


def _llm_requests(job: Job, play: ExpectedPlay) -> Weighted:
    """Return the requests that failed before, those for ingested play, and typical ones for the play to come."""
    writer = model_writer(job.settings.llm, job.settings.corpus)
    assert writer is not None
    by_goals, play = job.settings.corpus.by_goals, play._replace(ingested=not_excluded(job.workspace, play.ingested))
    known, trunks, windows = _already_cut(job, play) if by_goals else (play.ingested, play.new_trunks, play.new_windows)
    failed = unanswered_requests(job.workspace, writer_id(job.settings), known).values()
    weighted: Weighted = [
        (request, 1) for request in {request.key: request for own in failed for request in own}.values()
    ]
    if windows:
        window, image = typical_window(round(trunks / windows))
        images = [image] * len(window.trunks) if job.settings.llm.vision else []
        weight = windows * (_QUESTS_OVER_WINDOWS if by_goals else 1)
        weighted += [(typical.request, weight) for typical in writer.requests(window, images)]
    return weighted + _waiting_requests(job, writer, known)


def _already_cut(job: Job, play: ExpectedPlay) -> tuple[Sequence[Described], int, int]:
    """Return the recordings that `link` has cut, and the trunks and the windows of all other play."""
    earlier, known = beside(load_links(job.workspace)[1]), SpooledList(Linked)
    trunks, windows = play.new_trunks, play.new_windows
    for entry in play.ingested:
        if (linked := earlier(entry.id)) and linked.key == entry.key:
            known.append(linked)
        else:
            trunks, windows = trunks + entry.trunks, windows + window_count(entry.trunks, job.settings.corpus.window)
    return known, trunks, windows


def _waiting_requests(job: Job, writer: Writer, recordings: Sequence[Described]) -> Weighted:
    workspace = job.workspace
    pending = without_texts(workspace, writer_id(job.settings), recordings)
    sample = thin_out(pending, _SAMPLE)
    draft = functools.partial(drafts_of, workspace, writer, job.settings.corpus.window)
    waiting = (window.waiting for windows in workspace.map(draft, sample) for window in windows)
    requests = {request.key: request for own in waiting for request in own}
    for record in workspace.documents(layout.BATCHES):
        batch = workspace.load(record, OpenBatch)
        requests = {key: request for key, request in requests.items() if not batch or key not in batch.requests}
    return [(request, len(pending) / len(sample)) for request in requests.values()]


def annotate_recording(
    workspace: Store, writer: Writer | None, writer_id: str, former_id: str, size: int, recording: Described
) -> dict[str, int]:
    key = recording.texts_key
    if writer is None:
        texts = Texts(list(map(rules.write_window, described_windows(workspace, recording, size))))
    else:
        former = workspace.load(layout.texts(former_id, key), Texts)
        drafts = drafts_of(workspace, writer, size, recording, former.windows if former else ())
        if waiting := [request for draft in drafts for request in draft.waiting]:
            workspace.save(f"{layout.outbox(STAGE)}/{key}.json", Outbox(waiting))
            return {"requests_to_send": len(waiting)}
        if failed := [request for draft in drafts for request in draft.unanswered]:
            workspace.save(layout.unanswered(writer_id, key), Outbox(failed))
        counts = sum((draft.counts for draft in drafts), Counter[str]())
        texts = Texts([draft.texts for draft in drafts], dict(sorted(counts.items())))
    workspace.save(layout.texts(writer_id, key), texts)
    return {"windows": len(texts.windows), **texts.counts}


def drafts_of(
    workspace: Store, writer: Writer, size: int, recording: Described, former: Sequence[WindowTexts | None] = ()
) -> list[Draft]:
    """Draft each window. `former` has the texts that 1.0.0 stored, whose repairs were paid for."""

    def images(window: Window) -> list[Image]:
        file = layout.trunk_media(recording.key)
        spans = [trunk.observation for trunk in window.trunks if writer.settings.vision]
        return [Image(hashlib.sha256(workspace.read(file, span)).hexdigest(), file, span) for span in spans]

    cached = functools.partial(cached_reply, workspace)
    if isinstance(recording, Linked):
        play = read_cut_play(workspace, recording, recording.cut, for_texts=True)
        return list(map(QuestDrafter(writer, play, size, images, cached).draft, recording.samples))
    windows, stored = read_windows(workspace, recording, size), dict(enumerate(former))
    return [writer.draft(window, images(window), cached, stored.get(window.index)) for window in windows]


def annotate(job: Job) -> AnnotateResult:
    workspace, settings, size = job.workspace, job.settings.llm, job.settings.corpus.window
    entries, folder = described_recordings(job, corpus_recordings(job)), writer_id(job.settings)
    writer, done = model_writer(settings, job.settings.corpus), set[int]()
    draft = functools.partial(
        annotate_recording, workspace, writer, folder, first_version_writer_id(job.settings), size
    )

    def output(entry: Described) -> str:
        return layout.texts(folder, entry.texts_key)

    _warn_of_empty_fields(job, writer)
    with LlmExchange(job, STAGE) as exchange:
        exchange.expect(sum(window_count(entry.trunks, size) for entry in entries))
        exchange.collect_earlier_replies()
        while pending := without_texts(workspace, folder, entries) or (
            _newly_answered(workspace, exchange, folder, entries) if writer else []
        ):
            kind, seconds = type(pending[0]), sum(entry.trunks for entry in pending) * (0.003 if writer else 0.001)
            run_in_rounds(job, exchange, Work(STAGE, "WriteTexts", "recordings", kind, pending, draft, output, seconds))
            done |= {hash(entry.texts_key) for entry in pending}
    name = settings.model if writer else RULES
    result = AnnotateResult(done=len(done), reused=len(entries) - len(done), writer=name, **exchange.spending())
    return _with_outcomes(result, text_outcomes(job, folder, entries)) if writer else result


def _warn_of_empty_fields(job: Job, writer: Writer | None) -> None:
    asked = [kind.name for kind in writer.fields] if writer else []
    unasked = [name for name in job.settings.corpus.own_fields if name not in asked]
    if unasked and not job.workspace.names(layout.IMPORTED):
        advice = f"give a model and put {unasked[0]}.md into the folder llm.prompts, or use `omnijarvis import`"
        _log.warning("nothing writes the field %s: %s", unasked[0], advice)


def _newly_answered(
    workspace: Store, exchange: LlmExchange, folder: str, entries: Sequence[Described]
) -> list[Described]:
    """Send again what failed in earlier runs. Return the recordings that got a reply, and drop their texts."""
    answered = exchange.newly_answered(unanswered_requests(workspace, folder, entries))
    # The texts go first: without the list of what they lack, they would pass for final.
    workspace.delete(*(layout.texts(folder, key) for key in answered))
    workspace.delete(*(layout.unanswered(folder, key) for key in answered))
    return [entry for entry in entries if entry.texts_key in answered] if answered else []


def _with_outcomes(result: AnnotateResult, counts: Counter[str]) -> AnnotateResult:
    failed, total = counts["failed"], counts["accepted"] + counts["repaired"] + counts["failed"]
    if failed > _ALARMING * total:
        _log.warning("%d of the model's %d texts failed even after a repair: is it strong enough?", failed, total)
    result.texts, result.unanswered = {name: counts[name] for name in _OUTCOMES}, counts["unanswered"]
    result.faults = {name.removeprefix("fault_"): n for name, n in counts.most_common() if name.startswith("fault_")}
    return result


def upgrade_texts(job: Job) -> None:
    """If 1.0.0 has written all the texts, make them again from the cache, so that `pack` can follow as it did then."""
    if job.workspace.names(layout.text_folder(older := first_version_writer_id(job.settings))):
        entries = not_excluded(job.workspace, corpus_recordings(job))
        missing = without_texts(job.workspace, writer_id(job.settings), entries)
        if missing and not without_texts(job.workspace, older, missing):
            _log.info("the texts are those of an older omnijarvis, so they are checked again")
            STAGES[STAGE].run(replace(job, may_spend=False))


def _outputs_in_use(job: Job, kept: Kept) -> list[InUse]:
    # A model's texts from 1.0.0 hold repairs that the cache alone may not give back.
    writers = {writer_id(job.settings), *[first_version_writer_id(job.settings)] * job.settings.llm.active}
    return [InUse(layout.TEXTS, kept.recording_keys | cuts_in_use(job), writers)]


FUNCTIONS = StageFunctions(annotate, outputs_in_use=_outputs_in_use, llm_requests=_llm_requests)
