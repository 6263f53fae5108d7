"""Model sizes with their training settings. Importing this does not import torch."""

import math
from typing import NamedTuple

from ...schemas.tokenizer import Architecture

# Raise it when the same data and settings would give other weights.
VERSION = 1
LEVELS = (8, 8, 8, 6, 5)


class Preset(NamedTuple):
    image_size: int
    width: int
    heads: int
    layers: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    max_steps: int
    # A few trunks are learnt by heart long before `max_steps`.
    max_epochs: int
    # It learns from a random selection of so many trunks, which then stay in memory.
    max_trunks: int

    def architecture(self, trunk_length: int) -> Architecture:
        return Architecture(trunk_length, LEVELS, self.image_size, self.width, self.heads, self.layers, self.layers)

    def steps(self, trunks: int) -> int:
        return min(self.max_steps, math.ceil(self.max_epochs * trunks / self.batch_size))


PRESETS = {
    "tiny": Preset(
        image_size=32, width=64, heads=2, layers=2,
        batch_size=8, learning_rate=2e-3, weight_decay=1e-3, max_steps=400, max_epochs=40, max_trunks=1024,
    ),
}  # fmt: skip
