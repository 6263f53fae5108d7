"""Finite scalar quantization (Mentzer et al., 2023): bound each dimension, then round it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class FSQ(nn.Module):
    levels: Tensor

    def __init__(self, levels: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("levels", torch.tensor(levels), persistent=False)

    def forward(self, latent: Tensor) -> Tensor:
        """The nearest code, with values from -1 to 1. Gradients pass as if nothing were rounded."""
        reach = (self.levels - 1) * 1.001 / 2
        # An even number of levels has no middle one, so its grid is moved by half a step.
        offset = (self.levels % 2 == 0) * 0.5
        bounded = torch.tanh(latent + torch.atanh(offset / reach)) * reach - offset
        return (bounded + (bounded.round() - bounded).detach()) / (self.levels // 2)

    def tokens(self, code: Tensor) -> Tensor:
        """Each dimension's level, from 0."""
        return (code * (self.levels // 2)).round().long() + self.levels // 2
