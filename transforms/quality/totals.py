"""Count what a part of a corpus holds, and describe the whole from the sums."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...schemas.corpus import SPLITS, Manifest, TokenizerRef
from ...schemas.findings import Findings, ShardFound
from ...schemas.quality import CodeFigures, PairFigures, Profile, RecordingAccount, ShardReading, TextFigures
from ..text.kinds import KINDS
from .quests import quest_figures, quest_totals
from .rows import HASHED, number_of
from .tech_tree import MILESTONES

# So many kinds of event, and players, are kept by name.
_NAMED = 500
_OPENINGS = 10


def flat(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Return the members of a column of lists, end to end."""
    return np.concatenate([np.empty(0, np.int64), *(chunk.flatten().to_numpy() for chunk in column.chunks)])


def owners(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Return the row of each of those members."""
    lengths = [chunk.value_lengths().fill_null(0).to_numpy() for chunk in column.chunks]
    return np.repeat(np.arange(len(column)), np.concatenate([np.empty(0, np.int64), *lengths]))


def shard_totals(number: int, rows: pa.Table, reading: ShardReading) -> Findings:
    counts = {"events": reading.events, "milestones": reading.milestones, "agreement": reading.agreement}
    counts |= {f"openings of {kind}": openings for kind, openings in reading.openings.items()}
    counts |= {f"writers of {kind}": writers for kind, writers in reading.writers.items()}
    counts |= {f"lengths of {kind}": _named(lengths.items()) for kind, lengths in reading.lengths.items()}
    steps = int(rows["steps"].to_numpy().sum())
    found = ShardFound(number, reading.sha256, reading.bytes, reading.end_mark, len(rows), steps, reading.tables)
    return Findings(counts=counts, shards=[found])


def row_totals(windows: Any, pairs: Any, codes: NDArray[np.int64], accounts: Collection[RecordingAccount]) -> Findings:
    """Count one partition. No recording is in two of them."""
    faults = [account.fault is not None for account in accounts]
    sums = {name: int(windows[name].sum()) for name in ("steps", "tokens", "texts", "rule_texts")}
    sums["ticks"] = int(windows["new_ticks"].sum())
    sums["tokens"] += int(pairs["tokens"].sum())
    sums |= {"recordings": len(set(windows["recording"]) - {""}), "accounts": len(faults), "quarantined": sum(faults)}
    counts = {"sums": sums, "codes": _named(zip(*np.unique_counts(codes[codes >= 0]), strict=True))}
    counts |= {
        f"ticks by {name}": _named(windows.groupby(name)["new_ticks"].sum().items()) for name in ("version", "player")
    }
    counts["windows by split"] = _named(windows["split"].value_counts().items())
    counts |= {
        f"pairs by {name}": _named(pairs[name].value_counts().items()) for name in ("split", "category", "writer")
    }
    counts["joins"] = _named(Counter(account.join for account in accounts).items())
    return Findings(counts=counts | quest_totals(windows))


def text_counts(rows: pa.Table) -> pd.DataFrame:
    """Return how often each text occurs in these rows, by the number of its kind and its hash."""
    frames = [pd.DataFrame({"kind": number_of(kind), "hash": flat(rows[f"text_hashes.{kind}"])}) for kind in HASHED]
    frames.append(pd.DataFrame(flat(rows["field_hashes"]).reshape(-1, 2), columns=["kind", "hash"]))
    return pd.concat(frame.value_counts(sort=False).reset_index() for frame in frames)


def text_totals(counts: Any) -> Findings:
    """Add up `text_counts`, by each kind's number. These must be all that there are for their hashes."""
    findings = Findings(counts={"texts": {}, "distinct texts": {}})
    for number, rows in counts.groupby("kind"):
        kind, own = str(number), rows.groupby("hash")["count"].sum()
        findings.counts["texts"][kind], findings.counts["distinct texts"][kind] = int(own.sum()), len(own)
        findings.commonest[kind] = int(own.max()), int(own.index[own == own.max()].max())
    return findings


def _named(counts: Iterable[tuple[Any, Any]]) -> dict[str, int]:
    return {str(name): int(count) for name, count in counts if name != ""}


def profile_of(manifest: Manifest, findings: Findings) -> Profile:
    counted, sums, agreement = findings.counted, findings.counted("sums"), findings.counted("agreement")
    return Profile(
        samples={split: counted("windows by split")[split] for split in SPLITS},
        steps=sums["steps"],
        ticks=sums["ticks"],
        recordings=sums["recordings"],
        tokens=sums["tokens"],
        ticks_by_version=_ranked(counted("ticks by version")),
        ticks_by_player=_ranked(counted("ticks by player")),
        actions=_ranked(manifest.actions),
        events=_ranked(counted("events")),
        milestones={name: counted("milestones")[name] for name in MILESTONES},
        texts={kind: _text_figures(kind, findings) for kind in (*KINDS, *manifest.settings.own_fields)},
        codes=_code_figures(counted("codes"), manifest.tokenizer),
        pairs=PairFigures(
            splits={split: counted("pairs by split")[split] for split in SPLITS},
            categories=_ranked(counted("pairs by category")),
            writers=_ranked(counted("pairs by writer")),
        ),
        quests=quest_figures(findings) if manifest.settings.by_goals else None,
        thought_agreement=round(agreement["agreeing"] / agreement["steps"], 4) if agreement["steps"] else None,
    )


def _ranked(counts: Mapping[str, int]) -> dict[str, int]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return dict(ranked[:_NAMED]) | ({"(others)": sum(n for _, n in ranked[_NAMED:])} if ranked[_NAMED:] else {})


def _text_figures(kind: str, findings: Findings) -> TextFigures:
    plain, masked = (str(number_of(name)) for name in (kind, f"{kind}_template"))
    count, distinct = (findings.counted(group)[plain] for group in ("texts", "distinct texts"))
    lengths = dict(sorted((int(words), n) for words, n in findings.counted(f"lengths of {kind}").items()))
    commonest, commonest_template = (findings.commonest.get(name, (0, 0))[0] for name in (plain, masked))
    writers, openings = (_ranked(findings.counted(f"{group} of {kind}")) for group in ("writers", "openings"))
    templates, shown = findings.counted("distinct texts")[masked], dict(islice(openings.items(), _OPENINGS))
    return TextFigures(count, distinct, commonest, lengths, writers, templates, commonest_template, shown)


def _code_figures(codes: Counter[str], tokenizer: TokenizerRef) -> CodeFigures:
    possible = math.prod(tokenizer.levels)
    if not (steps := codes.total()):
        return CodeFigures(tokenizer.id, possible, 0, 0.0, 0.0, 0.0)
    perplexity = math.exp(-math.fsum(count / steps * math.log(count / steps) for count in codes.values()))
    # Few steps cannot use many codes, however good the tokenizer is.
    within_reach = possible * (1 - (1 - 1 / possible) ** steps)
    usage, evenness = (round(min(figure / within_reach, 1), 4) for figure in (len(codes), perplexity))
    return CodeFigures(tokenizer.id, possible, len(codes), round(perplexity, 1), usage, evenness)


def distance(first: Mapping[str, int], second: Mapping[str, int]) -> float:
    """Return the total variation distance: the share of one mix that would have to move to make it the other."""
    one, other = sum(first.values()), sum(second.values())
    if not (one and other):
        return float(bool(one or other))
    return sum(abs(first.get(name, 0) / one - second.get(name, 0) / other) for name in {*first, *second}) / 2
