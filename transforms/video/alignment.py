"""Decide whether frame i belongs to line i.

Lengths cannot tell a video that was cut short from one that was cut at its start or resampled. The
pictures can: they change most on the ticks on which the mouse moves.
"""

import numpy as np
from numpy.typing import NDArray

from ...schemas.errors import BadRecording
from .pictures import Pixels

Series = NDArray[np.float64]

_GRID = (18, 32)
_BATCH = 512
# Scores are correlations in standard errors. Over thousands of shifts, chance reaches about 4.5.
_CONVINCING = 5.0
_UNCONVINCING = 3.0
# A shift or speed needs this many ticks in common with the log before its score counts.
_MIN_OVERLAP = 100
_FRAME_RATES = (10, 15, 24, 25, 30, 40, 50, 60)
# Play is smooth, so a video one frame off still scores well; further off, it does not.
_SLACK = 1


class Motion:
    """This measures on a coarse grid how much the picture changes from each frame to the next."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.height = self.width = 0
        self._grids: list[bytes] = []
        self._steps: list[Series] = []

    def add(self, number: int, luma: Pixels) -> None:
        self.numbers.append(number)
        self.height, self.width = luma.shape
        self._grids.append(luma[:: len(luma) // _GRID[0] or 1, :: luma.shape[1] // _GRID[1] or 1].tobytes())
        if len(self._grids) > _BATCH:
            self._measure()

    def changes(self, frames: int) -> Series:
        """Return the change from each frame to the next, which is 0 where either is damaged."""
        self._measure()
        numbers, changes = np.array(self.numbers), np.zeros(frames)
        changes[numbers[:-1]] = np.concatenate(self._steps) * (np.diff(numbers) == 1)
        return changes

    def _measure(self) -> None:
        grids = np.frombuffer(b"".join(self._grids), np.uint8).reshape(len(self._grids), -1).astype(np.int16)
        self._steps.append(np.abs(np.diff(grids, axis=0)).mean(axis=1))
        del self._grids[:-1]


def check_alignment(turns: Series, motion: Motion, frames: int, rate: float, line_rate: float) -> None:
    """Raise BadRecording unless frame i can be taken for line i. `turns` is each line's turn in degrees.

    `rate` is the video's number of frames a second, and `line_rate` is the log's number of lines a second.
    """
    changes = motion.changes(frames)
    lines = len(turns)
    scores = _scores(turns, changes)
    direct = max((scores.get(shift, 0.0) for shift in range(-_SLACK, _SLACK + 1)), default=0.0)
    if direct >= _CONVINCING:
        return
    lengths = f"{frames} frames for {lines} lines"
    # Simulators label one frame a tick with any rate; only a length that differs too betrays resampling.
    if rate and abs(rate - line_rate) > 0.5 and abs(frames - lines) > max(2, 0.04 * lines):
        raise _misaligned(f"it has {lengths}, at {rate:.3g} frames a second, so it was probably resampled")
    if direct >= _UNCONVINCING:
        return
    shift = max(scores, key=scores.__getitem__, default=0)
    if scores.get(shift, 0.0) >= _CONVINCING:
        side = "behind" if shift > 0 else "ahead of"
        raise _misaligned(f"its pictures run {abs(shift)} frames {side} the mouse ({lengths})")
    for speed in (frame_rate / line_rate for frame_rate in _FRAME_RATES):
        if _resampled_score(turns, changes, speed) >= _CONVINCING:
            raise _misaligned(f"it was resampled to {speed:.2g} frames a tick ({lengths})")


def _misaligned(cause: str) -> BadRecording:
    return BadRecording("misaligned", f"the video cannot be aligned with its log: {cause}; use the original")


def _resampled_score(turns: Series, changes: Series, speed: float) -> float:
    """Return the best score near shift 0 once the finer series is summed down to the coarser one."""
    pair = (turns, _coarsen(changes, speed)) if speed > 1 else (_coarsen(turns, 1 / speed), changes)
    scores = _scores(*pair)
    return max(scores.get(shift, 0.0) for shift in range(-_SLACK, _SLACK + 1))


def _coarsen(series: Series, step: float) -> Series:
    starts = np.round(np.arange(0, len(series) - 1, step)).astype(int)
    return np.add.reduceat(series, starts) if len(starts) else series


def _scores(turns: Series, changes: Series) -> dict[int, float]:
    """Return for each shift how well `changes[i + shift]` follows `turns[i]`."""
    if min(len(turns), len(changes)) <= _MIN_OVERLAP:
        return {}
    a, b = _surprises(turns), _surprises(changes)
    size = 1 << (len(a) + len(b)).bit_length()

    def correlate(x: Series, y: Series) -> Series:
        return np.fft.irfft(np.fft.rfft(y, size) * np.conj(np.fft.rfft(x, size)), size)

    # Dividing by the products' own spread keeps a few big coincidences from passing for a match.
    score = correlate(a, b) / np.sqrt(np.maximum(correlate(a * a, b * b), 1e-3))
    shifts = np.arange(_MIN_OVERLAP - len(a), len(b) - _MIN_OVERLAP + 1)
    return dict(zip(shifts.tolist(), score[shifts].tolist(), strict=True))


def _surprises(series: Series) -> Series:
    """Return squashed tick-to-tick changes, since slow trends match at any shift, and outliers at some."""
    return np.tanh(3 * np.diff(np.log(series + 0.5)))
