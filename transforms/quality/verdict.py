"""Turn the findings of all partitions into a verdict."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from ...schemas.corpus import Manifest
from ...schemas.findings import NAMED_ROWS, Findings, NamedRow, RuleResult
from ...schemas.quality import CheckResult, Profile
from ...schemas.settings import GateSettings
from .checks import Check, Rule, checks_for
from .expectations import data_docs, run_checks
from .rows import number_of
from .tables import VARIED, corpus_table, file_table
from .totals import flat, owners, profile_of

# This yields the rows of each shard, with the columns that it is given.
ReadRows = Callable[..., Iterable[pa.Table]]


class Judgement(NamedTuple):
    outcomes: list[CheckResult]
    profile: Profile
    data_docs: Callable[[], dict[str, bytes]]


def judge(
    manifest: Manifest,
    findings: Findings,
    files: Mapping[str, tuple[str, str]],
    gate: GateSettings,
    before: Profile | None,
    read_rows: ReadRows,
) -> Judgement:
    profile = profile_of(manifest, findings)
    checks = checks_for(gate, manifest, profile, before)
    tables = {
        "files": file_table(manifest, findings, files),
        "corpus": corpus_table(manifest, findings, profile, before),
    }
    judged = [check for check in checks if not check.skip]
    found = findings.results | run_checks(tables, [check for check in judged if check.table in tables])
    results = {check.id: _decided(check, found.get(check.id)) for check in judged}

    def outcome_of(check: Check) -> CheckResult:
        if check.skip:
            return CheckResult(check.id, check.title, check.severity, "skipped", check.skip)
        own = results[check.id]
        if check.table == "corpus" and check.rules[0].problem:
            blamed = _blamed(check, findings, read_rows) if check.blame and not own[0].success else (0, [])
            own = [replace(result, unexpected=blamed[0], named=blamed[1]) for result in own]
        return _outcome(check, own, tables["corpus"])

    return Judgement(list(map(outcome_of, checks)), profile, lambda: data_docs(judged, results))


def _decided(check: Check, results: list[RuleResult] | None) -> list[RuleResult]:
    """Apply each rule's `mostly` to the whole. A check has no results if its table has no rows."""
    return [
        replace(result, success=result.meets(rule.kwargs.get("mostly", 1)))
        for rule, result in zip(check.rules, results or [RuleResult()] * len(check.rules), strict=True)
    ]


def _blamed(check: Check, findings: Findings, read_rows: ReadRows) -> tuple[int, list[NamedRow]]:
    """Count the samples that add to a figure of the corpus, and name the first few."""
    count, named = 0, list[NamedRow]()
    for rows in map(pa.Table.flatten, read_rows("key", "recording", "rule_texts", "text_hashes")):
        at_fault = rows["rule_texts"].to_numpy() > 0 if check.blame == "rule_texts" else _has_commonest(rows, findings)
        count += int(at_fault.sum())
        for row in np.flatnonzero(at_fault)[: NAMED_ROWS - len(named)]:
            named.append(NamedRow(len(named), rows["recording"][row].as_py(), rows["key"][row].as_py()))
    return count, named


def _has_commonest(rows: pa.Table, findings: Findings) -> Any:
    found = np.zeros(len(rows), bool)
    for kind in VARIED:
        column = rows[f"text_hashes.{kind}"]
        if commonest := findings.commonest.get(str(number_of(kind))):
            found[owners(column)[flat(column) == commonest[1]]] = True
    return found


def _outcome(check: Check, results: list[RuleResult], corpus: Any) -> CheckResult:
    named = (check.id, check.title, check.severity)
    worded = [(result, *_words(check, rule, result, corpus)) for rule, result in zip(check.rules, results, strict=True)]
    if not (failed := [finding for finding in worded if not finding[0].success]):
        return CheckResult(*named, "passed", worded[-1][1])
    worst, detail, _ = max(failed, key=lambda finding: finding[0].unexpected)
    rows = [row for result, _, _ in failed for row in result.named]
    keys, recordings = (
        list(dict.fromkeys(filter(None, (getattr(row, name) for row in rows)))) for name in ("key", "recording")
    )
    message = " ".join([*(problem for _, _, problem in failed), check.advice]).strip()
    count = max(worst.unexpected, len(keys))
    return CheckResult(*named, "failed", detail, count, keys[:NAMED_ROWS], recordings[:NAMED_ROWS], message)


def _words(check: Check, rule: Rule, result: RuleResult, corpus: Any) -> tuple[str, str]:
    """Return what was measured against which limit, and the sentence for a failure."""
    if check.table == "corpus" and rule.problem:
        found, (bound, limit) = corpus[rule.kwargs["column"]][0], list(rule.kwargs.items())[1]
        detail = f"found {round(found, 3):,}; at {'least' if bound == 'min_value' else 'most'} {limit:g}"
        return detail, rule.problem.format(found=found)
    share = f"{result.unexpected:,} of {result.rows:,} {'samples' if check.table == 'windows' else check.table}"
    detail = f"{share} fail" + (f"; up to {1 - mostly:.0%} may" if (mostly := rule.kwargs.get("mostly", 1)) < 1 else "")
    if result.observed is not None:
        detail = f"found {result.observed}"[:200]
    return detail, rule.problem.format(rows=share) or f"Your expectation {check.title!r} is not met: {detail}."
