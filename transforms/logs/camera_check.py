"""A log checks its own decoding: the turn on one line must show in the yaw of the next."""

from collections.abc import Sequence

import numpy as np

from ...schemas.recordings import CameraCheck
from .actions import LoggedAction
from .lines import Line

_TOLERANCE = 0.05  # degrees: a third of one pixel of mouse movement
_SHIFTS = sorted(range(-10, 11), key=abs)


def check_camera(lines: Sequence[Line | None], actions: Sequence[LoggedAction]) -> CameraCheck | None:
    """Compare the decoded turns with the yaw. Return None if the log has no yaw, or no turn outside a GUI."""
    yaw = np.array([np.nan if line is None or line.yaw is None else line.yaw for line in lines])
    in_world = np.array([line is not None and not line.is_gui_open for line in lines])[:-1]
    logged = (np.diff(yaw) + 180) % 360 - 180
    decoded = np.array([action.yaw for action in actions])[:-1]
    turning = np.flatnonzero(in_world & ~np.isnan(logged) & ((decoded != 0) | (np.abs(logged) > _TOLERANCE)))
    if not len(turning):
        return None

    def fit(shift: int) -> tuple[int, float]:
        """Return the scale that best explains the yaw `shift` lines later, and how many turns it explains."""
        at = turning[(decoded[turning] != 0) & (turning + shift >= 0) & (turning + shift < len(logged))]
        at = at[~np.isnan(logged[at + shift])]
        scale = float(np.median(logged[at + shift] / decoded[at])) if len(at) else 0.0
        explained = np.abs(logged[at + shift] - scale * decoded[at]) < _TOLERANCE
        return int(explained.sum()) if scale else 0, scale

    shift = max(_SHIFTS, key=lambda shift: fit(shift)[0])
    agreement = float(np.mean(np.abs(logged[turning] - decoded[turning]) < _TOLERANCE))
    return CameraCheck(len(turning), round(agreement, 4), round(fit(shift)[1], 3), shift)
