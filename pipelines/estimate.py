"""What a run's LLM requests will come to."""

from collections.abc import Sequence

from ..schemas.recordings import Entry
from ..transforms.llm.costs import cost_of, discounted, likely_usage, worst_usage
from ..transforms.llm.replies import Usage
from ..transforms.windows import window_count
from .annotate.estimate import text_requests
from .annotate.writers import model_writer
from .job import Job, Result
from .llm.endpoint import Endpoint
from .qa.estimate import qa_requests


def estimate(job: Job, ingested: list[Entry], new_ticks: Sequence[int]) -> Result:
    """`new_ticks` is the forecast for each recording that is yet to be ingested."""
    writer, endpoint = model_writer(job.settings.llm), Endpoint(job.settings.llm)
    if writer is None:
        return {"llm_requests": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0.0, "cost_usd_max": 0.0}
    trunks = [window_count(ticks, job.settings.ingest.trunk_length) for ticks in new_ticks]
    windows = sum(window_count(count, job.settings.corpus.window) for count in trunks)
    weighted = text_requests(job, writer, ingested, sum(trunks), windows) + qa_requests(job, ingested, windows)
    counter = endpoint.counter()
    price = discounted(endpoint.price) if job.settings.llm.batch else endpoint.price
    likely = [(likely_usage(request, counter), weight) for request, weight in weighted]
    worst = [(worst_usage(request, counter), weight) for request, weight in weighted]
    # A repair repeats its request, and adds the reply with the complaints about it. Plain text gets none.
    repairs = [
        (Usage(longer := usage.input + 2 * usage.output, usage.output, longer), weight)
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
