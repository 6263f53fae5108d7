"""The stage that gives each trunk its behaviour tokens."""

import functools
from typing import TYPE_CHECKING

from ..schemas.errors import UsageError
from ..schemas.tokenizer import TokenizerInfo
from . import layout
from .catalog import lacking
from .job import Job, Result
from .runner import Work, run_each
from .selection import corpus_recordings
from .stores import Store
from .tokenizers import load_tokenizer, read_weights, require_tokenizer

if TYPE_CHECKING:
    from ..training.tokenizer.model import BehaviorTokenizer

# A worker loads each model once.
_models: dict[str, "BehaviorTokenizer"] = {}


def tokenize(job: Job) -> Result:
    workspace = job.workspace
    entries = corpus_recordings(job)
    info = require_tokenizer(workspace, entries[0].trunk_length)
    with workspace.lease("tokenize"):
        pending = lacking(workspace, entries, functools.partial(layout.tokens, info.id))
        function = functools.partial(_tokenize_recording, workspace, info, bool(job.runner.gpu))
        items = {layout.tokens(info.id, entry.key): (entry.key, range(entry.trunks)) for entry in pending}
        run_each(job, Work("tokenize", "recordings", function, items, 0.03 * sum(entry.trunks for entry in pending)))
    return {"done": len(pending), "reused": len(entries) - len(pending), "tokenizer": info.id}


def _tokenize_recording(workspace: Store, info: TokenizerInfo, on_gpu: bool, recording: tuple[str, range]) -> None:
    import torch

    from ..schemas.arrow import TOKENS
    from ..training.tokenizer.scoring import behavior_tokens
    from ..transforms.archives import to_parquet
    from .examples import trunks_of

    if on_gpu and not torch.cuda.is_available():
        raise UsageError(f"a worker has no GPU that PyTorch {torch.__version__} can use: is its driver too old?")
    if info.id not in _models:
        _models[info.id] = load_tokenizer(info, read_weights(workspace, info))
    # Sums differ with the number of threads. It is not set back, as another recording may be under way in this process.
    torch.set_num_threads(1)
    # A batch never spans recordings, so no token depends on what else a worker was given.
    tokens = behavior_tokens(_models[info.id], trunks_of(workspace, [recording], info.architecture))
    workspace.write(layout.tokens(info.id, recording[0]), to_parquet([{"behavior": one} for one in tokens], TOKENS))
