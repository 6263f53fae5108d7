"""Draft in Beam, send what the drafts wait for, and draft again, until nothing waits."""

import functools
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ...schemas.errors import OmnijarvisError
from ...schemas.llm import Outbox, Reply, Request
from .. import layout
from ..job import Job, Result
from ..progress import progress_bar
from ..runner import Work, run_each
from .bill import Bill
from .cache import cached_reply
from .endpoint import Endpoint

_log = logging.getLogger(__name__)
Unanswered = Callable[[], Iterator[Request]]


class LlmExchange:
    """One stage's dealings with the model. Each stage has its own outbox and batches, so two may run at once."""

    def __init__(self, job: Job, stage: str) -> None:
        self._job, self._workspace, self.bill = job, job.workspace, Bill(stage)

    def collect_batches(self) -> None:
        """Those of an earlier run are paid for, whether or not this one uses --batch."""
        if not any(name.startswith(f"{self.bill.stage}-") for name in self._workspace.names(layout.BATCHES)):
            return
        if not self._job.settings.llm.active:
            _log.warning("batches are still open: run `%s` with their model to collect them in time", self.bill.stage)
            return
        from .batches import Batcher

        _log.info("waiting for the batches of an earlier run")
        Batcher(self._job, self.bill).collect(lambda _: None)

    def settle(self, work: Work[Any]) -> None:
        """For each item, `work` writes its output, or else an Outbox of the same name into the stage's outbox."""
        workspace, outbox, items = self._workspace, layout.outbox(self.bill.stage), dict(work.items)
        while items:
            workspace.clear(outbox)
            run_each(self._job, replace(work, items=items, or_in=outbox))
            written = workspace.names(next(iter(items)).rpartition("/")[0])
            items = {key: item for key, item in items.items() if key.rpartition("/")[2] not in written}
            keys = [f"{outbox}/{key.rpartition('/')[2]}" for key in items]
            self._send(functools.partial(self._in_outboxes, keys))
        workspace.clear(outbox)

    def _in_outboxes(self, keys: list[str]) -> Iterator[Request]:
        for outbox in self._workspace.overlap(lambda key: self._workspace.require(key, Outbox), keys):
            yield from outbox.requests

    def replies(self, requests: list[Request]) -> list[Reply]:
        """From the cache as far as it has them."""
        look_up = functools.partial(cached_reply, self._workspace)
        replies = dict(enumerate(self._workspace.overlap(look_up, requests)))
        missing = {number: requests[number] for number, reply in replies.items() if reply is None}
        self._send(lambda: iter(missing.values()))
        replies |= zip(missing, self._workspace.overlap(look_up, missing.values()), strict=True)
        return [reply for reply in replies.values() if reply is not None]

    def _send(self, wanted: Unanswered) -> None:
        """None of `wanted` was in the cache."""

        def unanswered() -> Iterator[Request]:
            # Each once: windows with the same history share their memory's request.
            seen = set(self.bill.cached)
            for request in wanted():
                if (key := request.key) not in seen:
                    seen.add(key)
                    yield request

        self.bill.cached.clear()
        if total := sum(1 for _ in unanswered()):
            with progress_bar("ask the model", total, "requests") as advance:
                self._sender(unanswered, advance)

    @functools.cached_property
    def _sender(self) -> Callable[[Unanswered, Callable[[int], None]], None]:
        # Importing the SDK takes a second, and it needs a key: a run that finds all in the cache is spared both.
        from .batches import Batcher
        from .direct import Sender

        return (Batcher if self._job.settings.llm.batch else Sender)(self._job, self.bill).send

    def spending(self) -> Result:
        counts = {
            name: self.bill.counts[name] for name in ("llm_requests", "input_tokens", "output_tokens", "unmetered")
        }
        cost = Endpoint(self._job.settings.llm).dollars(self.bill.dollars) if any(counts.values()) else 0.0
        return counts | {"cost_usd": cost}

    def __enter__(self) -> "LlmExchange":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        """What was spent before a failure must still be told."""
        if isinstance(error, OmnijarvisError):
            error.details |= self.spending()
