"""Build the tables of measurements that expectations validate. `key` and `recording` name what is at fault.

A table of samples is indexed by their positions in the corpus. Columns that begin with `_` serve to measure others.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.corpus import SPLITS, Manifest
from ...schemas.findings import Findings
from ...schemas.quality import Profile, RecordingAccount
from ...schemas.settings import GateSettings
from ..recordings.names import group_of, player_of
from .quests import new_ticks
from .rows import SAMPLE_ROWS
from .totals import distance, flat, owners

# English takes about so many bytes a token in the usual encodings.
_BYTES_A_TOKEN = 4
UNKNOWN, MISSING = "(unknown)", "(missing)"
# Captions and memories repeat by their nature: the view and the past often stay the same.
VARIED = ("instruction", "thought")
# A sample's position has the number of its shard above these bits, and its row there below.
ROW_BITS = 32
Accounts = Mapping[str, RecordingAccount]


def sample_table(rows: pa.Table, manifest: Manifest, accounts: Accounts, gate: GateSettings) -> pd.DataFrame:
    """Return a row for each window and each pair. `rows` must hold all the samples of their recordings."""
    table: Any = rows.select([field.name for field in SAMPLE_ROWS if not pa.types.is_nested(field.type)]).to_pandas()
    table.index = rows["position"].to_numpy()
    for column in ("split", "kind", "subset"):
        labels = pd.array([getattr(shard, column) for shard in manifest.shards], dtype="str")
        table[column] = labels.take(table.index.to_numpy() >> ROW_BITS)
    names = table["recording"].unique()
    versions = {name: accounts[name].version if name in accounts else None for name in names}
    table["version"] = table["recording"].map({name: version or UNKNOWN for name, version in versions.items()})
    table["player"] = table["recording"].map({name: player_of(name) or UNKNOWN for name in names})
    table["subset_members"] = np.where(table["subset"] == "qa", "json", "jpg,json")

    parsed, decisions = table["schema_error"].isna(), table["category"] == "decision"
    table["steps_with_image"] = (table["steps"] + decisions).where(parsed)
    each_step = gate.image_tokens + len(manifest.tokenizer.levels)
    table["tokens"] = -(-table["text_bytes"] // _BYTES_A_TOKEN) + table["steps"] * each_step
    table["tokens"] *= table["kind"] != "play"
    table["tokens"] += decisions * gate.image_tokens
    table["steps"] = table["steps"].where(parsed)
    table["still_observations"] = table["black_observations"] + table["frozen_observations"]

    # A decision goes with its recording, and any other pair with its topic.
    groups = table["recording"].map({name: f"play {group_of(name, manifest.settings)}" for name in names})
    table["_group"] = groups.astype("str").where(table["recording"] != "", table["topic"]).where(parsed)
    table["new_ticks"] = table["ticks"]
    table["stray_trunks"] = _stray_trunks(table, rows["step_hashes"])
    if manifest.settings.by_goals:
        sessions = table["recording"].map({name: accounts[name].session for name in names if name in accounts})
        # A sample without a session or a quest stands alone.
        table["_session"] = sessions.astype("str").fillna("sample " + table["key"])
        table["_quest"] = table["quest"].where(table["goal"] != "", "sample " + table["key"])
        starts = rows["step_starts"]
        table["new_ticks"] = new_ticks(table["recording"], owners(starts), flat(starts), flat(rows["step_ticks"]))
    return _with_play(table, table[parsed & (table["kind"] == "interaction")], accounts)


def _stray_trunks(table: Any, hashes: pa.ChunkedArray) -> Any:
    """Return 1 for each trunk of the subset `play` that is no step of the sample that it names."""
    rows, values = owners(hashes), flat(hashes)
    is_play = (table["kind"] == "play").to_numpy()[rows]
    return np.bincount(rows[is_play], ~np.isin(values[is_play], values[~is_play]), len(table)).astype(int)


def _with_play(table: Any, windows: Any, accounts: Accounts) -> pd.DataFrame:
    """Add what tells each window's play from other play."""
    own, known = windows.groupby("recording"), {name: accounts.get(name) for name in windows["recording"].unique()}
    # The sum of 64-bit hashes wraps around, and is a hash of their set.
    table["_play"] = own["play_hash"].transform("sum").reindex(table.index, fill_value=0)
    table["_lines"] = windows["recording"].map(
        {name: account.lines if account else -1 for name, account in known.items()}
    )
    # Two quests may have a part in common.
    alike = windows.groupby(["recording", "play_hash", "quest"], dropna=False)
    table["_own_copies"] = alike["steps"].transform("size")
    # A simulator may start every episode from one picture, so a single step of its play proves nothing.
    scripted = windows["recording"].isin([name for name, account in known.items() if account and account.agent])
    table["_telling"] = (~scripted | (own["steps"].transform("sum") > 1)).reindex(table.index, fill_value=False)
    return table


def splits_of_group(table: Any) -> Any:
    """Count the splits that each sample's group is in. The table must hold whole groups."""
    return table.groupby("_group")["split"].transform("nunique")


def splits_of_session(table: Any) -> Any:
    return table.groupby("_session")["split"].transform("nunique")


def copies(table: Any) -> Any:
    """Count how often each sample's play occurs: in its own recording, or in recordings that have the same samples.

    The table must hold all the recordings that share a value of `_play`.
    """
    windows = table[table["_own_copies"].notna()]
    recordings = windows.drop_duplicates("recording").set_index("recording")
    # Logs of different lengths are different play. That cannot be told if one of them has no account.
    recordings["_lines"] *= recordings.groupby("_play")["_lines"].transform("min") >= 0
    alike = recordings.groupby(["_play", "_lines"])["_own_copies"].transform("size").where(recordings["_telling"], 1)
    return windows["_own_copies"] * alike.reindex(windows["recording"]).to_numpy()


def file_table(manifest: Manifest, findings: Findings, others: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """Return a row for each file, with what was found in it beside what the manifest says.

    `others` gives the checksum that each file besides the shards has, and the one that it should have.
    """
    shards = [
        {"key": shard.path, "end_mark": found.end_mark, "sha256": found.sha256 or MISSING, "differences": np.nan}
        | {name: getattr(found, name) for name in ("bytes", "samples", "steps")}
        | {f"manifest_{name}": getattr(shard, name) for name in ("sha256", "bytes", "samples", "steps")}
        for shard, found in zip(manifest.shards, sorted(findings.shards), strict=True)
    ]
    tables = [
        {"key": shard.table_path(table.name), "manifest_sha256": table.sha256}
        | {"sha256": sha256 or MISSING, "differences": np.nan if differences is None else differences}
        for shard, found in zip(manifest.shards, sorted(findings.shards), strict=True)
        for table, (sha256, differences) in zip(shard.tables, found.tables, strict=True)
    ]
    return pd.DataFrame(
        shards + tables + [{"key": key, "sha256": has, "manifest_sha256": due} for key, (has, due) in others.items()]
    )


def recording_table(windows: Any, play: Any, accounts: Accounts) -> pd.DataFrame:
    """Return a row for each recording that has samples or should have. Its `key` is that of its first sample."""
    parsed = windows[windows["schema_error"].isna()]
    ticks = parsed.groupby("recording")["new_ticks"].sum().to_dict()
    keys = parsed.sort_values("key").groupby("recording")["key"].first().to_dict()
    kept = {id_: account.packed_lines for id_, account in accounts.items()}
    rows = [
        (
            keys.get(id_, id_),
            id_,
            ticks.get(id_, 0),
            kept.get(id_, 0),
            accounts[id_].camera_agreement if id_ in kept else None,
        )
        for id_ in sorted({*ticks, *filter(kept.get, kept)})
    ]
    table = pd.DataFrame(rows, columns=["key", "recording", "ticks", "kept_lines", "camera_agreement"])
    table["play_ticks"] = play.groupby("recording")["ticks"].sum().reindex(table["recording"], fill_value=0).to_numpy()
    # The subset `play` has no video alone.
    without_actions = [id_ for id_, account in accounts.items() if account.action_source == "none"]
    table["acted_lines"] = table["kept_lines"].mask(table["recording"].isin(without_actions), 0).astype(int)
    return table.astype({"key": "str", "recording": "str", "ticks": int, "kept_lines": int, "camera_agreement": float})


def corpus_table(manifest: Manifest, findings: Findings, now: Profile, before: Profile | None) -> pd.DataFrame:
    """Return one row of figures about the whole."""
    sums, before = findings.counted("sums"), before or now
    gain = (scores := manifest.provenance.token_scores) and scores.gain
    figures = {
        "token_gain": gain or 0.0,
        "token_gain_known": int(gain is not None),
        "quarantine_rate": sums["quarantined"] / max(sums["accounts"], 1),
        "fallback_rate": sums["rule_texts"] / max(sums["texts"], 1),
        "codebook_usage": now.codes.usage,
        "codebook_evenness": now.codes.evenness,
        "commonest_text": max(now.texts[kind].commonest / max(now.texts[kind].count, 1) for kind in VARIED),
        **{f"{split}_samples": now.samples[split] for split in SPLITS},
        "drift": max(distance(now.actions, before.actions), distance(now.events, before.events)),
        "shrinkage": max(1 - now.ticks / max(before.ticks, 1), 0),
    }
    return pd.DataFrame([figures])
