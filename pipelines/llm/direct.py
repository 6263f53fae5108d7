"""Send requests one by one, many at a time, and cache each reply as it arrives."""

import logging
import random
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import httpx2
import openai

from ...schemas.llm import Request
from ...transforms.llm.costs import cost_of, worst_usage
from ...transforms.llm.rejections import STAND_INS, Rejection, rejection_of, retry_after
from ...transforms.llm.replies import is_completion, usage_of
from ..job import Job
from .bill import Bill
from .cache import store_reply
from .endpoint import Endpoint
from .ledger import Ledger
from .pacing import Pacer
from .wire import Dialect, client_for, parse_body

_log = logging.getLogger(__name__)
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30.0
# A server that asks for a longer wait than this is as good as down.
_LONGEST_RETRY_AFTER_S = 900.0
# These failures come before a request has left, so it cannot have been billed.
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


class _Miss(NamedTuple):
    rejection: Rejection
    retry_after: float = 0.0


class Sender:
    def __init__(self, job: Job, bill: Bill) -> None:
        self._workspace, self._settings, self._bill = job.workspace, job.settings.llm, bill
        self._endpoint = Endpoint(self._settings)
        self._client = client_for(self._endpoint)
        self._counter = self._endpoint.counter(exact=True)
        self._dialect = Dialect(self._endpoint)
        self._ledger = Ledger(job.workspace, job.run_id, self._settings.budget_usd)
        self._stopping = threading.Event()
        self._pacer = Pacer(self._settings, self._stopping)
        # The first request goes alone, so that a wrong key or model is refused once, not once a connection.
        self._opened = threading.Event()
        self._failures: list[BaseException] = []
        self._lock = threading.Lock()

    def send(self, unanswered: Callable[[], Iterator[Request]], advance: Callable[[int], None]) -> None:
        """Returns with every reply in the cache, or raises after the requests in flight have ended."""
        start, requests = self._bill.answered, unanswered()
        pool = ThreadPoolExecutor(self._settings.concurrency)
        lanes = [pool.submit(self._lane, requests, lane) for lane in range(self._settings.concurrency)]
        try:
            while wait(lanes, timeout=0.2).not_done:
                advance(self._bill.answered - start)
        except KeyboardInterrupt:
            self._stop()
            _log.info("waiting for the replies that are already paid for; Ctrl-C again gives them up")
            wait(lanes)
            raise
        finally:
            pool.shutdown(wait=False)
            self._ledger.close()
        advance(self._bill.answered - start)
        if self._failures:
            raise self._failures[0]

    def _stop(self) -> None:
        self._stopping.set()
        self._opened.set()

    def _lane(self, requests: Iterator[Request], lane: int) -> None:
        try:
            if lane:
                self._opened.wait()
            while not self._stopping.is_set():
                with self._lock:
                    request = next(requests, None)
                if request is None:
                    break
                self._deliver(request)
                self._opened.set()
        except Exception as error:
            # What stopped the run is what to report.
            self._failures.insert(len(self._failures) if self._stopping.is_set() else 0, error)
            self._stop()
        finally:
            self._opened.set()

    def _deliver(self, request: Request) -> None:
        worst = worst_usage(request, self._counter)
        failures, answered_at_first, answered = 0, self._bill.answered, self._bill.answered
        while self._pacer.wait_turn(worst.input + worst.output):
            body = self._dialect.body(self._workspace, request)
            miss = self._attempt(request, body, cost_of(worst, self._endpoint.price))
            if miss is None:
                return
            meaning = miss.rejection.meaning
            if meaning in ("refused", "passing") and self._dialect.give_way(body, miss.rejection.message):
                continue
            if meaning not in ("passing", "rate_limit") or miss.retry_after > _LONGEST_RETRY_AFTER_S:
                raise self._endpoint.failure(miss.rejection)
            self._opened.set()
            # Being rate-limited while others get through is no failure.
            failures += not (meaning == "rate_limit" and self._bill.answered > answered)
            answered = self._bill.answered
            if failures >= self._settings.attempts:
                if answered == answered_at_first:
                    raise self._endpoint.failure(miss.rejection)
                # The server works, but not for this request. The stage fails, though only after the others.
                self._failures.append(self._endpoint.failure(miss.rejection))
                return
            if miss.retry_after or meaning == "rate_limit":
                self._pacer.pause(miss.retry_after or _FIRST_PAUSE_S)
            backoff = min(_FIRST_PAUSE_S * 2 ** min(max(failures - 1, 0), 10), _LONGEST_PAUSE_S)
            self._stopping.wait(miss.retry_after or backoff * random.uniform(0.75, 1))

    def _attempt(self, request: Request, body: dict[str, Any], worst: float) -> _Miss | None:
        """One try, inside a reservation. What may have been billed without a figure is charged the `worst` case."""
        self._ledger.reserve(worst, ahead=True)
        spent = worst
        try:
            if self._stopping.is_set():
                spent = 0.0
                return None
            try:
                # `post` skips the typed layer, which costs more time than the rest and hides the raw reply.
                response = self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
            except openai.APIStatusError as error:
                response, spent = error.response, 0.0
            except openai.APIConnectionError as error:
                if isinstance(error.__cause__, _NEVER_SENT):
                    spent = 0.0
                else:
                    self._bill.add(None, worst, answered=False)
                cause = (
                    f"no answer within {self._settings.timeout_s:g} s"
                    if isinstance(error, openai.APITimeoutError)
                    else error.__cause__
                )
                return _Miss(Rejection("passing", str(cause)))
            reply = parse_body(self._endpoint.redact(response.text))
            if response.is_success and is_completion(reply):
                usage = usage_of(reply)
                spent = cost_of(usage, self._endpoint.price) if usage else worst
                self._bill.add(usage, spent)
                store_reply(self._workspace, self._bill, request.key, request.max_tokens, reply)
                return None
            if response.is_success:
                self._bill.add(None, worst, answered=False)
                return _Miss(Rejection("passing", f"no chat completion in {rejection_of(200, reply).message}"))
            rejection = rejection_of(response.status_code, reply)
            if rejection.meaning == "cut_off":
                self._bill.add(None, spent := worst)
            if stand_in := STAND_INS.get(rejection.meaning):
                store_reply(self._workspace, self._bill, request.key, request.max_tokens, stand_in)
                return None
            return _Miss(rejection, retry_after(response.headers))
        finally:
            self._ledger.settle(worst, spent)
