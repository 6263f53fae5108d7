"""Format the counts, prices and lines that several summaries share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...schemas.result import Result
from ...schemas.results import RecordingCounts, Spending
from ...transforms.report.wording import duration

Lines = Iterator[str]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {reason}" for reason, number in counts.items()) or "none"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "an unknown price (see the llm.prices setting)"
    return f"${amount:,.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def holdings(result: RecordingCounts) -> Lines:
    play = f"{duration(result.hours)} in {count(result.trunks, 'trunk')}"
    yield f"{result.ingested:,} of {count(result.listed, 'recording')}: {play}"
    if result.waiting:
        yield f"{result.waiting:,} of them from the log alone: that play waits for its video, and is in no shard"
    if result.videos_alone:
        yield f"{result.videos_alone:,} of them from the video alone, with no actions or events"
    if result.quarantined:
        yield f"{result.quarantined:,} quarantined ({reasons(result.faults)})"
    if result.duplicates:
        yield f"{count(result.duplicates, 'duplicate')} skipped"


Summaries = dict[type[Result], Callable[[Any], Iterable[str]]]


def spending_line(result: Spending) -> str:
    return f"{count(result.llm_requests or 0, 'request')} for {dollars(result.cost_usd)}"
