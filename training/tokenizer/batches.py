"""Turn trunks into tensors."""

import functools
import zlib
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ...schemas.actions import BUTTONS
from ...schemas.decoded_actions import camera_class
from ...schemas.trunks import Event
from ...transforms.video.pictures import Pixels
from ..loop.data_loading import default_workers, shuffled
from ..loop.schedules import launched_ranks

_FRAMES_A_BATCH = 1024
# Events are counted in bins, by a hash of their names, so that no list of a game's events is needed.
EVENT_BINS, MOST_EVENTS = 256, 4


class Example(NamedTuple):
    frames: Tensor
    buttons: Tensor
    camera: Tensor
    events: Tensor


class Batch(NamedTuple):
    """A batch holds trunks that are padded to the full length."""

    frames: Tensor
    buttons: Tensor
    camera: Tensor
    present: Tensor
    events: Tensor

    def units(self) -> int:
        return int(self.present.sum())

    def scored(self) -> int:
        return self.units()

    def at(self, ticks: Tensor) -> "Batch":
        frames, buttons, camera, present = (part[:, ticks] for part in self[:4])
        return Batch(frames, buttons, camera, present, self.events)


def example_of(
    frames: Pixels, buttons: ArrayLike, pitch: ArrayLike, yaw: ArrayLike, events: Sequence[Event] = ()
) -> Example:
    pressed = (np.asarray(buttons)[:, None] >> np.arange(len(BUTTONS))) & 1
    counts = np.zeros(EVENT_BINS, np.uint8)
    for event in events:
        place = zlib.crc32(f"{event.kind}:{event.name}".encode()) % EVENT_BINS
        counts[place] = min(int(counts[place]) + event.count, MOST_EVENTS)
    return Example(*map(torch.from_numpy, (frames, pressed.astype(np.float32), camera_class(pitch, yaw), counts)))


class Trunks(NamedTuple):
    """These trunks are loaded on demand, by number."""

    total: int
    length: int
    image_size: int
    # It may decode the frames straight into the array that it is given, which saves copying them.
    load: Callable[[int, Pixels | None], Example]

    @classmethod
    def of(cls, examples: Sequence[Example], length: int) -> "Trunks":
        return cls(len(examples), length, examples[0].frames.shape[1], lambda number, _: examples[number])

    def kept_in_memory(self) -> "Trunks":
        kept = functools.cache(self.load)
        return self._replace(load=lambda number, _: kept(number, None))

    def batch(self, numbers: Sequence[int]) -> Batch:
        size = (len(numbers), self.length)
        # NumPy asks the system for huge pages, which torch does not.
        frames = torch.from_numpy(np.empty((*size, self.image_size, self.image_size, 3), np.uint8))
        buttons, camera, present = torch.zeros(*size, len(BUTTONS)), torch.zeros(size).long(), torch.zeros(size).bool()
        events = torch.zeros(len(numbers), EVENT_BINS).long()
        for row, number in enumerate(numbers):
            example = self.load(number, frames[row].numpy())
            ticks = len(example.frames)
            if example.frames.data_ptr() != frames[row].data_ptr():
                frames[row, :ticks] = example.frames
            frames[row, ticks:], present[row, :ticks] = 0, True
            buttons[row, :ticks], camera[row, :ticks] = example.buttons, example.camera
            events[row] = example.events
        return Batch(frames, buttons, camera, present, events)

    def batches(self, numbers: Sequence[int]) -> Iterator[Batch]:
        size = _FRAMES_A_BATCH // self.length
        return (self.batch(numbers[start : start + size]) for start in range(0, len(numbers), size))

    def selection(self, frames: int) -> list[int]:
        """Return a fixed random selection of trunks that holds up to so many `frames`."""
        return Random(0).sample(range(self.total), min(self.total, frames // self.length))

    def passes(self, size: int, count: int, seed: int, number: int) -> list[Batch]:
        """Return the trunks of one batch of `size * count`, as `count` batches."""
        return [self.batch(self.drawn(size, seed, number * count + part)) for part in range(count)]

    def drawn(self, size: int, seed: int, number: int) -> list[int]:
        """Return the trunks in batch `number` of endless epochs, each of which has an order of its own."""
        places = (divmod(place, self.total) for place in range(number * size, (number + 1) * size))
        return [int(shuffled(self.total, seed, epoch)[place]) for epoch, place in places]


def for_training(trunks: Trunks, examples: int, workers: int | None) -> tuple[Trunks, int]:
    """Return the trunks as a run over so many `examples` should read them, and how many processes load them."""
    decoded = trunks.total * trunks.length * trunks.image_size**2 * 3
    workers = workers or default_workers(launched_ranks(), examples / trunks.total, decoded)
    return trunks if workers else trunks.kept_in_memory(), workers
