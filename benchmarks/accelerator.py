"""Measure tokenizer training, tokenizing and policy training beside the same model fed from the device's memory.

It is meant for a GPU and the `paper` presets. With `--tokenizer small --policy small`, it runs on a processor too.
"""

import argparse
import itertools
import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import torch
from torch.utils.flop_counter import FlopCounterMode

from omnijarvis.cli.main import invoke
from omnijarvis.training.loading import load_tokenizer
from omnijarvis.training.loop import fit
from omnijarvis.training.loop.data_loading import loaded
from omnijarvis.training.loop.devices import best_device, deterministic, moved, spread
from omnijarvis.training.tokenizer.examples import trunks_of
from omnijarvis.training.tokenizer.scoring import behavior_tokens
from omnijarvis.workspace.catalog import usable_recordings
from omnijarvis.workspace.stores import open_store
from omnijarvis.workspace.tokenizers import require_tokenizer

from .footage import write_recordings
from .measure import omnijarvis, report
from .real_logs import DATA

_WARM_UP_STEPS = 5


class _Measured(BaseException):
    """This ends a training command once its speed is known."""


def seconds_of(work: Callable[[], object], times: int = 1) -> float:
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    started = time.perf_counter()
    for _ in range(times):
        work()
    wait()
    return (time.perf_counter() - started) / times


def flops_of(work: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def matmul_rate() -> float:
    """Return the operations a second of one large product, in the precision that training has on this device."""
    size, dtype = (8192, torch.bfloat16) if torch.cuda.is_available() else (2048, torch.float32)
    matrix = torch.randn(size, size, dtype=dtype, device=best_device())
    return 2 * size**3 / min(seconds_of(lambda: matrix @ matrix, 3) for _ in range(3))


def tell(name: str, fed: float, from_memory: float, flops: int, peak: float) -> None:
    report(f"{name}: over the same from memory", f"{from_memory / fed:.2f}, {1000 * fed:,.0f} ms", "0.85 or more")
    report("  FLOP utilisation", f"{flops / fed / peak:.1%}, {flops / fed / 1e12:.3g} TFLOP/s")


def measure_training(command: list[str], steps: int, peak: float) -> None:
    """Run `train` up to its loop, and time the loop's own step: fed by the loader, and then from memory."""

    def in_place_of_fit(model: torch.nn.Module, passes: Callable, _: object, run: fit.Run, __: object) -> None:
        trainee = spread(model.train(), run.ranks, shard=False)
        optimizer, forward = fit._optimizer(model, run.schedule), torch.compile(trainee) if run.compile else trainee

        def step(batches: object, call: Callable = forward) -> None:
            fit._step(trainee, call, optimizer, batches, run, 1e-6)

        numbers = range(_WARM_UP_STEPS + steps)
        with closing(loaded(passes, numbers, run.workers)) as batches:
            seconds_of(lambda: step(batches), _WARM_UP_STEPS)
            fed = seconds_of(lambda: step(batches), steps)
        held = [moved(passes(number), best_device()) for number in numbers[_WARM_UP_STEPS:]]
        again = itertools.cycle(held)
        from_memory = seconds_of(lambda: step(again), steps)
        flops = flops_of(lambda: [step(again, trainee) for _ in held]) // steps
        tell(f"train {command[1]}", fed, from_memory, flops, peak)
        raise _Measured

    with mock.patch.object(fit, "fit", in_place_of_fit), suppress(_Measured):
        raise SystemExit(invoke([*command, f"--steps={steps}"]))


@torch.no_grad()
def measure_tokenizing(folder: str, peak: float) -> None:
    workspace = open_store(folder)
    model, entry = load_tokenizer(require_tokenizer(workspace)), next(iter(usable_recordings(workspace)))
    trunks = trunks_of(workspace, [(entry.key, range(entry.trunks))], model.shape)
    held = [moved(batch, best_device()) for batch in trunks.batches(range(trunks.total))]

    def bare() -> list[torch.Tensor]:
        return [model.code_of(batch) for batch in held]

    with deterministic(threads=1):
        flops = flops_of(bare)
        tell("tokenize", seconds_of(lambda: behavior_tokens(model, trunks)), seconds_of(bare), flops, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with clips/ and logs/")
    parser.add_argument("--tokenizer", default="paper", help="the tokenizer's preset")
    parser.add_argument("--policy", default="paper", help="the policy's preset")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--peak-tflops", type=float, help="the device's rated speed; by default, a product is timed")
    parser.add_argument("--set", action="append", default=[], help="a setting, such as training.compile=true")
    arguments = parser.parse_args()
    logging.disable()
    peak = 1e12 * arguments.peak_tflops if arguments.peak_tflops else matmul_rate()
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"
    report("device", f"{device}, {peak / 1e12:.3g} TFLOP/s")
    with tempfile.TemporaryDirectory() as scratch:
        source, workspace = write_recordings(arguments.data, Path(scratch, "play"), 2, 6000), f"{scratch}/w"
        common = ["-w", workspace, *(f"--set={setting}" for setting in arguments.set)]
        omnijarvis("ingest", source, *common)
        training = ["train", "tokenizer", *common, f"--preset={arguments.tokenizer}"]
        measure_training(training, arguments.steps, peak)
        omnijarvis(*training, "--steps=1")
        measure_tokenizing(workspace, peak)
        omnijarvis("run", *common, "--pairs=0", "--workers=1")
        measure_training(["train", "policy", *common, f"--preset={arguments.policy}"], arguments.steps, peak)


if __name__ == "__main__":
    main()
