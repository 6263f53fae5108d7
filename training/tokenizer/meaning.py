"""Tell whether like codes mean like behaviour: predict what happened in a held-out trunk from its code alone."""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from ...schemas.decoded_actions import CAMERA_BINS
from ..loop.devices import device_of, moved
from .batches import Batch, Trunks
from .model import BehaviorTokenizer

Table = NDArray[np.float64]
_NEIGHBOURS, _MOST_TRUNKS = 10, 4096


class Described(NamedTuple):
    """Each table has a row for each trunk."""

    codes: Table
    # The share of the ticks on which each button is down, and on which the camera turns up, down, left and right.
    actions: Table
    # Whether each kind of event happened.
    events: Table


class Meaning(NamedTuple):
    """Each figure is the share of the variance that is explained, or None if there is no variance."""

    actions_from_code: float | None
    events_from_code: float | None
    actions_from_k_means: float | None
    events_from_k_means: float | None


@torch.no_grad()
def describe(model: BehaviorTokenizer, trunks: Trunks, frames: int) -> Described:
    """Describe a fixed random selection of `trunks` that holds up to so many `frames`."""
    numbers = trunks.selection(min(frames, _MOST_TRUNKS * trunks.length))
    parts = [
        (model.code_of(moved(batch, device_of(model))).cpu(), _action_mix(batch), batch.events > 0)
        for batch in trunks.batches(numbers)
    ]
    return Described(*(torch.cat(column).double().numpy() for column in zip(*parts, strict=True)))


def _action_mix(batch: Batch) -> torch.Tensor:
    pitch, yaw = (part - CAMERA_BINS // 2 for part in (batch.camera // CAMERA_BINS, batch.camera % CAMERA_BINS))
    actions = torch.cat([batch.buttons, torch.stack([pitch < 0, pitch > 0, yaw < 0, yaw > 0], dim=-1)], dim=-1)
    return (actions * batch.present[..., None]).sum(1) / batch.present.sum(1, keepdim=True)


def meaning_of(known: Described, unseen: Described) -> Meaning:
    """Predict each `unseen` trunk as the mean of the `known` ones with the nearest codes, or in the same cluster.

    The clusters are made from the actions themselves, which the encoder never sees. On average, each has as many trunks
    as a code has neighbours, unless there are fewer codes than that makes clusters.
    """
    distances = cdist(unseen.codes, known.codes)
    reach = np.sort(distances, axis=1)[:, :_NEIGHBOURS][:, -1:]
    clusters = max(min(len(np.unique(known.codes, axis=0)), len(known.codes) // _NEIGHBOURS), 1)
    with warnings.catch_warnings(action="ignore"):
        centres, members = kmeans2(known.actions, clusters, iter=30, minit="points", rng=0)
    used = np.unique(members)
    same_cluster = used[cdist(unseen.actions, centres[used]).argmin(1), None] == members
    return Meaning(
        *(
            _explained(alike @ given / alike.sum(1, keepdims=True), true, given.mean(0))
            for alike in (distances <= reach, same_cluster)
            for given, true in ((known.actions, unseen.actions), (known.events, unseen.events))
        )
    )


def _explained(predicted: Table, true: Table, mean: Table) -> float | None:
    variance = np.square(true - mean).sum()
    return round(float(1 - np.square(true - predicted).sum() / variance), 4) if variance > 1e-12 else None
