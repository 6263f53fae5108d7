"""The stage that writes instructions, memories, captions and thoughts."""

import functools

from ..schemas.recordings import Entry
from ..schemas.settings import Settings
from ..schemas.stored import fingerprint
from ..schemas.texts import RULES, Texts
from ..transforms.text import rules
from . import layout
from .catalog import lacking, usable_recordings
from .job import Job, Result, lease
from .runner import files_meter, run_each
from .trunks import read_windows
from .workspace import Workspace


def writer_id(settings: Settings) -> str:
    return fingerprint(RULES, rules.VERSION, settings.corpus.window)


def annotate(job: Job) -> Result:
    workspace, writer = job.workspace, writer_id(job.settings)
    entries = usable_recordings(workspace)
    with lease(workspace, "annotate"):
        pending = lacking(workspace, entries, functools.partial(layout.texts, writer))
        run_each(
            job,
            functools.partial(_annotate_recording, workspace, job.settings),
            pending,
            files_meter(job, "annotate", "recordings", [layout.texts(writer, entry.key) for entry in pending]),
            seconds=0.001 * sum(entry.trunks for entry in pending),
        )
    return {
        "done": len(pending),
        "reused": len(entries) - len(pending),
        "writer": RULES,
        "llm_requests": 0,
        "cost_usd": 0.0,
    }


def _annotate_recording(workspace: Workspace, settings: Settings, entry: Entry) -> None:
    windows = read_windows(workspace, entry, settings.corpus.window)
    workspace.save(layout.texts(writer_id(settings), entry.key), Texts([rules.write_window(one) for one in windows]))
