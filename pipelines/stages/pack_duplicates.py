"""Have the workers look for near-duplicates, if corpus.near_duplicates asks for that and the play has changed."""

import hashlib
from collections.abc import Iterable
from functools import partial

import msgspec

from ...runtime.spooled import SpooledList
from ...schemas.curation import NearDuplicates
from ...schemas.errors import OmnijarvisError
from ...schemas.recordings import Entry
from ...workspace import layout
from ...workspace.curation.duplicates import ToCompare, marks_key
from ...workspace.job import Job
from ..runners import MOST_GROUPED_PARTS, run_pipeline
from ..runners.base import BeamJob
from ..runners.work_lists import work_folder, write_work_list

# A worker matches the marks of about so many ticks at a time.
_TICKS_A_RANGE = 5_000_000
_SECONDS_A_TICK = 1e-5


def near_duplicates(job: Job, entries: Iterable[Entry]) -> tuple[str, dict[str, dict[int, str]]]:
    """Return the key of the search's result, and by recording the original of each trunk that has one."""
    recordings, digest = SpooledList(ToCompare), hashlib.sha256()
    for entry in entries:
        recordings.append(ToCompare(entry.id, entry.key, entry.ticks))
        digest.update(msgspec.json.encode([entry.id, marks_key(entry.key)]))
    key = digest.hexdigest()[:24]
    if len(recordings) < 2:
        return key, {}
    if not job.workspace.exists(layout.duplicates(key)):
        _search(job, recordings, layout.duplicates(key))
    return key, job.workspace.require(layout.duplicates(key), NearDuplicates).originals


def _search(job: Job, recordings: SpooledList[ToCompare], output: str) -> None:
    if job.read_only:
        raise OmnijarvisError("run `omnijarvis pack` first")
    from ..graphs.near_duplicates import FindNearDuplicates, Search

    workspace, count, ticks = job.workspace, len(recordings), sum(recording.ticks for recording in recordings)

    def progress() -> tuple[int, int]:
        return count * workspace.exists(output), count

    with work_folder(workspace, "pack") as folder:
        items = write_work_list(workspace, f"{folder}/recordings", recordings, count, MOST_GROUPED_PARTS)
        transform = partial(
            FindNearDuplicates, recordings=items, search=Search(count, 1 + ticks // _TICKS_A_RANGE, output)
        )
        run_pipeline(job, BeamJob("pack", folder, transform, count, _SECONDS_A_TICK * ticks, "recordings", progress))
