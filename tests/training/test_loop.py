import json
import math
from typing import NamedTuple

import pytest
import torch
from torch import nn

from omnijarvis.schemas.errors import OmnijarvisError
from omnijarvis.schemas.training import Schedule
from omnijarvis.training.loop import fit
from omnijarvis.training.loop.data_loading import loaded
from omnijarvis.training.loop.devices import seeded
from omnijarvis.training.loop.schedules import learning_rate
from omnijarvis.training.weights import dump_weights
from tests.tampering import flip_bit


class Points(NamedTuple):
    values: torch.Tensor

    def units(self):
        return len(self.values)

    scored = units


def points(number):
    return Points(torch.randn(4, 3, generator=torch.Generator().manual_seed(number)))


class Noisy(nn.Module):
    """Its result depends on the optimizer's moments, the random numbers, its buffers and the order of the data."""

    def __init__(self):
        super().__init__()
        with seeded(1):
            self.layers = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Linear(8, 3))

    def forward(self, batch):
        return (self.layers(batch.values) - batch.values).square().mean()


def stop_at(last):
    def advance(step, _):
        if step == last:
            raise KeyboardInterrupt

    return advance


@pytest.fixture
def _no_plots(monkeypatch):
    monkeypatch.setattr(fit, "write_metrics", lambda *_: None)


@pytest.mark.usefixtures("_no_plots")
def test_a_stopped_run_goes_on_to_the_same_weights_with_any_number_of_workers(train, tmp_path):
    train(whole := Noisy(), points, 9, 0.1, folder="whole", passes=2)
    for last, workers in ((3, 0), (7, 2)):
        with pytest.raises(KeyboardInterrupt):
            train(Noisy(), points, 9, 0.1, advance=stop_at(last), every=0, workers=workers, passes=2)
    tensors = [f"step-7-{part}-0.safetensors{ending}" for part in ("model", "random") for ending in ("", ".json")]
    files = ["checkpoint.json", *tensors]
    assert sorted(path.name for path in (tmp_path / "run").glob("*.*")) == files
    asked = []
    readings = train(resumed := Noisy(), lambda number: asked.append(number) or points(number), 9, 0.1, passes=2)
    assert asked == [14, 15, 16, 17]
    assert dump_weights(resumed) == dump_weights(whole)
    assert [(reading.step, reading.units) for reading in readings] == [(step, 8 * step) for step in range(10)]


@pytest.mark.usefixtures("_no_plots")
def test_a_nan_stops_the_run_before_it_is_saved_and_a_damaged_checkpoint_is_named(train, tmp_path):
    def spoilt(number):
        return Points(points(number).values * (math.nan if number == 2 else 1))

    with pytest.raises(OmnijarvisError, match="stopped at step 3: the loss is nan"):
        train(Noisy(), spoilt, 9, 0.1, every=0)
    assert json.loads((tmp_path / "run/checkpoint.json").read_bytes())["step"] == 2
    flip_bit(tmp_path / "run/step-2-model-0.safetensors", -1)
    with pytest.raises(OmnijarvisError, match=r"step-2-model-0.safetensors is damaged"):
        train(Noisy(), points, 9, 0.1)


def test_the_rate_rises_for_three_percent_and_then_follows_a_cosine():
    rates = [learning_rate(Schedule(200, 1, 6.0, 0), step) for step in (1, 3, 6, 7, 104, 200)]
    assert rates == pytest.approx([1, 3, 6, 6, 3, 0], abs=1e-3)


def test_a_workers_error_keeps_its_one_line():
    def damaged(_):
        raise OmnijarvisError("a.tar is damaged")

    with pytest.raises(OmnijarvisError, match=r"^a.tar is damaged$"):
        next(loaded(damaged, range(2), workers=1))
