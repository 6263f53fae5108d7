"""Define the Parquet tables of a release. Outside programs read them: add columns, but never change one."""

import pyarrow as pa

from .actions import BUTTONS
from .errors import UsageError
from .settings import CorpusSettings

_TEXT, _WHOLE = pa.string(), pa.int64()
_SPAN = pa.struct([("offset", _WHOLE), ("size", _WHOLE), ("crc32", _WHOLE)])
_STRETCH = {"recording": _TEXT, "first_tick": _WHOLE, "last_tick": _WHOLE, "ticks": _WHOLE}
_Columns = dict[str, pa.DataType]

SCORES = (
    "idle_share", "menu_share", "still_share", "stuck_share", "repeated_share", "darkness", "camera_jitter",
)  # fmt: skip
# A shard's samples tell these columns, so the gate compares them.
_FROM_SHARDS: dict[str, _Columns] = {
    "samples": {"key": _TEXT, "split": _TEXT, **_STRETCH, "steps": _WHOLE, "player": _TEXT}
    | dict.fromkeys(("instruction", "memory", "instruction_writer", "memory_writer"), _TEXT)
    | {"goal_kind": _TEXT, "goal_name": _TEXT, "goal_count": _WHOLE, "quest": _TEXT, "part": _WHOLE, "parts": _WHOLE}
    | {"action_source": _TEXT},
    "steps": {"key": _TEXT, "step": _WHOLE, **_STRETCH}
    | dict.fromkeys(("caption", "thought", "caption_writer", "thought_writer", "screen"), _TEXT)
    | {"behavior": pa.list_(_WHOLE), "inventory": pa.list_(pa.struct([("name", _TEXT), ("count", _WHOLE)]))}
    | {"subgoal_kind": _TEXT, "subgoal_name": _TEXT, "subgoal_count": _WHOLE, "done": pa.bool_()},
    "events": {"key": _TEXT, "step": _WHOLE, "tick": _WHOLE, "kind": _TEXT, "name": _TEXT, "count": _WHOLE},
    "actions": {"key": _TEXT, "step": _WHOLE},
    "questions": dict.fromkeys(("key", "split", "category", "question", "answer", "source", "writer", "topic"), _TEXT)
    | {"tick": _WHOLE},
    "trunks": {"key": _TEXT, "split": _TEXT, **_STRETCH, "sample": _TEXT, "step": _WHOLE}
    | {"quest": _TEXT, "instruction": _TEXT, "action_source": _TEXT},
}
_SCORES: _Columns = dict.fromkeys(SCORES, pa.float64())
_PLACES: _Columns = {"json_at": _SPAN, "image_at": _SPAN}
_EACH_TICK = {"tick": pa.int32(), "buttons": pa.int32(), "pitch": pa.float64(), "yaw": pa.float64(), "menu": pa.bool_()}
# `pack` adds these, from the trunks and from the tar file that it writes.
_ADDED: dict[str, _Columns] = {
    "samples": _SCORES | {"duplicate_share": pa.float64(), "duplicate_of": _TEXT} | _PLACES,
    "steps": _SCORES | {"duplicate_of": _TEXT},
    "actions": {name: pa.list_(kind) for name, kind in _EACH_TICK.items()},
    "questions": _PLACES,
    "trunks": _PLACES,
}
# A shard has one file of each of its subset's tables. The first has one row for each of the shard's samples.
TABLES_OF = {
    "interaction": ("samples", "steps", "events", "actions"),
    "qa": ("questions",),
    "decision": ("questions",),
    "play": ("trunks",),
}
TABLES = tuple(_FROM_SHARDS)
# These describe the interaction samples without their actions. A condition that selects samples may use them.
SELECTABLE = ("samples", "steps", "events")
# In a query, each table has the path of a row's shard under this name.
SHARD_COLUMN = "shard"
# There, this column of the selectable tables marks the rows of play that waits for its video.
WAITING_COLUMN = "waiting"


def schema_of(table: str, settings: CorpusSettings, *, from_shards_only: bool = False) -> pa.Schema:
    """Return a table's schema, with columns for each of the user's own fields and for its writer."""
    fields = {"samples": settings.sample_fields, "steps": settings.step_fields}.get(table, ())
    own, added = [name for field in fields for name in (field, f"{field}_writer")], _ADDED.get(table, {})
    for name in own:
        if name in (*_FROM_SHARDS[table], *added, SHARD_COLUMN, WAITING_COLUMN) or own.count(name) > 1:
            raise UsageError(f"an own field needs another name: the table `{table}` has such a column as {name!r}")
    columns = _FROM_SHARDS[table] | dict.fromkeys(own, _TEXT) | ({} if from_shards_only else added)
    return pa.schema(columns, metadata={"format": "1"} | ({"buttons": ",".join(BUTTONS)} if table == "actions" else {}))
