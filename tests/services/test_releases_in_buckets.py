"""A release in S3 (SeaweedFS) is read in parts, learnt from and exported there."""

import json
import shutil

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from omnijarvis import api
from omnijarvis.workspace.stores import open_store
from omnijarvis.workspace.stores.remote import RemoteStore
from tests.conftest import omnijarvis
from tests.releases.test_export import export, files_in
from tests.services.conftest import new_prefix, upload
from tests.tampering import Release, flip_bit


@pytest.fixture
def _no_whole_downloads(monkeypatch):
    monkeypatch.setattr(RemoteStore, "open", None)


@pytest.mark.usefixtures("_no_whole_downloads")
def test_a_trunk_takes_one_request_once_its_shards_table_is_read(s3, framed):
    remote, local = api.ReleaseDataset(upload(framed, s3), "play"), api.ReleaseDataset(framed, "play")
    s3.requests.clear()
    trunks = remote.__getitems__([3, 1])
    assert [line.rpartition(".")[2] for line in s3.requests] == ["parquet", "tar", "tar"]
    assert [trunk["key"] for trunk in trunks] == [local[3]["key"], local[1]["key"]]
    assert np.array_equal(trunks[0]["frames"], local[3]["frames"])


@pytest.mark.usefixtures("_no_whole_downloads")
def test_a_release_without_tables_is_read_in_parts_too(s3, framed, tmp_path):
    Release(release := shutil.copytree(framed, tmp_path / "release")).save()
    remote, local = api.ReleaseDataset(upload(release, s3)), api.ReleaseDataset(framed)
    assert [sample["key"] for sample in remote] == [sample["key"] for sample in local]
    assert remote[2]["observations"].equal(local[2]["observations"])


def test_a_damaged_trunk_in_a_bucket_is_named(s3, framed, tmp_path):
    release = shutil.copytree(framed, tmp_path / "release")
    flip_bit(release / "shards/play-train-000000.tar", 2000)
    with pytest.raises(api.OmnijarvisError, match=r"play-train-000000\.tar is damaged"):
        api.ReleaseDataset(upload(release, s3), "play")[0]


@pytest.mark.parametrize("kind", ["chat", "sharegpt", "lerobot"])
def test_an_export_from_bucket_to_bucket_equals_a_local_one(s3, framed, tmp_path, kind):
    release, out = upload(framed, s3), open_store(new_prefix(s3))
    assert export(kind, release, out.root)["path"] == out.root
    export(kind, framed, tmp_path)
    assert {name: out.read(name) for name in out.files("") if name[0] != "."} == files_in(tmp_path)
    assert export(kind, release, out.root)["done"] == 0


def test_a_tokenizer_learns_from_a_bucket_and_logs_there(s3, framed, tmp_path):
    workspace = open_store(new_prefix(s3))
    result = omnijarvis("train", "tokenizer", "-w", workspace.root, "--release", upload(framed, s3), "--steps=3")
    assert result["training_trunks"] == json.loads((framed / "tokenizer/config.json").read_bytes())["training_trunks"]
    (name,) = (name for name in workspace.files("training") if "tfevents" in name)
    (tmp_path / "events.out.tfevents.1").write_bytes(workspace.read(f"training/{name}"))
    assert [point.step for point in EventAccumulator(str(tmp_path)).Reload().Scalars("train/loss")] == [1, 2, 3]
