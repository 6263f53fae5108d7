"""The demo: record a scripted Crafter player, and build a corpus from that."""

import functools
import tarfile

import msgspec

from ..schemas.errors import UsageError
from ..schemas.settings import CorpusSettings, Settings
from ..schemas.stored import fingerprint
from . import layout
from .extras import require_extra
from .ingest.stage import Request
from .job import Job, Result
from .memory import recall
from .run import run
from .runner import Work, run_each
from .stores import Store, open_store

_FOLDER = "demo-recordings"
_PLAYER = "scripted-crafter-player"
# Episodes are short and few: these give some samples a memory, and the validation split some trunks.
DEMO_SETTINGS = Settings(corpus=CorpusSettings(window=2, validation_share=0.15))


def demo(job: Job, episodes: int) -> Result:
    workspace = job.workspace
    if job.runner.name == "dataflow":
        raise UsageError("the demo does not run on Dataflow, whose workers lack Crafter")
    require_extra("crafter", "crafter", "the demo")
    if any(selection.sources != (_FOLDER,) for selection in recall(workspace).selections):
        raise UsageError(f"{workspace.root} holds a corpus of other recordings: give the demo a workspace of its own")
    with workspace.lease("demo"):
        logs = {f"{_name(seed)}.jsonl": seed for seed in range(episodes)}
        pending = {log: seed for log, seed in logs.items() if not workspace.exists(log)}
        run_each(
            job, Work("play Crafter", "episodes", functools.partial(_record, workspace), pending, 2 * len(pending))
        )
    result = run(job, Request([workspace.locate(_FOLDER)]))
    return result | {"sample": result["release"] and _fullest_sample(open_store(result["release"]))}


def _name(seed: int) -> str:
    return f"{_FOLDER}/{_PLAYER}-{fingerprint(seed)[:12]}-20220101-000000"


def _record(workspace: Store, seed: int) -> None:
    from ..training.crafter.episodes import scripted_episode
    from ..transforms.recorder import write_recording

    # The log is finished last, and marks the recording as whole.
    with workspace.create(f"{_name(seed)}.jsonl") as log, workspace.create(f"{_name(seed)}.mp4") as video:
        write_recording(scripted_episode(seed), _PLAYER, video, log)


def _fullest_sample(release: Store) -> Result:
    first = min(name for name in release.names(layout.SHARDS) if name.startswith("interaction"))
    with release.open(f"{layout.SHARDS}/{first}") as file, tarfile.open(fileobj=file) as shard:
        files = [shard.extractfile(member) for member in shard if member.name.endswith(".json")]
        samples = [msgspec.json.decode(file.read()) for file in files if file]
    return max(samples, key=lambda sample: (bool(sample["memory"]), len(sample["steps"])))
