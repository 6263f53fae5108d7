"""Beam on this machine's cores. DirectRunner is avoided because it downloads a binary."""

import os
import queue
import shlex
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import apache_beam as beam
import psutil
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from ...schemas.errors import OmnijarvisError, UsageError
from ..job import Job
from .graph import expand, unwrap

_WORKER = f"{__package__}.worker"


def run_locally(
    job: Job, workers: int, title: str, work: Callable[[Any], object], items: Sequence[Any], poll: Callable[[], None]
) -> None:
    pipeline = _pipeline(workers, job.beam_args)
    expand(pipeline, title, work, items)
    # The runner blocks, and waits for ever for a worker that died. So it gets a thread of its own.
    outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def run() -> None:
        try:
            pipeline.run().wait_until_finish()
            outcomes.put(None)
        except BaseException as error:
            outcomes.put(unwrap(error))

    def thread_failed(failure: threading.ExceptHookArgs) -> None:
        if failure.thread is not None and failure.thread.name == "run_worker":
            outcomes.put(OmnijarvisError(f"a worker of {title} died ({failure.exc_value}): run again to go on"))

    usual_hook, threading.excepthook = threading.excepthook, thread_failed
    try:
        threading.Thread(target=run, daemon=True).start()
        failure = _wait(outcomes, poll)
    finally:
        _kill_workers()
    if failure is not None:
        # Threads of the broken pipeline still fail one by one, with nothing new to say.
        raise failure
    threading.excepthook = usual_hook


def _pipeline(workers: int, beam_args: tuple[str, ...]) -> beam.Pipeline:
    flags = [f"--direct_num_workers={workers}", *beam_args]
    try:
        options = PipelineOptions(flags)
        options.get_all_options()
    except SystemExit:
        raise UsageError(f"Beam refuses the options {shlex.join(beam_args)}") from None
    # Beam's own multi-process command breaks on a path with a space, and its workers outlive a killed run.
    command = shlex.join(["exec", sys.executable, "-P", "-m", _WORKER, str(os.getpid())])
    process = SubprocessSDKEnvironment.from_command_string(command)  # pyright: ignore[reportFunctionMemberAccess]
    return beam.Pipeline(FnApiRunner(default_environment=process if workers > 1 else None), options)


def _wait(outcomes: queue.SimpleQueue[BaseException | None], poll: Callable[[], None]) -> BaseException | None:
    pause = 0.2
    while True:
        try:
            outcome = outcomes.get(timeout=pause)
        except queue.Empty:
            started = time.monotonic()
            poll()
            # Counting a large workspace must not take the workers' time.
            pause = max(0.2, 100 * (time.monotonic() - started))
        else:
            poll()
            return outcome


def _kill_workers() -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if _WORKER in child.cmdline():
                child.kill()
