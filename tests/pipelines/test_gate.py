"""Each expectation fires on its planted defect, and nothing unvalidated is published."""

import io
import json
import tarfile

import pytest

from tests.conftest import attempt, omnijarvis


def shard_files(workspace):
    pack = json.loads((workspace / "pack.json").read_bytes())
    return [workspace / "shards" / f"{key}.tar" for key in pack["packed"]]


def members_of(path):
    with tarfile.open(path) as archive:
        return [[member.name, archive.extractfile(member).read()] for member in archive]


def rewrite(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


def in_json(change):
    def plant(members, _validation):
        sample = json.loads(members[1][1])
        change(sample)
        members[1][1] = json.dumps(sample).encode()

    return plant


def truncate_image(members, _validation):
    members[0][1] = members[0][1][: len(members[0][1]) // 2]


def repeat_key(members, _validation):
    members[4][0], members[5][0] = members[0][0], members[1][0]


def leak_session(members, validation):
    # Another recording of a session that is in the validation split.
    name = json.loads(validation[1][1])["recording"].replace("-110616", "-120000")
    in_json(lambda sample: sample.update(recording=name))(members, validation)


DEFECTS = {
    "fits the schema": in_json(lambda sample: sample.pop("memory")),
    "within their levels": in_json(lambda sample: sample["steps"][0].update(behavior=[0, 0, 0, 0, 5])),
    "manifest's tokenizer": in_json(lambda sample: sample.update(tokenizer="other")),
    "are present": in_json(lambda sample: sample["steps"][0].update(thought=" ")),
    "in order": in_json(lambda sample: sample["steps"][0].update(first_tick=999)),
    "one window long": in_json(lambda sample: sample.update(steps=[])),
    "image decodes": truncate_image,
    "one .jpg and one .json": lambda members, _: members.insert(1, [members[0][0] + "2", b""]),
    "keys are unique": repeat_key,
    "both splits": leak_session,
}


@pytest.mark.parametrize("expectation", DEFECTS)
def test_a_planted_defect_is_named_with_its_sample(workspace, expectation):
    first, *_, last = shard_files(workspace)
    members = members_of(first)
    DEFECTS[expectation](members, members_of(last))
    rewrite(first, members)
    outcome = attempt("validate", "-w", workspace, "--json")
    assert (outcome.status, outcome.json["passed"]) == (1, False)
    (failure,) = [one for one in outcome.json["failures"] if expectation in one["expectation"]]
    assert members[0][0].split(".")[0] in failure["keys"]


@pytest.mark.parametrize("size", [0, 700, 9000])
def test_a_truncated_shard_is_not_published_and_the_next_run_mends_it(workspace, size):
    before = omnijarvis("status", "-w", workspace)["release"]
    omnijarvis("pack", "-w", workspace, "--set", "corpus.samples_per_shard=100")
    assert omnijarvis("validate", "-w", workspace)["passed"]
    shard = shard_files(workspace)[0]
    shard.write_bytes(shard.read_bytes()[:size])

    assert attempt("publish", "-w", workspace).status == 1
    outcome = attempt("validate", "-w", workspace)
    assert (outcome.status, "checksum" in outcome.out, "number of samples" in outcome.out) == (1, True, True)
    assert attempt("publish", "-w", workspace).status == 1
    assert omnijarvis("status", "-w", workspace)["release"] == before
    assert omnijarvis("run", "-w", workspace)["release"] != before


def test_the_verdict_on_one_pack_does_not_publish_another(workspace):
    omnijarvis("pack", "-w", workspace, "--set", "corpus.samples_per_shard=7")
    outcome = attempt("publish", "-w", workspace)
    assert (outcome.status, "has not passed" in outcome.err) == (1, True)


def test_a_run_that_fails_the_gate_leaves_the_latest_release(workspace):
    before = omnijarvis("status", "-w", workspace)["release"]
    path = min(workspace.glob("texts/*/*"))
    texts = json.loads(path.read_bytes())
    texts["windows"][0]["instruction"]["text"] = ""
    path.write_text(json.dumps(texts))
    outcome = attempt("run", "-w", workspace, "--set", "corpus.samples_per_shard=7", "--json")
    assert (outcome.status, outcome.json["release"], "publish" in outcome.json["stages"]) == (1, None, False)
    assert omnijarvis("status", "-w", workspace)["release"] == before
