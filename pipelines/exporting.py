"""Convert a release for another trainer, one shard at a time. The export's own folder is the pipeline's workspace."""

import functools
from contextlib import suppress
from dataclasses import replace

import msgspec

from ..runtime.spooled import SpooledList
from ..schemas.errors import DamagedError, UsageError
from ..schemas.exports import Actions, Exported, ExportOrder, ExportTask
from ..schemas.results import ExportResult
from ..transforms.corpus.counting import summed
from ..workspace.exports import EXPORTS
from ..workspace.exports.base import OWN_FOLDER, Export, size_of, sizes_of
from ..workspace.job import Job, Work
from ..workspace.releases import Release
from ..workspace.stores import Store
from .runners import check_runner, run_each

STAGE = "export"
_ORDER, _MARKERS = "order.json", "done"
_WHOLE = f"{_MARKERS}/whole.json"
_BYTES_A_SECOND = 1e7


def export(job: Job, release: Release, kind: str, out: Store, actions: Actions) -> ExportResult:
    own, form, target = out.below(OWN_FOLDER), EXPORTS[kind], Export(release, out, actions)
    job, order = replace(job, workspace=own), ExportOrder(kind, release.manifest.id, actions, form.version)
    check_runner(job, [release.folder.root])
    _check_folder(out, kind)
    with release.folder.reading_release():
        tasks = SpooledList(ExportTask, form.tasks(target))
        with own.lease(STAGE):
            if own.load(_ORDER, ExportOrder) != order:
                _start_afresh(out, order)
            sound = own.map(lambda task: _keep_if_sound(out, _marker(task)), tasks)
            pending = SpooledList(ExportTask, (task for task, kept in zip(tasks, sound, strict=True) if not kept))
            if pending:
                own.delete(_WHOLE)
                _convert_all(job, target, kind, pending)
            markers = own.map(lambda task: own.require(_marker(task), Exported), tasks)
            if not _keep_if_sound(out, _WHOLE):
                own.save(_WHOLE, Exported(sizes_of(out, form.finish(target, zip(tasks, markers, strict=True)))))
            counts = own.map(lambda task: (task.shard.kind, own.require(_marker(task), Exported).samples), tasks)
            by_kind = summed({kind: samples} for kind, samples in counts)
    questions = by_kind.pop("qa", 0)
    return ExportResult(
        done=len(pending),
        reused=len(tasks) - len(pending),
        path=out.root,
        release=release.manifest.id,
        samples=by_kind.total(),
        qa_samples=questions,
    )


def _marker(task: ExportTask) -> str:
    return f"{_MARKERS}/{task.number}.json"


def _check_folder(out: Store, kind: str) -> None:
    """Refuse a folder whose files an export would have to replace, unless they are an export of this kind."""
    earlier = out.below(OWN_FOLDER).load(_ORDER, ExportOrder)
    if earlier and earlier.kind != kind:
        raise UsageError(f"{out.root} holds a `{earlier.kind}` export: give --out a folder of its own")
    if not earlier and (others := sorted(name for name in out.names("") if not name.startswith("."))):
        raise UsageError(f"{out.root} is not empty, as it has {others[0]}: give --out a new folder")


def _start_afresh(out: Store, order: ExportOrder) -> None:
    """Remove the export of another release. The markers go first, since they vouch for the files."""
    own = out.below(OWN_FOLDER)
    own.clear(_MARKERS)
    for output in EXPORTS[order.kind].outputs:
        out.clear(output)
        out.drop_empty(output)
        out.delete(output)
    own.save(_ORDER, order)


def _keep_if_sound(out: Store, key: str) -> bool:
    """Tell whether a marker is there with all its files. If not, the marker goes."""
    own = out.below(OWN_FOLDER)
    with suppress(DamagedError):
        if (marker := own.load(key, Exported)) is None:
            return False
        if all(size_of(out, path) == size for path, size in marker.sizes.items()):
            return True
    own.delete(key)
    return False


def _convert_all(job: Job, target: Export, kind: str, pending: SpooledList[ExportTask]) -> None:
    folder, manifest = target.release
    # The job graph must not grow with the corpus.
    small = target._replace(release=Release(folder, msgspec.structs.replace(manifest, shards=[])))
    convert, seconds = (
        functools.partial(_convert, small, kind),
        sum(task.shard.bytes for task in pending) / _BYTES_A_SECOND,
    )
    run_each(job, Work(STAGE, "ConvertShards", "shards", ExportTask, pending, convert, _marker, seconds))


def _convert(target: Export, kind: str, task: ExportTask) -> dict[str, int]:
    target.out.below(OWN_FOLDER).save(_marker(task), marker := EXPORTS[kind].convert(target, task))
    return {"samples": marker.samples}
