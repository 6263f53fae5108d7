"""Run Beam on Google Cloud Dataflow, as one job for each stage that has work."""

import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import GoogleCloudOptions, SetupOptions, TestOptions, WorkerOptions
from apache_beam.runners.dataflow.dataflow_runner import DataflowRunner

# Beam raises this for a name that is in use, and exports it nowhere else.
from apache_beam.runners.dataflow.internal.apiclient import DataflowJobAlreadyExistsError
from apache_beam.runners.runner import PipelineState
from google.api_core.exceptions import GoogleAPIError
from google.auth.exceptions import GoogleAuthError

from ...schemas.errors import LeaseLost, OmnijarvisError, UsageError
from ...workspace.job import Job
from .base import BeamJob, Site
from .build import write_wheel
from .dataflow_options import GPU_STAGE, job_options
from .failures import worker_error

_log = logging.getLogger(__name__)
_FIRST_POLL_S, _LONGEST_POLL_S = 0.25, 20.0
# A failed job's messages can arrive half a minute after its state. Beam itself waits for 50 s.
_MESSAGE_POLLS = 25
# Each worker installs the wheel's requirements as it starts, so it is spared the large ones that it will not use.
_NEEDED_BY = {"torch": GPU_STAGE, "great-expectations": "validate"} | dict.fromkeys(
    ("duckdb", "flask", "openai", "tensorboard", "tiktoken")
)


def run_on_dataflow(job: Job, work: BeamJob, poll: Callable[[], None]) -> None:
    try:
        runner, result, link = _submit(job, work.stage, work.transform(Site(job.workspace, work.folder)), dry=False)
        try:
            _log.info("%s runs as a Dataflow job: %s", work.stage, link)
            state = _wait(result, poll)
        except (KeyboardInterrupt, LeaseLost):
            _log.info("cancelling the job")
            result.cancel()
            raise
        if state != PipelineState.DONE:
            cause = _cause(runner.dataflow_client, result.job_id()) if state == PipelineState.FAILED else None
            known = worker_error(cause or "") or OmnijarvisError(_gist(cause) if cause else "it gave no cause")
            raise type(known)(f"the Dataflow job of {work.stage} ended as {state}: {known} ({link})")
    except DataflowJobAlreadyExistsError:
        name = job_options(job, work.stage).view_as(GoogleCloudOptions).job_name
        raise OmnijarvisError(f"the Dataflow job {name} is still running: wait for it, or cancel it") from None
    except (GoogleAPIError, GoogleAuthError) as error:
        raise OmnijarvisError(f"Dataflow refuses the job of {work.stage}: {error}") from None


def describe_job(job: Job, stage: str) -> dict[str, Any]:
    """Return the job as Beam would submit it, but for its steps. This needs no credentials and reads no workspace."""
    _, result, _ = _submit(job, stage, beam.Impulse(), dry=True)
    described, options = result.job.proto, result.job.options.get_all_options()
    shown = ("project", "region", "max_num_workers", "machine_type", "disk_size_gb", "dataflow_service_options")
    return {
        "stage": stage,
        "name": described.name,
        "labels": dict(sorted(described.labels.items())),
        "staging_location": result.job.root_staging_location,
        "image": options["sdk_container_image"],
        "packages": [Path(path).name for path in options["extra_packages"] or ()],
        **{name: options[name] for name in shown},
    }


def _submit(job: Job, stage: str, transform: beam.PTransform, *, dry: bool) -> tuple[Any, Any, str]:
    options, runner = job_options(job, stage), DataflowRunner()
    cloud, setup = options.view_as(GoogleCloudOptions), options.view_as(SetupOptions)
    cloud.no_auth |= dry
    # Beam looks for credentials as it checks the options, even with --no_auth, unless it takes the run to be dry.
    options.view_as(TestOptions).dry_run = cloud.no_auth
    with tempfile.TemporaryDirectory() as scratch:
        if not options.view_as(WorkerOptions).sdk_container_image:
            wheel = write_wheel(Path(scratch), [name for name, user in _NEEDED_BY.items() if user != stage])
            setup.extra_packages = [*(setup.extra_packages or ()), str(wheel)]
        try:
            pipeline = beam.Pipeline(runner, options)
        except ValueError as error:
            raise UsageError(" ".join(str(error).split())) from None
        pipeline.options.view_as(TestOptions).dry_run = dry
        _ = pipeline | transform
        result: Any = pipeline.run()
    job_id = "" if dry else result.job_id()
    link = f"https://console.cloud.google.com/dataflow/jobs/{cloud.region}/{job_id}?project={cloud.project}"
    return runner, result, link


def _wait(result: Any, poll: Callable[[], None]) -> str:
    pause = _FIRST_POLL_S
    while not PipelineState.is_terminal(state := result.state):
        poll()
        time.sleep(pause)
        pause = min(1.3 * pause, _LONGEST_POLL_S)
    return state


def _cause(client: Any, job_id: str) -> str | None:
    """Return a failed job's most telling message. A worker's exception says more than the service's summary."""
    for _ in range(_MESSAGE_POLLS):
        texts, page = [], None
        while page != "":
            messages, page = client.list_messages(job_id, page_token=page, minimum_importance="JOB_MESSAGE_ERROR")
            texts += [message.message_text for message in messages]
        if texts:
            return max(texts, key=lambda text: (worker_error(text) is not None, "Traceback" in text))
        time.sleep(2)
    return None


def _gist(message: str) -> str:
    # The service may append its own stack.
    lines = message.partition("passed through:")[0].strip().splitlines()
    return (lines[-1] if "Traceback" in message and lines else " ".join(lines))[:1000]
