"""Export the subset `play` as a LeRobot dataset of format v3.0, with each instruction as its episode's task."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...schemas.actions import TICKS_PER_SECOND
from ...schemas.corpus import PlayTrunk, Shard
from ...schemas.errors import DamagedError
from ...schemas.exports import Exported, ExportTask, Moments
from ...schemas.tables import schema_of
from ...transforms.corpus.episodes import (
    ACTION_NAMES,
    Episode,
    TrunkRow,
    action_vectors,
    combined,
    episodes_of,
    in_videos,
    moments_of,
    statistics,
)
from ...transforms.video.encode import video_writer
from ...transforms.video.pictures import Pixels, strip_frames
from ..releases import Release, require_play
from ..shard_reading import each_sample, parse_trunk
from ..stores import Store
from ..trunks import read_rows
from .base import Export, Finished, Format, sizes_of, write_json

_CAMERA = "observation.images.screen"
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _EPISODES, _VIDEO = (
    f"data/{_FILE}.parquet",
    f"meta/episodes/{_FILE}.parquet",
    f"videos/{{video_key}}/{_FILE}.mp4",
)
_TASKS, _FILES_A_CHUNK = "meta/tasks.parquet", 1000
# A trainer seeks to single frames, so key frames are close together.
_X264 = {"crf": "20", "g": "8", "bf": "0"}
_NUMBERS = ("tick", "frame_index", "episode_index", "index", "task_index")


def _episodes_in(release: Release, shard: Shard) -> list[Episode]:
    schema = schema_of("trunks", release.manifest.settings)
    rows = read_rows(release.folder, path := shard.table_path("trunks"), schema, TrunkRow)
    if len(rows) != shard.samples:
        raise DamagedError({release.folder.locate(path): "it does not have one row for each trunk of its shard"})
    return episodes_of(rows)


def _tasks(export: Export) -> Iterator[ExportTask]:
    require_play(release := export.release)
    shards, episodes, frames, numbers = release.manifest.of_kind("play"), 0, 0, dict[str, int]()
    for number, own in enumerate(release.folder.map(lambda shard: _episodes_in(release, shard), shards)):
        instructions = {episode.instruction: numbers.setdefault(episode.instruction, len(numbers)) for episode in own}
        yield ExportTask(number, shards[number], episodes, frames, instructions)
        episodes, frames = episodes + len(own), frames + sum(episode.frames for episode in own)


class _ShardExport:
    """This collects the rows and the statistics of one shard's episodes, as their frames go into videos."""

    def __init__(self, task: ExportTask) -> None:
        self._task, self._frames = task, task.frames_before
        self.place = dict(zip(("chunk_index", "file_index"), divmod(task.number, _FILES_A_CHUNK), strict=True))
        self.rows, self.episodes, self.moments = list[pa.Table](), list[dict[str, Any]](), dict[str, Moments]()

    def add(self, episode: Episode, played: Iterator[tuple[PlayTrunk, Pixels]], film: Callable[[Pixels], None]) -> None:
        trunks, colours = list[PlayTrunk](), list[Pixels]()
        for trunk, frames in islice(played, episode.trunks):
            trunks.append(trunk)
            colours.append(frames[::8, ::8, ::8].reshape(-1, 3))
            for frame in frames:
                film(frame)
        vectors = {
            "action": np.concatenate(list(map(action_vectors, trunks))),
            "behavior": np.array([trunk.behavior for trunk in trunks for _ in trunk.ticks]),
        }
        number, start, count = self._task.episodes_before + len(self.episodes), self._frames, episode.frames
        numbers = {
            "tick": [tick for trunk in trunks for tick in trunk.ticks],
            "timestamp": (np.arange(count) / TICKS_PER_SECOND).astype(np.float32),
            "frame_index": np.arange(count),
            "episode_index": np.full(count, number),
            "index": np.arange(start, start + count),
            "task_index": np.full(count, self._task.instructions[episode.instruction]),
        }
        lists = {name: pa.FixedSizeListArray.from_arrays(own.ravel(), own.shape[1]) for name, own in vectors.items()}
        self.rows.append(pa.table(lists | numbers))
        self._frames += count
        moments = {name: moments_of(own) for name, own in (vectors | {_CAMERA: np.concatenate(colours) / 255}).items()}
        self.moments = {name: combined(self.moments.get(name), own) for name, own in moments.items()}
        self.episodes.append(
            {"episode_index": number, "tasks": [episode.instruction], "length": count, "recording": trunks[0].recording}
            | {"dataset_from_index": start, "dataset_to_index": start + count}
            | {f"{folder}/{name}": at for folder in ("data", "meta/episodes") for name, at in self.place.items()}
            | {f"stats/{name}/{kind}": value for name, own in _stats(moments).items() for kind, value in own.items()}
        )


def _convert(export: Export, task: ExportTask) -> Exported:
    release, out, shard, paths = export.release, export.out, _ShardExport(task), list[str]()

    def decode(_key: str, text: bytes, jpeg: bytes) -> tuple[PlayTrunk, Pixels]:
        return parse_trunk(text, jpeg, release.manifest.tokenizer), strip_frames(jpeg)

    played = each_sample(release, task.shard, decode, verify=True)
    for number, episodes in enumerate(in_videos(_episodes_in(release, task.shard))):
        place, frames = {"chunk_index": task.number, "file_index": number}, 0
        paths.append(_VIDEO.format(video_key=_CAMERA, **place))
        with out.create(paths[-1]) as file, video_writer(file, TICKS_PER_SECOND, **_X264) as film:
            for episode in episodes:
                shard.add(episode, played, film)
                times = {"from_timestamp": frames, "to_timestamp": (frames := frames + episode.frames)}
                in_video = place | {name: frame / TICKS_PER_SECOND for name, frame in times.items()}
                shard.episodes[-1] |= {f"videos/{_CAMERA}/{name}": value for name, value in in_video.items()}
    paths.append(_write_table(out, _DATA.format(**shard.place), pa.concat_tables(shard.rows)))
    paths.append(_write_table(out, _EPISODES.format(**shard.place), pa.Table.from_pylist(shard.episodes)))
    return Exported(sizes_of(out, paths), len(shard.episodes), shard.moments)


def _write_table(out: Store, path: str, table: pa.Table) -> str:
    with out.create(path) as file:
        pq.write_table(table, file)
    return path


def _stats(moments: dict[str, Moments]) -> dict[str, dict[str, list[Any]]]:
    return {name: statistics(own, (3, 1, 1) if name == _CAMERA else (-1,)) for name, own in moments.items()}


def _finish(export: Export, finished: Finished) -> list[str]:
    import pandas as pd

    instructions, moments, splits, episodes = dict[str, int](), dict[str, Moments](), dict[str, tuple[int, int]](), 0
    for task, marker in finished:
        instructions |= task.instructions
        moments = {name: combined(moments.get(name), own) for name, own in marker.moments.items()}
        first, episodes = splits.get(task.shard.split, (episodes, 0))[0], episodes + marker.samples
        splits[task.shard.split] = first, episodes
    tasks = pd.DataFrame({"task_index": list(instructions.values())}, pd.Index(list(instructions), object))
    info = {
        "codebase_version": "v3.0",
        "robot_type": "minecraft",
        "total_episodes": episodes,
        "total_frames": moments["action"].count,
        "total_tasks": len(instructions),
        "chunks_size": _FILES_A_CHUNK,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": 200,
        "fps": TICKS_PER_SECOND,
        "splits": {split: f"{first}:{end}" for split, (first, end) in splits.items()},
        "data_path": _DATA,
        "video_path": _VIDEO,
        "features": _features(export.release),
    }
    out = export.out
    paths = [
        _write_table(out, _TASKS, pa.Table.from_pandas(tasks)),
        write_json(out, "meta/stats.json", _stats(moments)),
    ]
    return [*paths, write_json(out, "meta/info.json", info)]


def _features(release: Release) -> dict[str, dict[str, Any]]:
    def feature(dtype: str, *shape: int, names: list[str] | None = None) -> dict[str, Any]:
        return {"dtype": dtype, "shape": shape, "names": names}

    size, levels = release.manifest.provenance.frame_size, release.manifest.tokenizer.levels
    video = {"height": size, "width": size, "channels": 3, "codec": "h264", "pix_fmt": "yuv420p"}
    video |= {"fps": TICKS_PER_SECOND, "is_depth_map": False}
    return {
        _CAMERA: feature("video", size, size, 3, names=["height", "width", "channels"])
        | {"info": {f"video.{name}": value for name, value in video.items()} | {"has_audio": False}},
        "action": feature("float32", len(ACTION_NAMES), names=ACTION_NAMES),
        "behavior": feature("int64", len(levels)),
        "timestamp": feature("float32", 1),
    } | {name: feature("int64", 1) for name in _NUMBERS}


FORMAT = Format(1, ("data", "videos", "meta"), _tasks, _convert, _finish)
