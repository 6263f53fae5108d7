"""Define what the gate's workers find in a part of a corpus. The findings of two parts merge into those of both."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

import msgspec

from .quality import TableReading

# A failure names up to so many rows.
NAMED_ROWS = 10


class NamedRow(NamedTuple):
    # Where the sample lies in the corpus. It orders the rows, however they were divided.
    position: int
    recording: str
    key: str


class RuleResult(msgspec.Struct, frozen=True):
    """This is what Great Expectations found for one expectation."""

    success: bool = True
    rows: int = 0
    # Empty values neither pass nor fail.
    missing: int = 0
    unexpected: int = 0
    named: list[NamedRow] = []
    # An expectation about a whole column observes a value, and counts no rows.
    observed: str | None = None
    observed_number: float | None = None

    def merged(self, other: Self) -> "RuleResult":
        """Merge the results of an expectation on rows. `meets` tells if that holds, since `mostly` spans both."""
        return RuleResult(
            success=self.success and other.success,
            rows=self.rows + other.rows,
            missing=self.missing + other.missing,
            unexpected=self.unexpected + other.unexpected,
            named=sorted([*self.named, *other.named])[:NAMED_ROWS],
        )

    def meets(self, mostly: float) -> bool:
        counted = self.rows - self.missing
        return self.success or (
            self.observed is None and counted > 0 and (counted - self.unexpected) / counted >= mostly
        )


class ShardFound(NamedTuple):
    # Its place in the manifest.
    number: int
    sha256: str | None
    bytes: int
    end_mark: int
    samples: int
    steps: int
    tables: list[TableReading]


class Findings(msgspec.Struct):
    # The result of each rule of a check, by the check's id.
    results: dict[str, list[RuleResult]] = {}
    # Groups of counts that add up, such as the ticks by player.
    counts: dict[str, dict[str, int]] = {}
    # For each kind of text by its number, how often the commonest occurs, and its hash.
    commonest: dict[str, tuple[int, int]] = {}
    shards: list[ShardFound] = []

    def add(self, other: "Findings") -> Self:
        for id_, results in other.results.items():
            own = self.results.get(id_)
            self.results[id_] = (
                [first.merged(second) for first, second in zip(own, results, strict=True)] if own else results
            )
        for group, counts in other.counts.items():
            own = self.counts.setdefault(group, {})
            for name, count in counts.items():
                own[name] = own.get(name, 0) + count
        for kind, commonest in other.commonest.items():
            self.commonest[kind] = max(commonest, self.commonest.get(kind, commonest))
        self.shards.extend(other.shards)
        return self

    def counted(self, group: str) -> Counter[str]:
        return Counter(self.counts.get(group, {}))


def merge_findings(parts: Iterable[Findings]) -> Findings:
    merged = Findings()
    for part in parts:
        merged.add(part)
    return merged
