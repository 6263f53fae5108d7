"""Write the report on the current pack, whether or not it passed the gate."""

import tarfile
from datetime import UTC, datetime

from ...llm.endpoint import Endpoint
from ...schemas.errors import DamagedError
from ...schemas.llm import LedgerAccount
from ...schemas.quality import Verdict
from ...schemas.results import ReportResult
from ...schemas.stored import Document, Pointer, encode, fingerprint
from ...workspace import layout
from ...workspace.catalog import CatalogView, load_catalog
from ...workspace.checks import PackState, pack_state, stored_verdict, unread_shards
from ...workspace.job import Job
from ...workspace.shards import read_accounts
from ...workspace.stores import Store
from ..table import STAGES
from . import StageFunctions

# Raise it when the same pack would get another report.
_VERSION = 2
PAGE = "index.html"
# This is written last. It names all that the report was made from.
_MARKER = "inputs.json"
_FIGURES = "figures.json"


class _Published(Document):
    """This is the one field of a report's figures that is read back."""

    published: bool


def report_folder(workspace: Store, verdict: Verdict) -> str:
    """Return where the report goes. A release keeps its first report, so a later, different verdict gets another."""
    release = workspace.below(layout.release(verdict.pack))
    first = release.load(layout.QUALITY, Verdict) if release.exists(layout.MANIFEST) else None
    return layout.report(verdict.pack if first is None or first.checks == verdict.checks else f"{verdict.pack}-later")


def _files(job: Job, state: PackState, verdict: Verdict, published: bool, cost: float | None) -> dict[str, bytes]:
    from ...transforms.report.figures import figures_of
    from ...transforms.report.page import render_page
    from ...workspace.previews import Previews

    workspace, manifest, catalog = job.workspace, state.pack.manifest, load_catalog(job.workspace)
    accounts = read_accounts(workspace, layout.accounts(manifest.accounts), manifest) or []
    previews = Previews(workspace, state, verdict, accounts, catalog)
    atlas, clips = previews.atlas()
    today = datetime.now(UTC).date()
    figures = figures_of(
        manifest, verdict, accounts, catalog.find, atlas, published=published, date=today, cost_usd=cost
    )
    pairs = previews.pairs()
    page = render_page(figures, manifest, previews.samples(clips), pairs, clips)
    docs = _data_docs(workspace, manifest.id)
    return previews.media | docs | {_FIGURES: encode(figures), PAGE: page.encode(errors="replace")}


def _spent(job: Job, spenders: list[str]) -> float | None:
    accounts = job.workspace.map(lambda key: job.workspace.require(key, LedgerAccount), spenders)
    spent = round(sum(account.spent for account in accounts), 8)
    return spent if spent or not job.settings.llm.active else Endpoint(job.settings.llm).dollars(0.0)


def _data_docs(workspace: Store, pack: str) -> dict[str, bytes]:
    try:
        with workspace.open(layout.data_docs(pack)) as file, tarfile.open(fileobj=file) as archive:
            members = ((member.name, archive.extractfile(member)) for member in archive if ".." not in member.name)
            return {f"data-docs/{name}": content.read() for name, content in members if content}
    except tarfile.TarError:
        raise DamagedError({workspace.locate(layout.data_docs(pack)): "it is no whole tar file"}) from None


def report(job: Job) -> ReportResult:
    workspace = job.workspace
    if not workspace.exists(layout.PACK) and any(entry.waiting for entry in load_catalog(workspace).entries):
        return ReportResult(done=1, reused=0, path=STAGES["preview"].run(job)["path"] or workspace.root)
    state = pack_state(job)
    pack = state.pack.manifest.id
    if (verdict := stored_verdict(workspace, state)) is None or unread_shards(
        workspace, state.pack.manifest, state.shards
    ):
        STAGES["validate"].run(job)
        verdict = workspace.require(layout.verdict(pack), Verdict)
    folder = report_folder(workspace, verdict)
    published = verdict.passed and workspace.exists(layout.manifest(pack))
    spenders = workspace.documents(layout.LEDGER)
    inputs = Pointer(fingerprint(_VERSION, state.checks, verdict.checks, published, spenders))
    written = workspace.load(f"{folder}/{_MARKER}", Pointer) if workspace.exists(f"{folder}/{PAGE}") else None
    # A report that was written once its pack was published stays as it is.
    changed = written is not None and written != inputs
    figures = workspace.load(f"{folder}/{_FIGURES}", _Published) if changed and folder == layout.report(pack) else None
    stale = written is None or (changed and not (figures and figures.published))
    if stale:
        files = _files(job, state, verdict, published, _spent(job, spenders))
        workspace.clear(folder)
        workspace.for_each(lambda name: workspace.write(f"{folder}/{name}", files[name]), files)
        workspace.save(f"{folder}/{_MARKER}", inputs)
    return ReportResult(done=int(stale), reused=int(not stale), path=workspace.locate(f"{folder}/{PAGE}"))


def _is_up_to_date(job: Job, _: CatalogView) -> bool:
    verdict = stored_verdict(job.workspace, pack_state(job))
    return bool(verdict and verdict.passed and job.workspace.exists(f"{report_folder(job.workspace, verdict)}/{PAGE}"))


FUNCTIONS = StageFunctions(report, _is_up_to_date)
