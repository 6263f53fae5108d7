"""Sources and workspaces in S3 (SeaweedFS), Google Cloud Storage (an emulator) and Azure (Azurite), and over HTTP."""

import gc
import hashlib
import json
import os
import re
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gcsfs.core import GCSFileSystem

from omnijarvis import api
from omnijarvis.schemas.errors import OmnijarvisError
from omnijarvis.schemas.trunks import Span
from omnijarvis.workspace import layout
from omnijarvis.workspace.stores import leases, open_store
from tests.conftest import QUICK, attempt, free_ports, omnijarvis, recordings_of, start, wait_for
from tests.file_server import FileServer
from tests.llm_server import LlmServer
from tests.made_up import chopping, number_on, vpt_name, write_recording
from tests.services.conftest import AS_BUILT, BUCKET, new_prefix, once_up, serving, shards_in, upload


def test_a_run_in_a_bucket_equals_a_local_one_and_then_only_lists(cloud, recordings, built, source, tmp_path):
    workspace, bucket_source = new_prefix(cloud), upload(recordings, cloud)
    plan = omnijarvis("plan", f"{bucket_source}/", "-w", workspace)
    assert plan["new_recordings"] == 6
    assert plan["hours"] == pytest.approx(6 * 80 / 72_000, rel=0.15)
    assert plan["download_bytes"] == sum(path.stat().st_size for path in recordings.iterdir())
    assert open_store(workspace).files("") == {}

    release = omnijarvis("run", bucket_source, "-w", workspace, *QUICK, *AS_BUILT, "--workers", 1)["release"]
    assert release.startswith(f"{workspace}/releases/")
    assert shards_in(release) == shards_in(omnijarvis("status", "-w", built)["release"])
    omnijarvis("show", vpt_name(0), "-w", workspace, "--frames", tmp_path / "frames.npy")
    assert [number_on(frame) for frame in np.load(tmp_path / "frames.npy")] == list(range(80))

    def opened(*command):
        cloud.requests.clear()
        result = omnijarvis(*command, "-w", workspace)
        paths = [line.replace("%2F", "/").partition("?")[0] for line in cloud.requests]
        return result, [path for path in paths if re.search(r"/(trunks|tokens|texts|shards)/.*\.", path)]

    def asked_of_the_workspace():
        """Leases are renewed as time passes. To stat a file, gcsfs races two requests and cancels the slower."""
        uneven = re.compile(r"\.leases|maxResults=1$|^GET /storage/v1/b/\w+/o/[^?]*$")
        return sum(not uneven.search(line) for line in cloud.requests)

    result, files = opened("run")
    assert sum(stage["done"] for stage in result["stages"].values()) == 0
    assert files == []
    assert not [line for line in cloud.requests if re.search(r"\d\.(mp4|jsonl)", line)]
    idle = asked_of_the_workspace()

    store = open_store(bucket_source)
    for path in write_recording(source, vpt_name(9), chopping(16)).parent.iterdir():
        store.write(f"10.0/{path.name}", path.read_bytes())
    result, _ = opened("run")
    assert [result["stages"][stage]["done"] for stage in ("ingest", "tokenize", "annotate")] == [1, 1, 1]
    videos = [line for line in cloud.requests if ".mp4" in line and "reports" not in line]
    assert {vpt_name(9) in line for line in videos} == {True}
    assert omnijarvis("show", vpt_name(9), "-w", workspace)["version"] == "10.0"
    assert opened("plan")[0]["up_to_date"]
    assert opened("run")[1] == []
    assert asked_of_the_workspace() == idle

    assert omnijarvis("prune", "-w", workspace, "--keep", 1, "--yes")["bytes"] > 0
    assert open_store(release).files("") == {}
    assert omnijarvis("plan", "-w", workspace)["up_to_date"]
    local = omnijarvis("run", recordings, "-w", tmp_path / "w", *QUICK, "--tokenizer", result["release"])
    assert local["stages"]["train_tokenizer"]["done"] == 0


def test_what_a_prefix_a_video_and_an_index_stand_for(cloud, source, tmp_path):
    video = write_recording(source, "in/ü #1+%20?", chopping(20))
    for name in ("inner/x.mp4", "in/.hidden/y.mp4", "in/lonely.mp4", "in/empty.mp4", "in/empty.jsonl"):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).touch()
    (source / "index.json").write_text(json.dumps({"basedir": "in", "relpaths": [video.name, "gone"]}))
    root = upload(source, cloud)
    for number, (name, expected) in enumerate(
        [
            ("in", {"ü #1+%20?": None, "lonely": "missing_file", "empty": "empty_file"}),
            (f"in/{video.name}", {"ü #1+%20?": None}),
            ("index.json", {"ü #1+%20?": None, "gone": "missing_file"}),
        ]
    ):
        omnijarvis("ingest", f"{root}/{name}", "-w", tmp_path / str(number), "--workers", 1)
        assert {id_: recording["fault"] for id_, recording in recordings_of(tmp_path / str(number)).items()} == expected


def test_mistakes_name_the_location(cloud, recordings, tmp_path):
    for arguments, words in [
        (("ingest", recordings, "-w", f"{cloud.scheme}://no-such-bucket/w"), "no-such-bucket does not exist"),
        (("ingest", f"{cloud.scheme}://{BUCKET}/nothing", "-w", tmp_path), "nothing does not exist"),
        (("status", "-w", new_prefix(cloud)), "is not a workspace"),
    ]:
        outcome = attempt(*arguments)
        assert outcome.status == 2, outcome.err
        assert words in outcome.err


def test_a_wrong_key_and_a_server_that_is_down_get_one_line(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-and-wrong")
    refused = attempt("status", "-w", new_prefix(s3))
    assert refused.status == 1
    assert "access denied" in refused.err
    assert "made-up" not in refused.err
    with FileServer() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    down = attempt("status", "-w", new_prefix(s3))
    assert down.status == 1
    assert down.err.count("\n") == 1
    assert "workspace.json" in down.err


def test_a_large_file_and_many_files(s3):
    store, data = open_store(new_prefix(s3)), os.urandom(1 << 20) * 160
    store.write("large", data)
    store.copy("large", "copy")
    with store.open("copy") as file:
        assert file.read() == data
    with pytest.raises(OmnijarvisError, match="cut short"):
        store.read("copy", Span(len(data) + 5, 10))
    list(store.map(lambda number: store.write(f"many/{number}", b""), range(1010)))
    assert store.names("many") == set(map(str, range(1010)))
    store.clear("many")
    assert store.files("").keys() == {"large", "copy"}


def test_a_budget_costs_few_writes_and_the_cache_works(cloud, workspace):
    bucket = upload(workspace, cloud)
    with LlmServer() as server:
        model = ("--llm-model", "gpt-6-luna", "--llm-base-url", server.url, "--budget-usd", 20)
        cloud.requests.clear()
        assert omnijarvis("annotate", "-w", bucket, *model)["llm_requests"] == 25
        assert len([line for line in cloud.requests if "ledger" in line]) < 10
        assert omnijarvis("annotate", "-w", bucket, "--set", "llm.on_fault=drop")["done"] == 6
        assert len(server.requests) == 25


def test_runs_that_race_to_publish_leave_a_whole_release(cloud, workspace):
    omnijarvis("pack", "-w", workspace, "--set", "corpus.samples_per_shard=2")
    omnijarvis("validate", "-w", workspace)
    bucket = upload(workspace, cloud)
    runs = [start("publish", "-w", bucket, "--json") for _ in range(3)]
    results = [json.loads(run.communicate()[0]) for run in runs]
    assert sum(result.get("done", 0) for result in results) == 1
    assert all("release" in result or "is busy" in result["error"] for result in results)
    release = open_store(omnijarvis("status", "-w", bucket)["release"])
    sums = [line.split() for line in release.read("SHA256SUMS").decode().splitlines()]
    assert all(hashlib.sha256(release.read(path)).hexdigest() == sha256 for sha256, path in sums)
    assert sum(shard["samples"] for shard in json.loads(release.read("manifest.json"))["shards"]) == 18


def test_a_killed_run_does_not_keep_its_lease(s3, workspace):
    bucket = upload(workspace, s3)
    with FileServer() as server:
        server.faults["play.jsonl"] = ["silence"]
        first = start("ingest", f"{server.url}/play.mp4", "-w", bucket)
        wait_for(lambda: server.requests)
        assert "is busy" in attempt("ingest", "-w", bucket).err
        assert "is busy" in attempt("prune", "-w", bucket, "--yes").err
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()
        assert omnijarvis("ingest", "-w", bucket)["reused"] == 6


def test_a_lease_has_one_holder_and_that_of_a_lost_machine_expires(cloud, monkeypatch):
    monkeypatch.setattr(leases, "_EXPIRY_S", 2)
    store, inside, crowds = open_store(new_prefix(cloud)), [], []
    store.write(".leases/pack/lost.json", b'{"machine": "elsewhere", "process": 1, "began": 0, "beat": 7}')

    def hold(number):
        with store.lease("pack"):
            inside.append(number)
            time.sleep(0.1)
            crowds.append(len(inside))
            inside.remove(number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4)))
    assert crowds == [1] * 4
    assert store.files("") == {}


def test_a_run_that_saw_an_older_state_gives_way_to_the_holder(s3):
    store = open_store(new_prefix(s3))
    late = leases._Holder(store, ".leases/pack")
    with store.lease("pack"):
        assert not leases._take(late, {".leases/pack/long gone.json": None})
        assert len(store.files(".leases/pack")) == 1


def test_a_run_whose_lease_was_taken_over_stops_and_leaves_the_catalog(s3, workspace, source, monkeypatch):
    monkeypatch.setattr(leases, "_RENEW_S", 0.05)
    store = open_store(upload(workspace, s3))
    video = write_recording(source, "new", chopping(20))
    with FileServer() as server, ThreadPoolExecutor(1) as pool:
        server.files |= {path.name: path.read_bytes() for path in source.iterdir()}
        server.faults[video.name] = ["silence"]
        paused = pool.submit(attempt, "ingest", f"{server.url}/{video.name}", "-w", store.root)
        wait_for(lambda: server.requests[video.name])
        catalog = store.read(layout.CATALOG)
        store.write(".leases/ingest/rival.json", b'{"machine": "elsewhere", "process": 1, "began": 0, "beat": 7}')
        time.sleep(1)
        server.closing.set()
        assert paused.result().status == 1
        assert "was lost" in paused.result().err
    assert store.read(layout.CATALOG) == catalog


def test_a_release_in_a_bucket_is_not_pruned_while_it_is_read(cloud, workspace):
    old = Path(omnijarvis("status", "-w", workspace)["release"]).name
    omnijarvis("run", "-w", workspace, "--set=corpus.samples_per_shard=99")
    root = upload(workspace, cloud)
    dataset = api.ReleaseDataset(f"{root}/releases/{old}")
    assert omnijarvis("prune", "-w", root, "--keep", 1, "--yes")["in_use"] == [old]
    assert dataset[0]["instruction"]
    del dataset
    gc.collect()
    omnijarvis("prune", "-w", root, "--keep", 1, "--yes")
    assert open_store(f"{root}/releases/{old}").files("") == {}


def test_publishing_needs_no_checksum_from_a_listing(gcs, workspace, monkeypatch):
    """Under a customer-managed key, a listing has neither a CRC nor an MD5."""
    usual = GCSFileSystem._process_object

    def without_checksums(file_system, bucket, fields):
        return usual(file_system, bucket, {name: fields[name] for name in fields.keys() - {"crc32c", "md5Hash"}})

    monkeypatch.setattr(GCSFileSystem, "_process_object", without_checksums)
    root = upload(workspace, gcs)
    assert omnijarvis("run", "-w", root, "--set=corpus.samples_per_shard=99")["stages"]["publish"]["done"] == 1


def test_a_workspace_inside_its_source_in_a_bucket_is_not_ingested(s3, workspace, source):
    write_recording(source, "play", chopping(20))
    shutil.copytree(workspace, source / "workspace")
    for ending in (".mp4", ".jsonl"):
        (source / "workspace/episodes").mkdir(exist_ok=True)
        shutil.copy(source / f"play{ending}", source / f"workspace/episodes/clip{ending}")
    root = upload(source, s3)
    assert omnijarvis("plan", root, "-w", f"{root}/workspace")["listed"] == 6 + 1


def test_a_policy_trains_in_a_bucket_with_loader_workers_and_plays_there(cloud, workspace):
    root, flags = upload(workspace, cloud), ("--steps", 3, "--workers", 2, "--set=training.checkpoint_minutes=0")
    result = omnijarvis("train", "policy", "-w", root, *flags)
    assert result["policy"] == omnijarvis("train", "policy", "-w", workspace, "--steps", 3)["policy"]
    assert not [name for name in open_store(root).files("training") if "step-" in name]
    episode = omnijarvis("play", "Go.", "-w", root, "--steps", 2)["episode"]
    assert open_store(root).exists(f"episodes/videos/{episode}.mp4")


def test_a_write_if_absent_leaves_a_file_that_exists(cloud):
    store = open_store(new_prefix(cloud))
    store.write("claim", b"first", only_if_absent=True)
    with pytest.raises(OSError, match="claim"):
        store.write("claim", b"second", only_if_absent=True)
    assert store.read("claim") == b"first"


def test_a_write_that_is_interrupted_leaves_no_file(cloud):
    def write_half():
        with store.create("half") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    store = open_store(new_prefix(cloud))
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert store.files("") == {}


def test_a_release_on_a_web_server_is_read_and_checked_but_not_written(built, tmp_path):
    release = omnijarvis("status", "-w", built)["release"]
    (port,) = free_ports(1)
    code = "import sys; from aiohttp import web; routes = [web.static('/corpus', sys.argv[1], show_index=True)]; "
    code += f"app = web.Application(); app.add_routes(routes); web.run_app(app, host='127.0.0.1', port={port})"
    url = f"http://127.0.0.1:{port}/corpus"
    with serving(sys.executable, "-c", code, release, log=tmp_path / "log"):
        once_up(lambda: socket.create_connection(("127.0.0.1", port)).close())
        remote, local = api.ReleaseDataset(url), api.ReleaseDataset(release)
        assert len(remote) == len(local)
        assert remote[3]["key"] == local[3]["key"]
        assert remote[3]["observations"].equal(local[3]["observations"])
        assert api.load_tokenizer(url).id == api.load_tokenizer(release).id
        assert omnijarvis("validate", "--release", url)["passed"]
        refused = attempt("demo", "-w", url)
        assert refused.status == 2
        assert "can only be read" in refused.err
    assert attempt("validate", "--release", url).status == 1
