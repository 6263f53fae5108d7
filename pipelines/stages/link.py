"""Link recordings into sessions, and cut them by the goals that were achieved there."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import msgspec

from ...runtime.spooled import SpooledList
from ...schemas.errors import OmnijarvisError, SettingsRefused, UsageError
from ...schemas.quests import Linked
from ...schemas.recordings import Entry
from ...schemas.results import LinkResult
from ...schemas.stored import fingerprint
from ...transforms.corpus.counting import beside
from ...transforms.quests import cutting
from ...transforms.quests.cutting import ToLink
from ...workspace import layout
from ...workspace.catalog import CatalogView
from ...workspace.job import Job
from ...workspace.linking import links_key
from ...workspace.links import load_links
from ...workspace.prune import InUse, Kept
from ...workspace.selection import not_excluded, with_waiting
from ...workspace.texts import Described
from ..runners import MOST_GROUPED_PARTS, run_pipeline
from ..runners.base import BeamJob
from ..runners.work_lists import work_folder, write_work_list
from . import StageFunctions

STAGE = "link"
_SECONDS_A_TRUNK = 0.0005


def _basis(job: Job, entries: Sequence[Entry]) -> str:
    corpus = job.settings.corpus
    shaping = cutting.VERSION, corpus.window, corpus.split_by, corpus.quests_per_goal, sorted(corpus.events)
    digest = hashlib.sha256(fingerprint(shaping, corpus.whole_quests).encode())
    for entry in entries:
        digest.update(msgspec.json.encode([entry.id, entry.key, entry.task]))
    return digest.hexdigest()[:24]


def _stored(job: Job, entries: Sequence[Entry]) -> Sequence[Linked] | None:
    """Return the stored links, if they are those of these recordings and have all their cuts."""
    (links, recordings), present = load_links(job.workspace), job.workspace.listing(layout.CUTS)
    whole = links.basis == _basis(job, entries) and all(layout.cut(linked.cut) in present for linked in recordings)
    return recordings if whole else None


def _to_link(job: Job, entries: Sequence[Entry]) -> Iterator[ToLink]:
    earlier = beside(load_links(job.workspace)[1])
    for entry in entries:
        assert entry.summary is not None
        quests = before.quests if (before := earlier(entry.id)) else []
        sizes = entry.trunks, entry.trunk_length, entry.summary.lines
        yield ToLink(entry.id, entry.key, entry.task, entry.agent, *sizes, quests, entry.waiting)


def _link_again(job: Job, entries: Sequence[Entry]) -> Sequence[Linked]:
    from ..graphs.link import Link, LinkOrder

    workspace, count = job.workspace, len(entries)
    with work_folder(workspace, STAGE) as folder:
        recordings = write_work_list(
            workspace, f"{folder}/recordings", _to_link(job, entries), count, MOST_GROUPED_PARTS
        )
        transform = partial(
            Link, recordings=recordings, order=LinkOrder(job.settings.corpus, count, _basis(job, entries))
        )

        def progress() -> tuple[int, int]:
            return count * workspace.exists(links_key(folder)), count

        seconds = _SECONDS_A_TRUNK * sum(entry.trunks for entry in entries)
        run_pipeline(job, BeamJob(STAGE, folder, transform, count, seconds, "recordings", progress))
        with workspace.open(links_key(folder)) as source, workspace.create(layout.LINKS) as file:
            shutil.copyfileobj(source, file)
    return load_links(workspace)[1]


def link(job: Job) -> LinkResult:
    if not job.settings.corpus.by_goals:
        raise UsageError("`link` is for a corpus that is cut by goals: give --recipe quests, or --set corpus.cut=goals")
    entries, before = with_waiting(job), job.workspace.listing(layout.CUTS)
    recordings = _stored(job, entries) or _link_again(job, entries)
    joins, done = (
        Counter(linked.join for linked in recordings),
        sum(layout.cut(one.cut) not in before for one in recordings),
    )
    return LinkResult(
        done=done,
        reused=len(recordings) - done,
        sessions=joins.pop("start"),
        joins=dict(sorted(joins.items())),
        quests=sum(len(linked.quests) for linked in recordings),
        capped=load_links(job.workspace)[0].capped,
    )


def linked_recordings(job: Job, catalog: CatalogView | None = None) -> Sequence[Linked]:
    """Return the corpus's recordings and those that wait, with their sessions. They are linked first if need be."""
    entries = with_waiting(job, catalog)
    if recordings := _stored(job, entries):
        return recordings
    if job.read_only:
        raise OmnijarvisError("run `omnijarvis link` first")
    with job.workspace.lease(STAGE, wait=True):
        return _stored(job, entries) or _link_again(job, entries)


def described_recordings(job: Job, entries: Sequence[Entry], catalog: CatalogView | None = None) -> Sequence[Described]:
    """Return those of the corpus's recordings that get texts. No model is told of one that is excluded whole."""
    return not_excluded(job.workspace, _linked_with_samples(job, catalog) if job.settings.corpus.by_goals else entries)


def _linked_with_samples(job: Job, catalog: CatalogView | None) -> Sequence[Linked]:
    every = linked_recordings(job, catalog)
    if recordings := SpooledList(Linked, (linked for linked in every if linked.samples)):
        return recordings
    if any(linked.waiting for linked in every):
        raise OmnijarvisError(f"each quest in {job.workspace.root} waits for a video: `omnijarvis fetch` gets them")
    events = msgspec.json.encode(job.settings.corpus.events).decode()
    message = f"no recording has corpus.events = {events}: choose otherwise, or lift it with --set 'corpus.events=[]'"
    raise SettingsRefused(message, ["corpus.events"])


def _is_up_to_date(job: Job, catalog: CatalogView) -> bool:
    return _stored(job, with_waiting(job, catalog)) is not None


def cuts_in_use(job: Job) -> set[str]:
    return {linked.cut for linked in load_links(job.workspace)[1]}


def _outputs_in_use(job: Job, _: Kept) -> list[InUse]:
    return [InUse(layout.CUTS, cuts_in_use(job))]


FUNCTIONS = StageFunctions(link, _is_up_to_date, _outputs_in_use)
