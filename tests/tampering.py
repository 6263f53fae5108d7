"""Plant defects in stored files."""

import hashlib
import io
import json
import os
import shutil
import tarfile
from itertools import groupby

from PIL import Image


def shard_files(workspace):
    pack = json.loads((workspace / "pack.json").read_bytes())
    return [workspace / "shards" / f"{key}.tar" for key in pack["packed"]]


def members_of(path):
    with tarfile.open(path) as archive:
        return [[member.name, archive.extractfile(member).read()] for member in archive]


def rewrite(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


def edit_json(path, change):
    """The file loses its checksum, as if 1.0.0 had written it."""
    document = json.loads(path.read_bytes())
    document.pop("omnijarvis_crc32", None)
    change(document)
    path.write_text(json.dumps(document))


def flip_bit(path, position=None, bit=2):
    """As a failing disk does it: the file keeps its size and its time. By default the bit lies in the middle."""
    data, status = bytearray(path.read_bytes()), path.stat()
    data[len(data) // 2 if position is None else position] ^= 1 << bit
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


class Release:
    """A release as a careless tool might rewrite it: `save` drops its tables and makes the manifest agree."""

    def __init__(self, folder):
        self.folder, self.manifest = folder, json.loads((folder / "manifest.json").read_bytes())
        self.accounts = json.loads((folder / "recordings.json").read_bytes())
        self.samples = []
        for shard in self.manifest["shards"]:
            for key, members in groupby(members_of(folder / shard["path"]), lambda member: member[0].split(".")[0]):
                files = {name.split(".")[1]: content for name, content in members}
                self.samples.append({"key": key, "shard": shard, **files, "json": json.loads(files["json"])})
        # Two steps, of which the second has an event.
        self.first = next(sample for sample in self.samples if sample["json"]["steps"][0]["first_tick"] == 0)

    def save(self):
        shutil.rmtree(self.folder / "tables", ignore_errors=True)
        for shard in self.manifest["shards"]:
            own, path = [sample for sample in self.samples if sample["shard"] is shard], self.folder / shard["path"]
            files = [
                (sample["key"], name, sample[name]) for sample in own for name in sample if name not in ("key", "shard")
            ]
            rewrite(path, [(f"{k}.{n}", json.dumps(data).encode() if n == "json" else data) for k, n, data in files])
            shard |= {"samples": len(own), "steps": sum(_steps_of(sample["json"]) for sample in own)}
            shard.pop("tables", None)
            shard |= {"bytes": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        (self.folder / "recordings.json").write_text(json.dumps(self.accounts))
        self.manifest["accounts"] = hashlib.sha256(json.dumps(self.accounts).encode()).hexdigest()
        (self.folder / "manifest.json").write_text(json.dumps(self.manifest))


def _steps_of(sample):
    return len(sample.get("steps", ())) or int("actions" in sample)


def jpeg(*greys):
    """One flat observation for each."""
    image = Image.new("L", (320, 180 * len(greys)))
    for number, grey in enumerate(greys):
        image.paste(grey, (0, 180 * number, 320, 180 * (number + 1)))
    image.save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()
