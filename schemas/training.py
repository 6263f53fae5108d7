"""Define what a training run stores while it is under way."""

from typing import NamedTuple

import msgspec

from .stored import Document


class Schedule(msgspec.Struct, frozen=True):
    """Training uses AdamW, with a linear warm-up and a cosine decay."""

    steps: int
    # The examples in one batch of one process. A step sums `accumulation` batches on every process.
    batch_size: int
    learning_rate: float
    weight_decay: float
    accumulation: int = 1
    # The warm-up takes this share of the steps.
    warm_up: float = 0.03
    # A GPU always trains in bf16. With this, so does a processor that has instructions for it.
    bf16_on_cpu: bool | msgspec.UnsetType = msgspec.UNSET


class Reading(msgspec.Struct, frozen=True, omit_defaults=True):
    """This is one line of the metrics. Its training figures are about the steps since the line before."""

    step: int
    # Since the start, without validation and checkpoints. `waited` is the part of it in which data was not ready.
    seconds: float
    waited: float
    # Frames or tokens since the start, on all processes.
    units: int
    loss: float | None = None
    learning_rate: float | None = None
    validation: dict[str, float] = {}


class Validation(NamedTuple):
    losses: dict[str, float]
    # These two are only shown in TensorBoard.
    figures: dict[str, float] = {}
    texts: dict[str, str] = {}


class Checkpoint(Document):
    """This is written after the tensors. Batches are numbered, so `step` is also the position in the data."""

    step: int
    schedule: Schedule
    readings: list[Reading]
