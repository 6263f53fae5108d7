import pytest

from omnijarvis.schemas.training import Schedule, Validation
from omnijarvis.training.loop.devices import deterministic, seeded
from omnijarvis.training.loop.fit import Run, fit
from omnijarvis.training.loop.schedules import Ranks
from omnijarvis.workspace.stores import open_store


@pytest.fixture(autouse=True)
def _repeatable():
    with deterministic(1), seeded(0):
        yield


@pytest.fixture
def train(tmp_path):
    """The real loop, with `batch` as a function of the batch's number."""

    def run(model, batch, steps, rate, *, folder="run", advance=lambda *_: None, workers=0, every=1e9, passes=1):
        schedule = Schedule(steps, 1, rate, weight_decay=0.01, accumulation=passes)
        return fit(
            model,
            lambda step: [batch(step * schedule.accumulation + n) for n in range(schedule.accumulation)],
            lambda: Validation({}),
            Run(open_store(tmp_path), folder, "model", schedule, 0, Ranks(), workers, every),
            advance,
        )

    return run
