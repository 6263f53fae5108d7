import numpy as np
import pytest
import torch

from omnijarvis.training.tokenizer.batches import collate, example_of
from omnijarvis.training.tokenizer.fitting import Trunks, behavior_tokens, fit, new_model, score, threads
from omnijarvis.training.tokenizer.fsq import FSQ
from omnijarvis.training.tokenizer.presets import PRESETS
from tests.windows import trunk

TINY = PRESETS["tiny"]


@pytest.fixture
def model():
    with threads(1):
        yield new_model(TINY.architecture(20), seed=0)


def noise(*shape):
    return torch.randint(0, 256, (*shape, 32, 32, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def test_fsq_reaches_every_level_and_passes_gradients():
    fsq = FSQ([8, 8, 8, 6, 5])
    latent = torch.linspace(-6, 6, 500)[:, None].repeat(1, 5).requires_grad_()
    code = fsq(latent)
    assert [column.unique().tolist() for column in fsq.tokens(code).T] == [list(range(n)) for n in (8, 8, 8, 6, 5)]
    code.sum().backward()
    assert (latent.grad[200:300] > 0).all()


def test_the_decoder_does_not_see_later_frames(model):
    frames, code = noise(1, 20), torch.zeros(1, 5)
    changed = frames.clone()
    changed[:, 12:] = 0
    (before, _), (after, _) = model.decode(code, frames), model.decode(code, changed)
    assert torch.allclose(before[:, :12], after[:, :12], atol=1e-6)
    assert not torch.allclose(before[:, 12:], after[:, 12:], atol=1e-3)


def test_the_encoder_looks_both_ways_but_not_at_padding(model):
    images = torch.rand(1, 20, 32, 32, 6)
    changed = torch.cat([images[:, :12], torch.zeros(1, 8, 32, 32, 6)], dim=1)
    everything, twelve = torch.ones(1, 20, dtype=torch.bool), torch.arange(20)[None] < 12

    def first_state(pixels, visible):
        return model.encoder(pixels, visible=visible)[0, 0]

    assert not torch.allclose(first_state(images, everything), first_state(changed, everything), atol=1e-3)
    assert torch.allclose(first_state(images, twelve), first_state(changed, twelve), atol=1e-6)


def test_the_code_carries_what_the_decoder_cannot_see(model):
    # Only the last frames tell which button was held from the start.
    def example(number):
        frames = np.full((20, 128, 128, 3), 100, np.uint8)
        frames[17:] = 255 * (number % 2)
        return example_of(trunk(buttons=[("left", "right")[number % 2]]), frames, 32)

    trunks = Trunks(2, [example(0), example(1)].__getitem__)
    first = score(model, trunks)
    list(fit(model, trunks, TINY._replace(learning_rate=6e-3), steps=120, seed=0))
    last = score(model, trunks)
    assert last.loss < 0.1 * first.loss
    assert last.loss < 0.5 * last.loss_shuffled_codes
    assert len({tuple(tokens) for tokens in behavior_tokens(model, trunks)}) == 2


def test_actions_become_button_flags_and_one_of_121_camera_bins():
    batch = collate([example_of(trunk(buttons=["attack", "jump"], turn=10), np.zeros((20, 128, 128, 3), np.uint8), 32)])
    assert batch.buttons[0, 0].nonzero().flatten().tolist() == [0, 7]
    assert batch.camera[0, 0] == 5 * 11 + 10
