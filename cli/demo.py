"""Record a scripted player, build a corpus from that, and perhaps train an agent on it."""

import dataclasses
import functools
import tarfile
from argparse import Namespace
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import msgspec

from ..pipelines.run import run
from ..pipelines.runners import run_each
from ..runtime.extras import require_extra
from ..schemas.errors import UsageError
from ..schemas.results import RunResult
from ..schemas.settings import Settings, override
from ..schemas.stored import fingerprint
from ..training.luanti.programs import require_luanti
from ..workspace import layout
from ..workspace.job import Job, SourceOptions, Work
from ..workspace.remembered import load_remembered
from ..workspace.stores import Store, open_store
from .configuration import with_recipe


class _Demo(NamedTuple):
    episodes: int
    # This gives the length of the episode with this seed, in what its script counts: errands, wishes or ticks.
    length: Callable[[int], int]
    settings: dict[str, dict[str, Any]]
    quests: bool = True
    script: Literal["errands", "wishes", "luanti"] = "errands"

    @property
    def game(self) -> str:
        return "Luanti" if self.script == "luanti" else "Crafter"

    @property
    def player(self) -> str:
        return f"scripted-{self.game.lower()}-player"


# The demos, by the suite that each trains an agent for.
_DEMOS = {
    # Episodes are few: with this share, the validation split has some.
    # A step in Crafter is a whole move, and five tokens can tell only a few of those.
    None: _Demo(48, lambda _: 12, {"ingest": {"trunk_length": 8}, "corpus": {"validation_share": 0.15}}),
    "crafter": _Demo(
        4000,
        # One errand a recording makes a clear instruction. A few longer ones show the night.
        lambda seed: 1 if seed % 16 else 6,
        {
            # A step in Crafter is a whole move, and an errand takes a few dozen.
            "ingest": {"trunk_length": 16},
            "tokenizer": {"preset": "small"},
            # The questions are about Minecraft.
            "qa": {"pairs": 0},
            # Earlier thoughts would mislead: in the corpus each came true, and in play not.
            "policy": {"preset": "small", "context_steps": 1},
        },
        quests=False,
    ),
    "crafter-long": _Demo(
        3500,
        lambda seed: 3 if seed % 3500 < 2000 else 1,
        {
            "ingest": {"trunk_length": 8},
            "tokenizer": {"preset": "grid", "levels": [5, 5, 5, 5, 5], "framewise": False},
            # Every life starts with the same moves, so near-duplicates are no copies here.
            "corpus": {"window": 1, "whole_quests": True, "near_duplicates": False},
            "qa": {"pairs": 0},
            # With more steps a sample, `done` would always be on the last, and the policy would go by that.
            "policy": {"preset": "grid", "context_steps": 1},
            # To stop at an exact count, it must think again before the last tree.
            "play": {"think_every": 2, "temperature": 0.7, "confirm_done": True},
        },
        script="wishes",
    ),
    "luanti": _Demo(
        600,
        # Without its pauses, which ingest drops, that is about three trunks.
        lambda _: 420,
        {
            "corpus": {"validation_share": 0.1},
            "qa": {"pairs": 0},
            "policy": {"preset": "small", "context_steps": 1},
            # A memory is written from the game's counters, and this agent is to go by the picture alone.
            "play": {"rewrite_memory": False},
        },
        script="luanti",
    ),
}


class _Episode(NamedTuple):
    name: str
    seed: int
    length: int


def suite_of(arguments: Namespace) -> str | None:
    """Return the suite that the demo is to train an agent for, if any."""
    if arguments.for_suite and not arguments.agent:
        raise UsageError("--for names the suite that an agent is trained for, so it goes with --agent")
    return arguments.for_suite or ("crafter" if arguments.agent else None)


def demo_settings(suite: str | None) -> Settings:
    own = _DEMOS[suite]
    return override(with_recipe(Settings(), "quests") if own.quests else Settings(), own.settings, "the demo")


def demo(job: Job, episodes: int | None, suite: str | None) -> RunResult:
    workspace, own, folder = job.workspace, _DEMOS[suite], layout.DEMO_RECORDINGS[suite]
    if job.runner.name == "dataflow":
        raise UsageError(f"the demo does not run on Dataflow, whose workers lack {own.game}")
    if own.script == "luanti":
        require_luanti()
    else:
        require_extra("crafter", "crafter", "the demo")
    if any(workspace.names(other) for other in layout.DEMO_RECORDINGS.values() if other != folder) or any(
        selection.sources != (folder,) for selection in load_remembered(workspace).selections
    ):
        raise UsageError(f"{workspace.root} holds a corpus of other recordings: give the demo a workspace of its own")
    with workspace.lease("demo"):
        present = {f"{folder}/{name}" for name in workspace.names(folder)}
        seeds = range(episodes or own.episodes)
        wanted = (_Episode(_name(folder, own.player, seed), seed, own.length(seed)) for seed in seeds)
        pending = [episode for episode in wanted if _log_of(episode) not in present]
        record = functools.partial(_record, workspace, own.script, own.player)
        seconds = (0.01 if own.script == "luanti" else 0.15) * sum(episode.length for episode in pending)
        title = f"play {own.game}"
        run_each(job, Work(title, "RecordEpisodes", "episodes", _Episode, pending, record, _log_of, seconds))
    result = run(dataclasses.replace(job, sources=SourceOptions([workspace.locate(folder)])))
    if suite and result.release:
        from ..training.policy.train import train_policy

        result.stages["train_policy"] = train_policy(job)
    result.sample = _fullest_sample(open_store(result.release)) if result.release else None
    return result


def _name(folder: str, player: str, seed: int) -> str:
    return f"{folder}/{player}-{fingerprint(seed)[:12]}-20220101-000000"


def _log_of(episode: _Episode) -> str:
    return f"{episode.name}.jsonl"


def _record(workspace: Store, script: str, player: str, episode: _Episode) -> None:
    from ..transforms.recordings.recorder import write_recording

    if script == "luanti":
        from ..training.luanti.player import scripted_episode as play
    elif script == "wishes":
        from ..training.crafter.open_ended import open_ended_episode as play
    else:
        from ..training.crafter.player import scripted_episode as play

    name, seed, length = episode
    # The log is finished last, and marks the recording as whole.
    with workspace.create(f"{name}.jsonl") as log, workspace.create(f"{name}.mp4") as video:
        write_recording(play(seed, length), player, video, log)


def _fullest_sample(release: Store) -> dict[str, Any]:
    first = min(name for name in release.names(layout.SHARDS) if name.startswith("interaction"))
    with release.open(f"{layout.SHARDS}/{first}") as file, tarfile.open(fileobj=file) as shard:
        files = [shard.extractfile(member) for member in shard if member.name.endswith(".json")]
        samples = [msgspec.json.decode(file.read()) for file in files if file]

    def fullness(sample: dict[str, Any]) -> tuple[bool, bool, int]:
        makes_a_tool = sample.get("goal", {}).get("kind") == "craft_item"
        return makes_a_tool, bool(sample["memory"]), len(sample["steps"])

    return max(samples, key=fullness)
