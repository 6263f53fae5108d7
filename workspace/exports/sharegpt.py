"""Export conversations as ShareGPT files with a `dataset_info.json`, which LLaMA-Factory takes as they are."""

import shutil
from collections import defaultdict
from typing import Any

import msgspec

from ...schemas.exports import Exported, ExportTask
from .base import (
    OWN_FOLDER,
    TOKENS,
    Conversation,
    Export,
    Finished,
    Format,
    conversation_tasks,
    conversations,
    sizes_of,
    write_json,
    write_tokens,
)

_INFO = "dataset_info.json"
_PARTS = f"{OWN_FOLDER}/parts"


def _part(task: ExportTask) -> str:
    return f"{_PARTS}/{task.shard.stem}.jsonl"


def _convert(export: Export, task: ExportTask) -> Exported:
    out, folder = export.out, f"images/{task.shard.stem}/"

    def stored(numbered: tuple[int, Conversation]) -> dict[str, Any]:
        number, (key, turns, images) = numbered
        # A key is not used as a file's name, since a release may come from anyone.
        paths = [f"{folder}{number:05d}-{step:02d}.jpg" for step in range(len(images))]
        for path, jpeg in zip(paths, images, strict=True):
            out.write(path, jpeg)
        messages = []
        for user, has_image, assistant in turns:
            messages.append({"from": "human", "value": "\n".join([user] * bool(user) + ["<image>"] * has_image)})
            messages.append({"from": "gpt", "value": assistant})
        return {"key": key, "conversations": messages} | ({"images": paths} if paths else {})

    count = 0
    with out.create(_part(task)) as file:
        for row in out.map(stored, enumerate(conversations(export, task))):
            file.write(msgspec.json.encode(row) + b"\n")
            count += 1
    return Exported(sizes_of(out, [_part(task), folder]), count)


def _finish(export: Export, finished: Finished) -> list[str]:
    out, parts, info = export.out, defaultdict[tuple[str, str], list[str]](list), {}
    for task, _ in finished:
        parts[task.shard.subset, task.shard.split].append(_part(task))
    for (subset, split), own in parts.items():
        with out.create(path := f"data/{subset}-{split}.jsonl") as file:
            for part in own:
                with out.open(part) as source:
                    shutil.copyfileobj(source, file)
        columns = {"messages": "conversations"} | ({} if subset == "qa" else {"images": "images"})
        info[f"{subset}_{split}"] = {"file_name": path, "formatting": "sharegpt", "columns": columns}
    return [*(entry["file_name"] for entry in info.values()), write_tokens(export), write_json(out, _INFO, info)]


FORMAT = Format(1, ("data", "images", _PARTS, _INFO, TOKENS), conversation_tasks, _convert, _finish)
