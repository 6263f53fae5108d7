import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omnijarvis.schemas.actions import BIT, BUTTONS
from omnijarvis.schemas.decoded_actions import Action, camera_class, minerl_action
from omnijarvis.schemas.settings import TokenizerSettings
from omnijarvis.schemas.trunks import Event
from omnijarvis.training.image_encoder import ImageEncoder, efficientnet
from omnijarvis.training.tokenizer.batches import Trunks, example_of
from omnijarvis.training.tokenizer.model import ActionHead, BehaviorTokenizer
from omnijarvis.training.tokenizer.presets import PRESETS
from omnijarvis.training.tokenizer.quantizers import FSQ, VQ, Gaussian
from omnijarvis.training.tokenizer.scoring import behavior_tokens, score

LEVEL_SETS = [(8, 6, 5), (8, 5, 5, 5), (8, 8, 8, 6, 5)]


def tiny(**settings):
    return BehaviorTokenizer(PRESETS["tiny"].architecture(12, TokenizerSettings(**settings))).eval()


def noise(*shape):
    return torch.randint(0, 256, (*shape, 32, 32, 3), dtype=torch.uint8)


@pytest.mark.parametrize("levels", LEVEL_SETS)
def test_fsq_agrees_with_vector_quantize_pytorch(levels):
    from vector_quantize_pytorch import FSQ as Reference

    ours, theirs = FSQ(levels), Reference(list(levels))
    latent = (2 * torch.randn(2000, len(levels))).requires_grad_()
    code, (expected, numbers) = ours(latent)[0], (tensor[0] for tensor in theirs(latent[None]))
    assert torch.equal(code, expected)
    assert torch.equal(ours.tokens(code), theirs.indices_to_level_indices(numbers).long())
    assert torch.allclose(ours.code(ours.tokens(code)), code, atol=1e-6)
    assert torch.allclose(*(torch.autograd.grad(tensor.sum(), latent)[0] for tensor in (code, expected)))
    assert [column.unique().tolist() for column in ours.tokens(code).T] == [list(range(n)) for n in levels]


def test_vq_spells_its_nearest_entry_in_the_digits_of_the_levels():
    vq = VQ((8, 6, 5), width=16)
    code, _ = vq(vq.codebook[[0, 7, 8, 239]] + 0.01)
    assert vq.tokens(code).tolist() == [[0, 0, 0], [7, 0, 0], [0, 1, 0], [7, 5, 4]]
    assert torch.allclose(vq.code(vq.tokens(code)), vq.codebook[[0, 7, 8, 239]])


def test_the_gaussian_latent_pays_its_divergence_and_is_noisy_only_in_training():
    latent, gaussian = torch.tensor([[1.0, 0.0, 0.0, math.log(4)]]), Gaussian(2)
    normal = torch.distributions.Normal
    divergence = torch.distributions.kl_divergence(normal(latent[0, :2], torch.tensor([1.0, 2.0])), normal(0, 1)).sum()
    assert gaussian(latent)[1].item() == pytest.approx(0.01 * divergence)
    assert gaussian(latent)[0].tolist() != gaussian.eval()(latent)[0].tolist() == [[1.0, 0.0]]


def test_the_cached_decoder_equals_the_parallel_one():
    model, code = tiny(), torch.rand(2, 5)
    seen = model.encode_images(noise(2, 12))
    for parts in ([1] * 12, [5, 1, 6]):
        cache = []
        stepwise = torch.cat([model.decode(code, part, cache) for part in seen.split(parts, dim=1)], dim=1)
        assert torch.allclose(stepwise, model.decode(code, seen), atol=1e-5)


def test_the_encoder_looks_both_ways_but_not_at_padding():
    model, frames = tiny(quantizer="gaussian"), noise(1, 12)
    changed = torch.cat([frames[:, :7], noise(1, 5)], dim=1)

    def codes(length):
        return [
            model.encode(model.encode_images(clip), torch.arange(12)[None] < length)[0] for clip in (frames, changed)
        ]

    assert not torch.allclose(*codes(12), atol=1e-3)
    assert torch.allclose(*codes(7), atol=1e-6)


@pytest.mark.parametrize("preset", PRESETS)
def test_in_training_what_is_seen_in_a_frame_does_not_depend_on_the_others(preset):
    vision = PRESETS[preset].architecture(12, TokenizerSettings()).vision
    eyes, frames = (
        ImageEncoder(vision).train(),
        torch.randint(0, 256, (3, vision.image_size, vision.image_size, 3)).byte(),
    )
    padded = torch.cat([frames[:1], torch.zeros_like(frames[1:])])
    assert torch.allclose(eyes(frames)[0], eyes(padded)[0], atol=1e-5)


@pytest.mark.parametrize("quantizer", ["fsq", "vq", "gaussian"])
def test_the_loss_of_a_batch_is_that_of_its_parts_weighted_by_their_ticks(quantizer):
    model = tiny(quantizer=quantizer)
    examples = [example_of(noise(n).numpy(), [n] * n, [0.0] * n, [float(n)] * n) for n in (12, 3, 7)]
    trunks = Trunks.of(examples, 12)
    parts = 12 * model(trunks.batch([0])) + 10 * model(trunks.batch([1, 2]))
    assert model(trunks.batch([0, 1, 2])).item() == pytest.approx(parts.item() / 22, rel=1e-5)


def test_actions_are_drawn_as_often_as_the_loss_says():
    head, state, rng = ActionHead(4), torch.zeros(4), torch.Generator().manual_seed(0)
    with torch.no_grad():
        head.buttons.bias.fill_(-30)[5:7] = torch.tensor([0.0, 30.0])
        head.chain[5, 6] = -4
        head.camera.bias.fill_(-30)[17] = 30
        drawn = Counter(head.sample(state, rng) for _ in range(300))
    assert drawn.keys() == {Action(BIT["left"], 17), Action(BIT["right"], 17)}
    assert 120 < drawn[Action(BIT["left"], 17)] < 180
    pressed = torch.eye(len(BUTTONS))[None, 5:7]
    assert head(state.expand(1, 2, 4), pressed, torch.tensor([[17, 17]]))[0].tolist() == pytest.approx(
        [math.log(2)] * 2
    )


@pytest.mark.parametrize("quantizer", ["fsq", "vq", "gaussian"])
def test_it_overfits_a_batch_whose_actions_only_the_code_can_tell(train, quantizer):
    # Only the last frames tell which button was held from the start.
    def example(number):
        frames = np.full((12, 32, 32, 3), 100, np.uint8)
        frames[9:] = 255 * number
        return example_of(frames, [BIT[("left", "right")[number]]] * 12, [0] * 12, [0] * 12)

    model, trunks = tiny(quantizer=quantizer, levels=(8, 6, 5)), Trunks.of([example(0), example(1)], 12)
    first = score(model, trunks, 100)
    train(model, lambda _: trunks.batch([0, 1, 0, 1]), steps=110, rate=3e-3)
    last = score(model, trunks, 100)
    assert last.loss < 0.03 * first.loss
    assert last.loss < 0.5 * last.loss_shuffled_codes
    assert last.helped == 2
    if quantizer == "gaussian":
        assert last.codes_used is None
        assert last.perplexity is None
    else:
        assert (
            len({tuple(tokens) for tokens in behavior_tokens(model, trunks)}) == last.codes_used == last.perplexity == 2
        )


def test_a_short_trunk_is_padded_and_its_actions_become_flags_and_a_camera_class():
    example = example_of(np.ones((3, 32, 32, 3), np.uint8), [BIT["attack"] | BIT["jump"]] * 3, [0] * 3, [10] * 3)
    batch = Trunks.of([example], 5).batch([0])
    assert batch.buttons[0, 0].nonzero().flatten().tolist() == [0, 7]
    assert batch.camera[0, 0] == 5 * 11 + 10
    assert batch.present.tolist() == [[True] * 3 + [False] * 2]


@given(st.integers(0, 2 ** len(BUTTONS) - 1), st.integers(0, 120))
def test_an_action_comes_back_from_minerls_form(buttons, camera):
    sent = minerl_action(Action(buttons, camera))
    assert sum(BIT[name] * sent[name] for name in BUTTONS) == buttons
    assert camera_class(*sent["camera"]) == camera
    assert sent["ESC"] == 0
    assert len(sent) == 24


def test_the_camera_bins_are_vpts():
    # 10 * (11 ** (k / 5) - 1) / 10 degrees, for k bins from the middle.
    degrees = [0.0, 0.6154, 1.6095, 3.2154, 5.8095, 10.0]
    assert [minerl_action(Action(0, 60 + k))["camera"] for k in range(6)] == [
        pytest.approx((0, angle), abs=1e-4) for angle in degrees
    ]
    assert minerl_action(Action(0, 5))["camera"] == pytest.approx((-10, 0))


def test_the_paper_preset_has_the_published_settings_and_groots_sizes():
    paper = PRESETS["paper"]
    assert paper.schedule.learning_rate == 4e-5
    assert paper.schedule.weight_decay == 1e-3
    assert paper.schedule.batch_size == 2
    with torch.device("meta"):
        # As many as EfficientNet-B0 has without its classifier.
        assert sum(parameter.numel() for parameter in efficientnet(torch.nn.BatchNorm2d).parameters()) == 4_007_548
        model = BehaviorTokenizer(paper.architecture(128, TokenizerSettings()))
    assert len(model.encoder.blocks) == 8
    assert len(model.decoder.blocks) == 4
    assert model.decoder.position.shape == (128, 1024)


def test_codes_are_swapped_only_in_training(monkeypatch):
    shape = PRESETS["tiny"]._replace(swapped_codes=0.3).architecture(2, TokenizerSettings())
    model, followed = BehaviorTokenizer(shape), []
    batch = Trunks.of([example_of(noise(2).numpy(), [0, 0], [0, 0], [0, 0])], 2).batch([0] * 400)
    monkeypatch.setattr(model, "encode", lambda *_: (torch.arange(400.0)[:, None], torch.zeros(400)))
    monkeypatch.setattr(model, "losses", lambda code, *_: followed.append(code[:, 0]) or code[:, 0])
    model.train()(batch)
    model.eval()(batch)
    in_training, afterwards = (int((code != torch.arange(400)).sum()) for code in followed)
    assert 95 < in_training < 145
    assert afterwards == 0


def test_with_an_event_weight_a_code_tells_an_event_that_no_action_shows(train):
    model = BehaviorTokenizer(PRESETS["tiny"]._replace(event_weight=1).architecture(2, TokenizerSettings()))
    clips, events = noise(3, 2).numpy(), [[], [Event(0, "mine_block", "tree", 1)] * 2, [Event(1, "drop", "wood", 9)]]
    trunks = Trunks.of(
        [example_of(clip, [0, 0], [0, 0], [0, 0], own) for clip, own in zip(clips, events, strict=True)], 2
    )
    train(model, lambda _: trunks.batch([0, 1, 2]), steps=80, rate=1e-2)
    told = model.events(torch.tensor(behavior_tokens(model, trunks)))
    # A count is told up to four.
    assert [counts[counts > 0].tolist() for counts in told] == [[], [2], [4]]
