"""Other people's trainers take a release of the real recordings as it is. `make test-readers` installs them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from omnijarvis import api
from tests.conftest import omnijarvis, samples_of
from tests.made_up import number_on
from tests.releases.test_export import export, tokens_of
from tests.releases.test_play import all_trunks
from tests.test_docs import ROOT, blocks

pytestmark = pytest.mark.readers
PAGE = ROOT / "docs/trainers.md"
OFFLINE = {"HF_HUB_OFFLINE": "1", "WANDB_MODE": "disabled", "GRADIO_ANALYTICS_ENABLED": "False"}


@pytest.fixture(scope="module")
def release(data, tmp_path_factory):
    flags = ("--recipe=quests", "--set=corpus.frames=true", "--set=ingest.frame_size=224", "--set=tokenizer.steps=5")
    return omnijarvis("run", data / "recordings", "-w", tmp_path_factory.mktemp("real"), *flags)["release"]


def run_in(tool, program, *arguments, **options):
    if not (path := ROOT / ".tools" / tool / "bin" / program).exists():
        pytest.skip(f"{tool} is not installed: `make test-readers` does that")
    environment = os.environ | OFFLINE | {"PATH": f"{path.parent}:{os.environ['PATH']}"}
    done = subprocess.run([path, *map(str, arguments)], env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]


def test_webdataset_and_hugging_face_read_the_play_and_the_tables(release, tmp_path):
    import datasets

    trunks = {trunk["key"]: trunk for trunk in all_trunks(release)}
    loaded = datasets.concatenate_datasets(list(datasets.load_dataset(release, "play", cache_dir=tmp_path).values()))
    assert len(loaded) == len(samples_of(release, "play")) == len(trunks) == 11
    for row in loaded:
        frames = np.asarray(row["jpg"]).reshape(-1, 224, 224, 3)
        assert np.abs(frames.astype(int) - trunks[row["__key__"]]["frames"]).mean() < 1
        assert row["json"]["actions"] == trunks[row["__key__"]]["actions"]
    steps = datasets.load_dataset(release, data_dir="tables/steps", cache_dir=tmp_path)
    assert sum(steps.num_rows.values()) == sum(len(sample["json"]["steps"]) for sample in samples_of(release))


def test_trl_takes_a_step_with_its_loss_on_the_thoughts_and_tokens_alone(release, tmp_path, monkeypatch):
    pytest.importorskip("trl", reason="`make test-readers` installs it")
    export("chat", release, tmp_path / "chat")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    (recipe,) = (block for block in blocks(PAGE, "py") if "SFTTrainer" in block)
    short = "max_steps=1, per_device_train_batch_size=1, use_cpu=True, bf16=False, save_strategy='no', report_to=[], "
    exec(recipe.replace("SFTConfig(", f"SFTConfig({short}"), names := {})
    trainer, tokenizer = names["trainer"], names["processor"].tokenizer
    assert 0 < trainer.state.log_history[-1]["train_loss"] < 30
    row = trainer.train_dataset[0]
    (steps,) = (sample["json"]["steps"] for sample in samples_of(release) if sample["__key__"] == row["key"])
    batch = trainer.data_collator([row])
    scored = batch["labels"][batch["labels"] != -100].tolist()
    answers = tokenizer.decode(scored, clean_up_tokenization_spaces=False).split("<end_of_utterance>")
    assert [answer.strip() for answer in answers if answer.strip()] == [
        f"{s['thought']}\n{tokens_of(s)}" for s in steps
    ]
    assert sum(token.startswith("<behavior_") for token in tokenizer.convert_ids_to_tokens(scored)) == 5 * len(steps)
    assert batch["pixel_values"].shape[1] == len(steps)


def test_llama_factory_takes_a_step(release, tmp_path):
    from huggingface_hub import snapshot_download

    result = export("sharegpt", release, tmp_path / "sharegpt")
    words = snapshot_download("openai-community/gpt2", allow_patterns=["*.json", "merges.txt"])
    run_in("llamafactory", "python", Path(__file__).with_name("small_llava.py"), words, tmp_path / "llava")
    recipe = yaml.safe_load(blocks(PAGE, "yaml")[0])
    short = {"max_steps": 1, "per_device_train_batch_size": 64, "use_cpu": True, "report_to": "none"}
    short |= {"model_name_or_path": "llava", "cache_dir": "cache", "dataloader_num_workers": 0}
    short["dataset"] = ",".join(json.loads((tmp_path / "sharegpt/dataset_info.json").read_bytes()))
    short |= {"add_tokens": ",".join(json.loads((tmp_path / "sharegpt/behavior_tokens.json").read_bytes()))}
    (tmp_path / "train.yaml").write_text(yaml.safe_dump(recipe | short | {"tokenized_path": "tokenized"}))
    run_in("llamafactory", "llamafactory-cli", "train", "train.yaml", cwd=tmp_path)
    assert 0 < json.loads((tmp_path / recipe["output_dir"] / "train_results.json").read_bytes())["train_loss"] < 30

    import datasets
    from tokenizers import Tokenizer

    # It drops a conversation that it finds malformed, with no more than a warning.
    rows = datasets.load_from_disk(tmp_path / "tokenized")["train"]
    assert len(rows) == result["samples"] + result["qa_samples"]
    tokenizer = Tokenizer.from_file(str(tmp_path / recipe["output_dir"] / "tokenizer.json"))
    scored = [tokenizer.id_to_token(token) for labels in rows["labels"] for token in labels if token != -100]
    steps = sum(len(sample["json"]["steps"]) for sample in samples_of(release))
    assert sum(token.startswith("<behavior_") for token in scored) == 5 * steps
    assert "Instruction" not in scored


def read_by_lerobot(release, folder):
    export("lerobot", release, folder / "lerobot")
    (recipe,) = (block for block in blocks(PAGE, "py") if "LeRobotDataset" in block)
    dump = "items = [dataset[n] for n in range(len(dataset))]\nimport numpy\n"
    dump += "numpy.savez('read', **{name: numpy.array([item[name] for item in items]) for name in items[0]})"
    run_in("lerobot", "python", "-c", f"{recipe}\n{dump}", cwd=folder)
    read = dict(np.load(folder / "read.npz"))
    return read, (read["observation.images.screen"].transpose(0, 2, 3, 1) * 255).round()


def test_lerobot_returns_the_right_frame_for_the_right_action(release, tmp_path):
    (read, frames), trunks = read_by_lerobot(release, tmp_path), all_trunks(release)
    names = json.loads((tmp_path / "lerobot/meta/info.json").read_bytes())["features"]["action"]["names"]
    actions = [action for trunk in trunks for action in trunk["actions"]]
    assert [[names[n] for n in np.flatnonzero(row[:-2])] for row in read["action"]] == [a["buttons"] for a in actions]
    assert read["action"][:, -2:] == pytest.approx(np.array([action["camera"] for action in actions]))
    assert list(read["task"]) == [trunk["instruction"] for trunk in trunks for _ in trunk["ticks"]]
    stored = np.concatenate([trunk["frames"] for trunk in trunks]).astype(np.float32)
    own, before, after = (np.abs(frames - np.roll(stored, shift, 0)).mean((1, 2, 3)) for shift in (0, 1, -1))
    assert own.max() < 4
    # Where the picture moves, no neighbour fits better.
    moving = np.minimum(before, after) > own.mean() + 1
    assert moving.sum() > 200
    assert (own[moving] < np.minimum(before, after)[moving]).all()


def test_lerobot_returns_each_numbered_frame_with_its_own_tick(framed, tmp_path):
    read, frames = read_by_lerobot(framed, tmp_path)
    assert len(frames) == 480 == sum(len(trunk["ticks"]) for trunk in api.read_trunks(framed.parents[1], images=False))
    assert list(map(number_on, frames)) == list(read["tick"])
