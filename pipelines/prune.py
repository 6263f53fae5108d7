"""Delete old releases and the outputs that no run would use again. Nothing that cost money or training is touched."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import NamedTuple

from ..schemas.corpus import Manifest, Pack
from ..schemas.qa import QaIndex
from ..transforms.cataloguing import possible_keys
from . import layout
from .annotate.writers import writer_id
from .catalog import load_catalog
from .gate.stage import check_files
from .job import Job, Result
from .releases import release_history
from .stores import File
from .stores.local import LocalStore
from .tokenizers import current_tokenizer

_STAGES = ("ingest", "tokenize", "annotate", "qa", "pack", "validate", "publish", "report")
# Only what has the form of an output is deleted: a user's own files stay.
_OUTPUT = re.compile(r"(?:(?P<folder>[0-9a-f]{16,24})/)?(?P<key>[0-9a-f]{16,24})\.(?:json|parquet|tar)")
_RELEASE = re.compile(r"[0-9a-f]{16}")


class _Stale(NamedTuple):
    what: str
    folder: str
    # By their paths from `folder`.
    files: Mapping[str, File]


def prune(job: Job, keep: int, *, delete: bool) -> Result:
    """`keep` counts releases, from the latest back. Without `delete`, nothing changes."""
    workspace = job.workspace
    with ExitStack() as leases:
        for stage in _STAGES if delete else ():
            leases.enter_context(workspace.lease(stage))
        kept, stale = _survey(job, keep)
        for one in stale if delete else ():
            keys = [f"{one.folder}/{name}" for name in one.files]
            # A manifest or marker vouches for other files, so it goes first.
            workspace.delete(*(key for key in keys if key.endswith(".json")))
            workspace.delete(*(key for key in keys if not key.endswith(".json")))
            if isinstance(workspace, LocalStore):
                workspace.drop_empty(one.folder)
    groups = [
        {
            "what": one.what,
            "path": workspace.locate(one.folder),
            "files": len(one.files),
            "bytes": sum(file.size for file in one.files.values()),
        }
        for one in stale
    ]
    return {"deleted": delete, "kept_releases": kept, "stale": groups, "bytes": sum(one["bytes"] for one in groups)}


def _survey(job: Job, keep: int) -> tuple[list[str], list[_Stale]]:
    workspace = job.workspace
    present = set(filter(_RELEASE.fullmatch, workspace.names(layout.RELEASES)))
    history, pack = release_history(workspace), workspace.load(layout.PACK, Pack)
    whole = {id_: one for id_ in present if (one := workspace.load(layout.manifest(id_), Manifest))}
    kept = [id_ for id_ in history if id_ in whole][:keep]
    # The age of a release that someone copied in is unknown.
    kept += sorted(whole.keys() - set(history))
    # A publish that was cut short goes on where it stopped.
    spared = {*kept, *([pack.manifest.id] if pack else ())}
    stale = [
        _Stale("release" if id_ in whole else "unfinished release", folder, workspace.files(folder))
        for id_ in sorted(present - spared)
        for folder in [layout.release(id_)]
    ]
    reports = sorted(set(filter(_RELEASE.fullmatch, workspace.names(layout.REPORTS))) - spared)
    stale += [_Stale("report", folder, workspace.files(folder)) for folder in map(layout.report, reports)]
    stale += _stale_outputs(job, pack, [whole[id_] for id_ in kept])
    return kept, [one for one in stale if one.files]


def _stale_outputs(job: Job, pack: Pack | None, kept: list[Manifest]) -> Iterator[_Stale]:
    workspace, catalog = job.workspace, load_catalog(job.workspace)
    recordings = {key for entry in (catalog.set_aside | catalog.entries).values() for key in possible_keys(entry)}
    current, qa = current_tokenizer(workspace), workspace.load(layout.QA_INDEX, QaIndex)
    manifests = [*kept, *([pack.manifest] if pack else ())]
    tokenizers = {one.tokenizer.id for one in manifests} | {current and current.id}
    checks = {name for one in manifests for name in check_files(one)}
    for folder, folders, keys in (
        (layout.TRUNKS, {None}, recordings),
        (layout.TOKENS, tokenizers, recordings),
        (layout.TEXTS, {writer_id(job.settings)}, recordings),
        (layout.QA_BLOCKS, {None}, {*qa.blocks, *(part.key for part in qa.parts)} if qa else ()),
        (layout.SHARDS, {None}, pack.packed if pack else ()),
        (layout.ACCOUNTS, {None}, {pack and PurePosixPath(layout.accounts(pack.manifest.accounts)).stem}),
        (layout.CHECKS, {None}, checks),
    ):
        files = {
            name: file
            for name, file in workspace.files(folder).items()
            if (found := _OUTPUT.fullmatch(name)) and not (found["folder"] in folders and found["key"] in keys)
        }
        yield _Stale(folder, folder, files)
