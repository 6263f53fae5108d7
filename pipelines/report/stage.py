"""Write the report on the current pack, whether or not it passed."""

import tarfile

from ...schemas.llm import LedgerAccount
from ...schemas.quality import Accounts, Verdict
from ...schemas.stored import Pointer, encode, fingerprint
from .. import layout
from ..catalog import load_catalog
from ..gate.reading import read_back
from ..gate.stage import Case, open_case, read_accounts, standing_verdict, validate
from ..job import Job, Result
from ..llm.endpoint import Endpoint
from ..releases import latest_release
from ..stores import Store

# Raise it when the same pack would get another report.
_VERSION = 1
PAGE = "index.html"
# Written last. It names all that the report was made from.
_MARKER = "inputs.json"


def report(job: Job) -> Result:
    workspace = job.workspace
    with workspace.lease("report"):
        case = open_case(job)
        pack = case.pack.manifest.id
        verdict, folder = standing_verdict(workspace, case), layout.report(pack)
        if verdict is None:
            validate(job)
            verdict = workspace.require(layout.verdict(pack), Verdict)
        published, spenders = latest_release(workspace) == pack, sorted(workspace.files(layout.LEDGER))
        inputs = Pointer(fingerprint(_VERSION, case.checks, verdict.checks, published, spenders))
        stale = workspace.load(f"{folder}/{_MARKER}", Pointer) != inputs or not workspace.exists(f"{folder}/{PAGE}")
        if stale:
            files = _files(job, case, verdict, published, _spent(job, spenders))
            workspace.clear(folder)
            workspace.for_each(lambda name: workspace.write(f"{folder}/{name}", files[name]), files)
            workspace.save(f"{folder}/{_MARKER}", inputs)
    return {"done": int(stale), "reused": int(not stale), "path": workspace.locate(f"{folder}/{PAGE}")}


def _files(job: Job, case: Case, verdict: Verdict, published: bool, cost: float | None) -> dict[str, bytes]:
    from ...transforms.report.figures import figures_of
    from ...transforms.report.page import render_page
    from .gallery import Gallery

    workspace, manifest, catalog = job.workspace, case.pack.manifest, load_catalog(job.workspace)
    read_back(job, workspace, manifest, case.shards)
    accounts = read_accounts(workspace, layout.accounts(manifest.accounts), manifest) or Accounts([])
    gallery = Gallery(workspace, case, verdict, accounts, catalog)
    atlas, clips = gallery.atlas()
    figures = figures_of(manifest, verdict, accounts, catalog, atlas, published=published, cost_usd=cost)
    pairs = gallery.pairs()
    page = render_page(figures, manifest, gallery.exhibits(), pairs, clips)
    docs = _data_docs(workspace, manifest.id)
    return gallery.media | docs | {"figures.json": encode(figures), PAGE: page.encode(errors="replace")}


def _spent(job: Job, spenders: list[str]) -> float | None:
    accounts = job.workspace.overlap(
        lambda name: job.workspace.require(f"{layout.LEDGER}/{name}", LedgerAccount), spenders
    )
    spent = round(sum(account.spent for account in accounts), 8)
    return spent if spent or not job.settings.llm.active else Endpoint(job.settings.llm).dollars(0.0)


def _data_docs(workspace: Store, pack: str) -> dict[str, bytes]:
    with workspace.open(layout.data_docs(pack)) as file, tarfile.open(fileobj=file) as archive:
        members = ((member.name, archive.extractfile(member)) for member in archive if ".." not in member.name)
        return {f"data-docs/{name}": content.read() for name, content in members if content}
