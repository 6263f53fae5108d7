"""The Arrow schemas of the Parquet files in a workspace. Each has one row a trunk."""

import pyarrow as pa

from .actions import BUTTONS

_EVENT = pa.struct([("tick", pa.int32()), ("kind", pa.string()), ("name", pa.string()), ("count", pa.int64())])
_INVENTORY = pa.map_(pa.string(), pa.int64())
_POSE = pa.struct([(name, pa.float64()) for name in ("x", "y", "z", "yaw", "pitch")])
_SPAN = pa.struct([("offset", pa.int64()), ("size", pa.int64())])

TRUNKS = pa.schema(
    [
        ("ticks", pa.list_(pa.int32())),
        ("buttons", pa.list_(pa.uint32())),
        ("pitch", pa.list_(pa.float64())),
        ("yaw", pa.list_(pa.float64())),
        ("gui", pa.list_(pa.bool_())),
        ("events", pa.list_(_EVENT)),
        ("inventory", _INVENTORY),
        ("inventory_after", _INVENTORY),
        ("screen", pa.string()),
        ("pose", _POSE),
        ("pose_after", _POSE),
        ("frames", _SPAN),
        ("observation", _SPAN),
    ],
    metadata={"format": "1", "buttons": ",".join(BUTTONS)},
)

TOKENS = pa.schema([("behavior", pa.list_(pa.int16()))], metadata={"format": "1"})
