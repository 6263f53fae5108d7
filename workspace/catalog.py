"""Load and save the catalog, which tells what became of every recording.

Workers add one journal file a recording, and ingest folds them into one file when it ends. So an
interrupted run loses nothing, and a run with nothing to do reads one file.
"""

import heapq
import itertools
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from ..runtime.spooled import SpooledList
from ..schemas.actions import TICKS_PER_HOUR
from ..schemas.errors import OmnijarvisError
from ..schemas.quests import Linked
from ..schemas.recordings import Catalog, Entry, Listing
from ..schemas.results import RecordingCounts
from ..schemas.stored import fingerprint
from ..transforms.corpus.counting import find_by_id
from ..transforms.recordings.identities import admit
from ..transforms.recordings.related import Marks, entry_marks, related_batches
from . import layout
from .comparing import Comparer
from .long_documents import read_long, write_long
from .stores import Store

T = TypeVar("T")
R = TypeVar("R", bound=Entry | Linked)
# With up to so many recordings to do, their order matters to how evenly the workers are loaded.
_WORTH_SORTING = 2000
# About so many entries and listings are in memory at a time.
BATCH_SIZE = 10_000


class CatalogView(NamedTuple):
    """This is a `Catalog` whose entries are read from disk as they are used."""

    # They are in the order of their ids.
    entries: Sequence[Entry]
    duplicates: list[Entry]
    set_aside: dict[str, Entry]
    listed: int

    def find(self, recording: str) -> Entry | None:
        return find_by_id(self.entries, recording)

    def ingested(self) -> Iterator[Entry]:
        return (entry for entry in self.entries if entry.state == "ingested")

    def with_set_aside(self) -> Iterator[Entry]:
        return itertools.chain(self.entries, self.set_aside.values())


def in_batches(
    catalog: CatalogView, others: Sequence[T], marks_of: Callable[[T], Marks]
) -> Iterator[tuple[Catalog, list[T]]]:
    """Yield the catalog in parts, each with those `others` that bear on it. The first has the count of `listed`."""
    lists = (catalog.entries, catalog.duplicates, list(catalog.set_aside.values()), others)
    starts = [0, *itertools.accumulate(map(len, lists))]
    marks = itertools.chain(map(entry_marks, itertools.chain(*lists[:3])), map(marks_of, others))
    batches = related_batches(marks, BATCH_SIZE) if starts[-1] > BATCH_SIZE else [range(starts[-1])]
    for number, batch in enumerate(batches):
        parts: list[list[Any]] = [
            [records[at - start] for at in batch if start <= at < start + size]
            for records, start, size in zip(lists, starts, map(len, lists), strict=False)
        ]
        entries, aside = ({entry.id: entry for entry in part} for part in (parts[0], parts[2]))
        yield Catalog(entries, parts[1], aside, 0 if number else catalog.listed), parts[3]


def joined(parts: Iterable[Catalog]) -> CatalogView:
    runs, duplicates, aside, listed = list[Sequence[Entry]](), list[Entry](), dict[str, Entry](), 0
    for part in parts:
        runs.append(SpooledList(Entry, (entry for _, entry in sorted(part.entries.items()))))
        duplicates, aside, listed = duplicates + part.duplicates, aside | part.set_aside, listed + part.listed
    entries = SpooledList(Entry, heapq.merge(*runs, key=lambda entry: entry.id))
    duplicates.sort(key=lambda entry: entry.listing.video)
    return CatalogView(entries, duplicates, dict(sorted(aside.items())), listed)


def journal_key(listing: Listing) -> str:
    return f"{layout.JOURNAL}/{fingerprint(listing.id, listing.video, listing.overwritten)}.json"


def load_catalog(workspace: Store, compared: dict[str, bool] | None = None) -> CatalogView:
    """Return the catalog with the journal in it. `compared` holds the comparisons of copies that workers have made."""
    # The journal comes first: what a concurrent ingest folds away meanwhile is then in the catalog.
    journal = workspace.map(lambda key: workspace.load(key, Entry), workspace.documents(layout.JOURNAL))
    outcomes, rest, entries = SpooledList(Entry, filter(None, journal)), Catalog(), []
    if workspace.exists(layout.CATALOG):
        with workspace.open(layout.CATALOG) as file:
            rest, entries = read_long(file, Catalog, "entries", Entry, workspace.locate(layout.CATALOG))
    return admitted(workspace, CatalogView(entries, rest.duplicates, rest.set_aside, rest.listed), outcomes, compared)


def admitted(
    workspace: Store, catalog: CatalogView, outcomes: Sequence[Entry], compared: dict[str, bool] | None = None
) -> CatalogView:
    """Return the catalog with some more outcomes in it."""
    if not outcomes:
        return catalog
    same_play = Comparer(workspace, compared).same_play
    return joined(admit(part, own, same_play) for part, own in in_batches(catalog, outcomes, entry_marks))


def with_entries(catalog: CatalogView, entries: Sequence[Entry]) -> CatalogView:
    """Return the catalog with these entries, in place of any that have their ids."""
    batches = in_batches(catalog, entries, entry_marks)
    return joined(replace(part, entries=part.entries | {entry.id: entry for entry in own}) for part, own in batches)


def save_catalog(workspace: Store, catalog: CatalogView) -> None:
    """Save a catalog that includes the journal. Only the holder of the ingest lease may call this."""
    rest = Catalog({}, catalog.duplicates, catalog.set_aside, catalog.listed)
    with tempfile.TemporaryFile() as file:
        write_long(file, rest, "entries", ((entry.id, entry) for entry in catalog.entries))
        workspace.update_from(layout.CATALOG, file)
    workspace.clear(layout.JOURNAL)


def usable_recordings(workspace: Store, catalog: CatalogView | None = None) -> Iterator[Entry]:
    """Yield the ingested recordings in order of id. Raise in the end unless there were some, and all cut alike."""
    shapes = set[tuple[int, int]]()
    for entry in (catalog or load_catalog(workspace)).entries:
        if entry.state == "ingested":
            shapes.add((entry.trunk_length, entry.frame_size))
            yield entry
    if not shapes:
        raise OmnijarvisError(f"{workspace.root} has no usable recording: run `omnijarvis ingest SOURCE` first")
    if len(shapes) > 1:
        raise OmnijarvisError(
            f"{workspace.root} has trunks of several lengths or sizes: let `omnijarvis ingest` finish"
        )


def without_output(
    workspace: Store, entries: Sequence[R], output: Callable[[str], str], key_of: Callable[[R], str] = attrgetter("key")
) -> Sequence[R]:
    """Return the recordings whose `output(key)` does not exist. This takes one listing."""
    if not entries:
        return []
    present = workspace.listing(output("key").rpartition("/")[0])
    pending = SpooledList(type(entries[0]), (entry for entry in entries if output(key_of(entry)) not in present))
    return sorted(pending, key=lambda entry: -entry.ticks) if len(pending) <= _WORTH_SORTING else pending


def count_recordings(catalog: CatalogView) -> RecordingCounts:
    ingested, trunks, ticks, faults = 0, 0, 0, Counter[str]()
    lacking = Counter[str]()
    for entry in catalog.entries:
        if entry.state == "ingested":
            ingested, trunks, ticks = ingested + 1, trunks + entry.trunks, ticks + entry.ticks
            lacking[entry.lacks] += 1
        elif entry.state == "quarantined":
            faults[entry.fault or ""] += 1
    return RecordingCounts(
        listed=max(catalog.listed, len(catalog.entries)),
        ingested=ingested,
        waiting=lacking["video"],
        videos_alone=lacking["log"],
        quarantined=faults.total(),
        duplicates=len(catalog.duplicates),
        faults=dict(faults.most_common()),
        trunks=trunks,
        hours=round(ticks / TICKS_PER_HOUR, 4),
    )
