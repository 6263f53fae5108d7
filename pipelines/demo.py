"""The demo: record a scripted Crafter player, and build a corpus from that."""

import functools
import importlib.util
import tarfile
from pathlib import Path

import msgspec

from ..schemas.errors import UsageError
from ..schemas.settings import CorpusSettings, Settings
from ..schemas.stored import fingerprint
from . import layout
from .ingest.stage import Request
from .job import Job, Result, lease
from .memory import recall
from .run import run
from .runner import files_meter, run_each
from .workspace import Workspace

_FOLDER = "demo-recordings"
# Episodes are short and few: these give some samples a memory, and the validation split some trunks.
DEMO_SETTINGS = Settings(corpus=CorpusSettings(window=2, validation_share=0.15))


def demo(job: Job, episodes: int) -> Result:
    workspace = job.workspace
    if importlib.util.find_spec("crafter") is None:
        raise UsageError("the demo needs the `crafter` extra: run `pip install '.[crafter]'` in the project's folder")
    if any(selection.sources != (_FOLDER,) for selection in recall(workspace).selections):
        raise UsageError(f"{workspace.root} holds a corpus of other recordings: give the demo a workspace of its own")
    with lease(workspace, "demo"):
        pending = [seed for seed in range(episodes) if not workspace.exists(f"{_name(seed)}.jsonl")]
        meter = files_meter(job, "play Crafter", "episodes", [f"{_name(seed)}.jsonl" for seed in pending])
        run_each(job, functools.partial(_record, workspace), pending, meter, seconds=2 * len(pending))
    result = run(job, Request([str(workspace.path(_FOLDER))]))
    return result | {"sample": result["release"] and _fullest_sample(Path(result["release"]))}


def _name(seed: int) -> str:
    return f"{_FOLDER}/scripted-crafter-player-{fingerprint(seed)[:12]}-20220101-000000"


def _record(workspace: Workspace, seed: int) -> None:
    from ..training.crafter.episodes import scripted_episode
    from ..transforms.recorder import write_recording

    # The log is finished last, and marks the recording as whole.
    with workspace.create(f"{_name(seed)}.jsonl") as log, workspace.create(f"{_name(seed)}.mp4") as video:
        write_recording(scripted_episode(seed), video, log)


def _fullest_sample(release: Path) -> Result:
    with tarfile.open(min((release / layout.SHARDS).iterdir())) as shard:
        files = [shard.extractfile(member) for member in shard if member.name.endswith(".json")]
        samples = [msgspec.json.decode(file.read()) for file in files if file]
    return max(samples, key=lambda sample: (bool(sample["memory"]), len(sample["steps"])))
