"""`train` and the suites that score what it makes."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.conftest import attempt, omnijarvis, recordings_of, samples_of


def test_a_policy_learns_from_a_release_alone_and_is_not_trained_twice(built, tmp_path):
    release = shutil.copytree(omnijarvis("status", "-w", built)["release"], tmp_path / "release")
    command = ("train", "policy", "-w", tmp_path / "new", "--release", release, "--steps", 12)
    result = omnijarvis(*command)
    assert result["done"] == 1
    assert result["scored_on"] == "validation"
    assert result["loss_last"] < 0.8 * result["loss_first"]
    lines = [json.loads(line) for line in Path(result["metrics"]).read_text().splitlines()]
    assert [(line["step"], line["validation"]["loss"]) for line in lines if "validation" in line] == [
        (0, result["loss_first"]),
        (12, result["loss_last"]),
    ]
    assert Image.open(result["plot"]).size == (640, 420)
    assert {path.name for path in Path(result["plot"]).parent.iterdir()} == {"loss.png", "metrics.jsonl", "policy-tiny"}
    files = {str(path.relative_to(result["checkpoint"])) for path in Path(result["checkpoint"]).rglob("*.*")}
    assert files == {
        "config.json",
        "model.safetensors",
        "vocabulary.json",
        "tokenizer/config.json",
        "tokenizer/model.safetensors",
    }
    assert omnijarvis(*command) == result | {"done": 0, "reused": 1}
    again = omnijarvis(*command, "--start-from", result["checkpoint"])
    assert again["loss_first"] == result["loss_last"] > again["loss_last"]


@pytest.mark.services
def test_other_levels_go_through_to_the_policy_and_its_old_checkpoint_is_refused(trained):
    old, policy = omnijarvis("status", "-w", trained)["tokenizer"], omnijarvis("train", "policy", "-w", trained)
    new = omnijarvis(
        "train", "tokenizer", "-w", trained, "--set=tokenizer.levels=[8,6,5]", "--set=tokenizer.quantizer=vq"
    )
    release = omnijarvis("run", "-w", trained)["release"]
    assert {len(step["behavior"]) for sample in samples_of(release) for step in sample["json"]["steps"]} == {3}
    refused = attempt("train", "policy", "-w", trained, "--start-from", policy["policy"])
    assert refused.status == 2
    assert f"tokenizer {old}" in refused.err
    assert f"tokenizer {new['tokenizer']}" in refused.err
    assert omnijarvis("train", "policy", "-w", trained, "--steps", 1)["tokenizer"] == new["tokenizer"]

    assert omnijarvis("tokenize", "-w", trained, "--tokenizer", policy["checkpoint"])["tokenizer"] == old
    shutil.copytree(new["checkpoint"], f"{policy['checkpoint']}/tokenizer", dirs_exist_ok=True)
    swapped = attempt("ask", "Why?", "-w", trained, "--policy", policy["policy"])
    assert f"holds tokenizer {new['tokenizer']}, and the tokens are those of tokenizer {old}" in swapped.err


def test_a_gaussian_tokenizer_is_scored_and_never_makes_tokens(workspace):
    current = omnijarvis("status", "-w", workspace)["tokenizer"]
    gaussian = omnijarvis("train", "tokenizer", "-w", workspace, "--set=tokenizer.quantizer=gaussian")
    assert omnijarvis("status", "-w", workspace)["tokenizer"] == current
    assert gaussian["codebook_usage"] is None
    result = omnijarvis("eval", "tokenizer", "-w", workspace)
    assert [(task["name"], task["perplexity"] is None) for task in result["tasks"]] == [
        (current, False),
        (gaussian["tokenizer"], True),
    ]
    assert result["tasks"][1]["loss"] == gaussian["loss_last"]
    assert "gaussian" in attempt("eval", "tokenizer", "-w", workspace, "--tokenizer", gaussian["checkpoint"]).out
    refused = attempt("tokenize", "-w", workspace, "--tokenizer", gaussian["tokenizer"])
    assert refused.status == 2
    assert "makes no tokens" in refused.err


@pytest.mark.services
def test_the_studies_train_each_policy_once_and_leave_the_current_one(trained):
    current = (trained / "policies/current.json").read_bytes()
    context = omnijarvis("eval", "context", "-w", trained, "--steps", 1)
    assert [(task["name"], task["paper"]) for task in context["tasks"]] == [
        ("none", 0.67),
        ("+ instruction", 0.51),
        ("+ caption", 0.48),
        ("+ thought", 0.33),
        ("+ memory", 0.17),
    ]
    designs = [
        json.loads((trained / f"policies/{task['policy']}/config.json").read_bytes())["design"]
        for task in context["tasks"]
    ]
    assert [" ".join(design["layout"]["texts"]) for design in designs] == [
        "",
        "instruction",
        "instruction caption",
        "instruction caption thought",
        "instruction memory caption thought",
    ]
    assert omnijarvis("eval", "context", "-w", trained, "--steps", 1) == context | {"steps_per_second": 0}
    scaling = omnijarvis("eval", "scaling", "-w", trained, "--steps", 1, "--sizes", "tiny")
    samples = [task["samples"] for task in scaling["tasks"]]
    assert samples[0] <= samples[1] < samples[2]
    assert Image.open(scaling["plot"]).format == "PNG"
    assert "tiny, 25%" in attempt("eval", "scaling", "-w", trained, "--steps", 1, "--sizes", "tiny").out
    assert (trained / "policies/current.json").read_bytes() == current


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("train policy --version 10.x", 2, "--version does not go with `train policy`"),
        ("train tokenizer --start-from x", 2, "--start-from does not go with `train tokenizer`"),
        ("train tokenizer --preset smolvlm", 2, "tokenizer.preset"),
        ("train tokenizer --set tokenizer.batch_size=1", 2, "must be 2 or more"),
        ("train policy --set policy.lora_rank=4", 2, "go with the presets `smolvlm` and `paper`"),
        ("train policy --release /", 2, "is not a release"),
        ("train policy --steps 9 --set policy.learning_rate=1e30", 1, "is not finite"),
        ("eval scaling --sizes huge", 2, "'huge' is none of the presets"),
        ("eval crafter --steps 3", 2, "--steps does not go with `eval crafter`"),
        ("eval crafter", 1, "has no policy: run `omnijarvis train policy`"),
        ("eval craftr", 2, "neither a suite's file nor one of"),
    ],
)
def test_what_cannot_work_is_refused(workspace, words, status, message):
    outcome = attempt(*words.split(), "-w", workspace)
    assert outcome.status == status, outcome.err
    assert message in outcome.err
    assert not list(workspace.glob("policies/*"))


@pytest.mark.services
def test_both_models_train_on_the_real_recordings(data, tmp_path):
    flags = ("-w", tmp_path, "--set=qa.pairs=0", "--set=corpus.validation_share=0", "--set=tokenizer.batch_size=2")
    omnijarvis("ingest", *data.glob("recordings/shabby-*.mp4"), *flags)
    tokenizer = attempt("train", "tokenizer", *flags, "--steps", 4, "--json")
    for stage in ("tokenize", "annotate", "pack", "validate", "publish"):
        omnijarvis(stage, *flags)
    for outcome in (tokenizer, attempt("train", "policy", *flags, "--steps", 4, "--json")):
        assert "losses are those on the train split" in outcome.err
        assert outcome.json["loss_last"] < outcome.json["loss_first"]


def test_accumulating_gives_the_step_of_one_large_batch(workspace):
    def losses(size, passes):
        sizes = (f"--set=policy.batch_size={size}", f"--set=policy.accumulation={passes}")
        metrics = omnijarvis("train", "policy", "-w", workspace, "--steps", 4, *sizes)["metrics"]
        return [json.loads(line)["loss"] for line in Path(metrics).read_text().splitlines()[1:]]

    assert losses(2, 3) == pytest.approx(losses(6, 1), abs=1e-4)


def test_play_that_a_tokenizer_has_seen_is_not_called_held_out(workspace):
    def scored(*flags):
        result = omnijarvis("eval", "tokenizer", "-w", workspace, *flags)
        return result["scored_on"], result["held_out"], result["tasks"][0]["episodes"]

    trunks = 5 * sum(recording["split"] == "validation" for recording in recordings_of(workspace).values())
    assert scored() == scored("--set=corpus.validation_share=0.99") == ("validation", True, trunks)
    omnijarvis("train", "tokenizer", "-w", workspace, "--set=corpus.validation_share=0")
    assert scored("--set=corpus.validation_share=0.3") == ("train", False, trunks)
