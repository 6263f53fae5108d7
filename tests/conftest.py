import contextlib
import gc
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import weakref
from pathlib import Path
from typing import NamedTuple

import jinja2
import pytest
from hypothesis import settings

from omnijarvis.cli.main import invoke
from tests.made_up import chopping, vpt_name, write_recording
from tests.result_types import assert_declared

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test may reach beyond loopback, whatever the machine's own settings are.
VENDORS = ("OPENAI_", "AWS_", "AZURE_", "GOOGLE_", "CLOUDSDK_", "DASK_")
for name in [name for name in os.environ if name.startswith(VENDORS)]:
    del os.environ[name]
os.environ.update(GX_ANALYTICS_ENABLED="false", NO_GCE_CHECK="true", AWS_EC2_METADATA_DISABLED="true")
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1")
# Nothing listens on this port. Tests that start an object store put its address in its place.
NOWHERE = "127.0.0.1:9"
AZURE_ACCOUNT = "AccountName=madeup;AccountKey=bWFkZS11cA==;BlobEndpoint={}/madeup"
os.environ.update(
    AWS_ACCESS_KEY_ID="made-up-id",
    AWS_SECRET_ACCESS_KEY="made-up-secret",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_ENDPOINT_URL=f"http://{NOWHERE}",
    STORAGE_EMULATOR_HOST=f"http://{NOWHERE}",
    AZURE_STORAGE_CONNECTION_STRING=AZURE_ACCOUNT.format(f"http://{NOWHERE}"),
    GCE_METADATA_HOST=NOWHERE,
    GCE_METADATA_IP=NOWHERE,
    CLOUDSDK_CONFIG=os.devnull,
)
os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", "localhost", os.environ.get("no_proxy")]))

# With PyTorch and Beam loaded, each full collection takes a good part of a second.
gc.set_threshold(50_000, 20, 100)

# Hundreds of processes start, and each would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.register_profile("long", max_examples=30_000, deadline=None, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUICK = (
    "--set",
    "ingest.trunk_length=16",
    "--set",
    "corpus.window=2",
    "--set",
    "tokenizer.steps=3",
    "--set",
    "qa.pairs=0",
)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def attempt(*arguments):
    """Run the command in this process, which spares each test the imports."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = invoke([str(argument) for argument in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


def omnijarvis(*arguments):
    """Return the JSON of a command that must succeed, and whose JSON must be of its declared class."""
    outcome = attempt(*arguments, "--json")
    assert outcome.status == 0, outcome.err
    assert_declared(list(map(str, arguments)), outcome.json)
    return outcome.json


def start(*arguments, **options):
    """Run the command as a process group of its own."""
    command = [sys.executable, "-m", "omnijarvis.cli", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in sockets]
    for server in sockets:
        server.close()
    return ports


def recordings_of(workspace):
    return {
        recording["id"]: recording
        for recording in omnijarvis("status", "-w", workspace)["recordings"]
        if recording["state"] != "duplicate"
    }


def shards_of(release):
    return {path.name: path.read_bytes() for path in sorted(Path(release, "shards").iterdir())}


def samples_of(release, subset="interaction"):
    """As the plain webdataset library reads them."""
    import webdataset

    shards = sorted(map(str, Path(release, "shards").glob(f"{subset}-*")))
    return list(webdataset.WebDataset(shards, shardshuffle=False).decode("rgb8")) if shards else []


@pytest.fixture(scope="session", autouse=True)
def _without_needless_waiting():
    """Great Expectations compiles its templates again for each page, and no test can see an fsync."""
    usual, compiled = jinja2.Environment.compile, {}

    def compile_once(environment, source, name=None, filename=None, **options):
        if "great_expectations" not in (filename or ""):
            return usual(environment, source, name, filename, **options)
        if filename not in compiled:
            compiled[filename] = usual(environment, source, name, filename, **options)
        return compiled[filename]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Environment, "compile", compile_once)
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(scope="session", autouse=True)
def _without_needless_introspection():
    """For each step of each pipeline, Beam parses its options and inspects the same methods again."""
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.transforms import core

    usual_view, usual_arguments, inspected = PipelineOptions.view_as, core.get_function_args_defaults, {}
    views = weakref.WeakKeyDictionary()

    def view_once(options, kind):
        own = views.setdefault(options, {})
        return own.get(kind) or own.setdefault(kind, usual_view(options, kind))

    def inspect_once(method):
        if (function := getattr(method, "__func__", None)) is None:
            return usual_arguments(method)
        return inspected.get(function) or inspected.setdefault(function, usual_arguments(method))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PipelineOptions, "view_as", view_once)
        patch.setattr(core, "get_function_args_defaults", inspect_once)
        yield


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the real sample data is not part of the project, and is not at {DATA}")
    return DATA


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """Six recordings of 80 ticks, one a session. Tests must not change them."""
    folder = tmp_path_factory.mktemp("recordings")
    for number in range(6):
        write_recording(folder, vpt_name(number), chopping(80, ("oak", "birch", "spruce")[number % 3]), world=number)
    return folder


@pytest.fixture(scope="session")
def built(tmp_path_factory, recordings):
    workspace = tmp_path_factory.mktemp("built")
    flags = ("--set", "corpus.validation_share=0.3", "--set", "corpus.samples_per_shard=5", "--workers", 1)
    omnijarvis("run", recordings, "-w", workspace, *QUICK, *flags)
    return workspace


@pytest.fixture
def workspace(tmp_path, built):
    """A copy of a workspace that has published `recordings`: 5 trunks and 3 windows each."""
    return Path(shutil.copytree(built, tmp_path / "workspace", copy_function=shutil.copy))


@pytest.fixture(scope="session")
def framed(tmp_path_factory, built):
    """A release like that of `built`, with the subset `play` and 12 questions. Tests must not change it."""
    workspace = shutil.copytree(built, tmp_path_factory.mktemp("framed") / "w", copy_function=shutil.copy)
    flags = ("--set=corpus.frames=true", "--set=corpus.samples_per_shard=10", "--pairs=12", "--workers=1")
    return Path(omnijarvis("run", "-w", workspace, *flags)["release"])


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.fixture(scope="session")
def _trained(tmp_path_factory, built):
    workspace = Path(shutil.copytree(built, tmp_path_factory.mktemp("trained") / "w", copy_function=shutil.copy))
    omnijarvis("train", "policy", "-w", workspace, "--steps", 25, "--set", "policy.context_steps=2")
    return workspace


@pytest.fixture
def trained(tmp_path, _trained):
    """Like `workspace`, with a policy."""
    return Path(shutil.copytree(_trained, tmp_path / "trained", copy_function=shutil.copy))
