"""Made-up sets in MineStudio's layout, for planting faults. tests/readers checks that layout against their writer."""

import pickle
import tempfile
from pathlib import Path

import lmdb
import numpy as np

from tests.made_up import numbered_frame, write_video

CHUNK = 32


def write_part(folder, episodes, **headers):
    """`episodes` has each one's chunks by its name. A chunk is bytes, something to pickle, or None if it is missing."""
    folder.mkdir(parents=True, exist_ok=True)
    infos = [
        {"episode": name, "episode_idx": number, "num_frames": CHUNK * len(chunks)}
        for number, (name, chunks) in enumerate(episodes.items())
    ]
    values = {"__chunk_size__": CHUNK, "__chunk_infos__": infos} | headers
    for number, chunks in enumerate(episodes.values()):
        values |= {str((number, CHUNK * at)): chunk for at, chunk in enumerate(chunks)}
    with lmdb.open(str(folder), map_size=1 << 30) as database, database.begin(write=True) as transaction:
        for key, value in values.items():
            if value is not None:
                transaction.put(key.encode(), value if isinstance(value, bytes) else pickle.dumps(value))


def image_chunks(count, world=0):
    with tempfile.TemporaryDirectory() as folder:
        for first in range(0, CHUNK * count, CHUNK):
            write_video(path := Path(folder, "chunk.mp4"), (numbered_frame(first + n, world) for n in range(CHUNK)))
            yield path.read_bytes()


def action_chunks(count):
    """The player walks, attacks on every third frame, and turns right by a hundredth of the frame's number."""
    for numbers in np.arange(CHUNK * count).reshape(count, CHUNK):
        buttons = {"forward": np.ones(CHUNK, int), "attack": (numbers % 3 == 0).astype(int), "hotbar.2": 0 * numbers}
        yield buttons | {"camera": np.stack([0.0 * numbers, numbers / 100], axis=1)}


def state_chunks(count):
    """An oak log falls on frame 40."""
    for first in range(0, CHUNK * count, CHUNK):
        yield [
            {
                "isGuiOpen": False,
                "hotbar": 0,
                "inventory": [{"type": "oak_log", "quantity": np.int64(1)}] * (number >= 40),
                "events": {"minecraft.mine_block:minecraft.oak_log": 1} if number == 40 else {},
            }
            for number in range(first, first + CHUNK)
        ]


def write_set(root, names, chunks=3):
    """Each kind of data numbers the episodes in another order, and the actions lie in one part an episode."""
    write_part(root / "image/part-1", {name: list(image_chunks(chunks, at)) for at, name in enumerate(names)})
    write_part(root / "meta_info/part-1", {name: list(state_chunks(chunks)) for name in reversed(names)})
    for number, name in enumerate(names):
        write_part(root / f"action/part-{number}", {name: list(action_chunks(chunks))})
    return root
