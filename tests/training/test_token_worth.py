"""What behaviour tokens are worth: the framewise design, the choice of its size, and how it is measured and said."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from omnijarvis.schemas.settings import TokenizerSettings
from omnijarvis.training.loop.schedules import Ranks
from omnijarvis.training.tokenizer.batches import Trunks, example_of
from omnijarvis.training.tokenizer.framewise import motion
from omnijarvis.training.tokenizer.meaning import Described, meaning_of
from omnijarvis.training.tokenizer.model import BehaviorTokenizer
from omnijarvis.training.tokenizer.presets import PRESETS
from omnijarvis.training.tokenizer.sizing import Machine, choose
from tests.conftest import attempt, omnijarvis
from tests.tampering import edit_json
from tests.training.test_tokenizer import noise


def model_of(length, **settings):
    return BehaviorTokenizer(PRESETS["tiny"].architecture(length, TokenizerSettings(**settings))).eval()


def batch_of(clips, length):
    examples = [example_of(clip.numpy(), *np.zeros((3, len(clip)), int)) for clip in clips]
    return Trunks.of(examples, length).batch(range(len(clips)))


@pytest.mark.parametrize("framewise", [False, True])
def test_only_a_framewise_decoder_is_blind_to_earlier_frames(framewise):
    model, frames, code = model_of(12, framewise=framewise), noise(2, 12), torch.rand(1, 5).expand(2, 5)
    frames[1, -1] = frames[0, -1]
    assert torch.allclose(*model.decode(code, model.encode_images(frames))[:, -1], atol=1e-5) == framewise


def test_a_framewise_decoder_plays_tick_by_tick_as_it_is_scored():
    model, code = model_of(70, framewise=True), torch.rand(1, 5)
    seen = model.encode_images(noise(1, 70))
    stepwise = [model.decode(code, seen[:, [tick]], ticks=torch.tensor([tick])) for tick in range(70)]
    assert torch.allclose(torch.cat(stepwise, dim=1), model.decode(code, seen), atol=1e-5)


def test_motion_tells_opposite_turns_apart_and_ignores_padding():
    scene = noise(1)[0]
    clips = [torch.stack([scene, scene.roll(by, 1)]) for by in (2, -2, 0)]
    batch = batch_of([*clips, scene[None]], 2)
    right, left, still, alone = motion(batch.frames, batch.present, torch.tensor([0]))[:, 0]
    assert right.min() < -3 > left.min()
    assert right.argmin() != left.argmin()
    assert still.min() == 0
    assert not alone.any()


def test_a_trunk_shorter_than_the_stride_can_be_learnt_from():
    model, batch = model_of(128, framewise=True).train(), batch_of([noise(1), noise(128)], 128)
    assert all(model(batch).isfinite() for _ in range(8))


@pytest.mark.parametrize(
    ("trunks", "machine", "wanted", "preset", "steps"),
    [
        # 40 passes in batches of 8.
        (60, Machine(2, False), {}, "tiny", 300),
        # 14 passes in batches of 24.
        (2400, Machine(2, False), {}, "small", 1400),
        (2400, Machine(2, True), {}, "small", 1400),
        # A step has 24 trunks of 32 frames, and two cores take 4,800 frames a second.
        (2400, Machine(2, False), {"minutes": 1}, "small", 375),
        (2400, Machine(2, False), {"minutes": 1, "steps": 5000}, "small", 5000),
        (2400, Machine(2, False), {"minutes": 0.5}, "tiny", 400),
        (10**6, Machine(2, False), {}, "small", 11_250),
        # A step has 16 trunks, and a GPU takes 3,000 frames a second.
        (10**6, Machine(16, True), {}, "base", 10_546),
        (10**6, Machine(16, True), {"minutes": 600}, "paper", 200_000),
    ],
)
def test_auto_follows_the_data_the_machine_and_the_time(trunks, machine, wanted, preset, steps):
    settings = TokenizerSettings(preset="auto", framewise=True, **wanted)
    chosen = choose(settings, trunks, 128, machine, Ranks()).settings
    assert (chosen.preset, chosen.steps) == (preset, steps)


def test_a_code_explains_what_it_tells_and_k_means_what_the_actions_tell():
    kinds = np.array([(event, action) for event in (0.0, 1.0) for action in (0.0, 1.0)] * 20)
    play = Described(codes=kinds[:, :1], actions=kinds[:, 1:] + np.linspace(0, 1e-3, 80)[:, None], events=kinds[:, :1])
    assert meaning_of(play, play) == pytest.approx((0, 1, 1, 0), abs=0.01)


@pytest.mark.services
def test_the_gate_the_card_and_the_report_say_what_the_tokens_gain(workspace):
    def warnings(**scores):
        edit_json(next(workspace.glob("tokenizers/*/config.json")), lambda info: info["scores"].update(scores))
        omnijarvis("pack", "-w", workspace, "--set=corpus.samples_per_shard=99")
        return [one["message"] for one in omnijarvis("validate", "-w", workspace)["warnings"] if one["id"] == "tokens"]

    (low,) = warnings(loss_last=1.9, loss_shuffled_codes=2.0, trunks=40)
    assert "gains only 5.0%" in low
    assert "omnijarvis train tokenizer --preset auto" in low
    (unknown,) = warnings(loss_last=1.0, scored_on="train")
    assert "not known" in unknown
    assert warnings(loss_last=1.5, scored_on="validation", codes_used=31) == []
    result = omnijarvis("run", "-w", workspace)
    release, report = Path(result["release"]), Path(result["stages"]["report"]["path"])
    for page in (release / "README.md", report):
        assert "On 40 held-out trunks, which use 31 codes, the tokens gain 25%" in page.read_text()
    assert json.loads((release / "manifest.json").read_text())["provenance"]["token_scores"]["gain"] == 0.25


def test_auto_says_what_it_chose_and_does_not_train_twice(workspace):
    flags = ("-w", workspace, "--preset=auto", "--set=tokenizer.framewise=true", "--set=tokenizer.minutes=0.001")
    assert "is `tiny`, with 4 steps: that will take about 10 seconds" in attempt("train", "tokenizer", *flags).err
    assert omnijarvis("train", "tokenizer", *flags)["reused"] == 1


@pytest.mark.services
@pytest.mark.slow
def test_the_demos_tokens_gain_a_quarter(tmp_path):
    stages = omnijarvis("demo", "-w", tmp_path)["stages"]
    assert stages["train_tokenizer"]["gain"] >= 0.25
    assert stages["validate"]["warnings"] == []
