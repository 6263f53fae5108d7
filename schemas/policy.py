"""Define what is stored beside a policy's weights."""

from typing import Literal

import msgspec

from .corpus import TokenizerRef
from .stored import Document
from .texts import CoreText
from .tokenizer import ImageEncoderConfig


class Compact(msgspec.Struct, frozen=True, tag="compact", tag_field="kind"):
    """A compact backbone is a small model that learns from scratch."""

    vision: ImageEncoderConfig = msgspec.field(name="sight")
    # With 0, it sees no image.
    image_tokens: int
    width: int
    heads: int
    layers: int
    # The most tokens that its vocabulary may have.
    words: int
    # With this, an image's patches are the tokens, and `vision` only gives its size.
    plain_patches: bool | msgspec.UnsetType = msgspec.UNSET


class Pretrained(msgspec.Struct, frozen=True, tag="pretrained", tag_field="kind"):
    """A pretrained backbone is a Hugging Face model, given by its name or folder."""

    name: str
    # 0 trains the whole language model.
    lora_rank: int
    # The commit that was trained on. None for a folder.
    revision: str | None = None


class SequenceLayout(msgspec.Struct, frozen=True, omit_defaults=True):
    """This says what a policy's sequences hold, in training and in play."""

    texts: tuple[CoreText, ...]
    max_steps: int
    max_tokens: int
    # Whether it has learnt from quests. Each step then ends by saying whether it finishes the task.
    quests: bool = False


class Design(msgspec.Struct, frozen=True):
    backbone: Compact | Pretrained
    layout: SequenceLayout
    tokenizer: TokenizerRef


class PolicyScores(msgspec.Struct, frozen=True):
    """Losses are nats a token. One is None if the scored samples have no such token."""

    scored_on: Literal["train", "validation"]
    loss_first: float
    loss_last: float
    loss_behavior: float | None
    loss_thought: float | None
    loss_answer: float | None
    # How many codes were scored, and of how many the likeliest token was the right one at every level.
    codes: int
    codes_right: int
    loss_done: float | None = None


class PolicyInfo(Document):
    id: str
    preset: str
    design: Design
    parameters: int
    release: str
    steps: int
    trained_on: str
    training_samples: int
    scores: PolicyScores
    # Fingerprint of the data and settings that it was trained with.
    recipe: str
    # Whether it, or the policy that it started from, has learnt from QA samples.
    learnt_answers: bool
