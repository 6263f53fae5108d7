"""Measure a policy's losses, by the role of the tokens, and show what it thinks."""

from collections.abc import Iterable
from typing import NamedTuple

import torch

from ...schemas.corpus import Sample
from ..loop.devices import device_of, mixed_precision, moved
from .batches import Batch
from .dataset import SampleReader
from .generation import Sampler
from .model import Policy
from .sequences import Role

_SHOWN_THOUGHTS, _LONGEST_SHOWN = 3, 48


class Score(NamedTuple):
    # Nats a token: `loss` over all, and `loss_ROLE` for each role that some token has.
    losses: dict[str, float]
    codes: int
    # Those whose every token was the likeliest.
    codes_right: int
    # So many different codes were made of the likeliest tokens.
    codes_used: int


@torch.no_grad()
def score(policy: Policy, batches: Iterable[Batch]) -> Score:
    device, parts, levels = device_of(policy), [], len(policy.backbone.vocabulary.levels)
    for batch in batches:
        targets = batch.tokens.flatten()[batch.scored_positions]
        with mixed_precision(device):
            losses, likeliest = policy(moved(batch, device), each=True)
        parts.append([losses.cpu(), likeliest.cpu(), targets, batch.scored_roles])
    losses, likeliest, targets, roles = map(torch.cat, zip(*parts, strict=True))
    groups = {"loss": losses} | {f"loss_{role.name.lower()}": losses[roles == role] for role in Role}
    guessed, true = (tokens[roles == Role.BEHAVIOR].view(-1, levels) for tokens in (likeliest, targets))
    means = {name: round(group.mean().item(), 4) for name, group in groups.items() if len(group)}
    return Score(means, len(true), int((guessed == true).all(1).sum()), len(set(map(tuple, guessed.tolist()))))


def sample_thoughts(policy: Policy, play: SampleReader) -> dict[str, str]:
    """Let the policy think at the start of a few samples, which are always the same."""
    builder, texts = policy.builder, {}
    for number in range(min(_SHOWN_THOUGHTS, play.total)):
        sample, images = play.read(play.place(number, 0, 0), policy.backbone.image_size)
        assert isinstance(sample, Sample)
        step = sample.steps[0]
        prompt = builder.opening(sample.instruction, sample.memory) + builder.cue(images[0], step.caption)
        thought = Sampler(policy, prompt, temperature=0).text(min(_LONGEST_SHOWN, builder.text_limit))
        lines = {"instruction": sample.instruction, "corpus": step.thought, "policy": thought}
        texts[f"thoughts/{number}"] = "\n".join(f"{label}: {' '.join(text.split())}" for label, text in lines.items())
    return texts
