"""Connect the training of either model to the workspace."""

import logging
import shlex
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Literal

from ..runtime.progress import progress_bar
from ..schemas.errors import OmnijarvisError, UsageError
from ..schemas.policy import Compact
from ..schemas.settings import Settings
from ..schemas.training import Reading, Schedule, Validation
from ..workspace import layout
from ..workspace.job import Job
from .loop.metrics import METRICS, PLOT
from .loop.schedules import launched_ranks
from .policy.presets import PRESETS as POLICIES
from .tokenizer.presets import PRESETS as TOKENIZERS

if TYPE_CHECKING:
    from torch import nn

_log = logging.getLogger(__name__)
Split = Literal["train", "validation"]


def check_training(settings: Settings) -> None:
    tokenizer, policy = settings.tokenizer, settings.policy
    if (tokenizer.preset == "auto" or TOKENIZERS[tokenizer.preset].standardised) and tokenizer.batch_size == 1:
        raise UsageError(f"the `{tokenizer.preset}` tokenizer standardises over a batch, so its size must be 2 or more")
    if isinstance(POLICIES[policy.preset].backbone, Compact) and (policy.pretrained or policy.lora_rank):
        raise UsageError(
            "policy.pretrained and policy.lora_rank go with the presets `smolvlm` and `paper`: choose one of those, "
            "or add --set policy.pretrained= --set policy.lora_rank=none"
        )
    if not isinstance(POLICIES[policy.preset].backbone, Compact) and policy.vision != "encoder":
        raise UsageError(
            f"policy.vision={policy.vision} goes with a compact preset, and `{policy.preset}` is pretrained"
        )


def splits_for(model: str, data: Mapping[str, Sized]) -> tuple[Split, Split]:
    """Return the split to learn from, and the one to score on."""
    if not data["train"]:
        _log.warning("every recording fell into the validation split, so the %s has to learn from that", model)
        return "validation", "validation"
    if not data["validation"]:
        _log.info("there is no validation data, so the %s's losses are those on the train split", model)
        return "train", "train"
    return "train", "validation"


@contextmanager
def exclusive(job: Job, stage: str) -> Iterator[None]:
    """Hold a training lease. Under `torchrun`, the leader holds it for all."""
    ranks = launched_ranks()
    with job.workspace.lease(stage) if ranks.leader else nullcontext():
        if ranks.size == 1:
            yield
            return
        from .loop.devices import joined

        with joined(ranks):
            yield


def train(
    job: Job,
    name: Literal["tokenizer", "policy"],
    model: "nn.Module",
    passes: Callable[[int], Any],
    validate: Callable[[], Validation],
    *,
    recipe: str,
    schedule: Schedule,
    workers: int,
    shard: bool = False,
) -> list[Reading]:
    import torch

    from .loop.devices import deterministic
    from .loop.fit import Run, fit

    ranks, own, common = launched_ranks(), getattr(job.settings, name), job.settings.training
    folder, seconds = layout.training(recipe), 60 * common.checkpoint_minutes
    if own.preset != "tiny":
        _log.info("to watch it: tensorboard --logdir %s", shlex.quote(job.workspace.locate(layout.TRAINING)))
    run = Run(
        job.workspace,
        folder,
        f"{name}-{own.preset}",
        schedule,
        own.seed,
        ranks,
        workers,
        seconds,
        shard,
        common.compile,
    )
    # With one thread, `run` gives the same tokens on machines with any number of cores.
    count = 1 if own.preset == "tiny" else None
    with deterministic(count), progress_bar(f"train {name}", schedule.steps, "steps", shown=ranks.leader) as advance:

        def stepped(step: int, remark: str) -> None:
            job.workspace.check_leases()
            advance(step, remark)

        try:
            return fit(model, passes, validate, run, stepped)
        except torch.OutOfMemoryError:
            raise OmnijarvisError(
                f"the GPU's memory does not hold batches of {schedule.batch_size}: lower {name}.batch_size and raise "
                f"{name}.accumulation, or take a smaller preset"
            ) from None


def result_fields(job: Job, recipe: str, model_folder: str, *, trained: bool) -> dict[str, Any]:
    """Return the fields that both models' results have. One that was trained elsewhere has no metrics and no plot."""
    workspace, folder, files = job.workspace, layout.training(recipe), {"metrics": METRICS, "plot": PLOT}
    present = workspace.names(folder)
    paths = {key: workspace.locate(f"{folder}/{name}") if name in present else None for key, name in files.items()}
    return {"done": int(trained), "reused": int(not trained), "checkpoint": workspace.locate(model_folder), **paths}
