import json
from pathlib import Path

import pytest

from tests.conftest import attempt, omnijarvis, samples_of
from tests.curation.helpers import counts, key_at, lines_of, rows
from tests.llm_server import LlmServer
from tests.made_up import chopping, vpt_name, write_recording


def ticks_of(workspace, recording):
    sql = f"SELECT DISTINCT first_tick FROM steps WHERE recording = '{recording}' ORDER BY ALL"
    return [row["first_tick"] for row in rows(workspace, sql)]


def test_an_exclusion_is_kept_by_its_ticks_and_outlasts_another_window(workspace):
    first, key = omnijarvis("status", "-w", workspace)["release"], key_at(workspace, vpt_name(0), 32)
    assert omnijarvis("exclude", key, "-w", workspace, "--reason", "stuck")["samples"] == 1
    assert omnijarvis("exclude", key, "-w", workspace)["added"] == 0
    place = {"recording": vpt_name(0), "first_tick": 32, "last_tick": 63}
    assert lines_of(workspace, "exclusions") == [place | {"reason": "stuck", "key": key, "format": 1}]
    assert not omnijarvis("plan", "-w", workspace)["up_to_date"]

    run = omnijarvis("run", "-w", workspace, "--workers=1")
    assert run["stages"]["pack"]["done"] == 1
    assert key not in [sample["__key__"] for sample in samples_of(run["release"])]
    diff = omnijarvis("diff", first, run["release"])
    assert counts(diff) == {"removed": {"curation": 1}}
    assert diff["examples"][0].items() >= (place | {"key": key}).items()
    figures = json.loads(Path(run["stages"]["report"]["path"]).with_name("figures.json").read_text())
    assert figures["lines"][1]["losses"] == {"excluded": 32}

    # The key now names ticks 16 to 31.
    omnijarvis("run", "-w", workspace, "--set=corpus.window=1", "--workers=1")
    assert ticks_of(workspace, vpt_name(0)) == [0, 16, 64]
    diff = omnijarvis("diff", "-w", workspace)
    assert diff["reasons"]["added"] == {"settings": 22}
    assert diff["reasons"]["removed"] == {"settings": 11}
    assert diff["settings"] == {"corpus.window": [2, 1]}

    assert omnijarvis("exclude", key, "--undo", "-w", workspace)["removed"] == 1
    pack = omnijarvis("pack", "-w", workspace, "--workers=1")["pack"]
    assert counts(omnijarvis("diff", omnijarvis("status", "-w", workspace)["release"], pack, "-w", workspace)) == {
        "added": {"curation": 2}
    }


def test_a_key_that_names_other_play_in_the_pack_must_be_told_apart(workspace):
    key = key_at(workspace, vpt_name(0), 32)
    omnijarvis("annotate", "-w", workspace, "--set=corpus.window=1", "--workers=1")
    pack = omnijarvis("pack", "-w", workspace, "--workers=1")["pack"]
    assert "say which with --release" in attempt("exclude", key, "-w", workspace).err
    omnijarvis("exclude", key, "-w", workspace, "--release", pack)
    assert [line["first_tick"] for line in lines_of(workspace, "exclusions")] == [16]


def test_a_player_who_withdraws_is_in_no_subset_and_no_request(workspace, source):
    write_recording(source, withdrawn := vpt_name(9, "shy-amber-fox"), chopping(80, "acacia"), world=9)
    omnijarvis("ingest", source, "-w", workspace, "--workers=1")
    omnijarvis("exclude", "shy-amber-fox", "-w", workspace)
    settings = ("--set=corpus.frames=true", "--set=qa.decision_share=1", "--set=qa.llm_share=0", "--pairs=30")
    with LlmServer() as server:
        flags = ("--llm-model=any", "--llm-base-url", server.url, "--set=llm.on_fault=drop", "--workers=1")
        release = omnijarvis("run", "-w", workspace, *settings, *flags)["release"]
        asked = len(server.requests)
        omnijarvis("exclude", vpt_name(1), key_at(workspace, vpt_name(0), 0), "-w", workspace)
        omnijarvis("edit", key_at(workspace, vpt_name(3), 0), "instruction", "Chop an oak log.", "-w", workspace)
        omnijarvis("run", "-w", workspace, "--workers=1")
    assert len(server.requests) == asked > 0
    assert "acacia" not in json.dumps(server.requests)
    assert [samples_of(release, subset) != [] for subset in ("interaction", "play", "decision")] == [True] * 3
    assert [path for path in Path(release).glob("shards/*") if withdrawn.encode() in path.read_bytes()] == []


def test_samples_are_excluded_by_a_condition_and_come_back_by_their_reason(workspace):
    condition = "key IN (SELECT key FROM events WHERE name = 'birch_log') -- two recordings"
    assert omnijarvis("exclude", "--where", condition, "--reason=birch", "-w", workspace)["samples"] == 4
    assert omnijarvis("exclude", vpt_name(0), "-w", workspace)["samples"] == 3
    assert omnijarvis("exclude", "--undo", "--reason=birch", "-w", workspace)["removed"] == 4
    assert lines_of(workspace, "exclusions") == [{"recording": vpt_name(0), "format": 1}]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([vpt_name(0), "cheeky-cornflower-seter"], "did you mean 'cheeky-cornflower-setter'"),
        ([], "name a sample"),
        (["--where", "true) OR (true"], "--where: Parser Error"),
        (["--undo", vpt_name(0)], "has no exclusion of"),
        (["--undo"], "--undo needs"),
    ],
)
def test_a_wrong_command_excludes_nothing(built, arguments, cause):
    outcome = attempt("exclude", *arguments, "-w", built)
    assert outcome.status == 2
    assert cause in outcome.err
    assert not (built / "curation").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"recording": "a", "last_tik": 5}', "unknown field `last_tik`"),
        ('{"reason": "bad"}', "either a `recording` or a `player`"),
        ('{"recording": "a", "first_tick": 9, "last_tick": 5}', "before its first_tick"),
        ("<<<<<<< HEAD", "malformed"),
        ('{"recording": "a", "format": 2, "more": 1}', "upgrade omnijarvis"),
    ],
)
def test_a_line_that_cannot_be_read_stops_the_pack(workspace, line, cause):
    (workspace / "curation").mkdir()
    (file := workspace / "curation/exclusions.jsonl").write_text(f'{{"player": "x"}}\n{line}\n')
    outcome = attempt("pack", "-w", workspace)
    assert outcome.status != 0
    assert f"{file}, line 2" in outcome.err
    assert cause in outcome.err


def test_a_file_from_a_windows_editor_is_read_and_a_mistyped_name_is_told(workspace):
    (workspace / "curation").mkdir()
    text = f'\ufeff{{"recording": "{vpt_name(0)}", "first_tick": "70", "reason": null}}\r\n\r\n{{"player": "nobody"}}'
    (workspace / "curation/exclusions.jsonl").write_bytes(text.encode())
    outcome = attempt("pack", "-w", workspace, "--workers=1", "--json")
    assert outcome.json["samples"] == 17
    assert "names nobody, but no recording or player has that name" in outcome.err
