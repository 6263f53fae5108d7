"""The demo for long tasks, and the comparisons on its corpus, all with models that learn next to nothing."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from tests.conftest import attempt, omnijarvis, samples_of

pytestmark = pytest.mark.services
# Whoever presses keys at random digs up a sapling sooner or later.
SUITE = """
game = "crafter"
episodes = 2
max_steps = 12
tasks = [{ name = "sapling", instruction = "Dig.", item = "sapling", max_steps = 150 },
         { name = "diamond", instruction = "Get a diamond.", item = "diamond" }]
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("long")
    sizes = ("--set=tokenizer.steps=30", "--set=policy.steps=3", "--set=corpus.validation_share=0.3")
    # An untrained policy's thoughts are long.
    sizes += ("--set=play.think_every=8", "--set=play.temperature=1")
    result = omnijarvis("demo", "--agent", "--for=crafter-long", "--episodes=6", "-w", workspace, "--workers=1", *sizes)
    return workspace, result


@pytest.fixture
def long(demo, tmp_path):
    (tmp_path / "short.toml").write_text(SUITE)
    return Path(shutil.copytree(demo[0], tmp_path / "w", copy_function=shutil.copy))


def compare(name, workspace, *flags):
    before = omnijarvis("status", "-w", workspace)
    result = omnijarvis("eval", name, "-w", workspace, "--on", workspace.parent / "short.toml", "--workers=1", *flags)
    after = omnijarvis("status", "-w", workspace)
    assert (after["release"], after["policy"]) == (before["release"], before["policy"])
    return {contender["name"]: contender for contender in result["contenders"]}


def test_the_goals_come_from_hindsight_and_a_first_goal_is_pursued_from_nothing(demo):
    workspace, result = demo
    lines = [json.loads(line) for log in workspace.glob("long-demo-*/*.jsonl") for line in log.read_text().splitlines()]
    assert not {"goal", "instruction", "wish"} & {key for line in lines for key in line}
    starts = [own["json"] for own in samples_of(result["release"]) if own["json"]["quest"]["part"] == 0]
    mined = [start for start in starts if start["goal"]["name"] == "stone" and not start["facts"]["history"]]
    assert mined
    assert all(start["steps"][0]["inventory"] == [] for start in mined)
    assert "goes with --agent" in attempt("demo", "--for=crafter-long", "-w", workspace).err
    assert "a workspace of its own" in attempt("demo", "--agent", "-w", workspace).err


def test_a_text_controller_is_trained_as_long_as_the_tokenizer_and_plays_in_its_place(long):
    contenders = compare("controller", long)
    assert list(contenders) == ["behaviour tokens", "text"]
    assert contenders["text"]["policy"] == contenders["behaviour tokens"]["policy"]
    stored = json.loads((long / f"evaluations/controller/{contenders['text']['controller']}.json").read_bytes())
    assert stored["steps"] == 30
    # A guess among all actions would lose about 6 nats.
    assert stored["loss"] < 5
    players = [json.loads(path.read_bytes())["assignment"]["player"] for path in long.glob("episodes/*.json")]
    assert sorted("controller" in player for player in players) == [False] * 4 + [True] * 4
    assert compare("controller", long) == contenders


def test_plain_patches_have_no_encoder_and_a_text_only_policy_sees_nothing(long):
    tasks = omnijarvis("eval", "vision", "-w", long, "--steps=2", "--workers=1")["tasks"]
    assert [task["paper"] for task in tasks] == [0.48, 0.44, 0.52]
    weights = [load_file(long / "policies" / task["policy"] / "model.safetensors") for task in tasks]
    kernels = [[own.shape for own in tensors.values() if own.ndim == 4] for tensors in weights]
    assert len(kernels[0]) > 3
    assert kernels[1:] == [[(128, 3, 21, 21)], []]


@pytest.mark.slow
def test_quests_and_windows_of_the_same_play_get_as_many_steps_and_the_workspace_keeps_its_corpus(long):
    pack = (long / "pack.json").read_bytes()
    contenders = compare("cuts", long, "--steps=2")
    assert list(contenders) == ["quests, seed 0", "quests, seed 1", "windows, seed 0", "windows, seed 1"]
    assert len({own["policy"] for own in contenders.values()}) == 4
    assert {own["steps"] for own in contenders.values()} == {2}

    def tokens_seen(name):
        recipe = json.loads((long / "policies" / contenders[name]["policy"] / "config.json").read_bytes())["recipe"]
        return json.loads((long / "training" / recipe / "metrics.jsonl").read_text().splitlines()[-1])["units"]

    assert 0.5 < tokens_seen("windows, seed 0") / tokens_seen("quests, seed 0") < 2
    quests, windows = (
        [own["json"] for own in samples_of(long / "releases" / contenders[f"{cut}, seed 0"]["release"])]
        for cut in ("quests", "windows")
    )

    def play_in(samples):
        return {(own["recording"], step["first_tick"], *step["behavior"]) for own in samples for step in own["steps"]}

    assert play_in(quests) == play_in(windows)
    assert all("goal" in sample for sample in quests)
    assert not any("goal" in sample for sample in windows)
    assert [max(len(sample["steps"]) for sample in samples) for samples in (quests, windows)] == [1, 8]
    assert (long / "pack.json").read_bytes() == pack
    assert omnijarvis("run", "-w", long)["stages"]["pack"]["done"] == 0


@pytest.mark.slow
def test_the_second_round_learns_from_successes_in_other_worlds_than_it_is_scored_in(long):
    contenders = compare("self-play", long, "--steps=2", "--episodes=4")
    assert list(contenders) == ["first round", "+ its first corpus", "+ its own successes"]
    assert [own["steps"] for own in contenders.values()] == [3, 2, 2]
    (side,) = long.glob("evaluations/self-play/*")
    practice, scored = ([json.loads(path.read_bytes()) for path in at.glob("episodes/*.json")] for at in (side, long))
    assert not {own["assignment"]["seed"] for own in practice} & {own["assignment"]["seed"] for own in scored}
    release = side / "releases" / contenders["+ its own successes"]["release"]
    learnt_from = {sample["json"]["recording"].split("-")[2] for sample in samples_of(release)}
    assert learnt_from == {own["id"] for own in practice if own["outcome"] == "success"}
    assert 0 < len(learnt_from) < len(practice)


def test_the_policy_starts_from_the_tokenizers_image_encoder(demo):
    stages = demo[1]["stages"]
    policy, tokenizer = (
        load_file(Path(stages[name]["checkpoint"], "model.safetensors")) for name in ("train_policy", "train_tokenizer")
    )
    # Three steps move no weight by more than the sum of their learning rates.
    assert abs(policy["backbone.eyes.0.body.0.weight"] - tokenizer["eyes.body.0.weight"]).max() < 0.006
