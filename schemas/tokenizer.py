"""Define what is stored beside a behaviour tokenizer's weights."""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from .stored import Document
from .trunks import FRAME_SIZE

Quantizer = Literal["fsq", "vq", "gaussian"]
# Neighbouring frames are nearly the same, so a framewise encoder reads up to so many of a trunk.
_FRAMES_READ = 32


def is_code(behavior: Sequence[int], levels: Sequence[int]) -> bool:
    return len(behavior) == len(levels) and all(0 <= at < size for at, size in zip(behavior, levels, strict=True))


def stride_of(trunk_length: int, *, framewise: bool) -> int:
    """Return how many ticks lie between the frames that the encoder reads, and that one training step uses."""
    return math.ceil(trunk_length / _FRAMES_READ) if framewise else 1


class ImageEncoderConfig(msgspec.Struct, frozen=True):
    """This says how a frame becomes a grid of features."""

    # `efficientnet` is that of 1.0.0, with batch norm. In training, that let each frame see padding and later frames.
    kind: Literal["patches", "efficientnet", "efficientnet_group_norm"]
    # Frames are shrunk to this size first.
    image_size: int
    grid: int
    channels: int
    # So many residual convolutions work on the grid before it is summed up.
    blocks: int | msgspec.UnsetType = msgspec.UNSET


class Architecture(msgspec.Struct, frozen=True):
    trunk_length: int
    quantizer: Quantizer
    levels: tuple[int, ...]
    vision: ImageEncoderConfig = msgspec.field(name="sight")
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    # Whether the latent is standardised over each batch.
    standardised: bool
    # The side of the stored frames that it has learnt from, if that is not the usual one.
    frame_size: int | msgspec.UnsetType = msgspec.UNSET
    # In training, this share of the trunks is decoded from another trunk's code.
    swapped_codes: float | msgspec.UnsetType = msgspec.UNSET
    # In training, the code must also tell the trunk's events. That loss has this weight beside one tick's action.
    event_weight: float | msgspec.UnsetType = msgspec.UNSET
    # Whether the decoder sees only the present frame, while the encoder is also given the motion between frames.
    framewise: bool | msgspec.UnsetType = msgspec.UNSET

    @property
    def stride(self) -> int:
        return stride_of(self.trunk_length, framewise=bool(self.framewise))

    @property
    def stored_size(self) -> int:
        return self.frame_size or FRAME_SIZE


class Scores(msgspec.Struct, frozen=True):
    """Losses are nats a tick, on the split that `scored_on` names."""

    scored_on: str
    loss_first: float
    loss_last: float
    loss_shuffled_codes: float
    # Distinct codes among the scored trunks, over the most that so many trunks could use. None without a codebook.
    codebook_usage: float | None
    # 1.0.0 did not note these two.
    trunks: int | None = None
    codes_used: int | None = None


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
    # A short hash of each session that it has learnt from. 1.0.0 did not note them.
    sessions: list[str] | None = None


class ControllerInfo(Document):
    """A text controller has the architecture of its policy's tokenizer, and the policy's vocabulary."""

    id: str
    policy: str
    steps: int
    # In nats a tick, on the validation split if there is one.
    loss: float
