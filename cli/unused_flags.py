"""Tell the user when a flag would do nothing for the command that it is given to."""

import logging
import shlex
from argparse import Namespace
from collections.abc import Sequence

from ..pipelines.table import STAGES
from ..schemas.errors import UsageError
from ..schemas.evaluations import STUDIES
from ..schemas.settings import Filter
from ..training.loop.schedules import launched_ranks

_log = logging.getLogger(__name__)
# These run pipelines for some of their work, or check the runner that `run` would use.
_WITH_PIPELINES = (
    *(name for name, stage in STAGES.items() if stage.in_beam),
    "run",
    "demo",
    "plan",
    "report",
    "export",
)
# These use --workers for processes of their own.
_WITH_WORKERS = ("train", "eval")
_WITH_GPU = ("tokenize", "run", "plan")
_FLAGS = ("scheduler", "project", "region", "bucket", "image", "gpu", "workers")
_PLAYED = ("env", "python", "policy", "episodes", "reference", "mineclip", "encoder", "clip_length")
_COMPARED = ("on", "env", "python", "episodes")
# The flags that go with only some models or suites. The empty name stands for a suite of tasks.
_OWN_FLAGS = {
    "train": {
        "tokenizer": ("release", "if_missing", *(f"tokenizer.{name}" for name in Filter.__struct_fields__)),
        "policy": ("release", "start_from"),
    },
    "eval": {
        "tokenizer": ("tokenizer",),
        "context": ("release", "preset", "steps"),
        "scaling": ("release", "preset", "steps", "sizes"),
        "vision": ("release", "preset", "steps"),
        "cuts": (*_COMPARED, "preset", "steps", "seeds"),
        "controller": (*_COMPARED, "policy"),
        "self-play": (*_COMPARED, "policy", "steps"),
        "qa": ("policy", "judge_model", "judge_base_url", "judge_key_env"),
        "fsd": (*_PLAYED, "videos"),
        "": (*_PLAYED, "baselines"),
    },
}


def check_launch(arguments: Namespace) -> None:
    """Refuse a flag that would do nothing, and a command that each process of `torchrun` would do over again."""
    subject = getattr(arguments, "model", "") or getattr(arguments, "suite", "")
    flags = _OWN_FLAGS.get(arguments.command, {"": ()})
    allowed = flags[subject if subject in flags else ""]
    for flag in sorted({flag for own in flags.values() for flag in own}.difference(allowed)):
        if getattr(arguments, flag):
            name = flag.removeprefix("tokenizer.").removesuffix("s") if "." in flag else flag
            raise UsageError(f"--{name.replace('_', '-')} does not go with `{arguments.command} {subject}`")
    if launched_ranks().size > 1 and arguments.command != "train" and subject not in STUDIES:
        raise UsageError("torchrun is for `train`, `eval context`, `scaling` and `vision`: run this command by itself")


def warn_of_unused_flags(arguments: Namespace) -> None:
    """Only warn of a runner's flags, since a scheduler may give every stage the same ones."""
    command = arguments.command
    given = [f"--{name}" for name in _FLAGS if getattr(arguments, name, None)]
    if command in _WITH_PIPELINES:
        if "--gpu" in given and command not in _WITH_GPU:
            _log.warning("--gpu has no effect on `%s`: only the workers of `tokenize` get one", command)
        if arguments.beam_args:
            _warn_of_unknown_options(arguments.beam_args)
        return
    unused = [flag for flag in given if flag != "--workers" or command not in _WITH_WORKERS]
    if getattr(arguments, "runner", "local") != "local":
        unused.insert(0, f"--runner {arguments.runner}")
    if arguments.beam_args and command != "eval":
        unused.append(f"-- {_names(arguments.beam_args)}")
    if unused:
        _log.warning("`%s` runs in this process and not in Beam, so it does not use %s", command, ", ".join(unused))


def _warn_of_unknown_options(given: tuple[str, ...]) -> None:
    from ..pipelines.runners.options import unknown_options

    if unknown := unknown_options(given):
        _log.warning("Beam's Python SDK does not know %s, so it may have no effect", _names(unknown))


def _names(words: Sequence[str]) -> str:
    """Return the options' names without their values, which may be secrets."""
    return shlex.join(word.partition("=")[0] for word in words if word.startswith("-")) or "what follows --"
