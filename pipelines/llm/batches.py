"""Send requests through the Batch API, at half the price. Each batch is on record before it exists."""

import logging
import math
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import httpx2
import msgspec
import openai
from msgspec.structs import replace
from openai.types import Batch

from ...schemas.errors import OmnijarvisError
from ...schemas.llm import Limits, OpenBatch, Request
from ...transforms.llm.costs import cost_of, discounted, worst_usage
from ...transforms.llm.rejections import STAND_INS, Rejection, rejection_of
from ...transforms.llm.replies import is_completion, usage_of
from .. import layout
from ..job import Job
from .bill import Bill
from .cache import store_reply
from .endpoint import Endpoint
from .ledger import Ledger
from .wire import Dialect, client_for, parse_body

_log = logging.getLogger(__name__)
# The service's limit on an input file. Its limit on requests is the default of `llm.batch_requests`.
MAX_FILE_BYTES = 200_000_000
_ENDED = ("completed", "expired", "cancelled", "failed")
_FIRST_POLL_S, _LONGEST_POLL_S = 0.25, 60.0
# So many turns in a row may bring no reply.
_PATIENCE = 3
_WORTH_ANOTHER_TURN = ("passing", "rate_limit", "queue_full")


class Batcher:
    def __init__(self, job: Job, bill: Bill) -> None:
        self._job, self._workspace, self._bill = job, job.workspace, bill
        self._endpoint = Endpoint(job.settings.llm)
        # Reading and uploading are free, so the SDK may retry them.
        self._client = client_for(self._endpoint, retries=job.settings.llm.attempts - 1)
        self._dialect = Dialect(self._endpoint, standard=True)

    def send(self, unanswered: Callable[[], Iterator[Request]], advance: Callable[[int], None]) -> None:
        """Submit what is `unanswered`, wait, and submit what is then left, until nothing is."""
        start, idle_turns, room = self._bill.answered, 0, math.inf
        while submitted := self._submit_all(unanswered(), room):
            before = self._bill.answered
            setbacks = self.collect(lambda done: advance(self._bill.answered - start + done))
            for setback in setbacks:
                if setback.meaning not in _WORTH_ANOTHER_TURN:
                    raise self._endpoint.failure(setback)
            answered, room = self._bill.answered - before, 1.25 * room
            # An account's queue holds so many tokens, which no request can ask for. What fits is found by trying.
            if full := any(setback.meaning == "queue_full" for setback in setbacks):
                room = answered or max(min(submitted, self._job.settings.llm.batch_requests) // 2, 1)
                _log.info("the account's queue is full, so %d requests are submitted at a time", room)
            idle_turns = 0 if answered else idle_turns + (not full or submitted == 1)
            if idle_turns == _PATIENCE:
                raise self._endpoint.failure(setbacks[0] if setbacks else Rejection("passing", "batches end empty"))

    def _submit_all(self, requests: Iterator[Request], room: float) -> int:
        """Up to `room`, and as many as the budget can bear. What they do not cost is left for the next turn."""
        price, counter = discounted(self._endpoint.price), self._endpoint.counter(exact=True)
        budget = self._ledger()
        left, count = budget.left(), 0
        limits: dict[str, Limits] = {}
        with tempfile.TemporaryFile() as file:
            for request in requests:
                worst = cost_of(worst_usage(request, counter), price)
                if worst > max(left, 0) or count >= room:
                    if not count:
                        raise budget.exhausted(worst)
                    break
                body = self._dialect.body(self._workspace, request)
                entry = {"custom_id": request.key, "method": "POST", "url": "/v1/chat/completions", "body": body}
                line = msgspec.json.encode(entry) + b"\n"
                if limits and (
                    len(limits) == self._job.settings.llm.batch_requests or file.tell() + len(line) > MAX_FILE_BYTES
                ):
                    self._submit(file, limits)
                    limits = {}
                file.write(line)
                limits[request.key] = Limits(request.max_tokens, worst)
                left, count = left - worst, count + 1
            if limits:
                self._submit(file, limits)
        return count

    def _ledger(self) -> Ledger:
        return Ledger(self._workspace, self._job.run_id, self._job.settings.llm.budget_usd)

    def _submit(self, file: IO[bytes], limits: dict[str, Limits]) -> None:
        """Leaves `file` empty."""
        file.seek(0)
        with self._talking():
            upload = self._client.files.create(file=("requests.jsonl", file), purpose="batch")
        file.seek(0)
        file.truncate()
        ledger, price = self._ledger(), discounted(self._endpoint.price)
        record = OpenBatch(self._job.run_id, ledger.account, self._endpoint.base_url, price, limits, upload.id)
        self._workspace.save(layout.open_batch(self._bill.stage, record.account), record)
        ledger.reserve(sum(limit.worst_cost for limit in limits.values()))
        try:
            # A blind retry could make two batches. Without an answer, `collect` looks for it by its file.
            batch = self._client.with_options(max_retries=0).batches.create(
                input_file_id=upload.id, endpoint="/v1/chat/completions", completion_window="24h"
            )
        except (openai.APIConnectionError, openai.APIStatusError) as error:
            if (rejection := _rejection(error)).meaning not in _WORTH_ANOTHER_TURN:
                self._close(record, 0.0)
                raise self._endpoint.failure(rejection) from None
            _log.warning("a batch may not have been created: %s", self._endpoint.redact(rejection.message))
            time.sleep(1)
        else:
            self._workspace.save(
                layout.open_batch(self._bill.stage, record.account), replace(record, batch_id=batch.id)
            )
            _log.info("batch %s has %d requests; if you stop now, the next run picks it up", batch.id, len(limits))

    def collect(self, advance: Callable[[int], None]) -> list[Rejection]:
        """Wait for every batch on record, and cache its replies. Tells what kept others from being answered."""
        waiting = dict(self._on_record())
        setbacks: list[Rejection] = []
        pause = _FIRST_POLL_S
        while waiting:
            done = 0
            for batch_id, record in list(waiting.items()):
                with self._talking(record):
                    batch = self._client.batches.retrieve(batch_id)
                    if batch.status in _ENDED:
                        setbacks += self._harvest(batch, waiting.pop(batch_id))
                    elif batch.request_counts:
                        done += batch.request_counts.completed
            advance(done)
            time.sleep(pause if waiting else 0)
            pause = min(1.5 * pause, _LONGEST_POLL_S)
        return setbacks

    def _on_record(self) -> Iterator[tuple[str, OpenBatch]]:
        names = self._workspace.names(layout.BATCHES)
        for name in sorted(name for name in names if name.startswith(f"{self._bill.stage}-")):
            record = self._workspace.require(f"{layout.BATCHES}/{name}", OpenBatch)
            if record.base_url != self._endpoint.base_url:
                raise OmnijarvisError(
                    f"a batch at {record.base_url} is still open: run with that base URL to collect it, or give it up "
                    f"by deleting {self._workspace.locate(layout.open_batch(self._bill.stage, record.account))}"
                )
            with self._talking():
                ours = (one.id for one in self._batches() if one.input_file_id == record.file_id)
                batch_id = record.batch_id or next(ours, None)
            if batch_id:
                yield batch_id, record
            else:
                self._close(record, 0.0)

    def _batches(self) -> Iterator[Batch]:
        yield from self._client.batches.list(limit=100)

    def _harvest(self, batch: Batch, record: OpenBatch) -> list[Rejection]:
        """An expired or cancelled batch has billed output too. Doing this twice changes nothing."""
        setbacks = {_setback(batch)} if batch.status != "completed" else set()
        charges, replies = [], []
        for entry in self._entries(filter(None, (batch.output_file_id, batch.error_file_id))):
            limit, response = record.requests.get(entry.get("custom_id", "")), entry.get("response") or {}
            if limit is None or not response:
                continue
            body, status = response.get("body"), response.get("status_code", 200)
            if status == 200 and is_completion(body):
                usage = usage_of(body)
                charges.append((usage, cost_of(usage, record.price) if usage else limit.worst_cost))
                replies.append((entry["custom_id"], limit.max_tokens, body))
            elif stand_in := STAND_INS.get((rejection := rejection_of(status, body)).meaning):
                charges += [(None, limit.worst_cost)] if rejection.meaning == "cut_off" else []
                replies.append((entry["custom_id"], limit.max_tokens, stand_in))
            elif rejection.meaning not in {setback.meaning for setback in setbacks}:
                setbacks.add(rejection)
        self._workspace.for_each(lambda one: store_reply(self._workspace, self._bill, *one), replies)
        for usage, dollars in charges:
            self._bill.add(usage, dollars)
        self._close(record, sum(dollars for _, dollars in charges))
        return sorted(setbacks)

    def _entries(self, file_ids: Iterable[str]) -> Iterator[dict[str, Any]]:
        for file_id in file_ids:
            # Split as bytes: text may hold line separators that JSON does not escape.
            for line in self._client.files.content(file_id).content.splitlines():
                if isinstance(entry := parse_body(self._endpoint.redact(line.decode(errors="replace"))), dict):
                    yield entry

    def _close(self, record: OpenBatch, spent: float) -> None:
        Ledger(self._workspace, record.run_id, None, record.account).close(spent)
        self._workspace.delete(layout.open_batch(self._bill.stage, record.account))
        with suppress(openai.OpenAIError):
            self._client.with_options(max_retries=0).files.delete(record.file_id)

    @contextmanager
    def _talking(self, record: OpenBatch | None = None) -> Iterator[None]:
        try:
            yield
        except openai.NotFoundError:
            if record is None:
                raise OmnijarvisError(f"{self._endpoint.base_url} has no Batch API: run with --no-batch") from None
            raise OmnijarvisError(
                f"batch {record.batch_id} or its output is gone, or belongs to another key. To pay for its requests "
                f"again, delete {self._workspace.locate(layout.open_batch(self._bill.stage, record.account))}"
            ) from None
        except (openai.APIConnectionError, openai.APIStatusError, httpx2.HTTPError) as error:
            raise self._endpoint.failure(_rejection(error)) from None


def _rejection(error: Exception) -> Rejection:
    if isinstance(error, openai.APIStatusError):
        return rejection_of(error.status_code, error.body)
    return Rejection("passing", str(error.__cause__ or error))


def _setback(batch: Batch) -> Rejection:
    errors = (batch.errors.data if batch.errors else None) or []
    said = f"batch {batch.id} {batch.status}" + (f": {errors[0].message}" if errors else "")
    if batch.status == "failed":
        return Rejection(rejection_of(400, {"code": errors[0].code if errors else None}).meaning, said)
    # Whoever cancels a batch wants the spending to stop.
    return Rejection("passing" if batch.status == "expired" else "refused", said)
