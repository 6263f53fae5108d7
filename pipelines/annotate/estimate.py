"""What a run will ask of a model, before anything is sent."""

import functools
from collections.abc import Sequence

from ...schemas.llm import OpenBatch, Request
from ...schemas.recordings import Entry
from ...transforms.forecast import typical_window
from ...transforms.llm.costs import cost_of, discounted, likely_usage, worst_usage
from ...transforms.llm.writer import Writer
from ...transforms.windows import window_count
from .. import layout
from ..catalog import lacking
from ..job import Job, Result
from ..llm.endpoint import Endpoint
from ..qa.estimate import qa_requests
from .drafting import drafts_of
from .writers import model_writer, writer_id

# Up to this many recordings are drafted, and stand for the others.
_SAMPLE = 200


def estimate(job: Job, ingested: list[Entry], new_ticks: Sequence[int]) -> Result:
    """`new_ticks` is the forecast for each recording that is yet to be ingested."""
    writer, endpoint = model_writer(job.settings.llm), Endpoint(job.settings.llm)
    if writer is None:
        return {"llm_requests": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0.0, "cost_usd_max": 0.0}
    trunks = [window_count(ticks, job.settings.ingest.trunk_length) for ticks in new_ticks]
    windows = sum(window_count(count, job.settings.corpus.window) for count in trunks)
    weighted = _known(job, writer, ingested) + _forecast(job, writer, sum(trunks), windows)
    weighted += qa_requests(job, ingested, windows)
    counter = endpoint.counter()
    price = discounted(endpoint.price) if job.settings.llm.batch else endpoint.price
    likely = [(likely_usage(request, counter), weight) for request, weight in weighted]
    worst = [(worst_usage(request, counter), weight) for request, weight in weighted]
    # A repair repeats its request, and adds the reply with the complaints about it.
    repairs = [
        (usage._replace(input=usage.input + 2 * usage.output), weight)
        for (request, _), (usage, weight) in zip(weighted, worst, strict=True)
        if request.schema
    ]
    return {
        "llm_requests": round(sum(weight for _, weight in weighted)),
        "input_tokens": round(sum(usage.input * weight for usage, weight in likely)),
        "output_tokens": round(sum(usage.output * weight for usage, weight in likely)),
        "token_counts": counter.method,
        "cost_usd": endpoint.dollars(sum(cost_of(usage, price) * weight for usage, weight in likely)),
        "cost_usd_max": endpoint.dollars(sum(cost_of(usage, price) * weight for usage, weight in worst + repairs)),
        "budget_usd": job.settings.llm.budget_usd,
    }


def _known(job: Job, writer: Writer, ingested: list[Entry]) -> list[tuple[Request, float]]:
    workspace = job.workspace
    pending = lacking(workspace, ingested, functools.partial(layout.texts, writer_id(job.settings)))
    sample = pending[:: -(-len(pending) // _SAMPLE) or 1]
    requests = {
        request.key: request
        for drafts in workspace.overlap(
            functools.partial(drafts_of, workspace, writer, job.settings.corpus.window), sample
        )
        for draft in drafts
        for request in draft.waiting
    }
    for name in workspace.names(layout.BATCHES):
        batch = workspace.load(f"{layout.BATCHES}/{name}", OpenBatch)
        requests = {key: request for key, request in requests.items() if not batch or key not in batch.requests}
    return [(request, len(pending) / len(sample)) for request in requests.values()]


def _forecast(job: Job, writer: Writer, trunks: int, windows: int) -> list[tuple[Request, float]]:
    if not windows:
        return []
    window, image = typical_window(round(trunks / windows))
    images = [image] * len(window.trunks) if job.settings.llm.vision else []
    return [(question.request, windows) for question in writer.questions(window, images)]
