"""The stage that gives each trunk its behaviour tokens."""

import functools
from typing import TYPE_CHECKING

from ..schemas.tokenizer import TokenizerInfo
from . import layout
from .catalog import lacking, usable_recordings
from .job import Job, Result, lease
from .runner import files_meter, run_each
from .tokenizers import read_weights, require_tokenizer
from .workspace import Workspace

if TYPE_CHECKING:
    from ..training.tokenizer.model import BehaviorTokenizer

# A worker loads each model once.
_models: dict[str, "BehaviorTokenizer"] = {}


def tokenize(job: Job) -> Result:
    workspace = job.workspace
    entries = usable_recordings(workspace)
    info = require_tokenizer(workspace, entries[0].trunk_length)
    with lease(workspace, "tokenize"):
        pending = lacking(workspace, entries, functools.partial(layout.tokens, info.id))
        run_each(
            job,
            functools.partial(_tokenize_recording, workspace, info),
            [(entry.key, entry.trunks) for entry in pending],
            files_meter(job, "tokenize", "recordings", [layout.tokens(info.id, entry.key) for entry in pending]),
            seconds=0.03 * sum(entry.trunks for entry in pending),
        )
    return {"done": len(pending), "reused": len(entries) - len(pending), "tokenizer": info.id}


def _tokenize_recording(workspace: Workspace, info: TokenizerInfo, recording: tuple[str, int]) -> None:
    from ..schemas.arrow import TOKENS
    from ..training.tokenizer.fitting import behavior_tokens, threads
    from ..training.tokenizer.weights import load_model
    from ..transforms.archives import to_parquet
    from .examples import trunks_of

    if info.id not in _models:
        _models[info.id] = load_model(info.architecture, read_weights(workspace, info))
    # A batch never spans recordings, so no token depends on what else a worker was given.
    with threads(1):
        tokens = behavior_tokens(_models[info.id], trunks_of(workspace, [recording], info.architecture.image_size))
    workspace.write(layout.tokens(info.id, recording[0]), to_parquet([{"behavior": one} for one in tokens], TOKENS))
