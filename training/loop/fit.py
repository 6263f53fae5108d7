"""Run the training loop: load, step, validate and save."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import nn

from ...schemas.errors import OmnijarvisError
from ...schemas.training import Checkpoint, Reading, Schedule, Validation
from ...workspace.stores import Store
from ..weights import own_part
from .checkpoints import Checkpoints
from .dashboard import Dashboard
from .data_loading import Counted, loaded
from .devices import device_of, mixed_precision, moved, spread, summed_over_ranks
from .metrics import write_metrics
from .schedules import Ranks, learning_rate

_log = logging.getLogger(__name__)
_READINGS = 200
_VALIDATIONS = 10
_STEPS_A_VALIDATION = 200


@dataclass(frozen=True)
class Run:
    files: Store
    folder: str
    # It is shown in TensorBoard.
    name: str
    schedule: Schedule
    seed: int
    ranks: Ranks
    workers: int
    checkpoint_seconds: float
    shard: bool = False
    compile: bool = False


class _Step(NamedTuple):
    loss: float
    units: int
    waited: float
    finite: bool


def fit(
    model: nn.Module,
    passes: Callable[[int], Sequence[Counted]],
    validate: Callable[[], Validation],
    run: Run,
    advance: Callable[[int, str], None],
) -> list[Reading]:
    """Train `model`, which gives a batch's loss, from its last checkpoint on. Every process calls this.

    `passes` gives the batches whose gradients one process sums in one step, by that share's number.
    """
    schedule, ranks = run.schedule, run.ranks
    trainee = spread(model, ranks, shard=run.shard)
    optimizer, device = _optimizer(model, schedule), device_of(model)
    checkpoints = Checkpoints(run.files, run.folder, model, optimizer, ranks, run.shard)
    torch.manual_seed(run.seed * ranks.size + ranks.rank)

    if state := checkpoints.restore():
        _log.info("going on from the checkpoint of step %d", state.step)
    origin = state.readings[-1] if state else Reading(0, 0.0, 0.0, 0)
    dashboard = Dashboard(run.files, f"{run.folder}/{run.name}", origin) if ranks.leader else None

    def validated(reading: Reading) -> Reading:
        model.eval()
        losses, figures, texts = validate()
        model.train()
        if dashboard:
            tagged = {f"validation/{name}": value for name, value in (losses | figures).items()}
            dashboard.add_figures(reading.step, tagged, texts)
        return replace(reading, validation=losses)

    start, readings = (state.step, state.readings) if state else (0, [validated(origin)])
    numbers = range(start * ranks.size + ranks.rank, schedule.steps * ranks.size, ranks.size)
    read_every = math.ceil(schedule.steps / _READINGS)
    validate_every = max(math.ceil(schedule.steps / _VALIDATIONS), _STEPS_A_VALIDATION)
    total, losses, saved_at = readings[-1], [], time.monotonic()
    model.train()
    forward = torch.compile(trainee) if run.compile else trainee
    with closing(loaded(passes, numbers, run.workers)) as batches:  # pyright: ignore[reportArgumentType]
        for step in range(start + 1, schedule.steps + 1):
            began, rate = time.monotonic(), learning_rate(schedule, step)
            done = _step(trainee, forward, optimizer, batches, run, rate)
            due = ranks.leader and time.monotonic() - saved_at >= run.checkpoint_seconds
            loss, units, save = summed_over_ranks([done.loss / ranks.size, done.units, due], device)
            if not (done.finite and math.isfinite(loss)):
                raise OmnijarvisError(
                    f"training stopped at step {step}: the loss is {loss:.4g}, and it or its gradient is not finite. "
                    f"Try a learning rate below {schedule.learning_rate:g}"
                )
            seconds = total.seconds + time.monotonic() - began
            total = Reading(step, seconds, total.waited + done.waited, total.units + int(units))
            losses.append(loss)
            last, check = step == schedule.steps, step % validate_every == 0
            read = bool(last or check or save or step % read_every == 0)
            if dashboard:
                dashboard.add_step(total, loss, rate, due=read)
            if read:
                reading = replace(total, loss=sum(losses) / len(losses), learning_rate=rate)
                readings.append(validated(reading) if last or check else reading)
                losses.clear()
            if save and not last:
                checkpoints.save(Checkpoint(step, schedule, readings))
                saved_at = time.monotonic()
            if dashboard and (save or last):
                dashboard.save()
                write_metrics(run.files, run.folder, readings)
            advance(step, f"loss {readings[-1].loss or loss:.3f}")
    model.eval()
    return readings


def _optimizer(model: nn.Module, schedule: Schedule) -> torch.optim.AdamW:
    learning = [weight for weight in model.parameters() if weight.requires_grad]
    # Biases and gains are not pulled towards zero.
    groups = [
        {"params": [weight for weight in learning if weight.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [weight for weight in learning if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _step(
    trainee: nn.Module,
    forward: Callable[[Counted], torch.Tensor],
    optimizer: torch.optim.AdamW,
    batches: Iterator[Sequence[Counted]],
    run: Run,
    rate: float,
) -> _Step:
    device, ranks, losses, began = device_of(trainee), run.ranks, [], time.monotonic()
    passes = next(batches)
    waited, units = time.monotonic() - began, sum(batch.units() for batch in passes)
    # Each batch weighs by how much it scores, so that the step is that of one large batch. Processes are averaged.
    (scored,) = summed_over_ranks([sum(batch.scored() for batch in passes)], device)
    for batch in passes:
        replicated = isinstance(trainee, nn.parallel.DistributedDataParallel)
        with trainee.no_sync() if replicated and batch is not passes[-1] else nullcontext():
            with mixed_precision(device, on_cpu=bool(run.schedule.bf16_on_cpu)):
                losses.append(forward(moved(batch, device)) * (batch.scored() * ranks.size / scored))
            losses[-1].backward()
    norm = nn.utils.clip_grad_norm_([weight for group in optimizer.param_groups for weight in group["params"]], 1.0)
    for group in optimizer.param_groups:
        group["lr"] = rate
    # A step with a bad gradient spoils only the weights in memory: the run ends before they are saved.
    optimizer.step()
    optimizer.zero_grad()
    return _Step(sum(loss.item() for loss in losses), units, waited, math.isfinite(own_part(norm).item()))
