"""Store what this version makes of made-up data, and record its public surface.

    python -m tests.released.make

It writes VERSION.tar.xz and VERSION.json beside this file, unless that version has them.
"""

import json
import shutil
import sys
import tarfile
import tomllib
from contextlib import chdir
from pathlib import Path
from unittest import mock

from tests.conftest import attempt, omnijarvis  # isort: skip
from omnijarvis.llm.batches import Batcher
from omnijarvis.pipelines.stages import ingest
from omnijarvis.training.loop.checkpoints import Checkpoints
from tests.llm_server import LlmServer
from tests.made_up import chopping, vpt_name, write_recording, write_video
from tests.quests.player import Player
from tests.released import surface
from tests.released.scene import BACKBONES, PRETRAINED, UNFINISHED, hub_at, made_up_model, minute_models
from tests.small_models import save_encoder, save_vlm

HERE = Path(__file__).parent
# A workspace stores where its sources were. This name tells nothing about anyone's machine.
PLACE = Path("/tmp/omnijarvis-fixtures")
SETTINGS = """
ingest = { trunk_length = 16 }
corpus = { window = 2, validation_share = 0.3 }
llm = { model = "made-up", prices = { made-up = { input = 1, output = 2 } }, budget_usd = 5 }
qa = { pairs = 10 }
policy = { context_steps = 2 }
"""
SUITE = """
format = 1
game = "crafter"
episodes = 1
max_steps = 4
baselines = true
tasks = [{ name = "wood", group = "first", instruction = "Chop.", item = "wood" }]
"""
# Each is run on a copy of `workspace`, in turn. Later versions must give each key of its JSON.
COMMANDS = [
    "status", f"show {vpt_name(0)}", "plan", "run", "train tokenizer", "train policy", "prune", "ask Why?",
    "play Chop. --steps 3", "eval suite.toml", "eval tokenizer", "eval qa --set=llm.max_tokens=1",
    "eval context --steps 1", "eval scaling --steps 1 --sizes tiny", "pack --set=corpus.window=0",
]  # fmt: skip


def finished_workspace(server):
    """Its source is inside it, with one recording that is quarantined and one that is a duplicate."""
    source = Path("workspace/recordings")
    for number in range(4):
        write_recording(source / "10.0", vpt_name(number), chopping(48, ("oak", "birch")[number % 2]), world=number)
    write_recording(source / "copies", vpt_name(0), chopping(48))
    write_recording(source, "cut short", chopping(4)).write_bytes(b"")
    Path("settings.toml").write_text(SETTINGS)
    Path("suite.toml").write_text(SUITE)
    omnijarvis("run", source, "-w", "workspace", "--config", "settings.toml", "--llm-base-url", server.url)
    for command in ("train policy", "eval suite.toml", "eval qa --set=llm.max_tokens=1"):
        omnijarvis(*command.split(), "-w", "workspace")


def quest_workspace(server):
    """It has the recipe, a framewise tokenizer, frames, an exclusion and a policy that says when it is done."""
    source = Path("quests/recordings")
    source.mkdir(parents=True)
    miner = Player(pace=0.2).iron_pickaxe()
    miner.write(source, "first", 0, 150)
    miner.write(source, "second", 150)
    write_recording(source, vpt_name(0), chopping(48))
    flags = ("-w", "quests", "--config=settings.toml", "--recipe=quests", "--set=ingest.trunk_length=64", "--pairs=0")
    omnijarvis("run", source, *flags, "--set=corpus.frames=true", "--llm-base-url", server.url)
    omnijarvis("exclude", vpt_name(0), "-w", "quests")
    omnijarvis("run", "-w", "quests")
    return omnijarvis("train", "policy", "-w", "quests")


def stopped(owner, name, when, *command):
    """Run a command until it has called that function, and `when` holds of the arguments."""
    usual = getattr(owner, name)

    def stop(*arguments):
        result = usual(*arguments)
        if when(*arguments):
            raise KeyboardInterrupt
        return result

    with mock.patch.object(owner, name, stop):
        assert attempt(*command, "-w", "unfinished").status == 130


def unfinished_workspace(server):
    """It was stopped in both trainings, in an ingest, and with a batch open. Gives what the trainings end at."""
    ends = {}
    shutil.copytree("workspace", "unfinished")
    for model, command in UNFINISHED.items():
        ends[model] = omnijarvis(*command, "-w", shutil.copytree("workspace", f"scratch/{model}"))["loss_last"]
        stopped(Checkpoints, "save", lambda _, state: state.step == 3, *command)
    shutil.copytree("unfinished", "checkpoints")
    shutil.rmtree("unfinished/training")
    write_recording(Path("unfinished/recordings"), "late", chopping(32, "spruce"))
    stopped(ingest, "run_pipeline", lambda *_: True, "ingest")
    stopped(Batcher, "_submit", lambda *_: True, "annotate", "--batch")
    Path("batch.jsonl").write_bytes(server.files["file-0"])
    return ends


def pretrained_policies(release):
    """Gives each one's id and loss. Their backbones are in a cache of Hugging Face's, under made-up names."""
    found, commit = {}, 40 * "a"
    with hub_at(PLACE / "hub"):
        for kind, rank in BACKBONES.items():
            save_vlm(Path(f"hub/models--made-up--{kind}/snapshots/{commit}"), kind)
            Path(f"hub/models--made-up--{kind}/refs").mkdir()
            Path(f"hub/models--made-up--{kind}/refs/main").write_text(commit)
            own = (f"--set=policy.pretrained=made-up/{kind}", f"--set=policy.lora_rank={rank}")
            result = omnijarvis(*PRETRAINED, *own, "--release", release, "-w", "pretrained")
            found[result["policy"]] = result["loss_last"]
    return found


def embeddings():
    write_video("video.mp4", 48)
    flags = ("--videos=video.mp4", "--reference=video.mp4", "--clip-length=16", f"--encoder={save_encoder('encoder')}")
    return omnijarvis("eval", "fsd", "-w", "pretrained", *flags)


def record():
    with LlmServer() as server, minute_models():
        server.respond = made_up_model
        finished_workspace(server)
        release = Path(omnijarvis("status", "-w", "workspace")["release"])
        shutil.copytree(release, "release")
        made = {"ends": unfinished_workspace(server), "pretrained": pretrained_policies(release), "fsd": embeddings()}
        made["quests"] = quest_workspace(server)
        copy = shutil.copytree("workspace", "scratch/workspace")
        outputs = {command: attempt(*command.split(), "-w", copy, "--json").json for command in COMMANDS}
    shutil.rmtree("scratch")
    Path("expected.json").write_text(json.dumps(made | {"outputs": outputs}, indent=1))
    return {
        "flags": surface.flags(),
        "settings": surface.settings(),
        "api": surface.signatures(),
        "json": {command: sorted(surface.keys_of(output)) for command, output in outputs.items()},
        "architectures": surface.architectures(),
    }


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith((".leases", ".staging")) else member


def main():
    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    archive = HERE / f"{version}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} exists, and a release's fixtures are never made again")
    PLACE.mkdir()
    try:
        with chdir(PLACE):
            found = record()
        (HERE / f"{version}.json").write_text(json.dumps(found, indent=1) + "\n")
        with tarfile.open(archive, "w:xz") as file:
            file.add(PLACE, ".", filter=anonymous)
    finally:
        shutil.rmtree(PLACE)


if __name__ == "__main__":
    main()
