"""`status`: what a workspace holds."""

from ..schemas.recordings import Entry
from ..transforms.names import split_of
from . import layout
from .catalog import load_catalog
from .ingest.stage import tally
from .job import Job, Result
from .policies import current_policy
from .releases import latest_release
from .remembered import recall
from .sources import located
from .tokenizers import current_tokenizer


def status(job: Job) -> Result:
    catalog, release = load_catalog(job.workspace), latest_release(job.workspace)
    tokenizer = current_tokenizer(job.workspace)
    entries = sorted([*catalog.entries.values(), *catalog.duplicates], key=lambda entry: entry.id)
    sources = {source for selection in recall(job.workspace).selections for source in selection.sources}
    return {
        "release": release and job.workspace.locate(layout.release(release)),
        "tokenizer": tokenizer and tokenizer.id,
        "policy": current_policy(job.workspace),
        "sources": sorted(located(source, job.workspace) for source in sources),
        **tally(catalog),
        "recordings": [recording_status(job, entry) for entry in entries],
    }


def recording_status(job: Job, entry: Entry) -> Result:
    return {
        "id": entry.id,
        "state": entry.state,
        "reason": entry.reason,
        "fault": entry.fault,
        "passing": entry.passing,
        "warning": entry.warning,
        "source": entry.listing.location,
        "agent": entry.agent,
        "split": split_of(entry.id, job.settings.corpus),
    }
