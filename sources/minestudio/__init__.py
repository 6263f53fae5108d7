"""Read MineStudio's LMDB sets. Each episode is offered as a video and a log, like any other recording."""

from .source import MineStudioSource

__all__ = ["MineStudioSource"]
