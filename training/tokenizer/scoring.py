"""Encode trunks, and tell how much their codes are worth."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...transforms.video.pictures import Pixels
from ..loop.devices import deterministic, device_of, moved
from .batches import Trunks, example_of
from .model import BehaviorTokenizer


class Score(NamedTuple):
    """Losses are nats a tick. If another trunk's code does as well as its own, the decoder ignores its code."""

    trunks: int
    ticks: int
    loss: float
    loss_shuffled_codes: float
    # For how many trunks their own code did better.
    helped: int
    # These three are None without a codebook. The usage is a share of the codes that so many trunks could use.
    codes_used: int | None = None
    codebook_usage: float | None = None
    perplexity: float | None = None


@torch.no_grad()
def score(model: BehaviorTokenizer, trunks: Trunks, frames: int) -> Score:
    """Score a fixed random selection of `trunks` that holds up to so many `frames`."""
    numbers = trunks.selection(frames)
    codes = _codes(model, trunks, numbers)
    # The order is random, so each trunk can take the code of the one before it.
    others, parts, done, ticks = codes.roll(1, 0), [], 0, 0
    for batch in trunks.batches(numbers):
        batch, rows = moved(batch, codes.device), slice(done, done := done + len(batch.frames))
        seen, ticks = model.encode_images(batch.frames), ticks + batch.units()
        parts.append(torch.stack([model.losses(code[rows], seen, batch) for code in (codes, others)]))
    own, shuffled = torch.cat(parts, dim=1)
    losses = (round(total.sum().item() / ticks, 4) for total in (own, shuffled))
    result = Score(len(numbers), ticks, next(losses), next(losses), int((own < shuffled).sum()))
    if model.shape.quantizer == "gaussian":
        return result
    shares = model.tokens(codes).unique(dim=0, return_counts=True)[1] / len(codes)
    return result._replace(
        codes_used=len(shares),
        codebook_usage=round(len(shares) / min(len(codes), math.prod(model.shape.levels)), 4),
        perplexity=round(math.exp(-(shares * shares.log()).sum()), 1),
    )


@torch.no_grad()
def behavior_tokens(model: BehaviorTokenizer, trunks: Trunks) -> list[list[int]]:
    return model.tokens(_codes(model, trunks, range(trunks.total))).tolist()


def code_of_clip(model: BehaviorTokenizer, frames: Pixels) -> list[int]:
    """Return the code of up to a trunk's length of frames at the model's size. The encoder ignores actions."""
    nothing = np.zeros(len(frames), int)
    example = example_of(frames, nothing, nothing, nothing)
    with deterministic(threads=1):
        return behavior_tokens(model, Trunks.of([example], model.shape.trunk_length))[0]


@torch.no_grad()
def came_true(model: BehaviorTokenizer, behavior: Sequence[int], frames: Pixels) -> bool:
    """Tell whether a code promised events, and the code of the `frames` has them all."""
    promised, seen = model.events(torch.tensor([behavior, code_of_clip(model, frames)], device=device_of(model)))
    return bool(promised.any() and (seen >= promised).all())


def _codes(model: BehaviorTokenizer, trunks: Trunks, numbers: Sequence[int]) -> Tensor:
    batches = (moved(batch, device_of(model)) for batch in trunks.batches(numbers))
    return torch.cat([model.code_of(batch) for batch in batches])
