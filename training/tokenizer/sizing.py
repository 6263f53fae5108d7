"""Choose a tokenizer's size and steps from the data and the machine, for the preset `auto`.

Speeds are nominal and not timed here, so that the same command on the same machine resumes the same run.
"""

import math
from typing import NamedTuple

from msgspec.structs import replace

from ...schemas.settings import TokenizerSettings
from ...schemas.tokenizer import stride_of
from ..loop.schedules import Ranks, cores, examples_a_step, schedule_for
from .presets import PRESETS


class Machine(NamedTuple):
    """This is what one training process has."""

    cores: int
    has_gpu: bool


class _Size(NamedTuple):
    # With fewer trunks than this, or time for fewer steps, a smaller preset is taken.
    least_trunks: int
    least_steps: int
    # These are frames a second. Those of a GPU are guesses, which `benchmarks.accelerator` can replace.
    on_a_core: float
    on_a_gpu: float


_SIZES = {
    "paper": _Size(200_000, 200_000, 15, 2_000),
    "base": _Size(20_000, 5_000, 19, 3_000),
    "small": _Size(500, 250, 2_400, 30_000),
    "tiny": _Size(0, 0, 10_000, 10_000),
}
# The estimate counts on no more cores than this.
_MOST_CORES = 8


class Choice(NamedTuple):
    settings: TokenizerSettings
    seconds: float


def this_machine(ranks: Ranks) -> Machine:
    import torch

    return Machine(max(cores() // ranks.local_size, 1), torch.cuda.is_available())


def choose(wanted: TokenizerSettings, trunks: int, trunk_length: int, machine: Machine, ranks: Ranks) -> Choice:
    """Return the largest preset that has enough data and time, with as many of its steps as fit `wanted.minutes`."""
    frames_a_trunk = math.ceil(trunk_length / stride_of(trunk_length, framewise=wanted.framewise))
    for name, size in _SIZES.items():
        preset, settings = PRESETS[name], replace(wanted, preset=name)
        schedule = schedule_for(preset.schedule, settings, preset.passes * trunks, ranks)
        # `tiny` trains on one thread.
        threads = 1 if name == "tiny" else min(machine.cores, _MOST_CORES)
        rate = ranks.size * (size.on_a_gpu if machine.has_gpu else size.on_a_core * threads)
        a_step = examples_a_step(schedule, ranks) * frames_a_trunk / rate
        in_time = int(60 * wanted.minutes / a_step)
        if trunks >= size.least_trunks and in_time >= size.least_steps:
            steps = wanted.steps or max(min(schedule.steps, in_time), 1)
            return Choice(replace(settings, steps=steps), steps * a_step)
    raise AssertionError("`tiny` needs no trunks and no time")
