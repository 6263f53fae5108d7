"""What one stage has used, for its report."""

import threading
from collections import Counter

from ...transforms.llm.replies import Usage


class Bill:
    def __init__(self, stage: str) -> None:
        self.stage = stage
        self.counts = Counter[str]()
        self.dollars = 0.0
        # The keys of the replies that it has put into the cache.
        self.cached: set[str] = set()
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
