"""A run's spending, kept in the workspace so that its cap holds across processes, crashes and retries."""

import math
import threading
import uuid
from collections import Counter

from ...schemas.errors import BudgetError
from ...schemas.llm import Account
from ...schemas.stored import fingerprint
from ...transforms.llm.replies import Usage
from .. import layout
from ..workspace import Workspace


class Ledger:
    """One account of a run. Each has its own file and one writer, so no lock between processes is needed."""

    def __init__(self, workspace: Workspace, run_id: str, cap: float | None, account: str | None = None) -> None:
        self.account = account or uuid.uuid4().hex
        self._workspace = workspace
        self._run_id = run_id
        self._folder = layout.ledger(fingerprint(run_id))
        self._cap = math.inf if cap is None else cap
        self._spent = 0.0
        self._held: list[float] = []
        self._changed = threading.Condition()

    def left(self) -> float:
        if self._cap == math.inf:
            return math.inf
        names = self._workspace.names(self._folder) - {f"{self.account}.json"}
        others = [self._workspace.require(f"{self._folder}/{name}", Account) for name in names]
        return self._cap - sum(one.spent + one.reserved for one in others) - self._spent - sum(self._held)

    def reserve(self, dollars: float) -> None:
        """Call before sending. Waits while this account's open requests may yet make room."""
        with self._changed:
            while dollars and dollars > self.left():
                if not self._held:
                    raise self.exhausted(dollars)
                self._changed.wait()
            self._held.append(dollars)
            if not dollars:
                return
            try:
                # Write, then look again: of two processes that race, at least one sees the other.
                self.save()
                if self.left() < -1e-12:
                    raise self.exhausted(dollars)
            except BaseException:
                self.settle(dollars, 0.0)
                raise

    def settle(self, reserved: float, spent: float) -> None:
        """The file may lag, since it holds the worst case until it is next saved."""
        with self._changed:
            self._held.remove(reserved)
            self._spent += spent
            self._changed.notify_all()

    def close(self, spent: float | None = None) -> None:
        """`spent` is the final figure of an account that another process opened."""
        with self._changed:
            if spent is not None:
                self._spent, self._held = spent, []
            if self._spent or self._workspace.exists(self._file):
                self.save()

    def save(self) -> None:
        self._workspace.save(self._file, Account(self._run_id, self._spent, sum(self._held)))

    def exhausted(self, needed: float) -> BudgetError:
        return BudgetError(
            f"the budget of ${self._cap:g} is used up: ${max(self.left(), 0):.4f} is left, and the next request could "
            f"cost ${needed:.4f}. What was paid for is kept, so a new run goes on from here"
        )

    @property
    def _file(self) -> str:
        return f"{self._folder}/{self.account}.json"


class Bill:
    """What one command used, for its report."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.dollars = 0.0
        self._lock = threading.Lock()

    @property
    def answered(self) -> int:
        return self.counts["llm_requests"]

    def add(self, usage: Usage | None, dollars: float, *, answered: bool = True) -> None:
        """Without `usage`, `dollars` is the worst case."""
        with self._lock:
            self.dollars += dollars
            self.counts["llm_requests"] += answered
            self.counts.update(
                {"input_tokens": usage.input, "output_tokens": usage.output} if usage else {"unmetered": 1}
            )
