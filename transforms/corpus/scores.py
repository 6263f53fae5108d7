"""Score each step of a sample from 0 to 1, so that users can select play. docs/tables.md explains the scores."""

import math
from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np

from ...schemas.actions import BIT, MOVING
from ...schemas.corpus import Sample, Step
from ...schemas.tables import SCORES
from ...schemas.trunks import Trunk
from ..video.pictures import grey_view
from .tables import Row, Rows, rows_of

# A view that is this bright, of 255, counts as not dark at all. A night has less than half of that.
_DAYLIGHT = 24
# A smaller turn, in degrees, is the hand's usual tremor.
_LEAST_TURN = 0.5
# Two views are alike if they differ by less than this share of their brightness.
_ALIKE = 0.08
_STEPPING = MOVING | BIT["jump"]


class Inputs(msgspec.Struct, frozen=True, array_like=True):
    """This is what the tables tell of a trunk beyond its sample. Each list has one entry a tick."""

    tick: list[int]
    buttons: list[int]
    pitch: list[float]
    yaw: list[float]
    menu: list[bool]
    # How many blocks from its start it ends, if the log has positions.
    distance: float | None
    # The recording that it repeats. That is empty if there is none, and None if none was looked for.
    original: str | None


def inputs_of(trunk: Trunk, original: str | None) -> Inputs:
    start, end = trunk.pose, trunk.pose_after
    distance = math.dist((start.x, start.y, start.z), (end.x, end.y, end.z)) if start and end else None
    return Inputs(trunk.ticks, trunk.buttons, trunk.pitch, trunk.yaw, trunk.gui, distance, original)


def scored_rows(key: str, split: str, sample: Sample, inputs: Sequence[Inputs], observations: Sequence[bytes]) -> Rows:
    """Return a sample's rows with its actions and its scores. Play that waits has no `observations`."""
    rows, views = rows_of(key, split, sample), [grey_view(jpeg).astype(np.int16) for jpeg in observations]
    for number, (step, own) in enumerate(zip(sample.steps, inputs, strict=True)):
        if rows["actions"]:
            rows["actions"][number] |= msgspec.structs.asdict(own)
            rows["steps"][number] |= _input_scores(step, own)
        if views:
            rows["steps"][number] |= _view_scores(step, views[number], views[:number])
        if own.original is not None:
            rows["steps"][number] |= {
                "duplicate_of": own.original or None,
                "duplicate_share": float(bool(own.original)),
            }
    rows["samples"][0] |= {name: _mean(rows["steps"], name) for name in (*SCORES, "duplicate_share")}
    rows["samples"][0]["duplicate_of"] = next((own.original for own in inputs if own.original), None)
    return rows


def _input_scores(step: Step, inputs: Inputs) -> Row:
    ticks = list(zip(inputs.buttons, inputs.pitch, inputs.yaw, inputs.menu, strict=True))
    in_world = [tick for tick in ticks if not tick[3]]
    active = sum(1 for buttons, pitch, yaw, _ in ticks if buttons or pitch or yaw)
    stepping = sum(1 for buttons, *_ in in_world if buttons & _STEPPING)
    reversals = sum(
        1 for before, after in pairwise(in_world) if _reverses(before[1], after[1]) or _reverses(before[2], after[2])
    )
    stuck = None
    if inputs.distance is not None:
        stuck = float(2 * stepping >= len(ticks) and inputs.distance < 1 and not _achieves(step))
    return {
        "idle_share": round(1 - active / (step.last_tick - step.first_tick + 1), 4),
        "menu_share": round(1 - len(in_world) / len(ticks), 4),
        "still_share": round((len(in_world) - stepping) / len(ticks), 4),
        "camera_jitter": round(reversals / len(ticks), 4),
        "stuck_share": stuck,
    }


def _reverses(before: float, after: float) -> bool:
    return before * after < 0 and min(abs(before), abs(after)) >= _LEAST_TURN


def _view_scores(step: Step, view: np.ndarray, earlier: Sequence[np.ndarray]) -> Row:
    light = float(view.mean())
    repeated = not _achieves(step) and any(np.abs(view - other).mean() <= _ALIKE * light for other in earlier)
    return {"darkness": round(max(1 - light / _DAYLIGHT, 0.0), 4), "repeated_share": float(repeated)}


def _achieves(step: Step) -> bool:
    return any(event.kind != "custom" for event in step.events)


def _mean(steps: Sequence[Row], score: str) -> float | None:
    """Return the mean over the ticks of the steps that have this score."""
    known = [(step[score], step["ticks"]) for step in steps if step.get(score) is not None]
    return round(sum(value * ticks for value, ticks in known) / sum(ticks for _, ticks in known), 4) if known else None
