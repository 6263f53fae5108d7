"""What a run would do. Changes nothing, and fetches nothing but indexes."""

import functools

from ..schemas.actions import TICKS_PER_HOUR
from ..schemas.corpus import Pack
from ..schemas.errors import NewerFormatError, OmnijarvisError
from ..schemas.recordings import Catalog
from ..transforms.forecast import forecast
from ..transforms.selecting import listing_passes
from . import layout
from .estimate import estimate
from .gate.stage import open_case, standing_verdict
from .ingest.stage import SourceOptions, survey
from .job import Job, Result
from .pack.planning import plan_pack
from .qa.order import order_for, standing_index
from .releases import latest_release
from .report.stage import PAGE
from .selection import matching
from .sources.lengths import line_guesser


def plan(job: Job, options: SourceOptions) -> Result:
    _, catalog, pending, _ = survey(job, options)
    new = {one.listing.id for one in pending}
    listings, seen = [one.listing for one in pending], [e.summary for e in catalog.ingested() if e.summary]
    guess = functools.cache(line_guesser(listings))
    ahead = forecast(listings, seen, guess)
    # Only what the corpus selects gets texts. A new recording's events are not known yet.
    wanted = job.settings.corpus
    known = matching(job.workspace, [one for one in catalog.ingested() if one.id not in new], wanted, keep=False)
    unknown = forecast([one for one in listings if listing_passes(one, wanted)], seen, guess)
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
        **estimate(job, [one.entry for one in known], unknown.ticks),
    }


def _published(job: Job, catalog: Catalog) -> bool:
    """Whether the latest release is what a run would publish, and has its report."""
    workspace = job.workspace
    pack = workspace.load(layout.PACK, Pack)
    if pack is None or latest_release(workspace) != pack.manifest.id:
        return False
    try:
        planned = plan_pack(job, catalog, keep=False)
    except NewerFormatError:
        raise
    except OmnijarvisError:
        # An earlier stage has work to do.
        return False
    if list(planned.shards) != list(pack.packed) or planned.accounts_sha256 != pack.manifest.accounts:
        return False
    if job.settings.qa.pairs != 0 and standing_index(workspace, order_for(job, planned.entries)) is None:
        return False
    verdict = standing_verdict(workspace, open_case(job, keep=False))
    return verdict is not None and verdict.passed and workspace.exists(f"{layout.report(pack.manifest.id)}/{PAGE}")
