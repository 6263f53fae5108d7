"""Find the trunks that repeat another recording's play, by hashes of their inputs and of their observations.

A copy that was cut at another tick or cropped has the same inputs. One with an altered log has the same pictures.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import cv2
import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...schemas.stored import fingerprint
from ...schemas.trunks import UNKNOWN_SCREEN, Trunk
from ..video.pictures import grey_view

# Raise it when the same play would give other marks or other matches.
VERSION = 1
# A run of so many ticks is hashed if it has so many different inputs. Anyone may hold one key down.
_RUN, _VARIETY = 16, 10
# Only one run in so many is kept. Its hash decides, so that a copy keeps the same ones wherever it begins.
_THINNING = 16
# A view is hashed by the signs of its coarsest frequencies. Encoding it again flips a few, so each group counts alone.
_GROUPS, _BITS = 3, 32
# At less than this width, JPEG's blocks shift a view by a good part of a pixel.
_VIEW_WIDTH = 256
# Below this spread of grey levels, the signs are noise.
_LEAST_CONTRAST = 4
# So many trunks must match, with different marks. Up to `_GAP` trunks between two that match count too.
_LEAST_MATCHES, _GAP = 2, 3

# A hash, and the number of the trunk that has it.
Mark = tuple[int, int]


class Marked(msgspec.Struct, frozen=True, array_like=True):
    """These are some of a recording's marks."""

    recording: str
    ticks: int
    marks: list[Mark]


def marks_of(trunks: Sequence[Trunk], observations: Sequence[bytes]) -> list[Mark]:
    # One menu looks like any other.
    views = ((n, jpeg) for n, jpeg in enumerate(observations) if trunks[n].screen in ("world", UNKNOWN_SCREEN))
    return [*_input_marks(trunks), *((mark, number) for number, jpeg in views for mark in _view_marks(jpeg))]


def _input_marks(trunks: Sequence[Trunk]) -> Iterator[Mark]:
    inputs = [done for trunk in trunks for done in zip(trunk.buttons, trunk.pitch, trunk.yaw, strict=True)]
    if len(inputs) < _RUN:
        return
    # The products overflow, which mixes their bits.
    weights = np.array([int(fingerprint(n)[:16], 16) | 1 for n in range(_RUN + 3)], np.uint64)
    ticks = np.round(np.array(inputs) * 1000).astype(np.int64).view(np.uint64) @ weights[:3]
    runs = sliding_window_view(ticks, _RUN)
    hashes, variety = (runs @ weights[3:]) >> 12, 1 + (np.diff(np.sort(runs), axis=1) != 0).sum(axis=1)
    owners = np.repeat(np.arange(len(trunks)), [len(trunk.ticks) for trunk in trunks])
    for start in np.flatnonzero((variety >= _VARIETY) & (hashes % _THINNING == 0)):
        yield int(hashes[start]) // _THINNING, int(owners[start + _RUN // 2])


def _view_marks(jpeg: bytes) -> list[int]:
    view = cv2.resize(grey_view(jpeg, _VIEW_WIDTH).astype(np.float32), (32, 32), interpolation=cv2.INTER_AREA)
    if view.std() < _LEAST_CONTRAST:
        return []
    frequencies = cv2.dct(view)[:10, :10].ravel()[1 : 1 + _GROUPS * _BITS]
    groups = (frequencies[start::_GROUPS] > 0 for start in range(_GROUPS))
    return [int(fingerprint(number, signs.tolist())[:12], 16) for number, signs in enumerate(groups)]


def shared_marks(recordings: Iterable[Marked]) -> Iterator[tuple[str, Marked]]:
    """Yield a recording's id with the marks that it has from each original. Of two, the longer one is the original."""
    originals = dict[int, Marked]()
    for own in sorted(recordings, key=lambda own: (-own.ticks, own.recording)):
        shared = dict[str, Marked]()
        for mark in own.marks:
            if (first := originals.setdefault(mark[0], own)).recording != own.recording:
                shared.setdefault(first.recording, Marked(first.recording, first.ticks, [])).marks.append(mark)
        yield from ((own.recording, marked) for marked in shared.values())


def originals_of(shared: Iterable[Marked]) -> dict[int, str]:
    """Return the original of each trunk that repeats one, from all the marks that its recording shares."""
    # A mark that comes back, as in a frozen scene, counts once.
    first_trunks = defaultdict[tuple[int, str], dict[int, int]](dict)
    for original in shared:
        for mark, trunk in sorted(original.marks):
            first_trunks[original.ticks, original.recording].setdefault(mark, trunk)
    originals = {}
    for (_, recording), marks in sorted(first_trunks.items()):
        if len(trunks := sorted(set(marks.values()))) >= _LEAST_MATCHES:
            between = (n for low, high in pairwise(trunks) if high - low <= _GAP + 1 for n in range(low, high))
            originals |= dict.fromkeys([*trunks, *between], recording)
    return dict(sorted(originals.items()))
