"""Read a shard as a user would, and note what the gate asks about each sample."""

import io
import tarfile
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import BinaryIO

import msgspec
from PIL import Image

from ..schemas.corpus import Sample


class SampleRow(msgspec.Struct):
    key: str
    # The extensions of its members, in order.
    members: str
    fits_schema: bool = False
    recording: str = ""
    tokenizer: str = ""
    steps: int = 0
    tokens_out_of_range: int = 0
    blank_texts: int = 0
    steps_out_of_order: int = 0
    image_decodes: bool = False


def sample_rows(shard: BinaryIO, levels: Sequence[int]) -> Iterator[SampleRow]:
    """Stops at damage to the tar file, which the count of samples then shows."""
    for key, members in groupby(_members(shard), key=lambda member: member[0]):
        files = [(extension, data) for _, extension, data in members]
        row = SampleRow(key, ",".join(extension for extension, _ in files))
        try:
            sample = msgspec.json.decode(dict(files).get("json", b""), type=Sample)
        except (msgspec.DecodeError, UnicodeDecodeError):
            yield row
            continue
        texts = [
            sample.instruction,
            *(text for step in sample.steps for text in (step.caption, step.thought)),
        ]
        ticks = [(step.first_tick, step.last_tick) for step in sample.steps]
        yield msgspec.structs.replace(
            row,
            fits_schema=True,
            recording=sample.recording,
            tokenizer=sample.tokenizer,
            steps=len(sample.steps),
            tokens_out_of_range=sum(not _is_code(step.behavior, levels) for step in sample.steps),
            blank_texts=sum(not text.strip() for text in texts),
            steps_out_of_order=sum(
                not before < first <= last for (_, before), (first, last) in zip([(0, -1), *ticks], ticks, strict=False)
            ),
            image_decodes=_decodes(dict(files).get("jpg", b""), len(sample.steps)),
        )


def _members(shard: BinaryIO) -> Iterator[tuple[str, str, bytes]]:
    try:
        with tarfile.open(fileobj=shard, mode="r|") as archive:
            for member in archive:
                key, _, extension = member.name.partition(".")
                file = archive.extractfile(member) if member.isfile() else None
                yield key, extension, file.read() if file else b""
    except tarfile.TarError:
        return


def _is_code(behavior: Sequence[int], levels: Sequence[int]) -> bool:
    return len(behavior) == len(levels) and all(0 <= v < level for v, level in zip(behavior, levels, strict=True))


def _decodes(jpeg: bytes, steps: int) -> bool:
    """With Pillow, not with the library that wrote it. It must hold one observation a step."""
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            height = image.height
            # All the compressed data is still read; only the output is smaller.
            image.draft("RGB", (max(image.width // 8, 1), max(height // 8, 1)))
            image.load()
    except (OSError, Image.DecompressionBombError):
        return False
    return steps > 0 and height % steps == 0
