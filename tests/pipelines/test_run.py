"""From recordings to a release, and never twice."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.conftest import QUICK, attempt, omnijarvis, recordings_of, samples_of, shards_of, start
from tests.made_up import chopping, number_on, vpt_name, walk, write_recording


def release_of(workspace):
    return Path(omnijarvis("status", "-w", workspace)["release"])


def done(result):
    return {stage: outcome["done"] for stage, outcome in result["stages"].items() if outcome["done"]}


def test_samples_hold_their_own_observations_events_and_tokens(built):
    samples = samples_of(release_of(built))
    assert Counter(sample["json"]["recording"] for sample in samples) == {vpt_name(n): 3 for n in range(6)}
    for sample in samples:
        steps = sample["json"]["steps"]
        first = steps[0]["first_tick"]
        assert [(s["first_tick"], s["last_tick"]) for s in steps] == [
            (t, t + 15) for t in (first, first + 16) if t < 80
        ]
        assert sample["jpg"].shape == (180 * len(steps), 320, 3)
        for step, observation in zip(steps, sample["jpg"].reshape(-1, 180, 320, 3), strict=True):
            assert number_on(observation) == step["first_tick"]
            assert [e["tick"] for e in step["events"]] == [t for t in (20, 40, 60) if 0 < t - step["first_tick"] <= 16]
            assert all(0 <= token < level for token, level in zip(step["behavior"], (8, 8, 8, 6, 5), strict=True))
        assert "five blocks of stone" in sample["json"]["memory"]
        assert ("log" in sample["json"]["memory"]) == (first > 0)


def test_the_manifest_checksums_and_card_describe_the_release(built):
    release = release_of(built)
    manifest = json.loads((release / "manifest.json").read_bytes())
    splits = {id_: recording["split"] for id_, recording in recordings_of(built).items()}
    assert manifest["format"] == 1
    assert set(splits.values()) == {"train", "validation"}
    for shard in manifest["shards"]:
        samples = [s for s in samples_of(release) if s["__url__"].endswith(shard["path"])]
        assert shard["kind"] == "interaction"
        assert shard["samples"] == len(samples)
        assert shard["sha256"] == hashlib.sha256((release / shard["path"]).read_bytes()).hexdigest()
        assert {splits[sample["json"]["recording"]] for sample in samples} == {shard["split"]}
        assert [sample["__key__"] for sample in samples] == sorted(sample["__key__"] for sample in samples)
    assert all(1 <= shard["samples"] <= 5 for shard in manifest["shards"])
    for sha256, path in map(str.split, (release / "SHA256SUMS").read_text().splitlines()):
        assert hashlib.sha256((release / path).read_bytes()).hexdigest() == sha256
    card = (release / "README.md").read_text()
    assert "held-out trunks" in card
    example = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    printed = subprocess.run([sys.executable, "-c", example], cwd=release, capture_output=True, check=True).stdout
    assert len(printed.splitlines()) == 3 * list(splits.values()).count("train")


@pytest.mark.services
def test_hugging_face_datasets_loads_the_release_as_it_is(workspace, source, tmp_path):
    # The loader guesses types from the first samples. These have no events, inventory or history.
    write_recording(source, "a walk", walk(16 * 2 * 60))
    release = omnijarvis("run", source, "-w", workspace, "--set=corpus.samples_per_shard=500", "--pairs=40")["release"]
    code = (
        "import datasets, json, sys; "
        "print(json.dumps([{split: {one['__key__']: [one['json'], 'jpg' in one and one['jpg'].width] for one in rows} "
        "for split, rows in datasets.load_dataset(sys.argv[1], name).items()} for name in (None, 'qa', 'decision')]))"
    )
    offline = {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code, release], env=os.environ | offline))
    card = Path(release, "README.md").read_text()
    for subset, splits in zip(("interaction", "qa", "decision"), loaded, strict=True):
        expected = {}
        for other in samples_of(release, subset):
            expected.setdefault(other["__url__"].split("-")[-2], {})[other["__key__"]] = [
                other["json"],
                "jpg" in other and 320,
            ]
        assert splits == expected != {}
        for split, samples in expected.items():
            steps = sum(len(sample.get("steps", ())) for sample, _ in samples.values())
            assert f"| {subset} | {split} | 1 | {len(samples)} | {steps} |" in card


def test_a_rerun_in_a_copied_workspace_does_nothing_and_imports_nothing_heavy(workspace, built):
    assert omnijarvis("plan", "-w", workspace)["up_to_date"]
    before = {path: path.stat().st_mtime_ns for path in workspace.glob("releases/**/*")}
    code = (
        "import sys; from omnijarvis.cli.main import invoke; invoke(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    run = subprocess.run([sys.executable, "-c", code, "run", "-w", workspace, "--json"], capture_output=True, text=True)
    assert done(json.loads(run.stdout)) == {}
    assert not {"torch", "apache_beam", "great_expectations", "openai"} & set(run.stderr.split())
    assert before == {path: path.stat().st_mtime_ns for path in workspace.glob("releases/**/*")}
    assert release_of(workspace) == workspace / "releases" / release_of(built).name


def test_adding_a_recording_processes_that_one(workspace, source):
    old = release_of(workspace)
    kept = shards_of(old)
    write_recording(source, "extra", chopping(40))
    plan = omnijarvis("plan", source, "-w", workspace)
    assert plan["up_to_date"] is False
    assert plan["new_recordings"] == 1
    result = omnijarvis("run", source, "-w", workspace)
    assert done(result).items() >= {"ingest": 1, "tokenize": 1, "annotate": 1, "publish": 1}.items()
    assert "train_tokenizer" not in done(result)
    # Each of its two samples changes one shard, which may have to be halved.
    assert len(set(kept.values()) - set(shards_of(result["release"]).values())) <= 2 < len(kept)
    assert len(samples_of(result["release"])) == 20
    assert shards_of(old) == kept


@pytest.mark.services
def test_two_workers_give_the_shards_of_one_and_are_served_on_loopback_alone(built, recordings, tmp_path):
    flags = ("--set", "corpus.validation_share=0.3", "--set", "corpus.samples_per_shard=5", "--workers", 2)
    run = start("run", recordings, "-w", tmp_path / "a workspace", *QUICK, *flags, "--json")
    hosts = set()
    while run.poll() is None:
        with suppress(psutil.Error):
            hosts |= {
                connection.laddr.ip
                for connection in psutil.Process(run.pid).net_connections()
                if connection.status == "LISTEN"
            }
        time.sleep(0.1)
    output, errors = run.communicate()
    assert {host.removeprefix("::ffff:") for host in hosts} - {"::1"} == {"127.0.0.1"}
    assert shards_of(json.loads(output)["release"]) == shards_of(release_of(built))
    assert "apache_beam" not in errors


def test_a_new_tokenizer_costs_no_new_texts_and_the_old_one_can_be_picked_again(workspace):
    first = omnijarvis("status", "-w", workspace)
    trained = omnijarvis("train", "tokenizer", "-w", workspace, "--steps", 30)
    assert trained["loss_last"] < trained["loss_first"]
    assert omnijarvis("train", "tokenizer", "-w", workspace)["done"] == 0
    assert not omnijarvis("plan", "-w", workspace)["up_to_date"]
    assert "omnijarvis tokenize" in attempt("pack", "-w", workspace).err
    result = omnijarvis("run", "-w", workspace)
    assert done(result)["tokenize"] == 6
    assert "annotate" not in done(result)
    assert {sample["json"]["tokenizer"] for sample in samples_of(result["release"])} == {trained["tokenizer"]}
    back = omnijarvis("run", "-w", workspace, "--tokenizer", first["tokenizer"])
    assert done(back) == {"report": 1}
    assert back["release"] == first["release"]


def test_the_tokenizer_learns_from_the_train_split_alone(built, recordings, tmp_path):
    train = [
        f"{recordings}/{id_}.mp4" for id_, recording in recordings_of(built).items() if recording["split"] == "train"
    ]
    omnijarvis("ingest", *train, "-w", tmp_path, *QUICK, "--set", "corpus.validation_share=0")
    outcome = attempt("train", "tokenizer", "-w", tmp_path, "--json")
    assert outcome.json["tokenizer"] == omnijarvis("status", "-w", built)["tokenizer"]
    assert outcome.json["scored_on"] == "train"
    assert "no validation data" in outcome.err


def test_a_release_lends_its_tokenizer_but_not_for_other_trunks(built, recordings, tmp_path):
    one = recordings / f"{vpt_name(0)}.mp4"
    result = omnijarvis("run", one, "-w", tmp_path, *QUICK, "--tokenizer", release_of(built))
    assert "train_tokenizer" not in done(result)
    assert all(
        sample["json"] in [s["json"] for s in samples_of(release_of(built))] for sample in samples_of(result["release"])
    )
    refused = attempt("run", "-w", tmp_path, "--set", "ingest.trunk_length=8")
    assert refused.status == 1
    assert "trunks of 16 ticks" in refused.err


@pytest.mark.parametrize("lost", ["trunks/*.tar", "tokens/*/*", "texts/*/*", "shards/*.tar", "releases/*/shards/*"])
def test_a_deleted_output_is_made_again(workspace, lost):
    expected = shards_of(release_of(workspace))
    path = min(workspace.glob(lost))
    content = path.read_bytes()
    path.unlink()
    assert shards_of(omnijarvis("run", "-w", workspace)["release"]) == expected
    assert path.read_bytes() == content


def test_the_real_recordings(data, tmp_path):
    result = omnijarvis("run", data / "recordings", "-w", tmp_path, "--set", "tokenizer.steps=2")
    samples = {sample["json"]["recording"].split("-")[0]: sample["json"] for sample in samples_of(result["release"])}
    made = {name: Counter() for name in samples}
    for name, sample in samples.items():
        for event in (event for step in sample["steps"] for event in step["events"]):
            if event["kind"] in ("mine_block", "craft_item"):
                made[name][event["name"]] += event["count"]
    assert made == {
        "shabby": {"spruce_log": 3, "spruce_planks": 12, "crafting_table": 1},
        "lovely": {"oak_log": 3, "oak_planks": 12},
    }
    assert samples["shabby"]["memory"] == ""
    assert "iron" in samples["lovely"].pop("memory")
    assert "iron" in json.dumps(samples["lovely"]["facts"].pop("history"))
    assert "iron" not in json.dumps(samples["lovely"])


def test_the_demo(tmp_path):
    outcome = attempt("demo", "-w", tmp_path, "--episodes", 2, "--workers", 1, "--set", "tokenizer.steps=2")
    samples = [sample["json"] for sample in samples_of(release_of(tmp_path))]
    assert outcome.out.splitlines()[-2].endswith(str(release_of(tmp_path)))
    assert any(sample["instruction"] in outcome.out for sample in samples)
    assert "tree" in {event["name"] for sample in samples for step in sample["steps"] for event in step["events"]}
    assert done(omnijarvis("demo", "-w", tmp_path, "--episodes", 2)) == {}
