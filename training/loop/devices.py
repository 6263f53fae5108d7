"""Decide where a model runs: on which device, in which precision, and over how many processes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.utils._pytree import tree_map_only

from ...schemas.errors import UsageError
from .schedules import Ranks

T = TypeVar("T")


def best_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters()).device


def moved(batch: T, device: torch.device) -> T:
    return batch if device.type == "cpu" else tree_map_only(Tensor, lambda x: x.to(device, non_blocking=True), batch)


def mixed_precision(device: torch.device, *, on_cpu: bool = False) -> AbstractContextManager[Any]:
    """Compute in bf16 on a GPU, or with `on_cpu` also on a processor that has instructions for it."""
    has_bf16 = device.type == "cuda" or (on_cpu and torch.cpu.get_capabilities().get("avx512_bf16", False))
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bf16)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def make_deterministic(threads: int) -> None:
    """Fix what changes the result of a sum: the number of threads, and TF32 in place of float32 on a GPU."""
    torch.set_num_threads(threads)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False


@contextmanager
def deterministic(threads: int | None = None) -> Iterator[None]:
    """Act like `make_deterministic` for a while. By default the number of threads stays."""
    backends, before = torch.backends, torch.get_num_threads()
    tf32 = backends.cudnn.allow_tf32, backends.cuda.matmul.allow_tf32
    make_deterministic(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
        backends.cudnn.allow_tf32, backends.cuda.matmul.allow_tf32 = tf32


@contextmanager
def joined(ranks: Ranks) -> Iterator[None]:
    """Meet the other processes, each on a GPU of its own if there are GPUs."""
    if ranks.size == 1:
        yield
        return
    if gpus := torch.cuda.device_count():
        if gpus < ranks.local_size:
            raise UsageError(f"{ranks.local_size} processes need a GPU each, and this machine has {gpus}")
        torch.cuda.set_device(ranks.local_rank)
    distributed.init_process_group("nccl" if gpus else "gloo")
    yield
    # After an error the others may be waiting elsewhere, and `torchrun` ends them.
    distributed.barrier()
    distributed.destroy_process_group()


def place(model: nn.Module) -> None:
    """Put the model on this process's device. On a GPU, frozen weights need no float32 copy."""
    if (device := best_device()).type == "cuda":
        for frozen in (weight for weight in model.parameters() if not weight.requires_grad):
            frozen.data = frozen.data.bfloat16()
    model.to(device)


def spread(model: nn.Module, ranks: Ranks, *, shard: bool) -> nn.Module:
    """Put `model` on this process's device, and give what to call in its place for training."""
    device = best_device()
    if shard:
        from torch.distributed.device_mesh import init_device_mesh
        from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

        mesh = init_device_mesh(device.type, (ranks.size,))
        precision = MixedPrecisionPolicy(torch.bfloat16 if device.type == "cuda" else None, torch.float32)
        layers = [layer for part in model.modules() if isinstance(part, nn.ModuleList) for layer in part]
        for part in (*layers, model):
            fully_shard(part, mesh=mesh, mp_policy=precision, reshard_after_forward=True)
        return model
    place(model)
    return model if ranks.size == 1 else nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)


def summed_over_ranks(numbers: list[float], device: torch.device) -> list[float]:
    if not distributed.is_initialized():
        return numbers
    total = torch.tensor(numbers, dtype=torch.float64, device=device)
    distributed.all_reduce(total)
    return total.tolist()
