"""Define the policy's sizes, with their training settings. Importing this does not import torch."""

from typing import NamedTuple

from msgspec.structs import replace

from ...schemas.policy import Compact, Pretrained
from ...schemas.tokenizer import ImageEncoderConfig
from ...schemas.training import Schedule

# Raise it when the same data and settings would give other weights.
VERSION = 1


class Preset(NamedTuple):
    backbone: Compact | Pretrained
    max_tokens: int
    # Its steps are the most: `passes` over the data end the run sooner.
    schedule: Schedule
    passes: float
    # Too large to hold whole on each GPU, with its activations.
    large: bool = False
    # Its image encoder starts as that of the tokenizer, which has seen every frame, if both are of one kind.
    borrows_encoder: bool = False


# The image encoders, by the size of their input.
_PATCHES = {
    size: ImageEncoderConfig("patches", size, grid, channels)
    for size, grid, channels in ((32, 4, 32), (64, 9, 32), (128, 9, 64))
}
PRESETS = {
    "tiny": Preset(
        Compact(_PATCHES[32], image_tokens=2, width=64, heads=2, layers=2, words=1024),
        max_tokens=512,
        schedule=Schedule(steps=400, batch_size=8, learning_rate=3e-3, weight_decay=0.1),
        passes=30,
    ),
    "small": Preset(
        Compact(_PATCHES[64], image_tokens=4, width=128, heads=4, layers=3, words=2048),
        max_tokens=1024,
        schedule=Schedule(steps=6000, batch_size=16, learning_rate=2e-3, weight_decay=0.1),
        passes=8,
    ),
    "grid": Preset(
        Compact(replace(_PATCHES[64], blocks=2), image_tokens=4, width=128, heads=4, layers=3, words=2048),
        max_tokens=512,
        schedule=Schedule(steps=8000, batch_size=24, learning_rate=2e-3, weight_decay=0.1, bf16_on_cpu=True),
        passes=8,
        borrows_encoder=True,
    ),
    "base": Preset(
        Compact(_PATCHES[128], image_tokens=4, width=256, heads=4, layers=4, words=8192),
        max_tokens=1024,
        schedule=Schedule(steps=100_000, batch_size=32, learning_rate=1e-3, weight_decay=0.1),
        passes=8,
    ),
    "smolvlm": Preset(
        Pretrained("HuggingFaceTB/SmolVLM-256M-Instruct", lora_rank=16),
        max_tokens=2048,
        schedule=Schedule(steps=10**7, batch_size=2, learning_rate=3e-4, weight_decay=0.0),
        passes=3,
    ),
    "paper": Preset(
        Pretrained("llava-hf/llava-1.5-7b-hf", lora_rank=0),
        max_tokens=4096,
        schedule=Schedule(steps=10**7, batch_size=2, accumulation=4, learning_rate=1.4e-5, weight_decay=0.0),
        passes=1,
        large=True,
    ),
}
