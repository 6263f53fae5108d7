"""Recordings come from the Hugging Face Hub, pinned to a commit, with the user's token and within its rate limits."""

import pytest

from omnijarvis.sources.reader import supervisor
from tests.conftest import attempt, omnijarvis, recordings_of, samples_of
from tests.hub_server import REPOSITORY, TOKEN, HubServer
from tests.made_up import vpt_name
from tests.sources.helpers import ingest, release_of

SOURCE = f"hf://datasets/{REPOSITORY}/raw play"


def files_of(recordings, *numbers):
    folders = {".mp4": "videos", ".jsonl": "jsonl"}
    paths = (recordings / f"{vpt_name(number)}{ending}" for number in numbers for ending in folders)
    return {f"raw play/{folders[path.suffix]}/{path.name}": path.read_bytes() for path in paths} | {"README.md": b"#"}


@pytest.fixture
def hub(monkeypatch, recordings, tmp_path):
    with HubServer() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        # A reader that an earlier test has started has that test's environment.
        monkeypatch.setattr(supervisor, "_idle_readers", readers := [])
        server.commit(files_of(recordings, 0, 1))
        yield server
    for reader in readers:
        reader.process.kill()
        reader.process.wait()


def test_the_hubs_own_client_lists_and_reads_the_test_server(hub):
    from huggingface_hub import HfApi, constants

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        api = HfApi(endpoint=hub.url, token=TOKEN)
        assert api.dataset_info(REPOSITORY, revision="main").sha == hub.main
        assert api.list_repo_files(REPOSITORY, repo_type="dataset") == sorted(hub.commits[hub.main])


def test_a_private_dataset_runs_to_a_release_and_the_token_goes_nowhere_else(hub, tmp_path, built):
    plan = omnijarvis("plan", SOURCE, "-w", tmp_path / "w")
    assert plan["download_bytes"] == sum(map(len, hub.commits[hub.main].values())) - 1
    assert hub.downloads() == []
    assert len(samples_of(release_of(tmp_path / "w", built, SOURCE))) == 6
    assert len(hub.downloads()) == 4
    assert hub.storage.authorizations == {None}
    assert not any(TOKEN.encode() in path.read_bytes() for path in (tmp_path / "w").rglob("*") if path.is_file())


def test_it_stays_at_its_commit_until_it_is_named_again(hub, recordings, tmp_path):
    first, workspace = hub.main, tmp_path / "w"
    ingest(workspace, SOURCE)
    assert omnijarvis("status", "-w", workspace)["sources"] == [f"hf://datasets/{REPOSITORY}@{first}/raw play"]
    second = hub.commit(files_of(recordings, 0, 1, 2))
    hub.requests.clear()
    assert ingest(workspace)["ingested"] == 2
    result = ingest(workspace, SOURCE)
    assert (result["ingested"], result["done"], result["duplicates"]) == (3, 1, 0)
    assert hub.downloads() == [f"{vpt_name(2)}.jsonl", f"{vpt_name(2)}.mp4"]
    assert omnijarvis("status", "-w", workspace)["sources"] == [f"hf://datasets/{REPOSITORY}@{second}/raw play"]
    assert ingest(tmp_path / "older", f"hf://datasets/{REPOSITORY}@{first}")["ingested"] == 2


def test_it_is_removed_by_the_name_that_it_was_given(hub, recordings, tmp_path):
    ingest(tmp_path / "w", SOURCE, recordings / f"{vpt_name(5)}.mp4")
    ingest(tmp_path / "w", "--remove", SOURCE)
    assert list(recordings_of(tmp_path / "w")) == [vpt_name(5)]


def test_a_rate_limit_is_waited_out_and_is_no_failed_attempt(hub, tmp_path):
    hub.limited += ["/revision/main", f"{vpt_name(0)}.mp4"]
    assert ingest(tmp_path / "w", SOURCE, "--set=ingest.attempts=1")["ingested"] == 2
    for ending in ("/revision/main", f"{vpt_name(0)}.mp4"):
        refused, again = (time for path, time in hub.requests if path.endswith(ending))
        assert again - refused >= 1


@pytest.mark.parametrize(
    ("source", "token", "cause"),
    [
        (SOURCE, "hf_another", "set HF_TOKEN"),
        (SOURCE, "hf_an\x07other", "a character that no token has"),
        (f"hf://datasets/{REPOSITORY}@v2", TOKEN, "HTTP 404"),
        (f"hf://datasets/{REPOSITORY}/nothing", TOKEN, "HTTP 404"),
        (f"hf://{REPOSITORY}", TOKEN, "hf://datasets/OWNER/NAME"),
    ],
)
def test_a_source_that_cannot_be_listed_is_refused_with_the_cause(hub, monkeypatch, tmp_path, source, token, cause):
    monkeypatch.setenv("HF_TOKEN", token)
    outcome = attempt("ingest", source, "-w", tmp_path / "w")
    assert outcome.status == 2
    assert cause in outcome.err
    assert "hf_" not in outcome.err
    assert not (tmp_path / "w").exists()


def test_with_logs_alone_no_video_is_downloaded_and_fetch_tells_their_exact_size(hub, tmp_path):
    assert ingest(tmp_path / "w", SOURCE, "--set=ingest.logs_alone=true")["waiting"] == 2
    assert all(name.endswith(".jsonl") for name in hub.downloads())
    size = sum(len(data) for path, data in hub.commits[hub.main].items() if vpt_name(1) in path)
    told = omnijarvis("fetch", "-w", tmp_path / "w", "--where", f"recording = '{vpt_name(1)}'", "--workers=1")
    assert (told["recordings"], told["download_bytes"]) == ([vpt_name(1)], size)
