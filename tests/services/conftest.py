"""Real object stores on loopback. `make test-services` installs what these tests need, and runs them."""

import json
import os
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import requests
import s3fs
from azure.storage.blob import BlobServiceClient

from omnijarvis.workspace.stores import open_store
from tests.conftest import AZURE_ACCOUNT, free_ports

ROOT = Path(__file__).parents[2]
BUCKET = "corpus"
# Those of the `built` workspace.
AS_BUILT = ("--set=corpus.validation_share=0.3", "--set=corpus.samples_per_shard=5")


def program(name, tool="*"):
    """Find a program in `.tools`, or on the path unless one `tool` is named."""
    folders = [*map(str, ROOT.glob(f".tools/{tool}/bin")), os.environ["PATH"] if tool == "*" else ""]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: see docs/contributing.md")
    return found


@contextmanager
def serving(*command, log, **options):
    with open(log, "ab") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def once_up(action, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except Exception:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a server, and notes each request's first line."""

    daemon_threads, request_queue_size = True, 256

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Pipe)
        self.port, self.requests, self.url = port, [], f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


class _Pipe(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.port)) as server:
            threading.Thread(target=self.pass_on, args=(server, self.request, []), daemon=True).start()
            self.pass_on(self.request, server, self.server.requests)

    @staticmethod
    def pass_on(source, target, lines):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                lines += [line.decode() for line in re.findall(rb"^([A-Z]{3,6} /\S*) HTTP/1", data)]
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seaweedfs")
    keys = {"accessKey": os.environ["AWS_ACCESS_KEY_ID"], "secretKey": os.environ["AWS_SECRET_ACCESS_KEY"]}
    identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = [f"-{name}={port}" for name, port in ports.items()]
    flags += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-master.telemetry=false"]
    flags += ["-master.volumeSizeLimitMB=256", "-volume.max=64", "-master.peers=none", "-volume.minFreeSpace=0"]
    command = program("weed"), "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json", *flags
    with serving(*command, log=folder / "log", cwd=folder), Relay(ports["s3.port"]) as relay:
        once_up(lambda: socket.create_connection(("127.0.0.1", ports["s3.port"])).close())
        os.environ["AWS_ENDPOINT_URL"] = relay.url
        once_up(lambda: s3fs.S3FileSystem(skip_instance_cache=True).call_s3("create_bucket", Bucket=BUCKET))
        once_up(lambda: open_store(f"s3://{BUCKET}").write("ready", b"x" * 9000))
        relay.scheme = "s3"
        yield relay


@pytest.fixture(scope="session")
def gcs(tmp_path_factory):
    (port,) = free_ports(1)
    command = sys.executable, Path(__file__).with_name("gcs_server.py"), port, BUCKET
    folder = tmp_path_factory.mktemp("gcs")
    with serving(*command, log=folder / "log", cwd=folder), Relay(port) as relay:
        once_up(lambda: requests.get(f"http://127.0.0.1:{port}/", timeout=5))
        os.environ["STORAGE_EMULATOR_HOST"] = relay.url
        relay.scheme = "gs"
        yield relay


@pytest.fixture(scope="session")
def azure(tmp_path_factory):
    (port,), folder = free_ports(1), tmp_path_factory.mktemp("azurite")
    flags = ["--blobHost=127.0.0.1", f"--blobPort={port}", "--disableTelemetry", "--inMemoryPersistence"]
    command = program("azurite-blob"), *flags, "--skipApiVersionCheck", "--silent"
    environment = os.environ | {"AZURITE_ACCOUNTS": "madeup:bWFkZS11cA=="}
    with serving(*command, log=folder / "log", cwd=folder, env=environment), Relay(port) as relay:
        once_up(lambda: socket.create_connection(("127.0.0.1", port)).close())
        os.environ["AZURE_STORAGE_CONNECTION_STRING"] = account = AZURE_ACCOUNT.format(relay.url)
        BlobServiceClient.from_connection_string(account).create_container(BUCKET)
        relay.scheme = "az"
        yield relay


@pytest.fixture(autouse=True)
def _fresh_readers():
    """Commands run in this process keep their reader processes, which know only the servers of their day."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "omnijarvis.sources.reader" in child.cmdline():
                child.kill()
                child.wait()


@pytest.fixture(params=["s3", *(pytest.param(name, marks=pytest.mark.slow) for name in ("gcs", "azure"))])
def cloud(request):
    return request.getfixturevalue(request.param)


def new_prefix(cloud):
    return f"{cloud.scheme}://{BUCKET}/{uuid.uuid4().hex[:8]}/a b"


def upload(folder, cloud):
    store, files = open_store(new_prefix(cloud)), open_store(folder).files("")
    names = [name for name in files if not name.startswith(".")]
    list(store.map(lambda name: store.write(name, (folder / name).read_bytes()), names))
    return store.root


def shards_in(release):
    store = open_store(release)
    return {name: store.read(f"shards/{name}") for name in sorted(store.names("shards"))}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.services)
