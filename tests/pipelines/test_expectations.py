"""Each expectation fires on its planted defect, in a release that is checked without its workspace."""

import copy
import json
import shutil
from pathlib import Path
from random import Random

import pytest

from tests.conftest import attempt, omnijarvis
from tests.tampering import Release, edit_json, jpeg


@pytest.fixture
def release(built, tmp_path):
    return Release(Path(shutil.copytree(omnijarvis("status", "-w", built)["release"], tmp_path / "a download")))


def check(release, *settings):
    outcome = attempt(
        "validate", "--release", release.folder, "--json", *(f"--set=gate.{setting}" for setting in settings)
    )
    assert outcome.status == int(not outcome.json["passed"])
    return tuple({check["id"]: check for check in outcome.json[kind]} for kind in ("failures", "warnings"))


def sample(**fields):
    return lambda release: release.first["json"].update(fields)


def step(number=0, **fields):
    return lambda release: release.first["json"]["steps"][number].update(fields)


def member(name, change):
    return lambda release: release.first.update({name: change(release.first["jpg"])})


def repeat_key(release):
    release.samples[-1]["key"] = release.first["key"]


def move_to_validation(release):
    release.first["shard"] = release.manifest["shards"][-1]


def leak_session(release):
    # Its recording becomes a later one of a session that is in the validation split.
    old, new = (
        release.first["json"]["recording"],
        release.samples[-1]["json"]["recording"].replace("-110616", "-120000"),
    )
    for item, field in [
        *((sample["json"], "recording") for sample in release.samples),
        *((a, "id") for a in release.accounts["recordings"]),
    ]:
        item[field] = new if item[field] == old else item[field]


def account_of(release):
    return next(
        account for account in release.accounts["recordings"] if account["id"] == release.first["json"]["recording"]
    )


ERRORS = [
    ("members", member("txt", lambda _: b"")),
    ("schema", lambda release: release.first["json"].pop("memory")),
    ("length", lambda release: release.manifest["settings"].update(window=1)),
    ("token_range", step(behavior=[0, 0, 0, 0, 5])),
    ("token_range", step(behavior=[0, 0, 0, 0])),
    ("tokenizer", sample(tokenizer="other")),
    ("unique", repeat_key),
    ("leak", move_to_validation),
    ("leak", leak_session),
    ("blank", step(thought=" ")),
    ("grounding", sample(instruction="Mine three diamonds.")),
    ("grounding", sample(memory="I have mined forty blocks of stone.")),
    ("grounding", step(1, thought="I have chopped a log, so I will go on.")),
    ("grounding", step(caption="The furnace screen is open.")),
    ("order", step(1, first_tick=15)),
    ("image", member("jpg", lambda image: image[: len(image) // 2])),
    ("lines", lambda release: account_of(release).update(lines=81)),
    ("lines", step(ticks=15)),
]


@pytest.mark.services
@pytest.mark.parametrize(("name", "plant"), ERRORS)
def test_an_error_names_its_sample(release, name, plant):
    plant(release)
    release.save()
    errors, _ = check(release)
    # A sample that cannot be read is not counted either.
    assert errors.keys() == ({name, "count", "lines"} if name == "schema" else {name})
    assert name == "schema" or release.first["json"]["recording"] in errors[name]["recordings"]
    siblings = {
        sample["key"] for sample in release.samples if sample["json"]["recording"] == release.first["json"]["recording"]
    }
    assert set(errors[name]["keys"]) & (siblings if name == "lines" else {release.first["key"]})


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


SHARD = "shards/interaction-train-000000.tar"


@pytest.mark.services
@pytest.mark.parametrize(
    ("path", "damage", "expected"),
    [
        (SHARD, lambda data: data[:9000], {"checksum", "count", "whole"}),
        (SHARD, lambda data: data.rstrip(b"\0"), {"checksum", "count", "whole"}),
        (SHARD, lambda data: flip(data, data.rindex(b".json")), {"checksum", "count", "whole"}),
        (SHARD, lambda data: flip(data, 270), {"checksum", "count", "whole"}),
        (SHARD, None, {"checksum", "count", "whole"}),
        ("shards/extra.tar", lambda _: b"", {"checksum"}),
        ("recordings.json", lambda data: data + b" ", {"checksum"}),
        ("tokenizer/model.safetensors", lambda data: flip(data, 9000), {"checksum"}),
    ],
)
def test_a_damaged_file_is_named(release, path, damage, expected):
    file = release.folder / path
    file.write_bytes(damage(file.read_bytes() if file.exists() else b"")) if damage else file.unlink()
    errors, _ = check(release)
    assert {name for name, check in errors.items() if any(path.startswith(key) for key in check["keys"])} == expected


def test_a_count_that_differs_from_the_manifest(release):
    edit_json(release.folder / "manifest.json", lambda manifest: manifest["shards"][0].update(samples=99))
    assert {name: found["keys"] for name, found in check(release)[0].items()} == {"count": [SHARD]}


@pytest.mark.parametrize("path", ["../secret.tar", "/etc/passwd", "shards/../../x.tar"])
def test_a_manifest_cannot_point_outside_its_release(release, path):
    edit_json(release.folder / "manifest.json", lambda manifest: manifest["shards"][0].update(path=path))
    outcome = attempt("validate", "--release", release.folder)
    assert outcome.status == 1
    assert "manifest.json is damaged" in outcome.err


@pytest.fixture
def large(release):
    """Three times over, with varied codes and texts: enough samples for the checks of distributions."""
    rng, samples, accounts = Random(0), release.samples.copy(), release.accounts["recordings"].copy()
    for number in (1, 2):
        for sample in samples:
            text = copy.deepcopy(sample["json"])
            text["recording"] = text["recording"].replace("-110616", f"-11000{number}")
            text["facts"]["history"].append({"kind": "custom", "name": "jump", "count": number})
            release.samples.append(sample | {"key": f"{sample['key']}{number}", "json": text})
        release.accounts["recordings"] += [
            account | {"id": account["id"].replace("-110616", f"-11000{number}")} for account in accounts
        ]
    for number, sample in enumerate(release.samples):
        sample["json"]["instruction"] = f"Look for wood{'!' * number}"
        for each in sample["json"]["steps"]:
            each.update(behavior=[rng.randrange(5) for _ in range(5)], thought=f"I will go on{'.' * rng.randrange(99)}")
    return release


def every_step(share=1, **fields):
    def plant(release):
        for sample in release.samples[: round(share * len(release.samples))]:
            for each in sample["json"]["steps"]:
                each.update(fields)

    return plant


def images(*greys):
    def plant(release):
        for sample in [sample for sample in release.samples if len(sample["json"]["steps"]) == 2][:4]:
            sample["jpg"] = jpeg(*greys)

    return plant


def quarantine(release):
    release.accounts["recordings"] += [{"id": f"bad{number}", "fault": "misaligned"} for number in range(3)]


def empty_validation(release):
    for sample in release.samples:
        sample["shard"] = release.manifest["shards"][0]


@pytest.mark.services
@pytest.mark.parametrize(
    ("expected", "named", "plant"),
    [
        (set(), False, images(90, 120)),
        ({"quarantine"}, False, quarantine),
        ({"fallback"}, True, lambda release: release.manifest["provenance"].update(writer="a model")),
        ({"codebook", "perplexity"}, False, every_step(behavior=[1, 1, 1, 1, 1])),
        ({"perplexity"}, False, every_step(0.88, behavior=[1, 1, 1, 1, 1])),
        ({"repeats"}, True, every_step(0.3, thought="I will look around.")),
        ({"still"}, True, images(3, 120)),
        ({"still"}, True, images(120, 120)),
        ({"pose"}, True, lambda release: account_of(release).update(camera_agreement=0.5)),
        ({"empty_split"}, False, empty_validation),
        ({"token_limit"}, True, step(caption="No menu is open. " * 41)),
    ],
)
def test_a_warning_does_not_block(large, expected, named, plant):
    plant(large)
    large.save()
    errors, warnings = check(large, "token_limit=320", "min_perplexity=0.05")
    assert errors == {}
    assert warnings.pop("tokens")
    assert warnings.keys() == expected
    keys = {sample["key"] for sample in large.samples}
    assert all(bool(check["keys"]) == named and keys >= set(check["keys"]) for check in warnings.values())


def test_a_sound_small_release_passes_even_strictly_and_is_only_read(release):
    before = sorted(release.folder.rglob("*"))
    errors, warnings = check(release, 'strict=["*"]')
    # Its tokenizer has taken three steps.
    assert (errors, warnings.keys()) == ({}, {"tokens"})
    assert check(release, 'strict=["tokens"]')[0].keys() == {"tokens"}
    assert sorted(release.folder.rglob("*")) == before
    assert attempt("validate", "--release", release.folder / "shards").status == 2


def test_settings_make_a_warning_an_error_and_allow_for_an_error(release):
    sample(instruction="Mine three diamonds.")(release)
    release.save()
    errors, warnings = check(release, "token_limit=10", 'strict=["token_limit"]', "max_contradicted=0.1")
    assert errors.keys() == {"token_limit"}
    assert errors["token_limit"]["count"] == 18
    assert warnings.keys() == {"tokens"}


def test_a_users_own_expectations(release, tmp_path):
    (tmp_path / "own.toml").write_text(
        """
        [[gate.expectations]]
        type = "expect_column_values_to_be_between"
        kwargs = { column = "steps", min_value = 2 }
        description = "each sample has two steps"
        [[gate.expectations]]
        type = "expect_table_row_count_to_be_between"
        kwargs = { min_value = 1000 }
        severity = "warning"
        """
    )
    result = json.loads(
        attempt("validate", "--release", release.folder, "--config", tmp_path / "own.toml", "--json").out
    )
    (failure,), (_, warning) = result["failures"], result["warnings"]
    assert failure["expectation"] == "each sample has two steps"
    assert warning["detail"] == "found 18"
    assert set(failure["keys"]) == {sample["key"] for sample in release.samples if len(sample["json"]["steps"]) == 1}


def test_play_that_is_in_a_release_under_two_names_is_an_error(release):
    original = release.first["json"]["recording"]
    name = original.replace("-110616", "-110617")
    own = [sample for sample in release.samples if sample["json"]["recording"] == original]
    release.samples += [
        check | {"key": f"{check['key']}0", "json": check["json"] | {"recording": name}} for check in own
    ]
    release.accounts["recordings"].append(account_of(release) | {"id": name})
    release.save()
    errors, _ = check(release)
    assert list(errors) == ["duplicate"]
    assert errors["duplicate"]["count"] == 6
    assert set(errors["duplicate"]["recordings"]) == {original, name}
