"""`status` tells what a workspace holds, and `show` what was read from one recording."""

import difflib
import unicodedata
from typing import Any

import msgspec
import numpy as np

from ..schemas.actions import button_names
from ..schemas.errors import OmnijarvisError, UsageError
from ..schemas.recordings import Entry
from ..schemas.results import RecordingStatus, ShowResult, StatusResult
from ..schemas.trunks import Trunk
from . import layout
from .catalog import CatalogView, count_recordings, load_catalog
from .job import Job
from .links import SplitOf, splits
from .policies import current_policy
from .releases import latest_release
from .remembered import load_remembered, located
from .stores import Store
from .tokenizers import current_tokenizer
from .trunks import read_frames, read_trunks


def status(job: Job) -> StatusResult:
    catalog, release = load_catalog(job.workspace), latest_release(job.workspace)
    tokenizer = current_tokenizer(job.workspace)
    entries = sorted([*catalog.entries, *catalog.duplicates], key=lambda entry: entry.id)
    sources = {source for selection in load_remembered(job.workspace).selections for source in selection.sources}
    split_of = splits(job.workspace, job.settings.corpus)
    return StatusResult(
        release=release and job.workspace.locate(layout.release(release)),
        tokenizer=tokenizer and tokenizer.id,
        policy=current_policy(job.workspace),
        sources=sorted(located(source, job.workspace) for source in sources),
        **count_recordings(catalog),
        recordings=[recording_status(entry, split_of) for entry in entries],
    )


def recording_status(entry: Entry, split_of: SplitOf) -> RecordingStatus:
    return RecordingStatus.of(entry, source=entry.listing.location, split=split_of(entry.id), lacks=entry.lacks or None)


def show(job: Job, recording: str, frames_file: str | None) -> ShowResult:
    entry = find_recording(job.workspace, load_catalog(job.workspace), recording)
    assert entry.summary is not None
    trunks = read_trunks(job.workspace, entry.key)
    if frames_file and entry.waiting:
        raise OmnijarvisError(f"{entry.id} has no frames yet: it waits for its video")
    if frames_file:
        with open(frames_file, "wb") as file:
            header = {
                "descr": "|u1",
                "fortran_order": False,
                "shape": (entry.ticks, entry.frame_size, entry.frame_size, 3),
            }
            np.lib.format.write_array_header_1_0(file, header)
            for trunk in trunks:
                file.write(read_frames(job.workspace, entry.key, trunk.frames).data)
    camera, views = msgspec.to_builtins(entry.summary.camera), [trunk_view(trunk) for trunk in trunks]
    recorded = {"kept": entry.ticks, "camera": camera, "trunks": views}
    own = recording_status(entry, splits(job.workspace, job.settings.corpus))
    return ShowResult.of(entry.summary, entry.listing, **own, **recorded)


def find_recording(workspace: Store, catalog: CatalogView, recording: str) -> Entry:
    """Return the entry of an ingested recording, or raise with the reason why there is none."""
    name = unicodedata.normalize("NFC", recording)
    # The name of a copy stands for the recording that counts in its place.
    original = next((copy.original for copy in catalog.duplicates if copy.id == name), None)
    entry = catalog.find(name) or catalog.find(original or "")
    if entry is None:
        ids = [known.id for known in catalog.entries]
        close = [id_ for id_ in ids if recording in id_] or difflib.get_close_matches(recording, ids, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "`omnijarvis status` lists them"
        raise UsageError(f"{workspace.root} has no recording {recording!r}; {hint}")
    if entry.summary is None:
        raise OmnijarvisError(f"{entry.id} is quarantined: {entry.reason}")
    return entry


def trunk_view(trunk: Trunk) -> dict[str, Any]:
    inputs = zip(trunk.buttons, trunk.pitch, trunk.yaw, strict=True)
    actions = [{"buttons": button_names(buttons), "camera": [pitch, yaw]} for buttons, pitch, yaw in inputs]
    state = {"events": msgspec.to_builtins(trunk.events), "inventory": trunk.inventory, "screen": trunk.screen}
    return {"ticks": trunk.ticks, "actions": actions, **state}
