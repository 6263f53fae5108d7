"""The subset `play`: what it holds, how it is read, and a tokenizer that learns from it alone."""

import json
import shutil

import numpy as np
import pytest
from torch.utils.data import DataLoader

from omnijarvis import api
from tests.conftest import attempt, omnijarvis, samples_of
from tests.made_up import number_on
from tests.releases.test_tables import failures_of
from tests.tampering import Release, jpeg


def all_trunks(release):
    return [trunk for split in ("train", "validation") for trunk in api.ReleaseDataset(release, "play", split)]


def test_each_trunk_is_there_once_as_the_workspace_has_it(framed):
    stored = {(trunk["recording"], trunk["ticks"][0]): trunk for trunk in api.read_trunks(framed.parents[1])}
    samples, released = {sample["__key__"]: sample["json"] for sample in samples_of(framed)}, all_trunks(framed)
    assert sorted((trunk["recording"], trunk["ticks"][0]) for trunk in released) == sorted(stored)
    for trunk in released:
        original, sample = stored[trunk["recording"], trunk["ticks"][0]], samples[trunk["sample"]]
        assert list(map(number_on, trunk["frames"])) == trunk["ticks"]
        assert np.array_equal(trunk["frames"], original["frames"])
        assert trunk["actions"] == original["actions"]
        assert trunk["behavior"] == original["behavior"]
        assert trunk["instruction"] == sample["instruction"]
        assert trunk["thought"] == sample["steps"][trunk["step"]]["thought"]
    assert api.load_tokenizer(framed).encode(released[0]["frames"]) == released[0]["behavior"]
    assert {sample["jpg"].shape for sample in samples_of(framed, "play")} == {(16 * 128, 128, 3)}


def test_a_release_without_it_says_how_to_get_it(built):
    with pytest.raises(api.OmnijarvisError, match=r"corpus\.frames=true"):
        api.ReleaseDataset(built, "play")


def test_the_gate_catches_a_trunk_that_is_lost_changed_or_out_of_step(framed, tmp_path):
    release = Release(shutil.copytree(framed, tmp_path / "release"))
    lost, changed, short, other, *_ = (sample for sample in release.samples if "actions" in sample["json"])
    release.samples.remove(lost)
    changed["json"]["thought"] = "I will dig."
    short["json"]["actions"].pop()
    other["jpg"] = jpeg(90)
    release.save()
    failures = failures_of(release.folder)
    assert failures.keys() == {"play", "play_ticks", "image"}
    assert failures["play"] == [changed["key"]]
    assert failures["image"] == [short["key"], other["key"]]


def test_an_epoch_goes_on_where_it_stopped_with_any_number_of_workers(framed):
    dataset = api.ReleaseDataset(framed, "play")

    def keys(epoch, done=0, workers=0):
        (sampler := dataset.sampler(seed=3)).set_epoch(epoch, done=done)
        loader = DataLoader(dataset, 3, sampler=sampler, num_workers=workers, collate_fn=list)
        return [trunk["key"] for batch in loader for trunk in batch]

    whole = keys(1)
    assert sorted(whole) == sorted(trunk["key"] for trunk in dataset)
    assert whole != keys(2)
    assert keys(1, done=7, workers=2) == whole[7:]


def test_processes_get_equal_shares_that_cover_the_epoch(framed):
    dataset = api.ReleaseDataset(framed, "play")
    shares = [list(dataset.sampler(rank=rank, ranks=7)) for rank in range(7)]
    assert len(set(map(len, shares))) == 1
    assert {number for share in shares for number in share} == set(range(len(dataset)))
    assert sum(map(len, shares)) < len(dataset) + 7


def test_a_tokenizer_learns_from_a_release_alone_as_from_its_workspace(framed, tmp_path):
    release, flags = shutil.copytree(framed, tmp_path / "download"), ("train", "tokenizer", "--steps=3")
    result = omnijarvis(*flags, "-w", tmp_path / "elsewhere", "--release", release)
    at_home = json.loads((framed / "tokenizer/config.json").read_bytes())
    assert result["training_trunks"] == at_home["training_trunks"]
    # Before the first step, the same weights are scored on the same trunks.
    assert result["loss_first"] == pytest.approx(at_home["scores"]["loss_first"], abs=1e-3)
    assert result["loss_last"] < result["loss_first"]
    assert json.loads((tmp_path / result["checkpoint"] / "config.json").read_bytes())["sessions"] == at_home["sessions"]
    assert omnijarvis(*flags, "-w", tmp_path / "elsewhere", "--release", release)["reused"] == 1
    refused = attempt(*flags, "-w", tmp_path / "other", "--release", release, "--player=someone")
    assert refused.status == 2
    assert "a release is learnt whole" in refused.err
