"""Have each recording's texts written. With a model, that takes one round for the texts and one for their repairs."""

import functools
import logging
from collections import Counter

from ...schemas.recordings import Entry
from ...schemas.texts import RULES, Texts
from ...transforms.counting import summed
from .. import layout
from ..catalog import lacking
from ..job import Job, Result
from ..llm.rounds import LlmExchange
from ..notes import noted
from ..runner import Work
from ..selection import corpus_recordings
from ..stores import Store
from .drafting import STAGE, annotate_recording
from .writers import model_writer, writer_id

_log = logging.getLogger(__name__)
_OUTCOMES = ("accepted", "repaired", "failed", "dropped_windows")
# Above this share of failed texts, the user must not miss it.
_ALARMING = 0.2


def annotate(job: Job) -> Result:
    workspace, settings = job.workspace, job.settings.llm
    entries, folder, writer = corpus_recordings(job), writer_id(job.settings), model_writer(settings)
    with workspace.lease(STAGE), LlmExchange(job, STAGE) as exchange:
        pending = lacking(workspace, entries, functools.partial(layout.texts, folder))
        exchange.collect_batches()
        draft = functools.partial(annotate_recording, workspace, writer, folder, job.settings.corpus.window)
        items = {layout.texts(folder, entry.key): entry for entry in pending}
        seconds = sum(entry.trunks for entry in pending) * (0.003 if writer else 0.001)
        exchange.settle(Work(STAGE, "recordings", draft, items, seconds))
    result = {"done": len(pending), "reused": len(entries) - len(pending), **exchange.spending()}
    if not settings.active:
        return result | {"writer": RULES}
    return result | {"writer": settings.model} | _outcomes(workspace, folder, entries)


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
