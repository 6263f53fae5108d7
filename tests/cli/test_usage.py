import json
import subprocess
import sys

import pytest

from tests.conftest import attempt, omnijarvis
from tests.made_up import vpt_name


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("run nowhere -w new", 2, "nowhere does not exist"),
        ("run empty -w new", 1, "no recordings in"),
        ("run file.txt -w new", 2, "not a folder, a video"),
        ("run vpt:11.x -w new", 2, "vpt:10.x"),
        ("run -w new", 2, "no sources"),
        ("run SOURCE -w file.txt", 2, "is a file"),
        ("run SOURCE -w file.txt/below", 2, "is a file"),
        ("run SOURCE -w /proc/new", 2, "workspace /proc/new"),
        ("run SOURCE -w ftp://host/x", 2, "begins with s3://"),
        ("run SOURCE -w s3://id:secret@bucket/x", 2, "credentials go into the environment"),
        ("run SOURCE -w new --runner dask", 2, "--scheduler"),
        ("run SOURCE -w new --project p", 2, "goes with --runner dataflow"),
        ("run SOURCE -w new --dry-run", 2, "goes with --runner dataflow"),
        ("run SOURCE -w new --config misspelt.toml", 2, "did you mean 'ingest.trunk_length'"),
        ("run SOURCE -w new --config file.txt", 2, "file.txt is not TOML"),
        ("run SOURCE -w new --config nowhere.toml", 2, "cannot read nowhere.toml"),
        ("run SOURCE -w new --set corpus.window=0", 2, "corpus.window"),
        ("run SOURCE -w new --set corpus.window=many", 2, "corpus.window"),
        ("run SOURCE -w new --set window=3", 2, "did you mean 'corpus.window'"),
        ("run SOURCE -w new --workers 0", 2, "positive"),
        ("run SOURCE -w new --tokenizer nope", 2, "'nope' is neither"),
        ("run SOURCE", 2, "-w"),
        ("status -w new", 2, "not a workspace"),
        ("frobnicate", 2, "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, monkeypatch, recordings, command, status, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "file.txt").write_text("hello there")
    (tmp_path / "misspelt.toml").write_text("[ingest]\ntrunk_lenght = 64\n")
    outcome = attempt(*(recordings if word == "SOURCE" else word for word in command.split()), "--json")
    assert outcome.status == status
    assert outcome.err.count("\n") == 1
    assert words in outcome.err
    assert words in outcome.json["error"]
    assert not (tmp_path / "new").exists()


def test_help_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "omnijarvis.cli", "--help"], capture_output=True)
    assert run.returncode == 0
    assert b"validate" in run.stdout
    assert b"argparse" in run.stderr
    assert not [name for name in (b"numpy", b"pyarrow", b"rich", b"torch", b"apache_beam") if name in run.stderr]


def test_flags_beat_the_file_which_beats_the_workspace(workspace, tmp_path):
    (tmp_path / "c.toml").write_text("[corpus]\nsamples_per_shard = 2\nsplit_by = 'player'\n")
    omnijarvis("pack", "-w", workspace, "--config", tmp_path / "c.toml", "--set", "corpus.samples_per_shard=9")
    stored = json.loads((workspace / "workspace.json").read_bytes())["settings"]["corpus"]
    assert stored.items() >= {"window": 2, "samples_per_shard": 9, "split_by": "player", "sharding": "hash"}.items()
    assert omnijarvis("pack", "-w", workspace)["done"] == 0


def test_what_was_set_for_one_preset_does_not_carry_over_to_another(workspace):
    def after(*flags):
        omnijarvis("ingest", "-w", workspace, *flags)
        stored = json.loads((workspace / "workspace.json").read_bytes())["settings"]["tokenizer"]
        return stored["steps"], stored["learning_rate"]

    assert after("--set=tokenizer.preset=tiny", "--set=tokenizer.learning_rate=0.5") == (3, 0.5)
    assert after("--set=tokenizer.steps=3", "--set=tokenizer.preset=small") == (3, 0)
    assert after("--set=tokenizer.preset=base") == (0, 0)


def test_prompts_are_copied_and_edited_ones_kept(tmp_path):
    assert "window.md" in omnijarvis("prompts", tmp_path / "own")["copied"]
    (tmp_path / "own/window.md").write_text("Mine: $record")
    (tmp_path / "own/memory.md").unlink()
    assert omnijarvis("prompts", tmp_path / "own")["copied"] == ["memory.md"]
    assert (tmp_path / "own/window.md").read_text() == "Mine: $record"


def test_what_follows_two_dashes_goes_to_beam(recordings, tmp_path):
    outcome = attempt("ingest", recordings, "-w", tmp_path, "--", "--direct_num_workers=lots")
    assert outcome.status == 2
    assert "Beam refuses" in outcome.err


def test_status_show_and_plan_in_words(built):
    assert "6 of 6 recordings" in attempt("status", "-w", built).out
    assert "events   1 mine_block:oak_log" in attempt("show", vpt_name(0), "-w", built).out
    assert "up to date" in attempt("plan", "-w", built).out
    assert f"did you mean '{vpt_name(5)}'" in attempt("show", "000000000005", "-w", built).err


def test_a_name_cannot_steer_the_terminal(source, tmp_path):
    (source / "a\x1b[2Jb.mp4").touch()
    errors = attempt("ingest", source, "-w", tmp_path / "w").err
    assert "a\\x1b[2Jb" in errors
    assert "\x1b" not in errors + attempt("status", "-w", tmp_path / "w").out
