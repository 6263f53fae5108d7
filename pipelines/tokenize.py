"""The stage that gives each trunk its behaviour tokens."""

import functools

from ..schemas.errors import UsageError
from . import layout
from .catalog import lacking
from .job import Job, Result
from .runner import Work, run_each
from .selection import corpus_recordings
from .stores import Store
from .tokenizers import StoredTokenizer, load_tokenizer, require_tokenizer


def tokenize(job: Job) -> Result:
    workspace = job.workspace
    entries = corpus_recordings(job)
    tokenizer = require_tokenizer(workspace, entries[0].trunk_length)
    info = tokenizer.info
    with workspace.lease("tokenize"):
        pending = lacking(workspace, entries, functools.partial(layout.tokens, info.id))
        function = functools.partial(_tokenize_recording, workspace, tokenizer, bool(job.runner.gpu))
        items = {layout.tokens(info.id, entry.key): (entry.key, range(entry.trunks)) for entry in pending}
        run_each(job, Work("tokenize", "recordings", function, items, 0.03 * sum(entry.trunks for entry in pending)))
    return {"done": len(pending), "reused": len(entries) - len(pending), "tokenizer": info.id}


def _tokenize_recording(
    workspace: Store, tokenizer: StoredTokenizer, on_gpu: bool, recording: tuple[str, range]
) -> None:
    import torch

    from ..schemas.arrow import TOKENS
    from ..training.loop.devices import hold_steady
    from ..training.tokenizer.scoring import behavior_tokens
    from ..transforms.archives import to_parquet
    from .examples import trunks_of

    if on_gpu and not torch.cuda.is_available():
        raise UsageError(f"a worker has no GPU that PyTorch {torch.__version__} can use: is its driver too old?")
    # It is not set back, as another recording may be under way in this process.
    hold_steady(threads=1)
    info = tokenizer.info
    # A batch never spans recordings, so no token depends on what else a worker was given.
    tokens = behavior_tokens(load_tokenizer(tokenizer), trunks_of(workspace, [recording], info.architecture))
    workspace.write(layout.tokens(info.id, recording[0]), to_parquet([{"behavior": one} for one in tokens], TOKENS))
