"""Run Beam on this machine's cores, or on a runner that the user names to Beam.

DirectRunner is avoided because it downloads a binary.
"""

import os
import queue
import shlex
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import apache_beam as beam
import grpc
import psutil
from apache_beam.options.pipeline_options import StandardOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from ...schemas.errors import OmnijarvisError, UsageError
from ...training.loop.schedules import cores
from ...workspace.job import Job, Runner
from .base import BeamJob, Site
from .failures import worker_error
from .options import beam_options

_WORKER = f"{__package__}.worker"
# Starting worker processes takes seconds. Less work than this is done sooner without them.
_SLIGHT_S = 6.0


def run_locally(job: Job, work: BeamJob, poll: Callable[[], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="omnijarvis-", ignore_cleanup_errors=True) as scratch:
        pipeline = _pipeline(job.runner, work, scratch)
        own = type(pipeline.runner) is FnApiRunner
        _ = pipeline | work.transform(Site(job.workspace, work.folder, spill_folder=scratch if own else None))
        # The runner blocks, and waits for ever for a worker that died. So it gets a thread of its own.
        outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

        def run() -> None:
            try:
                with _on_loopback() if own else nullcontext():
                    pipeline.run().wait_until_finish()
                outcomes.put(None)
            except BaseException as error:
                outcomes.put(worker_error(error) or error)

        def watch() -> None:
            poll()
            _check_workers(scratch, work.stage)

        # The threads of a broken pipeline fail one by one, with nothing new to say. So after a failure this stays.
        usual_hook, threading.excepthook = threading.excepthook, lambda _: None
        try:
            threading.Thread(target=run, daemon=True).start()
            failure = _wait(outcomes, watch)
            # Beam may notice a death first, and then tells only of a channel that closed.
            if isinstance(failure, Exception) and not isinstance(failure, OmnijarvisError):
                _check_workers(scratch, work.stage)
        finally:
            _kill_workers(scratch)
    if failure is not None:
        raise failure
    threading.excepthook = usual_hook


def _pipeline(runner: Runner, work: BeamJob, scratch: str) -> beam.Pipeline:
    workers = min(runner.workers or (cores() if work.seconds > _SLIGHT_S else 1), work.tasks)
    options = beam_options([f"--direct_num_workers={workers}"], runner.beam_args)
    if options.view_as(StandardOptions).runner:
        try:
            return beam.Pipeline(options=options)
        except (ValueError, ImportError) as error:
            raise UsageError(f"Beam refuses the runner: {error}") from None
    # Beam's own multi-process command breaks on a path with a space, and its workers outlive a killed run.
    # The shell notes the worker's process id before Python starts, and the worker removes that when it ends well.
    worker = shlex.join([sys.executable, "-P", "-m", _WORKER, str(os.getpid()), scratch])
    command = f": > {shlex.quote(scratch)}/$$.pid; exec {worker}"
    process = SubprocessSDKEnvironment.from_command_string(command)  # pyright: ignore[reportFunctionMemberAccess]
    return beam.Pipeline(FnApiRunner(default_environment=process if workers > 1 else None), options)


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Bind Beam's ports to loopback, since it would serve pickles and files on every interface.

    This is the one patch under Beam. There is no public way: `GrpcServer` in its worker_handlers.py has the address
    `[::]:0` written into it four times, and reads no option.
    """
    usual = grpc.server

    def private_server(*arguments: Any, **options: Any) -> grpc.Server:
        server = usual(*arguments, **options)
        listen = server.add_insecure_port
        server.add_insecure_port = lambda address: listen(address.replace("[::]", "localhost"))
        return server

    grpc.server = private_server
    try:
        yield
    finally:
        grpc.server = usual


def _wait(outcomes: queue.SimpleQueue[BaseException | None], poll: Callable[[], None]) -> BaseException | None:
    while True:
        try:
            return outcomes.get(timeout=0.2)
        except queue.Empty:
            poll()


def _check_workers(scratch: str, stage: str) -> None:
    """Raise if a worker has ended without removing the note of its process id."""
    for note in Path(scratch).glob("*.pid"):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(int(note.stem)).status() != psutil.STATUS_ZOMBIE:
                continue
        if note.exists():
            raise OmnijarvisError(f"a worker of {stage} died: run again to go on")


def _kill_workers(scratch: str) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if scratch in child.cmdline():
                child.kill()
