"""Define what a format of export consists of, and what several formats share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from ...schemas.corpus import Sample
from ...schemas.errors import UsageError
from ...schemas.exports import Actions, Exported, ExportTask
from ...schemas.tables import schema_of
from ...transforms.corpus.conversations import StepActions, Turn, behavior_vocabulary, turns_of
from ...transforms.video.pictures import separate_observations
from ..releases import Release
from ..shard_reading import each_sample, parse_sample
from ..stores import Store
from ..trunks import read_rows

# An export keeps its own records in this folder.
OWN_FOLDER = ".export"
TOKENS = "behavior_tokens.json"


class Export(NamedTuple):
    # On a worker, its manifest lists no shards.
    release: Release
    out: Store
    actions: Actions


Finished = Iterable[tuple[ExportTask, Exported]]


class Format(NamedTuple):
    # Raise it when the same release would give other files.
    version: int
    # The files and folders that it writes.
    outputs: tuple[str, ...]
    # It raises if the release lacks what the format needs.
    tasks: Callable[[Export], Iterable[ExportTask]]
    # A worker converts one shard with this.
    convert: Callable[[Export, ExportTask], Exported]
    # It writes the files that describe the whole, and returns their paths.
    finish: Callable[[Export, Finished], list[str]]


class Conversation(NamedTuple):
    key: str
    turns: list[Turn]
    images: list[bytes]


def size_of(out: Store, path: str) -> int | None:
    if path.endswith("/"):
        return sum(file.size for file in out.files(path.rstrip("/")).values())
    return (file := out.stat(path)) and file.size


def sizes_of(out: Store, paths: Iterable[str]) -> dict[str, int]:
    return {path: size_of(out, path) or 0 for path in paths}


def conversation_tasks(export: Export) -> Iterator[ExportTask]:
    shards = [shard for shard in export.release.manifest.shards if shard.subset != "play" and shard.samples]
    if export.actions == "text" and not all(shard.tables for shard in shards):
        raise UsageError(
            f"{export.release.folder.root} has no table `actions`, since an older omnijarvis published it: export "
            "its behaviour tokens, or let `omnijarvis run` in its workspace make a new release"
        )
    return (ExportTask(number, shard) for number, shard in enumerate(shards))


def conversations(export: Export, task: ExportTask) -> Iterator[Conversation]:
    """A video alone has no actions to spell, so it is left out where they are to be spelt."""
    (folder, manifest), shard, actions = export.release, task.shard, defaultdict[str, list[StepActions]](list)
    if export.actions == "text" and shard.subset == "interaction":
        for row in read_rows(folder, shard.table_path("actions"), schema_of("actions", manifest.settings), StepActions):
            actions[row.key].append(row)

    def conversation_of(key: str, text: bytes, jpeg: bytes) -> Conversation | None:
        sample = parse_sample(text, shard, manifest.tokenizer)
        if not isinstance(sample, Sample):
            return Conversation(key, turns_of(sample), [jpeg] if jpeg else [])
        if export.actions == "text" and sample.action_source == "none":
            return None
        if export.actions == "text" and len(actions[key]) != len(sample.steps):
            raise ValueError(f"the table `actions` does not have the steps of its sample {key}")
        return Conversation(key, turns_of(sample, actions[key]), separate_observations(jpeg, len(sample.steps)))

    return filter(None, each_sample(export.release, shard, conversation_of, verify=True))


def write_json(out: Store, path: str, value: object) -> str:
    out.write(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")
    return path


def write_tokens(export: Export) -> str:
    levels = export.release.manifest.tokenizer.levels
    return write_json(export.out, TOKENS, behavior_vocabulary(levels) if export.actions == "tokens" else [])
