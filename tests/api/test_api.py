"""The public Python API."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torch.utils.data import DataLoader

from omnijarvis import api
from omnijarvis.training.crafter.controls import action_of
from omnijarvis.training.crafter.world import World
from tests.conftest import omnijarvis, recordings_of, samples_of, wait_for
from tests.llm_server import LlmServer
from tests.made_up import number_on, numbered_frame, vpt_name, walk, write_recording


def test_a_stage_takes_paths_and_settings_of_any_type_and_gives_the_commands_json(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "b"):
        write_recording(tmp_path / "-a $(source)", name, walk(20))
    prices = {'a "model"': {"input": 0.5, "output": 2}}
    settings = {"ingest.trunk_length": 8, "llm.prices": prices, "llm.budget_usd": None, "llm.model": "none"}
    settings |= {"corpus.players": ("x", "é"), "ingest.keep_idle": True, "qa.pages": [tmp_path / "-a $(source)"]}
    result = api.run_stage("ingest", Path("w"), sources=Path("-a $(source)"), settings=settings, flags="--limit=1")
    assert result["done"] == 1
    assert result["listed"] == 2
    assert result["trunks"] == 3
    stored = json.loads(Path("w/workspace.json").read_bytes())["settings"]
    assert stored["llm"]["prices"] == prices
    assert stored["llm"]["model"] == "none"
    assert stored["corpus"]["players"] == ["x", "é"]
    assert stored["qa"]["pages"] == [f"{tmp_path}/-a $(source)"]


def test_a_result_has_typed_fields_and_is_still_a_dictionary(workspace):
    status = api.run_stage("status", workspace, returns=api.results.StatusResult)
    assert status.ingested == 6
    assert isinstance(status.recordings[0], api.results.RecordingStatus)
    plain = omnijarvis("status", "-w", workspace)
    assert isinstance(status, dict)
    assert status == plain
    assert json.loads(json.dumps(status)) == plain
    assert yaml.safe_load(yaml.safe_dump(status)) == plain
    assert pickle.loads(pickle.dumps(status)).recordings[0].id == plain["recordings"][0]["id"]
    status["ingested"], status["note"] = 7, "a key of the caller's"
    assert status.ingested == 7


@pytest.mark.services
def test_a_stage_that_fails_raises_with_its_status_and_json(workspace):
    with pytest.raises(api.OmnijarvisError, match=r"did you mean 'corpus\.window'") as wrong:
        api.run_stage("pack", workspace, settings={"corpus.windo": 3})
    with pytest.raises(api.OmnijarvisError, match="failed the gate: samples are within the token limit") as failed:
        api.run_stage("run", workspace, settings={"gate.token_limit": 1, "gate.strict": ["token_limit"]})
    assert wrong.value.exit_status == 2
    assert failed.value.exit_status == 1
    assert failed.value.details["release"] is None


@pytest.mark.services
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["the script", "its group"])
def test_an_interrupted_script_waits_for_the_replies_that_are_paid_for(workspace, send):
    with LlmServer(latency=1) as server:
        settings = {"llm.model": "m", "llm.base_url": server.url, "llm.concurrency": 3}
        code = f"from omnijarvis import api; api.run_stage('annotate', {str(workspace)!r}, settings={settings})"
        script = subprocess.Popen([sys.executable, "-c", code], start_new_session=True, stderr=subprocess.PIPE)
        wait_for(lambda: len(server.requests) == 4)
        send(script.pid, signal.SIGINT)
        assert b"KeyboardInterrupt" in script.communicate()[1]
    assert len(list(workspace.glob("llm/replies/*/*"))) == len(server.requests) == 4


def test_a_dataset_has_what_webdataset_reads_in_any_order_and_any_worker(workspace):
    release = omnijarvis("run", "-w", workspace, "--pairs=30")["release"]
    for subset in ("interaction", "qa", "decision"):
        expected = {
            sample["__key__"]: sample for sample in samples_of(release, subset) if "-train-" in sample["__url__"]
        }
        dataset = pickle.loads(pickle.dumps(api.ReleaseDataset(workspace, subset)))
        batches = DataLoader(dataset, 4, shuffle=True, num_workers=1, collate_fn=list, multiprocessing_context="fork")
        items = [item for batch in batches for item in batch]
        assert sorted(item["key"] for item in items) == sorted(expected) != []
        for item in items:
            sample, images = expected[item.pop("key")], item.pop("observations", None)
            assert item == sample["json"]
            assert (images is not None) == ("jpg" in sample)
            if subset == "interaction":
                assert [number_on(item.numpy()) for item in images] == [step["first_tick"] for step in item["steps"]]
                assert images.dtype == torch.uint8
                assert images.shape[1:] == (180, 320, 3)
    unseen = api.ReleaseDataset(release, split="validation")
    assert {item["recording"] for item in unseen} == {
        id_ for id_, recording in recordings_of(workspace).items() if recording["split"] == "validation"
    }
    assert unseen[-1]["key"] == unseen[np.int64(len(unseen) - 1)]["key"]
    assert unseen.manifest == json.loads(Path(release, "manifest.json").read_bytes())


def test_a_damaged_shard_is_named(workspace):
    shard = min(workspace.glob("releases/*/shards/interaction-train-*"))
    shard.write_bytes(shard.read_bytes()[:3000])
    with pytest.raises(api.OmnijarvisError, match=f"{shard.name} is damaged"):
        api.ReleaseDataset(workspace)[0]


def test_trunks_have_their_own_frames_and_the_tokens_of_the_release(built):
    trunks = list(api.read_trunks(built))
    assert [(trunk["recording"], trunk["ticks"][0]) for trunk in trunks] == [
        (vpt_name(number), tick) for number in range(6) for tick in range(0, 80, 16)
    ]
    release = [sample["json"] for sample in samples_of(omnijarvis("status", "-w", built)["release"])]
    tokens = {
        (sample["recording"], step["first_tick"]): step["behavior"] for sample in release for step in sample["steps"]
    }
    for trunk in trunks:
        assert list(map(number_on, trunk["frames"])) == trunk["ticks"]
        assert number_on(trunk["observation"]) == trunk["ticks"][0]
        assert trunk["observation"].shape == (180, 320, 3)
        assert trunk["behavior"] == tokens[trunk["recording"], trunk["ticks"][0]]
    shown = omnijarvis("show", vpt_name(1), "-w", built)
    about = {"recording": vpt_name(1), "split": shown["split"], "action_source": "logged"}
    assert list(api.read_trunks(built, vpt_name(1), images=False)) == [
        trunk | about | {"behavior": tokens[vpt_name(1), trunk["ticks"][0]]} for trunk in shown["trunks"]
    ]


def test_trunks_without_tokens_can_be_read(workspace):
    shutil.rmtree(workspace / "tokens")
    assert {trunk["behavior"] for trunk in api.read_trunks(workspace, images=False)} == {None}


def pressed(action):
    return [name for name, value in action.items() if value == 1]


def crafter_episode(actor, seed, steps, note):
    world, notes = World(seed), []
    for _ in range(steps):
        world.step(name := action_of(pressed(actor.act(world.frame))))
        notes.append((name, note()))
    return notes


def actions_in(recording, workspace):
    omnijarvis("ingest", recording, "-w", workspace, "--set=ingest.keep_idle=true")
    return [action_of(action["buttons"]) for action in next(api.read_trunks(workspace))["actions"][:-1]]


def test_the_agent_plays_as_the_command_does_and_leaves_torch_as_it_was(trained, tmp_path):
    played = omnijarvis("play", "Chop a log.", "-w", trained, "--steps", 12, "--think-every", 5, "--seed", 7)
    before = torch.get_num_threads(), torch.backends.cudnn.allow_tf32, torch.get_rng_state().tolist()
    agent = api.load_agent(shutil.copytree(trained / "policies" / played["policy"], tmp_path / "p"), think_every=5)
    agent.reset("Chop a log.", seed=7)
    notes = crafter_episode(agent, 7, 12, lambda: (agent.thought, agent.behavior))
    assert [plan for _, plan in notes[::5]] == [(plan["thought"], plan["behavior"]) for plan in played["plans"]]
    assert [action for action, _ in notes] == actions_in(played["recording"], tmp_path / "next")
    assert agent.ask("Why?") == omnijarvis("ask", "Why?", "-w", trained)["answer"]
    assert api.load_agent(trained).id == played["policy"]
    assert agent.tokenizer.id == played["tokenizer"]
    assert before == (torch.get_num_threads(), torch.backends.cudnn.allow_tf32, torch.get_rng_state().tolist())


def test_stored_frames_encode_to_their_stored_tokens(source, tmp_path):
    # Fine, saturated colours change most when they are compressed again.
    noise = np.random.default_rng(0).choice(np.uint8([0, 255]), (121, 128, 128, 3))
    write_recording(source, "noise", walk(120), noise)
    omnijarvis("ingest", source, "-w", tmp_path / "w", "--set=ingest.trunk_length=2")
    omnijarvis("train", "tokenizer", "-w", tmp_path / "w", "--steps", 40)
    omnijarvis("tokenize", "-w", tmp_path / "w")
    tokenizer, trunks = api.load_tokenizer(tmp_path / "w"), list(api.read_trunks(tmp_path / "w"))
    stored = [trunk["behavior"] for trunk in trunks]
    assert [tokenizer.encode(trunk["frames"]) for trunk in trunks] == stored
    assert [tokenizer.encode(trunk["frames"].copy()) for trunk in trunks] != stored
    trunks[0]["frames"][:] = 0
    assert tokenizer.encode(trunks[0]["frames"]) == tokenizer.encode(np.zeros_like(trunks[0]["frames"]))


def test_the_tokenizer_encodes_and_acts_as_the_command_does(workspace, tmp_path):
    status = omnijarvis("status", "-w", workspace)
    places = (workspace, status["release"], workspace / "tokenizers" / status["tokenizer"])
    tokenizer, *others = map(api.load_tokenizer, places)
    assert {(loaded.id, loaded.levels, loaded.trunk_length) for loaded in (tokenizer, *others)} == {
        (status["tokenizer"], (8, 8, 8, 6, 5), 16)
    }
    video = write_recording(tmp_path, "like", walk(15))
    played = omnijarvis("play", "--like", video, "-w", workspace, "--steps", 20, "--seed", 3)
    code = tokenizer.encode([numbered_frame(tick) for tick in range(16)])
    assert code == played["plans"][0]["behavior"]
    tokenizer.reset(torch.tensor(code), seed=3)
    own = [action for action, _ in crafter_episode(tokenizer, 3, 20, lambda: None)]
    assert own == actions_in(played["recording"], tmp_path / "next")
    assert tokenizer.act(np.zeros((45, 77, 3), np.uint8)).keys() >= {"attack", "hotbar.9", "ESC", "camera"}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: api.ReleaseDataset(w / "trunks"), "is not a release"),
        (lambda w: api.ReleaseDataset(w, split="test"), "one of train, validation"),
        (lambda w: api.read_trunks(w / "nowhere"), "is not a workspace"),
        (lambda w: api.read_trunks(w, "000000000005"), f"did you mean '{vpt_name(5)}'"),
        (lambda w: api.load_tokenizer(w / "trunks"), "is not the folder of a tokenizer"),
        (lambda w: api.load_agent(w), "has no policy"),
        (lambda w: api.load_agent(next(w.glob("releases/*/"))), "is not the folder of a policy"),
        (lambda w: api.load_agent(w, think_every=0), "play.think_every"),
        (lambda w: api.load_tokenizer(w).encode(np.zeros((17, 8, 8, 3), np.uint8)), "1 to 16 frames"),
        (lambda w: api.load_tokenizer(w).encode(np.zeros((2, 8, 8, 3))), "not float64"),
        (lambda w: api.load_tokenizer(w).reset([0, 0, 0, 6, 0]), "is no code"),
        (lambda w: api.load_tokenizer(w).act(numbered_frame(0)), "call `reset`"),
    ],
)
def test_a_mistake_is_named(built, call, words):
    with pytest.raises(api.OmnijarvisError, match=words):
        call(built)
