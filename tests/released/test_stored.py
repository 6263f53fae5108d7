"""What a released version stored opens whole. docs/contributing.md says what to do when one of these fails."""

import shutil
from pathlib import Path

import pytest

from omnijarvis import api
from omnijarvis.cli.browser.corpus import CurrentCorpus
from omnijarvis.cli.browser.server import create_app
from omnijarvis.workspace.stores import open_store
from tests.conftest import attempt, omnijarvis, samples_of
from tests.made_up import number_on, vpt_name
from tests.released import surface
from tests.released.conftest import VERSIONS
from tests.released.scene import PRETRAINED, UNFINISHED, hub_at


def contents(release, *more):
    """Texts by rule are left out, as a better writer may change them."""
    steps = ("first_tick", "last_tick", "caption", "thought", "events", *more)
    return {
        sample["__key__"]: (
            sample["json"]["instruction"],
            [[step[name] for name in steps] for step in sample["json"]["steps"]],
        )
        for sample in samples_of(release)
    }


def counted_once(*more):
    """Return the contents of the released corpus, without the play that 1.0.0 let in a second time."""
    names = {sample["__key__"]: sample["json"]["recording"] for sample in samples_of("release")}
    return {key: value for key, value in contents("release", *more).items() if names[key] not in copies()}


def copies():
    """Return the recordings whose files are, to the byte, those of another. Only the first of them counts now."""
    firsts = {}
    for log in sorted(Path("unfinished/recordings/10.0").glob("*.jsonl")):
        firsts.setdefault((log.read_bytes(), log.with_suffix(".mp4").read_bytes()), log.stem)
    return {vpt_name(number) for number in range(4)} - set(firsts.values())


def test_a_workspace_tells_what_it_told(expected):
    was, now = expected["outputs"]["status"], omnijarvis("status", "-w", "workspace")
    for name in ("tokenizer", "policy", "ingested", "quarantined", "duplicates", "trunks", "hours"):
        assert now[name] == was[name]
    assert [[recording[name] for name in ("id", "state", "split")] for recording in now["recordings"]] == [
        [recording[name] for name in ("id", "state", "split")] for recording in was["recordings"]
    ]
    assert Path(now["release"]).name == Path(was["release"]).name
    shown = expected["outputs"][f"show {vpt_name(0)}"]["trunks"]
    for old, trunk in zip(shown, api.read_trunks("workspace", vpt_name(0)), strict=True):
        assert {name: trunk[name] for name in old} == old
        assert list(map(number_on, trunk["frames"])) == old["ticks"]


def test_a_workspace_goes_on_without_its_recordings_and_without_a_request(expected, server):
    shutil.rmtree("workspace/recordings")
    result = omnijarvis("run", "-w", "workspace")
    assert result["stages"]["train_tokenizer"]["done"] == 0
    assert contents(result["release"], "behavior") == counted_once("behavior")
    assert server.requests == []
    assert omnijarvis("eval", "suite.toml", "-w", "workspace")["overall"]["episodes"] == 1


def test_an_llm_cache_alone_spares_every_request(expected, server):
    shutil.copytree("workspace/llm/replies", "new/llm/replies")
    flags = ("--config=settings.toml", "--llm-base-url", server.url, "--tokenizer=release")
    result = omnijarvis("run", "workspace/recordings", "-w", "new", *flags)
    assert contents(result["release"]) == counted_once()
    assert server.requests == []
    # Each recording of birch logs has two windows that needed a repair.
    assert result["stages"]["annotate"]["texts"]["repaired"] == 2 * len({vpt_name(1), vpt_name(3)} - copies())
    assert result["stages"]["qa"]["writers"]["made-up"] == 4


def test_a_workspace_is_cut_again_and_goes_on_without_a_request(expected, server):
    for broken in Path("workspace/recordings").glob("cut short.*"):
        broken.unlink()
    planned = omnijarvis("plan", "-w", "workspace")
    assert planned["llm_requests"] == 0
    assert planned["selected"] == 4
    assert contents(omnijarvis("run", "-w", "workspace")["release"], "behavior") == counted_once("behavior")
    assert server.requests == []
    for number in range(4):
        assert omnijarvis("show", vpt_name(number), "-w", "workspace")["lines"] == 48


@pytest.mark.services
@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_workspace_of_quests_goes_on_with_its_tokens_and_without_a_request(expected, server):
    old = expected["quests"]
    before = Path("quests/releases", old["release"])
    stored = contents(before, "behavior", "done")
    assert api.load_tokenizer(before).trunk_length == 64
    shutil.rmtree("quests/tokens")
    assert contents(omnijarvis("run", "-w", "quests")["release"], "behavior", "done") == stored != {}
    assert server.requests == []
    again = omnijarvis("train", "policy", "-w", "quests", "--release", before, "--start-from", old["policy"])
    assert again["loss_first"] == pytest.approx(old["loss_last"], abs=1e-3)


def test_a_workspace_can_be_packed_as_it_is(expected, server):
    assert omnijarvis("pack", "-w", "workspace")["samples"] == len(contents("release"))
    assert server.requests == []


def test_a_release_passes_the_gate_but_for_its_copies_and_loads(expected):
    failures = attempt("validate", "--release", "release", "--json").json["failures"]
    assert [check["id"] for check in failures] == (["duplicate"] if copies() else [])
    for subset in ("interaction", "qa", "decision"):
        samples = {sample["__key__"]: sample["json"] for sample in samples_of("release", subset)}
        items = [item for split in ("train", "validation") for item in api.ReleaseDataset("release", subset, split)]
        assert {item["key"]: {name: item[name] for name in samples[item["key"]]} for item in items} == samples != {}


@pytest.mark.usefixtures("server")
def test_a_tokenizer_and_a_policy_score_as_they_did(expected):
    loss = omnijarvis("eval", "tokenizer", "-w", "workspace", "--tokenizer=release")["loss"]
    assert loss == pytest.approx(expected["outputs"]["eval tokenizer"]["loss"], abs=1e-2)
    old = expected["outputs"]["train policy"]
    again = omnijarvis("train", "policy", "-w", "workspace", "--release=release", "--start-from", old["policy"])
    assert again["loss_first"] == pytest.approx(old["loss_last"], abs=1e-3)


def test_every_kind_of_tokenizer_has_the_tensors_that_it_had(promised):
    assert {surface.tensors_of(text): text for text in promised["architectures"].values()} == promised["architectures"]


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("model", UNFINISHED)
def test_a_training_checkpoint_goes_on_to_where_it_would_have_ended(expected, model):
    outcome = attempt(*UNFINISHED[model], "-w", "checkpoints", "--json")
    assert "going on from the checkpoint of step 3" in outcome.err
    assert outcome.json["loss_last"] == pytest.approx(expected["ends"][model], abs=1e-2)


def test_a_stopped_ingest_and_an_open_batch_are_picked_up(expected, server):
    server.create_batch(server.add_file(Path("batch.jsonl").read_bytes()))
    paid = len(server.requests)
    counted = 5 - len(copies())
    shutil.rmtree("unfinished/recordings")
    stages = omnijarvis("run", "-w", "unfinished", "--pairs=0")["stages"]
    assert stages["ingest"]["ingested"] == counted
    assert stages["annotate"]["llm_requests"] == paid
    assert len(server.requests) == paid


@pytest.mark.services
def test_pretrained_policies_score_as_they_did_and_embeddings_are_read(expected):
    assert len(expected["pretrained"]) == 2
    with hub_at(Path("hub").resolve()):
        for policy, loss in expected["pretrained"].items():
            again = omnijarvis(*PRETRAINED, "-w", "pretrained", "--release=release", "--start-from", policy)
            assert again["loss_first"] == pytest.approx(loss, abs=1e-3)
    (stored,) = Path("pretrained/embeddings").iterdir()
    flags = ("-w", "pretrained", "--videos=video.mp4", "--reference=video.mp4", "--clip-length=16", "--encoder=encoder")
    assert omnijarvis("eval", "fsd", *flags)["tasks"][0]["clips"] == 3
    assert list(stored.parent.iterdir()) == [stored]


@pytest.mark.parametrize("version", ["1.0.0"])
def test_a_release_is_exported_as_far_as_it_holds_the_data(expected):
    result = omnijarvis("export", "chat", "--release=release", "--out=chat", "--workers=1")
    assert result["samples"] == len(contents("release"))
    for flags, missing in ((["lerobot"], "no subset `play`"), (["chat", "--actions=text"], "no table `actions`")):
        outcome = attempt("export", *flags, "--release=release", "--out=other")
        assert outcome.status == 2
        assert missing in outcome.err
    assert not Path("other").exists()


@pytest.mark.parametrize("version", ["1.0.0"])
def test_an_old_release_can_be_queried_and_curated(expected, server):
    samples = {sample["__key__"]: sample["json"] for sample in samples_of("release")}
    rows = omnijarvis("query", "SELECT key, instruction FROM samples", "--release", "release")["rows"]
    assert {row["key"]: row["instruction"] for row in rows} == {key: own["instruction"] for key, own in samples.items()}
    assert "has no actions" in attempt("query", "FROM actions", "--release", "release").err
    assert omnijarvis("diff", "release", "release")["unchanged"] == len(samples)
    key = omnijarvis("query", "SELECT min(key) AS key FROM samples", "-w", "workspace")["rows"][0]["key"]
    assert omnijarvis("exclude", key, "-w", "workspace")["samples"] == 1
    client = create_app(CurrentCorpus(open_store("workspace"), None)).test_client()
    assert "Excluded:" in client.get(f"/samples/{key}").text
