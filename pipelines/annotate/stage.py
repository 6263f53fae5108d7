"""Draft in Beam, send what the drafts wait for, and draft again: once for the texts, once for their repairs."""

import functools
import logging
from collections import Counter
from collections.abc import Callable, Iterator

from ...schemas.errors import OmnijarvisError
from ...schemas.llm import Outbox, Request
from ...schemas.recordings import Entry
from ...schemas.texts import RULES, Texts
from ...transforms.counting import summed
from .. import layout
from ..catalog import lacking
from ..job import Job, Result
from ..llm.endpoint import Endpoint
from ..llm.ledger import Bill
from ..notes import noted
from ..progress import progress_bar
from ..runner import Work, run_each
from ..selection import corpus_recordings
from ..stores import Store
from .drafting import annotate_recording
from .writers import model_writer, writer_id

_log = logging.getLogger(__name__)
_OUTCOMES = ("accepted", "repaired", "failed", "dropped_windows")
# Above this share of failed texts, the user must not miss it.
_ALARMING = 0.2


def annotate(job: Job) -> Result:
    workspace, settings = job.workspace, job.settings.llm
    entries, folder, bill = corpus_recordings(job), writer_id(job.settings), Bill()
    with workspace.lease("annotate"):
        pending = lacking(workspace, entries, functools.partial(layout.texts, folder))
        try:
            _write(job, folder, pending, bill)
        except OmnijarvisError as error:
            error.details |= _spending(job, bill)
            raise
    result = {"done": len(pending), "reused": len(entries) - len(pending), **_spending(job, bill)}
    if not settings.active:
        return result | {"writer": RULES}
    return result | {"writer": settings.model} | _outcomes(workspace, folder, entries)


def _write(job: Job, folder: str, pending: list[Entry], bill: Bill) -> None:
    workspace, writer = job.workspace, model_writer(job.settings.llm)
    if workspace.names(layout.BATCHES):
        _collect_batches(job, bill)
    draft = functools.partial(annotate_recording, workspace, writer, folder, job.settings.corpus.window)
    send = functools.cache(lambda: _sender(job, bill))
    while pending:
        workspace.clear(layout.OUTBOX)
        bill.cached.clear()
        items = {layout.texts(folder, entry.key): entry for entry in pending}
        seconds = sum(entry.trunks for entry in pending) * (0.003 if writer else 0.001)
        run_each(job, Work("annotate", "recordings", draft, items, seconds, or_in=layout.OUTBOX))
        pending = lacking(workspace, pending, functools.partial(layout.texts, folder))
        if pending:
            unanswered = functools.partial(_unanswered, workspace, pending, bill)
            with progress_bar("ask the model", sum(1 for _ in unanswered()), "requests") as advance:
                send()(unanswered, advance)
    workspace.clear(layout.OUTBOX)


def _sender(job: Job, bill: Bill) -> Callable[[Callable[[], Iterator[Request]], Callable[[int], None]], None]:
    # Importing the SDK takes a second, and it needs a key: a run that finds all in the cache is spared both.
    from ..llm.batches import Batcher
    from ..llm.direct import Sender

    return (Batcher if job.settings.llm.batch else Sender)(job, bill).send


def _collect_batches(job: Job, bill: Bill) -> None:
    """They are paid for, whether or not this run uses --batch."""
    if not job.settings.llm.active:
        _log.warning("batches are still open: annotate with their model to collect them before they are deleted")
        return
    from ..llm.batches import Batcher

    _log.info("waiting for the batches of an earlier run")
    Batcher(job, bill).collect(lambda _: None)


def _unanswered(workspace: Store, entries: list[Entry], bill: Bill) -> Iterator[Request]:
    """Each once: windows with the same history share their memory's request. Drafting has looked into the cache."""
    seen = set(bill.cached)
    for outbox in workspace.overlap(lambda entry: workspace.require(layout.outbox(entry.key), Outbox), entries):
        for request in outbox.requests:
            if (key := request.key) not in seen:
                seen.add(key)
                yield request


def _spending(job: Job, bill: Bill) -> Result:
    counts = {name: bill.counts[name] for name in ("llm_requests", "input_tokens", "output_tokens", "unmetered")}
    return counts | {"cost_usd": Endpoint(job.settings.llm).dollars(bill.dollars) if any(counts.values()) else 0.0}


def text_outcomes(workspace: Store, folder: str, entries: list[Entry]) -> Counter[str]:
    """What became of a model's texts at the check."""

    def counts_of(entry: Entry) -> dict[str, int]:
        return workspace.require(layout.texts(folder, entry.key), Texts).counts

    return summed(noted(workspace, ("outcomes", folder), entries, counts_of))


def _outcomes(workspace: Store, folder: str, entries: list[Entry]) -> Result:
    """Of all the corpus's texts, not only this run's."""
    counts = text_outcomes(workspace, folder, entries)
    total = counts["accepted"] + counts["repaired"] + counts["failed"]
    if counts["failed"] > _ALARMING * total:
        _log.warning(
            "%d of the model's %d texts failed even after a repair: is it strong enough?", counts["failed"], total
        )
    faults = {name.removeprefix("fault_"): count for name, count in counts.most_common() if name.startswith("fault_")}
    return {"texts": {name: counts[name] for name in _OUTCOMES}, "faults": faults}
