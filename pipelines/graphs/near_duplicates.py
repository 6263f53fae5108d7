"""Define the transform that finds the trunks which repeat another recording's play."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec

from ...schemas.curation import NearDuplicates
from ...transforms.curation.near_duplicates import Mark, Marked, originals_of, shared_marks
from ...workspace.curation.duplicates import ToCompare, read_marks
from ..runners.base import Site
from ..runners.work_lists import WorkList
from .coders import coded
from .grouping import GroupByKey
from .steps import StageTransform, count

# Every recording is in the first range of marks and in the last group, which so can tell if one is missing.
_FIRST_RANGE, _ALL = "0", "all"


class Search(NamedTuple):
    recordings: int
    # The marks are matched in so many ranges.
    ranges: int
    # The key of the file for the result.
    output: str


class _Repeats(msgspec.Struct, array_like=True):
    originals: dict[int, str]
    recording: str


class FindNearDuplicates(StageTransform):
    def __init__(self, site: Site, recordings: WorkList, search: Search) -> None:
        super().__init__(site)
        self._recordings, self._search = recordings, search

    def steps(self, root: Any) -> None:
        site, search, marked = self.site, self._search, tuple[str, coded(Marked)]
        recordings = self.read(root, "Recordings", self._recordings, ToCompare)
        marks = self.attempt(recordings, "ReadMarks", partial(_read, site, search), marked)
        shared = self.attempt(marks | "GroupByRange" >> GroupByKey(site, Marked), "MatchMarks", _match, marked)
        copies = shared | "GroupByCopy" >> GroupByKey(site, Marked)
        repeats = self.attempt(copies, "FindOriginals", _decide, tuple[str, coded(_Repeats)])
        self.attempt(repeats | "GroupAll" >> GroupByKey(site, _Repeats), "Write", partial(_store, site, search), str)


def _read(site: Site, search: Search, recording: ToCompare) -> Iterator[tuple[str, Marked]]:
    by_range = defaultdict[str, list[Mark]](list, {_FIRST_RANGE: []})
    for mark in read_marks(site.workspace, recording.key):
        by_range[str(mark[0] % search.ranges)].append(mark)
    return ((name, Marked(recording.id, recording.ticks, marks)) for name, marks in by_range.items())


def _match(group: tuple[str, Iterable[Marked]]) -> Iterator[tuple[str, Marked]]:
    recordings = list(group[1])
    yield from ((own.recording, Marked("", 0, [])) for own in recordings if group[0] == _FIRST_RANGE)
    yield from shared_marks(recordings)


def _decide(group: tuple[str, Iterable[Marked]]) -> Iterator[tuple[str, _Repeats]]:
    originals = originals_of(group[1])
    count({"recordings": 1, "repeated_trunks": len(originals)})
    yield _ALL, _Repeats(originals, group[0])


def _store(site: Site, search: Search, group: tuple[str, Iterable[_Repeats]]) -> Iterator[str]:
    rows = sorted(group[1], key=lambda row: row.recording)
    # Some are missing if a worker has met a damaged file.
    if len(rows) == search.recordings:
        site.workspace.save(
            search.output, NearDuplicates({row.recording: row.originals for row in rows if row.originals})
        )
        yield search.output
