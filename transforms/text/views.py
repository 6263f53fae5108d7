"""Where the player is looking, and from how high."""

from ...schemas.trunks import Pose

_SEA_LEVEL = 63
_GAZES = ((-45, "steeply upward"), (-15, "upward"), (20, "straight ahead"), (55, "downward"))


def gaze_of(pose: Pose) -> str:
    return next((words for limit, words in _GAZES if pose.pitch < limit), "steeply downward")


def height_of(pose: Pose) -> str:
    """Empty near the surface."""
    return "far below sea level" if pose.y < _SEA_LEVEL - 20 else "high up" if pose.y > _SEA_LEVEL + 35 else ""
