"""Convert a folder of VPT recordings with MineStudio's own tools. This runs in MineStudio's environment.

Usage: minestudio_writer.py RECORDINGS OUT
"""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

# Its packages import their trainers and the game, which the converter does not use.
OWN = (
    "utils.vpt_lib.action_mapping",
    "utils.vpt_lib.actions",
    "data.minecraft.dataset_event",
    "data.minecraft.dataset_raw",
)
for name in ("torch", "albumentations", "absl", *(f"minestudio.{module}" for module in OWN)):
    sys.modules[name] = mock.MagicMock()
# Ray only spreads the converter's workers over a cluster. Here they run in this process.
ray = mock.MagicMock(remote=lambda **_: lambda worker: worker)
sys.modules.update(dict.fromkeys(("ray", "ray.experimental", "ray.experimental.tqdm_ray"), ray))

from minestudio.data.minecraft import callbacks  # noqa: E402
from minestudio.data.minecraft.tools import convertion, process_all_openai  # noqa: E402


def convert(recordings, out, scratch):
    folders = {kind: scratch / kind for kind in ("image", "action", "meta_info")}
    for folder in folders.values():
        folder.mkdir()
    for video in sorted(recordings.glob("*.mp4")):
        paths = {"mp4_path": video, "json_path": video.with_suffix(".jsonl")}
        paths["video_path"] = folders["image"] / video.name
        paths["action_path"] = folders["action"] / f"{video.stem}.pkl"
        paths["privilege_path"] = folders["meta_info"] / f"{video.stem}.pkl"
        assert process_all_openai.run({"name": video.stem, **paths}), f"MineStudio refuses {video}"
    kinds = (callbacks.ImageConvertCallback, callbacks.ActionConvertCallback, callbacks.MetaInfoConvertCallback)
    for (name, folder), kind in zip(folders.items(), kinds, strict=True):
        # In 1.1.6, the constructor of the one for actions fails.
        converter = kind.__new__(kind)
        vars(converter).update(input_dirs=[folder], chunk_size=32, thread_pool=1)
        manager = convertion.ConvertManager(str(out / name), converter)
        manager.prepare_tasks()
        progress = SimpleNamespace(update=mock.MagicMock())
        convertion.ConvertWorker(out / name / "part-1", converter, manager.loaded_episodes, 32, progress).run()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        convert(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
