"""Submissions through Beam's own client, to a loopback endpoint and the GCS emulator."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib import metadata

import pytest

from omnijarvis.pipelines.stages import validate
from omnijarvis.pipelines.stages.tokenize import tokenize
from omnijarvis.schemas.errors import UsageError
from omnijarvis.schemas.settings import Settings
from omnijarvis.workspace.job import Job, Runner
from omnijarvis.workspace.stores import open_store
from tests.conftest import QUICK, attempt, omnijarvis, start, wait_for
from tests.llm_server import LlmServer
from tests.services.conftest import AS_BUILT, BUCKET, ROOT, new_prefix, shards_in, upload
from tests.services.dataflow_server import DataflowServer

FLAGS = ("--runner", "dataflow", "--project", "my-project", "--region", "europe-west4", "--bucket", BUCKET)
STAGES = ["ingest", "tokenize", "annotate", "qa", "pack", "validate"]
STEPS = {
    "ingest": ["ReadRecordings", "CutIntoTrunks", "CountFaults", "GroupByLog/GroupByKey", "CompareCopies"],
    "tokenize": ["ReadRecordings", "EncodeTrunks"],
    "annotate": ["ReadRecordings", "WriteTexts"],
    "qa": ["ReadBlocks", "WriteBlocks"],
    "pack": ["GroupByKeyRange/GroupByKey", "PlanShards", "DraftSamples", "GroupByShard/GroupByKey", "WriteShards"],
    "validate": ["MeasureSamples", "ExpectOnPartitions", "ExpectAcrossRecordings", "CombineFindings", "Judge"],
}
KEY = "sk-made-up-0123456789"


@pytest.fixture
def service(gcs, tmp_path):
    with DataflowServer(tmp_path) as server:
        server.flags = (*FLAGS, "--json", "--", f"--dataflow_endpoint={server.url}", "--no_auth")
        yield server


@pytest.fixture
def repack(gcs, workspace, service):
    """A command with one job to submit."""
    return ("pack", "-w", upload(workspace, gcs), "--set=corpus.samples_per_shard=99", *service.flags)


def test_each_stage_is_a_job_that_runs_from_the_staged_wheel(
    gcs, service, recordings, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(validate, "PARTITION_ROWS", 20)
    flags = (*QUICK, *AS_BUILT, "--pairs=20", "--run-id", "Night 1", "--workers", 40)
    outcome = attempt("run", upload(recordings, gcs), "-w", new_prefix(gcs), *flags, *service.flags)
    assert outcome.status == 0, outcome.err
    assert shards_in(outcome.json["release"]) == shards_in(omnijarvis("run", "-w", workspace, "--pairs=20")["release"])
    assert [job["labels"]["stage"] for job in service.jobs] == STAGES
    for stage, job in zip(STAGES, service.jobs, strict=True):
        assert re.fullmatch(f"omnijarvis-{stage}-[0-9a-f]+", job["name"])
        assert job["path"].startswith("/v1b3/projects/my-project/locations/europe-west4/jobs")
        assert job["labels"].items() >= {"app": "omnijarvis", "run": "night-1"}.items()
        assert job["environment"]["workerPools"][0]["autoscalingSettings"]["maxNumWorkers"] == 40
        assert f"/dataflow/jobs/europe-west4/{job['id']}?project=my-project" in outcome.err
        (wheel,) = metadata.distributions(path=[str(tmp_path / job["id"] / "site")])
        assert f"apache-beam=={metadata.version('apache-beam')}" in wheel.requires
        assert any(requirement.startswith("torch==") for requirement in wheel.requires) == (stage == "tokenize")
        assert {f"{stage.title()}/{step}" for step in [*STEPS[stage], "RecordDamage"]} <= set(
            service.seen[stage]["steps"]
        )
    counts, packed = {stage: seen["counts"] for stage, seen in service.seen.items()}, outcome.json["stages"]["pack"]
    assert counts["ingest"] == {"recordings": 6, "trunks": 30, "ticks": 480, "duplicates": 0}
    assert counts["tokenize"] == {"recordings": 6, "trunks": 30}
    assert counts["annotate"] == {"recordings": 6, "windows": 18}
    assert counts["pack"].items() >= {"samples": 38, "shards": packed["done"], "bytes": packed["bytes"]}.items()
    assert counts["validate"].items() >= {"samples": 38, "shards": packed["done"], "partitions": 2}.items()


def test_the_key_comes_from_secret_manager_and_goes_to_the_model_alone(gcs, service, workspace, monkeypatch):
    monkeypatch.setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER", service.url)
    service.secrets["/v1/projects/p/secrets/llm/versions/latest:access"] = f"{KEY}\n"
    bucket = upload(workspace, gcs)
    with LlmServer() as server:
        model = ("annotate", "-w", bucket, "--llm-model", "gpt-6-luna", "--llm-base-url", server.url)
        missing = attempt(*model, "--set=llm.api_key_secret=projects/p/secrets/other")
        assert missing.status == 1
        assert "cannot read the secret projects/p/secrets/other" in missing.err
        outcome = attempt(*model, "--set=llm.api_key_secret=projects/p/secrets/llm", *service.flags)
    assert outcome.json["llm_requests"] == 25
    assert server.keys == {f"Bearer {KEY}"}
    assert len(service.jobs) == 2
    assert KEY not in json.dumps(service.jobs) + outcome.out + outcome.err
    for store in map(open_store, (bucket, f"gs://{BUCKET}/dataflow")):
        assert not any(store.map(lambda name, store=store: KEY.encode() in store.read(name), store.files("")))


def test_a_worker_that_cannot_use_its_gpu_fails_and_does_not_bill_it_for_nothing(workspace):
    import torch

    if torch.cuda.is_available():
        pytest.skip("this machine has a GPU")
    shutil.rmtree(workspace / "tokens")
    store = open_store(workspace)
    with pytest.raises(UsageError, match="no GPU that PyTorch"):
        tokenize(Job(store, Settings(), Runner(workers=1, gpu="nvidia-l4")))


def test_a_workers_error_comes_back_with_the_link(repack):
    store = open_store(repack[2])
    texts = f"texts/{min(store.files('texts'))}"
    store.write(texts, json.dumps({"format": 99}).encode())
    outcome = attempt(*repack)
    assert outcome.status == 1
    assert re.search(r"pack ended as FAILED: gs://.*/texts/.*format 99.*console\.cloud", outcome.json["error"])


@pytest.mark.slow
def test_a_file_that_a_worker_finds_damaged_is_made_again(repack, service):
    store = open_store(repack[2])
    texts = f"texts/{min(store.files('texts'))}"
    whole = store.read(texts)
    store.write(texts, b"damaged")
    assert attempt(*repack).status == 0
    assert [job["labels"]["stage"] for job in service.jobs] == ["pack", "annotate", "pack"]
    assert store.read(texts) == whole


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (("JOB_STATE_FAILED", ["Workflow failed.\nQuota CPUS exceeded."]), "Quota CPUS exceeded"),
        slow(("JOB_STATE_FAILED", ["Workflow failed.", "Traceback\n  File x\nMemoryError"]), "FAILED: MemoryError"),
        slow(("JOB_STATE_FAILED", ["Traceback\nMemoryError\npassed through:\n==>\n  a.cc:1"]), "FAILED: MemoryError"),
        slow(("JOB_STATE_CANCELLED", []), "ended as CANCELLED"),
        slow(("JOB_STATE_DONE", []), "ended with 0 of"),
        slow(403, "the API is off"),
    ],
)
def test_a_job_that_fails_is_reported_with_its_cause(repack, service, outcome, words):
    service.outcome = outcome
    failed = attempt(*repack)
    assert failed.status == 1, failed.err
    assert words in failed.json["error"]


@pytest.mark.slow
def test_a_stopped_command_cancels_its_job_and_a_killed_one_is_not_doubled(repack, service):
    service.outcome = ("JOB_STATE_RUNNING", [])
    for blow in (signal.SIGTERM, signal.SIGKILL):
        run = start(*repack)
        wait_for(lambda run=run: "console.cloud" in run.stderr.readline())
        # Airflow sends its signal twice.
        while run.poll() is None:
            run.send_signal(blow)
            time.sleep(0.002)
        run.communicate()
    # The client sends a state by its number.
    assert [job["currentState"] for job in service.jobs] == [5, "JOB_STATE_RUNNING"]
    assert "is still running" in attempt(*repack).err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("vpt:10.x", "-w", "local", *FLAGS), "the workspace must be gs://"),
        (("/data", "-w", "gs://b/w", *FLAGS), "cannot read /data"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS[:4]), "needs --region, --bucket"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--region", "europe-west4-a"), "--region takes"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--bucket", "s3://b"), "--bucket must"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--gpu", "nvidia-l4"), "--gpu needs --image"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--bucket", "My_Bucket"), "--bucket must"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--image", "r/omnijarvis:1.0.0-py3.9-beam2.78.0"), "Python 3.9"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--image", "r/omnijarvis:beam2.50.0"), "Beam 2.50.0"),
        (("vpt:10.x", "-w", "gs://b/w", *FLAGS, "--image", "r/omnijarvis:0.0.1-py3"), "omnijarvis 0.0.1"),
    ],
)
def test_what_would_fail_late_is_refused_first(gcs, arguments, words):
    gcs.requests.clear()
    outcome = attempt("run", *arguments)
    assert outcome.status == 2, outcome.err
    assert words in outcome.err
    assert gcs.requests == []


def test_a_dry_run_shows_the_jobs_and_asks_nobody(gcs):
    gcs.requests.clear()
    jobs = omnijarvis("run", "vpt:10.x", "-w", "gs://b/w", *FLAGS, "--dry-run")["jobs"]
    assert [(job["stage"], job["project"], len(job["packages"])) for job in jobs] == [
        (stage, "my-project", 1) for stage in STAGES
    ]
    image = subprocess.check_output(["make", "-s", "image-name", f"BIN={sys.prefix}/bin"], cwd=ROOT, text=True).strip()
    jobs = omnijarvis("run", "-w", "gs://b/w", *FLAGS, "--dry-run", "--image", image, "--gpu", "nvidia-l4")["jobs"]
    assert {job["stage"]: job["dataflow_service_options"] for job in jobs if job["dataflow_service_options"]} == {
        "tokenize": ["worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver:latest"]
    }
    assert {job["disk_size_gb"] for job in jobs} == {60}
    shown = attempt("tokenize", "-w", "gs://b/w", *FLAGS, "--dry-run", "--image", image, "--gpu", "nvidia-tesla-t4")
    assert image in shown.out
    assert "type:nvidia-tesla-t4" in shown.out
    assert ".whl" not in shown.out
    assert gcs.requests == []
