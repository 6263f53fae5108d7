"""Define the tokenizer's sizes, with their training settings. Importing this does not import torch."""

from typing import NamedTuple

from msgspec import UNSET

from ...schemas.settings import TokenizerSettings
from ...schemas.tokenizer import Architecture, ImageEncoderConfig
from ...schemas.training import Schedule
from ...schemas.trunks import FRAME_SIZE

# Raise it when the same data and settings would give other weights.
VERSION = 1
_FRAMEWISE_EVENT_WEIGHT = 0.1


class Preset(NamedTuple):
    vision: ImageEncoderConfig
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    # This needs more than a few trunks a batch.
    standardised: bool
    # Its steps are the most: a little data is learnt by heart long before, so `passes` ends the run sooner.
    schedule: Schedule
    passes: float
    swapped_codes: float = 0
    event_weight: float = 0

    def architecture(
        self, trunk_length: int, settings: TokenizerSettings, frame_size: int = FRAME_SIZE
    ) -> Architecture:
        sizes = (self.width, self.heads, self.encoder_layers, self.decoder_layers)
        stored = UNSET if frame_size == FRAME_SIZE else frame_size
        event_weight = self.event_weight or _FRAMEWISE_EVENT_WEIGHT * settings.framewise
        aids = (self.swapped_codes or UNSET, event_weight or UNSET, settings.framewise or UNSET)
        return Architecture(
            trunk_length, settings.quantizer, settings.levels, self.vision, *sizes, self.standardised, stored, *aids
        )


PRESETS = {
    "tiny": Preset(
        ImageEncoderConfig("patches", image_size=32, grid=4, channels=32),
        width=64, heads=2, encoder_layers=1, decoder_layers=2, standardised=True,
        schedule=Schedule(steps=400, batch_size=8, learning_rate=2e-3, weight_decay=1e-3), passes=40,
    ),
    "small": Preset(
        ImageEncoderConfig("patches", image_size=64, grid=9, channels=32),
        width=128, heads=4, encoder_layers=1, decoder_layers=2, standardised=True,
        schedule=Schedule(steps=12_000, batch_size=24, learning_rate=2e-3, weight_decay=0.1), passes=14,
    ),
    "grid": Preset(
        ImageEncoderConfig("patches", image_size=64, grid=9, channels=32, blocks=3),
        width=128, heads=4, encoder_layers=1, decoder_layers=1, standardised=True, swapped_codes=0.1, event_weight=0.4,
        schedule=Schedule(steps=20_000, batch_size=32, learning_rate=2e-3, weight_decay=0.1, bf16_on_cpu=True),
        passes=10,
    ),
    "base": Preset(
        ImageEncoderConfig("efficientnet_group_norm", image_size=128, grid=4, channels=128),
        width=384, heads=6, encoder_layers=4, decoder_layers=4, standardised=True,
        schedule=Schedule(steps=50_000, batch_size=16, learning_rate=3e-4, weight_decay=1e-2), passes=20,
    ),
    "paper": Preset(
        ImageEncoderConfig("efficientnet_group_norm", image_size=128, grid=4, channels=256),
        width=1024, heads=16, encoder_layers=8, decoder_layers=4, standardised=False,
        schedule=Schedule(steps=200_000, batch_size=2, learning_rate=4e-5, weight_decay=1e-3), passes=20,
    ),
}  # fmt: skip
