"""What a run would do. Changes nothing, and fetches nothing but indexes."""

from ..schemas.actions import TICKS_PER_HOUR
from ..schemas.corpus import Pack
from ..schemas.errors import OmnijarvisError
from ..schemas.recordings import Catalog
from ..transforms.forecast import forecast
from . import layout
from .annotate.estimate import estimate
from .ingest.stage import Request, survey
from .job import Job, Result
from .pack import plan_pack
from .publish import latest_release
from .sources.folders import guess_lines


def plan(job: Job, request: Request) -> Result:
    _, catalog, pending = survey(job, request)
    new = {one.listing.id for one in pending}
    ahead = forecast(
        [one.listing for one in pending], [e.summary for e in catalog.ingested() if e.summary], guess_lines
    )
    return {
        "up_to_date": not pending and _published(job, catalog),
        "listed": catalog.listed,
        "selected": len(catalog.entries.keys() | new),
        "duplicates": len(catalog.duplicates),
        "new_recordings": len(pending),
        "hours": round(sum(ahead.ticks) / TICKS_PER_HOUR, 4),
        "download_bytes": ahead.download_bytes,
        "disk_bytes": ahead.stored_bytes,
        "estimated_from": "workspace" if ahead.measured else "nominal",
        **estimate(job, [entry for entry in catalog.ingested() if entry.id not in new], ahead.ticks),
    }


def _published(job: Job, catalog: Catalog) -> bool:
    """Whether the latest release is what a run would publish."""
    pack, release = job.workspace.load(layout.PACK, Pack), latest_release(job.workspace)
    if pack is None or release is None or release.name != pack.manifest.id:
        return False
    try:
        return list(plan_pack(job, catalog).shards) == pack.keys
    except OmnijarvisError:
        # An earlier stage has work to do.
        return False
