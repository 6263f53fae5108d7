"""The docs' commands and Python run in order, page by page: on made-up recordings, and for a few steps."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from omnijarvis.cli.arguments import parse
from omnijarvis.sources.indexes import PUBLIC_BASE
from omnijarvis.transforms.evaluation.suite import BUILT_IN
from tests.conftest import attempt
from tests.file_server import FileServer
from tests.llm_server import LlmServer
from tests.lmdb_sets import write_set
from tests.made_up import chopping, vpt_name, write_recording
from tests.quests.player import Player
from tests.released.scene import made_up_model
from tests.small_models import save_encoder
from tests.sources.helpers import move
from tests.test_docs import PAGES, ROOT, blocks

# Commands with these are only parsed. Other tests run their like against real servers or stand-ins.
NEEDS_MORE = re.compile(r"s3://|hf://|torchrun|--python|--mineclip")
# Lines that set up something else.
OTHER_PROGRAMS = re.compile(r"sudo|make|pip|export|vllm|llama-server|dask|airflow|python3|~/minestudio/bin/python")
SLOW_PAGES = ("forms.md", "long-tasks.md", "luanti.md")
# What makes each command short.
SHORTENED = {
    "demo --agent": ["--episodes=3", "--set=tokenizer.steps=2", "--set=policy.steps=2"],
    "run .*-w (my-corpus|siblings|from-lmdb|chosen|with-videos|home-made)": [
        "--set=ingest.trunk_length=16",
        "--set=tokenizer.steps=2",
    ],
    "run .*--pairs": ["--pairs=30"],
    "train|eval context|eval scaling": ["--steps=1"],
    "export": ["--workers=1"],
    "play": ["--steps=3"],
    "eval (crafter|luanti)": ["--episodes=1", "--no-baselines", "--workers=1"],
    "eval qa": ["--set=llm.max_tokens=2"],
    "eval fsd": ["--episodes=2", "--encoder=encoder"],
    "run .*--runner dataflow": ["--dry-run"],
}


def examples_of(page):
    """A block that the README has too is run only there."""
    found = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)
    return [block for block in found if page == PAGES[0] or block[1] not in PAGES[0].read_text()]


@pytest.fixture
def home(tmp_path, monkeypatch, trained, recordings, framed):
    """It has what the examples name. Their index and their models are on loopback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    trained.rename("W")
    Path("recordings").symlink_to(recordings)
    more = write_recording(Path("more-recordings/6.13"), vpt_name(9), chopping(40))
    shutil.copytree(framed, "downloads/corpus")
    Path("prompts").mkdir()
    Path("prompts/hazard.md").write_text(blocks(ROOT / "docs/own-texts.md", "md")[0])
    Path("notes.csv").write_text(blocks(ROOT / "docs/own-texts.md", "csv")[0])
    Path("wiki").mkdir()
    Path("wiki/bread.md").write_text(
        "Bread is a food that is crafted from three wheat, and it restores five hunger points."
    )
    for suite in ("crafter", "crafter-long", "luanti"):
        Path(f"{suite}.toml").write_text(re.sub(r"max_steps = \d+", "max_steps = 3", BUILT_IN[suite].read_text()))
        monkeypatch.setitem(BUILT_IN, suite, tmp_path / f"{suite}.toml")
    with FileServer() as mirror, LlmServer() as model:
        name, model.respond = f"data/10.0/{vpt_name(8)}", made_up_model
        mirror.files = {name + end: more.with_suffix(end).read_bytes() for end in (".mp4", ".jsonl")}
        index = {"basedir": PUBLIC_BASE, "relpaths": [f"{name}.mp4"]}
        mirror.files["snapshots/all_10xx_Jun_29.json"] = json.dumps(index).encode()
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        yield mirror, model.url


def run_line(line, mirror, model):
    words = [os.path.expanduser(word) for word in shlex.split(line, comments=True)]
    if not words or OTHER_PROGRAMS.match(line):
        return
    if words[0] == "echo":
        subprocess.run(line, shell=True, check=True)
        return
    words = [model if word.startswith("http://localhost") else word for word in words[words.index("omnijarvis") + 1 :]]
    parse(words)
    if NEEDS_MORE.search(line) or words[0] == "browse":
        return
    extra = [flag for start, flags in SHORTENED.items() if re.match(start, " ".join(words)) for flag in flags]
    extra += [f"--set=ingest.mirror={mirror.url}"] if "vpt:10.x" in words else []
    if words[:2] == ["eval", "fsd"]:
        save_encoder("encoder")
    end = words.index("--") if "--" in words else len(words)
    outcome = attempt(*words[:end], *extra, *words[end:])
    assert outcome.status == 0, f"{line}\n{outcome.err}"
    assert bool(outcome.out)


def write_other_forms(mirror):
    move(write_recording(Path("play/videos"), "run", chopping(40)).with_suffix(".jsonl"), Path("play/jsonl"))
    write_set(Path("minestudio-10xx"), ["episode"])
    write_recording(Path("gameplay-videos"), "stream", chopping(40), world=9).with_suffix(".jsonl").unlink()
    write_recording(Path("my-recordings"), "run", chopping(120))
    Path("recorder.toml").write_text(blocks(ROOT / "docs/forms.md", "toml")[0])
    Path("miner").mkdir()
    Player(pace=0.2).iron_pickaxe().write(Path("miner"), vpt_name(8))
    mirror.files |= {f"data/10.0/{path.name}": path.read_bytes() for path in Path("miner").iterdir()}


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES)) for page in PAGES if examples_of(page)],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, home, capsys):
    if page.name == "forms.md":
        write_other_forms(home[0])
    if page.name == "scale.md":
        # Its filters need such play.
        lines = chopping(40)
        for entry in lines[20:]:
            entry["stats"]["minecraft.mine_block:minecraft.diamond_ore"] = 1
        assert attempt("run", write_recording(Path("6.13"), vpt_name(7), lines), "-w", "W").status == 0
    names, remembered = {}, Path("W/workspace.json").read_bytes()
    for language, text in examples_of(page):
        if page.name in ("llm.md", "qa.md"):
            # Their blocks are for one server each.
            Path("W/workspace.json").write_bytes(remembered)
        if language == "python":
            exec(text, names)
            assert capsys.readouterr().out
        else:
            for line in text.splitlines():
                run_line(line, *home)
