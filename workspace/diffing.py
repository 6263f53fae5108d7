"""Compare two releases. Two samples are the same one if they have the same ticks of a recording, and the same quest."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ..schemas.corpus import Manifest
from ..schemas.results import DiffResult, GoalChange, SampleChange
from ..schemas.settings import CorpusSettings, Filter
from ..schemas.tables import SELECTABLE
from ..schemas.texts import USER
from .curation.finding import fetch_rows
from .database import Database
from .releases import Release
from .shards import accounts_of

CHANGES = ("added", "removed", "changed")
_EXAMPLES = 10
# These settings decide which samples there are.
_SHAPING = {
    *(f"corpus.{name}" for name in ("window", "cut", "quests_per_goal", *Filter.__struct_fields__)),
    *("ingest.trunk_length", "ingest.keep_idle"),
}
_SAME_SAMPLE = " AND ".join(
    f"old.{column} IS NOT DISTINCT FROM new.{column}"
    for column in ("recording", "first_tick", "last_tick", "ticks", "steps", "quest")
)


def diff(before: Release, after: Release) -> DiffResult:
    old, new = _settings_of(before.manifest), _settings_of(after.manifest)
    settings = {name: [old[name], new[name]] for name in old if old[name] != new[name]}
    fields = {
        name: tuple({*old[f"corpus.{name}"], *new[f"corpus.{name}"]}) for name in ("step_fields", "sample_fields")
    }
    columns = CorpusSettings(step_fields=fields["step_fields"], sample_fields=fields["sample_fields"])
    with Database() as database:
        connection = database.connection
        for prefix, release in (("old_", before), ("new_", after)):
            database.add_release(release, (*SELECTABLE, "questions"), prefix, columns)
            connection.register(f"{prefix}accounts", _accounts(release))
        is_reshaped = not _SHAPING.isdisjoint(settings)
        sql = f"""
            CREATE TABLE changes AS
            ({_only_in("new", "old", "added", "new_play", is_reshaped)}) UNION ALL
            ({_only_in("old", "new", "removed", "play_removed", is_reshaped)}) UNION ALL ({_changed(columns)})
        """
        database.interruptibly(lambda: connection.execute(sql))
        counts = Counter(dict(connection.execute("SELECT change, count(*) FROM changes GROUP BY ALL").fetchall()))
        total = sum(shard.samples for shard in after.manifest.of_kind("interaction"))
        return DiffResult(
            before=before.manifest.id,
            after=after.manifest.id,
            added=counts["added"],
            removed=counts["removed"],
            changed=counts["changed"],
            unchanged=total - counts["added"] - counts["changed"],
            reasons={change: _reasons(connection, change) for change in CHANGES},
            examples=_examples(connection),
            settings=settings,
            goals=_goals(connection),
            questions_added=_questions_only_in(connection, "new", "old"),
            questions_removed=_questions_only_in(connection, "old", "new"),
        )


def _settings_of(manifest: Manifest) -> dict[str, Any]:
    provenance, tokenizer = manifest.provenance, manifest.tokenizer
    return {f"corpus.{name}": value for name, value in msgspec.to_builtins(manifest.settings).items()} | {
        "ingest.trunk_length": tokenizer.trunk_length,
        "ingest.keep_idle": provenance.keep_idle,
        "ingest.frame_size": provenance.frame_size,
        "llm.model": provenance.writer,
        "tokenizer": tokenizer.id,
    }


def _accounts(release: Release) -> pa.Table:
    rows = [
        {"recording": own.id, "curated": own.curated > 0, "faulty_texts": "faulty_texts" in own.left_out}
        for own in accounts_of(release)
        if not own.fault
    ]
    return pa.Table.from_pylist(
        rows, pa.schema({"recording": pa.string(), "curated": pa.bool_(), "faulty_texts": pa.bool_()})
    )


def _only_in(own: str, other: str, change: str, of_play: str, is_reshaped: bool) -> str:
    """Return the SQL for the samples that one release has. The other's account of their recording tells why."""
    has_some_ticks = f"""EXISTS (
        FROM {other}_samples AS any_sample WHERE any_sample.recording = {own}.recording
        AND any_sample.first_tick <= {own}.last_tick AND {own}.first_tick <= any_sample.last_tick
    )"""
    return f"""
        SELECT '{change}' AS change, key, {own}.recording, first_tick, last_tick, instruction,
            NULL AS instruction_before,
            [CASE WHEN account.recording IS NULL THEN '{of_play}'
                WHEN curated AND NOT ({is_reshaped} AND {has_some_ticks}) THEN 'curation'
                WHEN {is_reshaped} THEN 'settings'
                WHEN faulty_texts THEN 'texts'
                ELSE 'other_play' END] AS reasons
        FROM {own}_samples AS {own} ANTI JOIN {other}_samples AS {other} ON {_SAME_SAMPLE}
        LEFT JOIN {other}_accounts AS account ON account.recording = {own}.recording
    """


def _changed(columns: CorpusSettings) -> str:
    """Return the SQL for the samples that both have, but not alike."""
    of_sample, of_step = ("instruction", "memory", *columns.sample_fields), ("caption", "thought", *columns.step_fields)
    causes = {
        "curation": "edited OR step_edited",
        "texts": "rewritten OR step_rewritten",
        "tokenizer": "recoded",
        "settings": "moved",
        "other_play": "relinked OR held_otherwise OR old_counts.hashed IS DISTINCT FROM new_counts.hashed",
    }
    reasons = ", ".join(f"CASE WHEN {condition} THEN '{name}' END" for name, condition in causes.items())
    hashed_events = "SELECT key, sum(hash(step, tick, kind, name, count)) AS hashed FROM {}_events GROUP BY key"
    # DuckDB does not know the tables' sizes. Unless these are kept apart, it joins all steps of one number.
    return f"""
        WITH pairs AS MATERIALIZED (
            SELECT new.key, old.key AS old_key, new.recording, new.first_tick, new.last_tick, new.instruction,
                nullif(old.instruction, new.instruction) AS instruction_before, old.split <> new.split AS moved,
                (old.part, old.parts, old.goal_count) IS DISTINCT FROM (new.part, new.parts, new.goal_count)
                    AS relinked,
                {_texts_differ(of_sample, by_user=True)} AS edited,
                {_texts_differ(of_sample, by_user=False)} AS rewritten
            FROM old_samples AS old JOIN new_samples AS new ON {_SAME_SAMPLE}
        ), rekeyed AS MATERIALIZED (
            SELECT old_steps.* REPLACE (pairs.key AS key) FROM old_steps JOIN pairs ON old_steps.key = old_key
        ), by_steps AS (
            SELECT key, bool_or(old.behavior <> new.behavior) AS recoded,
                bool_or(old.inventory <> new.inventory) AS held_otherwise,
                bool_or({_texts_differ(of_step, by_user=True)}) AS step_edited,
                bool_or({_texts_differ(of_step, by_user=False)}) AS step_rewritten
            FROM rekeyed AS old JOIN new_steps AS new USING (key, step) GROUP BY key
        )
        SELECT 'changed', pairs.key, recording, first_tick, last_tick, instruction, instruction_before,
            [cause FOR cause IN [{reasons}] IF cause IS NOT NULL]
        FROM pairs JOIN by_steps USING (key)
        LEFT JOIN ({hashed_events.format("old")}) AS old_counts ON old_counts.key = old_key
        LEFT JOIN ({hashed_events.format("new")}) AS new_counts ON new_counts.key = pairs.key
        WHERE {" OR ".join(causes.values())}
    """


def _texts_differ(kinds: Iterable[str], *, by_user: bool) -> str:
    """Return the SQL that tells whether a text differs of which the user has written one version, or neither."""

    def differs(kind: str) -> str:
        texts, writers = ([f'{side}."{column}"' for side in ("old", "new")] for column in (kind, f"{kind}_writer"))
        is_users = f"coalesce('{USER}' IN ({writers[0]}, {writers[1]}), false)"
        return f"(({texts[0]}, {writers[0]}) IS DISTINCT FROM ({texts[1]}, {writers[1]}) AND {is_users} = {by_user})"

    return " OR ".join(map(differs, kinds))


def _reasons(connection: DuckDBPyConnection, change: str) -> dict[str, int]:
    each = "SELECT unnest(reasons) AS reason FROM changes WHERE change = ?"
    return dict(
        connection.execute(f"SELECT reason, count(*) FROM ({each}) GROUP BY 1 ORDER BY 2 DESC, 1", [change]).fetchall()
    )


def _examples(connection: DuckDBPyConnection) -> list[SampleChange]:
    sql = f"FROM changes WHERE change = ? ORDER BY recording, first_tick, key LIMIT {_EXAMPLES}"
    rows = (row for change in CHANGES for row in fetch_rows(connection, sql, [change]))
    return [SampleChange(**{name: value for name, value in row.items() if value is not None}) for row in rows]


def _goals(connection: DuckDBPyConnection) -> list[GoalChange]:
    """Return each goal of either release, with those first whose share has moved most."""
    sql = "SELECT goal_kind || ':' || goal_name, count(*) FROM {}_samples WHERE part = 0 GROUP BY ALL"
    old, new = (Counter(dict(connection.execute(sql.format(side)).fetchall())) for side in ("old", "new"))
    goals = [
        GoalChange(
            goal=goal,
            before=old[goal],
            after=new[goal],
            share_before=round(old[goal] / (old.total() or 1), 4),
            share_after=round(new[goal] / (new.total() or 1), 4),
        )
        for goal in old | new
    ]
    return sorted(goals, key=lambda own: (-abs(own.share_after - own.share_before), own.goal))


def _questions_only_in(connection: DuckDBPyConnection, own: str, other: str) -> int:
    pairs = "SELECT key, question, answer FROM {}_questions"
    sql = f"SELECT count(*) FROM ({pairs.format(own)} EXCEPT {pairs.format(other)})"
    return connection.execute(sql).fetchall()[0][0]
