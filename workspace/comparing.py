"""Compare two recordings by their stored trunks. This is needed only when their logs or their paths are the same."""

import functools

import numpy as np

from ..schemas.errors import DamagedError
from ..schemas.recordings import Catalog, Entry
from ..schemas.stored import Document, fingerprint
from ..transforms.recordings.identities import admit
from ..transforms.recordings.similarity import THUMBNAIL_SIZE, logs_agree, look_alike, ticks_to_compare
from ..transforms.video.pictures import Pixels
from .stores import Store
from .trunks import read_frames, read_trunks

# A scripted player may give this many recordings the same log, and each is compared with the others.
_REMEMBERED = 256


class _Comparisons(Document):
    # Whether two recordings are the same play, by the fingerprint of that pair.
    same: dict[str, bool]


class Comparer:
    def __init__(self, workspace: Store, compared: dict[str, bool] | None = None) -> None:
        """`compared` holds the comparisons that were made already, and gets those that are made now."""
        self._workspace, self.compared = workspace, compared or {}
        self._trunks = functools.lru_cache(_REMEMBERED)(functools.partial(read_trunks, workspace))
        self._thumbnail = functools.lru_cache(3 * _REMEMBERED)(self._read_thumbnail)

    def same_play(self, first: Entry, second: Entry) -> bool:
        """Tell whether two recordings whose logs have the same fingerprint are copies of each other."""
        pair = fingerprint([(entry.key, entry.listing.video, entry.listing.log) for entry in (first, second)])
        if pair not in self.compared:
            self.compared[pair] = self._compare(first, second)
        return self.compared[pair]

    def _compare(self, first: Entry, second: Entry) -> bool:
        if first.listing.log == second.listing.log and first.listing.video != second.listing.video:
            return True
        pictures = None if first.waiting or second.waiting else self._pictures(first.key, second.key)
        # Without pictures to tell them apart, the logs' word stands.
        return pictures is None or (look_alike(*pictures) and self._logs_agree(first.key, second.key))

    def same_recording(self, before: Entry, after: Entry) -> bool:
        """Tell whether files that changed are still the recording that they were, be it mended, longer or damaged."""
        lacking = {before.lacks, after.lacks}
        if "video" in lacking:
            return self._logs_agree(before.key, after.key)
        if (pictures := self._pictures(before.key, after.key)) is None or not look_alike(*pictures):
            return False
        # The same moving pictures are proof, even if the log was corrected. Pictures that stand still prove nothing.
        moving = not look_alike(pictures[0][:-1], pictures[0][1:])
        return moving or "log" in lacking or self._logs_agree(before.key, after.key)

    def _logs_agree(self, first: str, second: str) -> bool:
        try:
            return logs_agree(self._trunks(first), self._trunks(second))
        except (FileNotFoundError, DamagedError):
            return False

    def _pictures(self, first: str, second: str) -> tuple[Pixels, Pixels] | None:
        """Return the thumbnails of a few ticks in each. None if they share no tick, or one's trunks are lost."""
        try:
            ticks = ticks_to_compare(self._trunks(first), self._trunks(second))
            runs = [[self._thumbnail(key, tick) for tick in ticks] for key in (first, second)]
        except (FileNotFoundError, DamagedError):
            return None
        return (np.stack(runs[0]), np.stack(runs[1])) if ticks else None

    def _read_thumbnail(self, key: str, tick: int) -> Pixels:
        trunk = next(trunk for trunk in self._trunks(key) if tick in trunk.ticks)
        return read_frames(self._workspace, key, trunk.frames, THUMBNAIL_SIZE)[trunk.ticks.index(tick)].copy()


def save_comparisons(workspace: Store, folder: str, known: list[Entry], new: list[Entry]) -> int:
    """Make the comparisons that admitting `new` will ask for, and store them. Return how many are copies.

    All these recordings have the same log's fingerprint.
    """
    comparer = Comparer(workspace)
    catalog = admit(
        Catalog({entry.id: entry for entry in sorted(known, key=lambda entry: entry.id)}), new, comparer.same_play
    )
    if comparer.compared:
        workspace.save(f"{folder}/comparisons/{fingerprint(comparer.compared)}.json", _Comparisons(comparer.compared))
    return len(catalog.duplicates)


def load_comparisons(workspace: Store, folder: str) -> dict[str, bool]:
    stored = workspace.map(
        lambda key: workspace.require(key, _Comparisons), workspace.documents(f"{folder}/comparisons")
    )
    return {pair: same for comparisons in stored for pair, same in comparisons.same.items()}
