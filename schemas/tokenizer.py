"""What is stored beside a behaviour tokenizer's weights."""

import msgspec

from .stored import Document


class Architecture(msgspec.Struct, frozen=True):
    trunk_length: int
    levels: tuple[int, ...]
    # Frames are shrunk to this size first.
    image_size: int
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int


class Scores(msgspec.Struct, frozen=True):
    """Losses are nats a tick, on the split that `scored_on` names."""

    scored_on: str
    loss_first: float
    loss_last: float
    loss_shuffled_codes: float
    # Distinct codes among the scored trunks, over the most that so many trunks could use.
    codebook_usage: float


class TokenizerInfo(Document):
    id: str
    preset: str
    architecture: Architecture
    steps: int
    trained_on: str
    training_trunks: int
    scores: Scores
    # Fingerprint of the data and settings that it was trained with.
    recipe: str
