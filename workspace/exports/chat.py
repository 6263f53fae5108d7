"""Export conversations as a Hugging Face dataset with `messages` and `images`, which TRL takes as it is."""

import json
from collections import defaultdict
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from ...schemas.exports import Exported, ExportTask
from .base import (
    TOKENS,
    Conversation,
    Export,
    Finished,
    Format,
    conversation_tasks,
    conversations,
    sizes_of,
    write_tokens,
)

# A worker holds so many samples with their images, and so does a reader that streams.
_ROW_GROUP = 32
_CONTENT = pa.list_(pa.struct([("type", pa.string()), ("text", pa.string())]))
_SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "messages": pa.list_(pa.struct([("role", pa.string()), ("content", _CONTENT)])),
        "images": pa.list_(pa.struct([("bytes", pa.binary()), ("path", pa.string())])),
    },
    # This makes Hugging Face's library decode the images.
    metadata={"huggingface": json.dumps({"info": {"features": {"images": [{"_type": "Image"}]}}})},
)
_CARD = """---
{header}---

# omnijarvis corpus {release} as conversations

The user gives an instruction and shows one image a step. The assistant answers each with a thought, and then acts.
Add the tokens in `{tokens}` to your model's vocabulary. The card of release {release} tells the sources and limits.
"""


def _row(conversation: Conversation) -> dict[str, Any]:
    messages = []
    for user, has_image, assistant in conversation.turns:
        shown = [{"type": "text", "text": user}] * bool(user) + [{"type": "image"}] * has_image
        messages.append({"role": "user", "content": shown})
        messages.append({"role": "assistant", "content": [{"type": "text", "text": assistant}]})
    return {"key": conversation.key, "messages": messages, "images": [{"bytes": jpeg} for jpeg in conversation.images]}


def _convert(export: Export, task: ExportTask) -> Exported:
    path, rows, count = f"data/{task.shard.stem}.parquet", map(_row, conversations(export, task)), 0
    with export.out.create(path) as file, pq.ParquetWriter(file, _SCHEMA, use_dictionary=False) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, _SCHEMA))
            count += len(group)
    return Exported(sizes_of(export.out, [path]), count)


def _finish(export: Export, finished: Finished) -> list[str]:
    splits = defaultdict[str, dict[str, str]](dict)
    for task, _ in finished:
        splits[task.shard.subset][task.shard.split] = f"data/{task.shard.subset}-{task.shard.split}-*.parquet"
    configs = [
        {"config_name": subset, "default": subset == "interaction"}
        | {"data_files": [{"split": split, "path": path} for split, path in paths.items()]}
        for subset, paths in splits.items()
    ]
    header = yaml.safe_dump({"configs": configs}, sort_keys=False)
    export.out.write(
        "README.md", _CARD.format(header=header, release=export.release.manifest.id, tokens=TOKENS).encode()
    )
    return ["README.md", write_tokens(export)]


FORMAT = Format(1, ("data", "README.md", TOKENS), conversation_tasks, _convert, _finish)
