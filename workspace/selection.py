"""Decide which of the ingested play goes into the corpus, or into a tokenizer's training."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from ..runtime.spooled import SpooledList
from ..schemas.errors import OmnijarvisError, SettingsRefused
from ..schemas.recordings import Entry
from ..schemas.settings import Filter
from ..transforms.corpus.counting import Identified
from ..transforms.recordings.selection import has_event, passes
from .catalog import CatalogView, usable_recordings
from .curation.files import load_exclusions
from .job import Job
from .recording_cache import cached_per_recording
from .stores import Store
from .trunks import read_events


class Selected(NamedTuple):
    entry: Entry
    # The numbers of the trunks with a wanted event, or None if events are not filtered.
    found: list[int] | None = None

    @property
    def trunks(self) -> Sequence[int]:
        return range(self.entry.trunks) if self.found is None else self.found

    def windows(self, size: int) -> list[int]:
        """Return the numbers of the windows that hold one of the trunks."""
        return sorted({trunk // size for trunk in self.trunks})


def matching(job: Job, entries: Iterable[Entry], wanted: Filter) -> Iterator[Selected]:
    passing = (entry for entry in entries if passes(entry, wanted))
    if not wanted.events:
        return map(Selected, passing)

    def find(entry: Entry) -> list[int]:
        return [n for n, events in enumerate(read_events(job.workspace, entry.key)) if has_event(events, wanted.events)]

    kept = SpooledList(Entry, passing)
    found = cached_per_recording(job, ("events", sorted(wanted.events)), kept, find)
    return (Selected(entry, trunks) for entry, trunks in zip(kept, found, strict=True) if trunks)


def select(job: Job, section: str, catalog: CatalogView | None = None, *, waiting: bool = False) -> Sequence[Selected]:
    """Return the play that passes the filter in one `section` of the settings. Raise if there is none.

    Play that waits for its video is left out, unless `waiting` is set.
    """
    wanted = getattr(job.settings, section)
    if section == "corpus" and wanted.by_goals:
        # There the events select quests, which may pass through a recording that has none of them.
        wanted = msgspec.structs.replace(wanted, events=())
    entries = (entry for entry in usable_recordings(job.workspace, catalog) if waiting or not entry.waiting)
    if selected := SpooledList(Selected, matching(job, entries, wanted)):
        return selected
    if not waiting and select(job, section, catalog, waiting=True):
        raise OmnijarvisError(f"the play in {job.workspace.root} waits for its videos: `omnijarvis fetch` gets them")
    defaults = msgspec.structs.asdict(Filter())
    given = {name: getattr(wanted, name) for name, default in defaults.items() if getattr(wanted, name) != default}
    terms = " and ".join(f"{section}.{name} = {msgspec.json.encode(value).decode()}" for name, value in given.items())
    lift = " ".join(f"--set '{section}.{name}={defaults[name] or []}'" for name in given)
    count = sum(1 for _ in usable_recordings(job.workspace, catalog))
    message = f"none of the {count:,} recordings has {terms}: choose otherwise, or lift it with {lift}"
    raise SettingsRefused(message, (f"{section}.{name}" for name in defaults))


def corpus_recordings(job: Job, catalog: CatalogView | None = None) -> Sequence[Entry]:
    """Return the recordings that get tokens and texts, so that none are paid for that no sample would hold."""
    return SpooledList(Entry, (match.entry for match in select(job, "corpus", catalog)))


def with_waiting(job: Job, catalog: CatalogView | None = None) -> Sequence[Entry]:
    """Return the corpus's recordings, and those that will join it when their videos come."""
    return SpooledList(Entry, (match.entry for match in select(job, "corpus", catalog, waiting=True)))


def not_excluded(workspace: Store, recordings: Sequence[Identified]) -> Sequence[Identified]:
    """Leave out the recordings that the user has excluded whole."""
    if not (recordings and (exclusions := load_exclusions(workspace))):
        return recordings
    return SpooledList(type(recordings[0]), (own for own in recordings if not exclusions.cover(own.id)))
