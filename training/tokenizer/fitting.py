"""Train a tokenizer and score it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from random import Random
from typing import NamedTuple

import torch

from ...schemas.errors import OmnijarvisError
from ...schemas.tokenizer import Architecture
from .batches import Batch, collate
from .model import BehaviorTokenizer
from .presets import Preset

_SCORED_TRUNKS = 128
_SCORING_BATCH = 16


class Trunks(NamedTuple):
    """Trunks that are loaded on demand, by number."""

    total: int
    load: Callable[[int], Batch]


class Score(NamedTuple):
    loss: float
    loss_shuffled_codes: float
    codebook_usage: float


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Sums come out differently with the number of threads, so it must not depend on the machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def new_model(shape: Architecture, seed: int) -> BehaviorTokenizer:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return BehaviorTokenizer(shape).eval()


def fit(model: BehaviorTokenizer, trunks: Trunks, preset: Preset, steps: int, seed: int) -> Iterator[int]:
    """Yields the number of each finished step."""
    optimizer = torch.optim.AdamW(
        model.parameters(), preset.learning_rate, weight_decay=preset.weight_decay, fused=True
    )
    model.train()
    order = _epochs(trunks.total, preset.max_trunks, Random(seed))
    for step in range(1, steps + 1):
        warm_up, decay = min(step / (0.05 * steps), 1), 0.5 + 0.5 * math.cos(math.pi * (step - 1) / steps)
        optimizer.param_groups[0]["lr"] = preset.learning_rate * warm_up * decay
        batch = collate([trunks.load(number) for number in islice(order, preset.batch_size)])
        loss = model.loss(batch, model.encode(batch.frames, batch.present)) / batch.present.sum()
        if not loss.isfinite():
            raise OmnijarvisError(f"the tokenizer's loss is {loss.item()} at step {step}: try another seed")
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        yield step
    model.eval()


def _epochs(total: int, limit: int, dice: Random) -> Iterator[int]:
    chosen = dice.sample(range(total), min(total, limit))
    while True:
        yield from dice.sample(chosen, len(chosen))


@torch.inference_mode()
def score(model: BehaviorTokenizer, trunks: Trunks) -> Score:
    """On a fixed selection of `trunks`. If another trunk's code does as well, the decoder ignores its code."""
    numbers = Random(0).sample(range(trunks.total), min(trunks.total, _SCORED_TRUNKS))
    batches = [collate([trunks.load(number) for number in part]) for part in _parts(numbers)]
    codes = torch.cat([model.encode(batch.frames, batch.present) for batch in batches])
    ticks = sum(int(batch.present.sum()) for batch in batches)

    def loss(codes: torch.Tensor) -> float:
        pairs = zip(batches, codes.split(_SCORING_BATCH), strict=True)
        return round(sum(model.loss(batch, code).item() for batch, code in pairs) / ticks, 4)

    used = len(model.fsq.tokens(codes).unique(dim=0))
    return Score(loss(codes), loss(codes.roll(1, 0)), round(used / min(len(codes), math.prod(model.shape.levels)), 4))


def tokenizing_device() -> torch.device:
    """A GPU if there is one, held to true float32."""
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@torch.inference_mode()
def behavior_tokens(model: BehaviorTokenizer, trunks: Trunks) -> list[list[int]]:
    # It is not set back: a worker may have another recording under way in another thread.
    torch.set_num_threads(1)
    tokens, device = [], next(model.parameters()).device
    for part in _parts(range(trunks.total)):
        batch = collate([trunks.load(number) for number in part])
        tokens += model.fsq.tokens(model.encode(batch.frames.to(device), batch.present.to(device))).tolist()
    return tokens


def _parts(numbers: Sequence[int]) -> list[Sequence[int]]:
    return [numbers[start : start + _SCORING_BATCH] for start in range(0, len(numbers), _SCORING_BATCH)]
