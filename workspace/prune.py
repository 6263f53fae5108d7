"""Delete old releases and the outputs that no run would use again.

Nothing that cost money is touched, and what took training or play only if that is asked for.
"""

import re
from collections.abc import Callable, Collection, Container
from contextlib import ExitStack
from typing import NamedTuple

from ..schemas.corpus import Manifest, Pack
from ..schemas.results import PruneResult, StaleFiles
from ..transforms.recordings.output_keys import possible_keys
from . import layout
from .catalog import load_catalog
from .job import Job
from .leftovers import LEFTOVERS, Stale
from .releases import RELEASE_ID, release_history
from .stores import File, Store

# Only what has the form of an output is deleted: a user's own files stay.
_OUTPUT = re.compile(
    r"(?:(?P<folder>[0-9a-f]{16,24})/)?(?:unanswered/)?(?P<key>[0-9a-f]{16,24})\.(?:json|(?:[a-z]+\.)?parquet|tar)"
)
_REPORT = re.compile(r"([0-9a-f]{16})(-later)?")


class Kept(NamedTuple):
    """The workspace still needs these. From them, each stage can tell which of its outputs are in use."""

    recording_keys: set[str]
    pack: Pack | None
    # The manifests of the pack and of the releases that stay.
    manifests: list[Manifest]


class InUse(NamedTuple):
    folder: str
    # The names of the files, without their extensions.
    keys: Container[str | None]
    # None stands for the folder itself.
    subfolders: Container[str | None] = (None,)


FindInUse = Callable[[Kept], list[InUse]]


def prune_workspace(
    job: Job, leases: list[str], find_in_use: FindInUse, keep: int, also: Collection[str], *, delete: bool
) -> PruneResult:
    """Find what is stale, and with `delete` remove it. `keep` counts releases, and `also` names LEFTOVERS."""
    workspace = job.workspace
    with ExitStack() as held:
        leases = [*leases, *(lease for kind in also for lease in LEFTOVERS[kind].leases)]
        for lease in dict.fromkeys(leases) if delete else ():
            held.enter_context(workspace.lease(lease))
        kept, in_use, stale = _survey(workspace, find_in_use, keep, held)
        leftovers = {kind: [group for group in finder.find(job) if group.files] for kind, finder in LEFTOVERS.items()}
        stale += [group for kind in dict.fromkeys(also) for group in leftovers.pop(kind)]
        for group in stale if delete else ():
            _delete(workspace, group)
    return PruneResult(
        deleted=delete,
        kept_releases=kept,
        in_use=in_use,
        stale=[
            StaleFiles(what=group.what, path=workspace.locate(group.folder), files=len(group.files), bytes=group.size)
            for group in stale
        ],
        bytes=sum(group.size for group in stale),
        spared={kind: sum(group.size for group in groups) for kind, groups in leftovers.items() if groups},
    )


def _delete(workspace: Store, stale: Stale) -> None:
    workspace.check_leases()
    keys = [f"{stale.folder}/{name}" for name in stale.files]
    # A manifest or marker vouches for other files, so it goes first.
    workspace.delete(*(key for key in keys if key.endswith(".json")))
    workspace.delete(*(key for key in keys if not key.endswith(".json")))
    workspace.drop_empty(stale.folder)


def _survey(
    workspace: Store, find_in_use: FindInUse, keep: int, held: ExitStack
) -> tuple[list[str], list[str], list[Stale]]:
    """Return the releases to keep, those of them that are kept for a reader, and what is stale."""
    present = set(filter(RELEASE_ID.fullmatch, workspace.names(layout.RELEASES)))
    history, pack = release_history(workspace), workspace.load(layout.PACK, Pack)
    whole = {id_: one for id_ in present if (one := workspace.load(layout.manifest(id_), Manifest))}
    published = [id_ for id_ in history if id_ in whole]
    in_use = [
        id_ for id_ in published[keep:] if not held.enter_context(workspace.below(layout.release(id_)).unread_release())
    ]
    # The age of a release that someone copied in is unknown.
    kept = [*published[:keep], *in_use, *sorted(whole.keys() - set(history))]
    # A publish that was cut short goes on where it stopped.
    spared = {*kept, *([pack.manifest.id] if pack else ())}
    stale = [
        Stale("release" if id_ in whole else "unfinished release", folder, workspace.files(folder))
        for id_ in sorted(present - spared)
        for folder in [layout.release(id_)]
    ]
    stale = _without_shared_sizes(workspace, kept, stale)
    reports = filter(None, map(_REPORT.fullmatch, sorted(workspace.names(layout.REPORTS))))
    folders = [layout.report(report[0]) for report in reports if report[1] not in spared]
    stale += [Stale("report", folder, workspace.files(folder)) for folder in folders]
    catalog, manifests = load_catalog(workspace), [*(whole[id_] for id_ in kept), *([pack.manifest] if pack else ())]
    keys = {key for entry in catalog.with_set_aside() for key in possible_keys(entry)}
    stale += [_stale_outputs(workspace, wanted) for wanted in find_in_use(Kept(keys, pack, manifests))]
    return kept, in_use, [group for group in stale if group.files]


def _without_shared_sizes(workspace: Store, kept: list[str], releases: list[Stale]) -> list[Stale]:
    """Count a shard that releases share only once, and not at all while a kept release has it."""
    seen = {file.inode for id_ in kept if releases for file in workspace.files(layout.release(id_)).values()}

    def counted(file: File) -> File:
        shared = file.inode is not None and file.inode in seen
        seen.add(file.inode)
        return file._replace(size=0) if shared else file

    return [stale._replace(files={name: counted(file) for name, file in stale.files.items()}) for stale in releases]


def _stale_outputs(workspace: Store, wanted: InUse) -> Stale:
    files = {
        name: file
        for name, file in workspace.files(wanted.folder).items()
        if (match := _OUTPUT.fullmatch(name))
        and not (match["folder"] in wanted.subfolders and match["key"] in wanted.keys)
    }
    return Stale(wanted.folder, wanted.folder, files)
