"""Validate a corpus in partitions, so that no worker holds it all.

In the first round a partition has all the samples of some recordings, and most expectations run there. One that
compares rows, such as uniqueness, gets a narrow table in a second round, partitioned by what it compares.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.corpus import Manifest
from ...schemas.findings import Findings
from ...schemas.quality import RecordingAccount
from ...schemas.settings import GateSettings
from .checks import OWN_PREFIX, Check, checks_on_rows
from .quests import QUEST_COLUMNS, quest_faults
from .rows import SAMPLE_ROWS
from .tables import ROW_BITS, copies, recording_table, sample_table, splits_of_group, splits_of_session
from .totals import flat, row_totals, text_counts, text_totals

# These expectations judge each row by itself.
_ROW_WISE = re.compile(
    r"expect_column_(pair_values_|value_lengths_|values_to_(not_)?(be_between|be_in_set|be_null|match_regex))"
)
# These columns depend on other recordings. Each has its function and its inputs, and is partitioned by the first.
_SPANNING = {
    "splits_of_group": (splits_of_group, ["_group", "split"]),
    "splits_of_session": (splits_of_session, ["_session", "split"]),
    "quest_faults": (quest_faults, QUEST_COLUMNS),
    "copies": (copies, ["_play", "_lines", "_own_copies", "_telling"]),
}
_TEXTS = "texts"


class Partitioning(NamedTuple):
    manifest: Manifest
    gate: GateSettings
    partitions: int


class Piece(msgspec.Struct, array_like=True):
    """This is a part of a partition: rows in Arrow's IPC format, or recordings' accounts."""

    rows: bytes = b""
    accounts: list[RecordingAccount] = []


def route_rows(plan: Partitioning, shards: Iterable[tuple[int, pa.Table]]) -> Iterator[tuple[str, Piece]]:
    """Deal out the rows that were read from some shards, each of which is given with its number in the manifest."""
    rows = pa.concat_tables(_with_positions(number, table) for number, table in shards)
    recordings, keys = (rows[name].to_numpy() for name in ("recording", "key"))
    has_recording = np.array([shard.subset != "qa" for shard in plan.manifest.shards])[
        rows["position"].to_numpy() >> ROW_BITS
    ]
    numbers = _partition_of(np.where(has_recording, recordings, keys), plan.partitions)
    return ((str(number), Piece(_encode(rows.filter(numbers == number)))) for number in np.unique(numbers))


def route_accounts(plan: Partitioning, accounts: Sequence[RecordingAccount]) -> Iterator[tuple[str, Piece]]:
    """Deal out the accounts. Every partition gets a piece, so that even an empty corpus is validated."""
    pieces = [Piece() for _ in range(plan.partitions)]
    numbers = _partition_of(np.array([account.id for account in accounts], object), plan.partitions)
    for account, number in zip(accounts, numbers, strict=True):
        pieces[number].accounts.append(account)
    return ((str(number), piece) for number, piece in enumerate(pieces))


def check_partition(plan: Partitioning, pieces: Iterable[Piece]) -> tuple[Findings, list[tuple[str, Piece]]]:
    """Validate one partition of the first round. Return the findings, and the pieces for the second."""
    pieces = list(pieces)
    empty = _with_positions(0, SAMPLE_ROWS.empty_table())
    rows = (
        pa.concat_tables([empty, *(_decode(piece.rows) for piece in pieces if piece.rows)])
        .sort_by("position")
        .flatten()
    )
    accounts = {account.id: account for piece in pieces for account in piece.accounts}
    tables = _by_kind(sample_table(rows, plan.manifest, accounts, plan.gate))
    tables["recordings"] = recording_table(tables["windows"], tables["trunks"], accounts)
    findings = row_totals(tables["windows"], tables["pairs"], flat(rows["codes"]), accounts.values())
    # The verdict waits for every partition to have had its accounts.
    findings.counts["sums"]["partitions"] = sum(not piece.rows for piece in pieces)
    checks, texts = checks_on_rows(plan.gate, plan.manifest), text_counts(rows)
    if plan.partitions == 1:
        tables |= _by_kind(_with_spanning(tables["samples"]))
        return findings.add(text_totals(texts)).add(_validate(tables, checks)), []
    later = [check for check in checks if not _is_row_wise(check)]
    findings.add(_validate(tables, [check for check in checks if check not in later]))
    narrow = [(_TEXTS, texts, "hash"), *((check.id, *_narrow_table(check, tables)) for check in later)]
    return findings, [piece for name, table, by in narrow for piece in _route_table(name, table, by, plan.partitions)]


def check_across(plan: Partitioning, partition: str, pieces: Iterable[Piece]) -> Findings:
    """Validate one partition of the second round."""
    table = pd.concat(_decode(piece.rows).to_pandas() for piece in pieces)
    if (name := partition.split()[0]) == _TEXTS:
        return text_totals(table)
    (check,) = (check for check in checks_on_rows(plan.gate, plan.manifest) if check.id == name)
    if check.table == "recordings":
        return _validate({"recordings": table.sort_values("recording", ignore_index=True)}, [check])
    return _validate(_by_kind(_with_spanning(table.sort_index())), [check])


def _is_row_wise(check: Check) -> bool:
    return all(_ROW_WISE.match(rule.type) for rule in check.rules) and not _SPANNING.keys() & _columns_of(check)


def _columns_of(check: Check) -> list[str]:
    """Return the columns that a check names. One about the whole table names none."""
    kwargs = check.rules[0].kwargs
    return [kwargs[name] for name in ("column", "column_A", "column_B") if name in kwargs]


def _narrow_table(check: Check, tables: dict[str, Any]) -> tuple[pd.DataFrame, str | None]:
    """Return what a check needs of a partition, and the column to partition that by. None keeps it in one piece."""
    named, table = _columns_of(check), tables[check.table]
    needed = [column for name in named if name in _SPANNING for column in _SPANNING[name][1]]
    if check.rules[0].type == "expect_column_values_to_be_unique" and named[0] in table:
        by = named[0]
    elif not check.id.startswith(OWN_PREFIX):
        by = needed[0]
    else:
        # A user's expectation may be about anything, such as a median.
        by, table = None, tables["recordings" if check.table == "recordings" else "samples"]
    wanted = {"key", "recording", "kind", *named, *needed}
    return table[[column for column in table if column in wanted or not named]], by


def _route_table(name: str, table: Any, by: str | None, partitions: int) -> Iterator[tuple[str, Piece]]:
    rows = pa.Table.from_pandas(table, preserve_index=name != _TEXTS)
    if by is None:
        yield f"{name} all", Piece(_encode(rows))
        return
    # A column of numbers turns into floats in the partitions where it has an empty value.
    values = table[by].astype(float) if pd.api.types.is_numeric_dtype(table[by]) else table[by].fillna("")
    numbers = _partition_of(values.to_numpy(), partitions)
    for number in np.unique(numbers):
        yield f"{name} {number}", Piece(_encode(rows.filter(numbers == number)))


def _by_kind(samples: Any) -> dict[str, Any]:
    return {"samples": samples} | {
        name: samples[samples["kind"] == kind]
        for name, kind in (("windows", "interaction"), ("pairs", "qa"), ("trunks", "play"))
    }


def _with_spanning(table: Any) -> Any:
    return table.assign(**{name: measure for name, (measure, needed) in _SPANNING.items() if needed[0] in table})


def _validate(tables: dict[str, Any], checks: list[Check]) -> Findings:
    from .expectations import run_checks

    shown = {name: table[[column for column in table if column[0] != "_"]] for name, table in tables.items()}
    return Findings(results=run_checks(shown, checks))


def _with_positions(shard: int, rows: pa.Table) -> pa.Table:
    positions = pa.array((shard << ROW_BITS) + np.arange(len(rows)))
    return rows.drop_columns(["json_at", "image_at"]).append_column("position", positions)


def _partition_of(values: Any, partitions: int) -> Any:
    return (pd.util.hash_array(values) % np.uint64(partitions)).astype(int)  # pyright: ignore[reportAttributeAccessIssue]


def _encode(table: pa.Table) -> bytes:
    with pa.ipc.new_stream(
        sink := pa.BufferOutputStream(), table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
    ) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue().to_pybytes()


def _decode(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
