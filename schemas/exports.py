"""Define what an export keeps about itself, so that it can go on where it stopped."""

from typing import Literal

import msgspec

from .corpus import Shard
from .stored import Document

FORMATS = ("chat", "sharegpt", "lerobot")
Actions = Literal["tokens", "text"]


class ExportOrder(Document):
    """This tells what a folder is an export of."""

    kind: str
    release: str
    actions: Actions
    # The version of the code for that kind.
    version: int


class ExportTask(msgspec.Struct, frozen=True):
    """This is one shard to convert. The fields after `shard` are for formats that number all rows in one sequence."""

    number: int
    shard: Shard
    episodes_before: int = 0
    frames_before: int = 0
    # The number that each of its instructions has in the whole export.
    instructions: dict[str, int] = {}


class Moments(msgspec.Struct, frozen=True):
    """The statistics of a feature follow from these, which have one entry for each of its dimensions."""

    count: int
    least: list[float]
    most: list[float]
    sums: list[float]
    squares: list[float]


class Exported(Document):
    """This marker is written after some files of an export."""

    # Their sizes by their paths. A path that ends in a slash stands for all in that folder.
    sizes: dict[str, int]
    samples: int = 0
    moments: dict[str, Moments] = {}
