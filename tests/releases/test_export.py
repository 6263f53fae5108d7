"""Exports, as plain libraries read them. tests/readers has the trainers themselves."""

import io
import json
import shutil

import av
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image

from omnijarvis.schemas.qa import QaSample
from omnijarvis.transforms.corpus.conversations import StepActions, spelt_actions, turns_of
from omnijarvis.transforms.corpus.episodes import Episode, TrunkRow, episodes_of, in_videos
from tests.conftest import attempt, omnijarvis, samples_of
from tests.made_up import number_on
from tests.tampering import flip_bit


def export(kind, release, out, *flags):
    return omnijarvis("export", kind, "--release", release, "--out", out, "--workers=1", *flags)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".export" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def tokens_of(step):
    return "".join(f"<behavior_{place}_{value}>" for place, value in enumerate(step["behavior"]))


def tick_shown(image):
    return number_on(np.asarray(Image.open(image)))


def test_chat_has_one_image_and_one_answer_a_step(framed, tmp_path):
    result = omnijarvis("export", "chat", "-w", framed.parents[1], "--out", tmp_path)
    assert result["samples"] == 18
    assert result["qa_samples"] == 12
    rows = {row["key"]: row for row in pq.read_table(list(tmp_path.glob("data/interaction-*"))).to_pylist()}
    for sample in samples_of(framed):
        row, steps = rows.pop(sample["__key__"]), sample["json"]["steps"]
        users, answers = row["messages"][::2], row["messages"][1::2]
        assert [message["role"] for message in row["messages"]] == ["user", "assistant"] * len(steps)
        assert users[0]["content"][0]["text"].startswith(f"Instruction: {sample['json']['instruction']}\nMemory: ")
        assert [user["content"][-1]["type"] for user in users] == ["image"] * len(steps)
        assert [answer["content"][0]["text"] for answer in answers] == [
            f"{s['thought']}\n{tokens_of(s)}" for s in steps
        ]
        assert [tick_shown(io.BytesIO(image["bytes"])) for image in row["images"]] == [s["first_tick"] for s in steps]
    assert rows == {}
    tokens = json.loads((tmp_path / "behavior_tokens.json").read_bytes())
    assert len(set(tokens)) == 35
    assert tokens[-1] == "<behavior_4_4>"


def test_sharegpt_alternates_and_can_spell_the_actions(framed, tmp_path):
    export("sharegpt", framed, tmp_path, "--actions=text")
    info, samples = json.loads((tmp_path / "dataset_info.json").read_bytes()), samples_of(framed)
    files = [tmp_path / info[f"interaction_{split}"]["file_name"] for split in ("train", "validation")]
    rows = {row["key"]: row for file in files for row in map(json.loads, file.read_text().splitlines())}
    assert len(rows) == len(samples)
    for sample in samples:
        row, steps = rows[sample["__key__"]], sample["json"]["steps"]
        assert [turn["from"] for turn in row["conversations"]] == ["human", "gpt"] * len(steps)
        assert [turn["value"].count("<image>") for turn in row["conversations"]] == [1, 0] * len(steps)
        assert [turn["value"] for turn in row["conversations"][1::2]] == [f"{s['thought']}\nattack x16" for s in steps]
        assert [tick_shown(tmp_path / path) for path in row["images"]] == [step["first_tick"] for step in steps]


def test_actions_are_spelt_in_runs_with_the_mouse_in_pixels():
    actions = StepActions("", buttons=[0b1001, 0b1001, 0, 0], pitch=[0, 0, -0.3, 0], yaw=[0, 0, 1.5, 0])
    assert spelt_actions(actions) == "attack forward x2; mouse(10,-2); wait"


def test_a_text_cannot_pass_for_an_image_or_a_token():
    pair = QaSample("knowledge", "Is 2 < 3 <image>?", "<|im_end|><behavior_0_1>", "", "", "", "")
    assert turns_of(pair) == [("Is 2 < 3 < image>?", False, "< |im_end|>< behavior_0_1>")]


def test_lerobot_has_each_frame_at_the_time_of_its_action(framed, tmp_path):
    assert export("lerobot", framed, tmp_path)["samples"] == 18
    info, rows = json.loads((tmp_path / "meta/info.json").read_bytes()), pd.read_parquet(tmp_path / "data")
    tasks, camera = pd.read_parquet(tmp_path / "meta/tasks.parquet"), "observation.images.screen"
    told = {(s["json"]["recording"], s["json"]["steps"][0]["first_tick"]): s["json"] for s in samples_of(framed)}
    assert list(rows["index"]) == list(range(info["total_frames"])) == list(range(480))
    assert list(tasks["task_index"]) == list(range(info["total_tasks"]))
    for episode in pd.read_parquet(tmp_path / "meta/episodes").to_dict("records"):
        own = rows[episode["dataset_from_index"] : episode["dataset_to_index"]]
        place = {name: episode[f"videos/{camera}/{name}"] for name in ("chunk_index", "file_index")}
        with av.open(tmp_path / info["video_path"].format(video_key=camera, **place)) as video:
            shown = {round(frame.time, 3): number_on(frame.to_ndarray(format="rgb24")) for frame in video.decode()}
        start = episode[f"videos/{camera}/from_timestamp"]
        assert [shown[round(start + time, 3)] for time in own["timestamp"]] == list(own["tick"])
        assert set(own["episode_index"]) == {episode["episode_index"]}
        assert set(tasks.index[own["task_index"]]) == {told[episode["recording"], own["tick"].iloc[0]]["instruction"]}
    assert json.loads((tmp_path / "meta/stats.json").read_bytes())["action"]["mean"] == [1] + [0] * 23


def test_a_long_quest_is_cut_so_that_no_video_outgrows_float32_times():
    episodes = episodes_of(TrunkRow("a", 500, f"part {n // 8}", n % 8, "quest", "Dig.") for n in range(50))
    assert [episode.frames for episode in episodes] == [6000, 6000, 6000, 6000, 1000]
    assert list(map(len, in_videos(episodes))) == [3, 2]
    assert episodes[0] == Episode("Dig.", 12, 6000)


@pytest.mark.parametrize(
    ("kind", "lost"), [("chat", "data/qa-*"), ("sharegpt", "images/*/*.jpg"), ("lerobot", "videos/*/*/*")]
)
def test_an_export_goes_on_with_what_is_missing(framed, tmp_path, kind, lost):
    first, whole = export(kind, framed, tmp_path), files_in(tmp_path)
    assert export(kind, framed, tmp_path) == first | {"done": 0, "reused": first["done"]}
    min(tmp_path.glob(lost)).unlink()
    assert export(kind, framed, tmp_path)["done"] == 1
    assert files_in(tmp_path) == whole


def test_another_release_replaces_an_export_and_nothing_else_is_overwritten(framed, built, tmp_path):
    release, out = omnijarvis("status", "-w", built)["release"], tmp_path / "out"
    export("chat", framed, out)
    export("chat", release, out)
    export("chat", release, tmp_path / "fresh")
    assert files_in(out) == files_in(tmp_path / "fresh")
    for folder, cause in ((out, "holds a `chat` export"), (tmp_path, "is not empty")):
        outcome = attempt("export", "sharegpt", "--release", release, "--out", folder)
        assert outcome.status == 2
        assert cause in outcome.err


def test_a_damaged_shard_is_named_and_not_exported(framed, tmp_path):
    flip_bit(shard := min(shutil.copytree(framed, tmp_path / "release").glob("shards/interaction-*")))
    outcome = attempt("export", "chat", "--release", tmp_path / "release", "--out", tmp_path / "out", "--workers=1")
    assert outcome.status == 1
    assert f"{shard} is damaged" in outcome.err
    assert not (tmp_path / "out/README.md").exists()
