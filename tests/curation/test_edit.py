from pathlib import Path

import pytest

from tests.conftest import attempt, omnijarvis, samples_of
from tests.curation.helpers import counts, key_at, lines_of, rows, write_lines
from tests.made_up import vpt_name


def test_edits_are_the_users_in_every_subset_and_outlast_other_settings(workspace):
    key, other = key_at(workspace, vpt_name(0), 32), key_at(workspace, vpt_name(1), 32)
    omnijarvis("edit", key, "instruction", "Chop oak logs.", "-w", workspace)
    omnijarvis("edit", key, "instruction", " Fell two\noak logs. ", "-w", workspace)
    omnijarvis("edit", other, "thought", "I have two birch logs, and I want more.", "--step=1", "-w", workspace)
    assert [line["text"] for line in lines_of(workspace, "edits")] == [
        "Fell two oak logs.",
        "I have two birch logs, and I want more.",
    ]

    release = omnijarvis("run", "-w", workspace, "--set=corpus.frames=true", "--workers=1")["release"]
    samples = {sample["__key__"]: sample["json"] for sample in samples_of(release)}
    assert samples[key]["instruction"] == "Fell two oak logs."
    assert samples[key]["writers"] == {"instruction": "user", "memory": "rules"}
    assert [step["writer"] for step in samples[other]["steps"]] == ["rules", "user"]
    assert [trunk["json"]["instruction"] for trunk in samples_of(release, "play")].count("Fell two oak logs.") == 2
    assert "| `user` | corrected | 2 |" in Path(release, "README.md").read_text()
    diff = omnijarvis("diff", "-w", workspace)
    assert counts(diff) == {"changed": {"curation": 2}}
    assert diff["unchanged"] == 16

    # The step is still there, but no sample has just the instruction's ticks.
    outcome = attempt("run", "-w", workspace, "--set=corpus.window=5", "--workers=1")
    assert f"the instruction for ticks 32 to 63 of {vpt_name(0)} is not used" in outcome.err
    assert rows(workspace, "SELECT step FROM steps WHERE thought_writer = 'user'") == [{"step": 3}]
    omnijarvis("edit", key_at(workspace, vpt_name(1), 0), "thought", "--step=3", "--undo", "-w", workspace)
    assert [line["kind"] for line in lines_of(workspace, "edits")] == ["instruction"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["instruction", "Mine three diamonds."], '"three diamonds"'),
        (["instruction", " "], "1 to 700 characters"),
        (["thought", "I will go on."], "from 0 to 1"),
        (["thought", "I will go on.", "--step=2"], "from 0 to 1"),
        (["memory", "I have mined stone.", "--step=0"], "leave out --step"),
        (["instuction", "Chop logs."], "did you mean 'instruction'"),
        (["memory", "--undo"], "has no edit"),
        (["memory"], "either the new text or --undo"),
    ],
)
def test_an_edit_that_is_false_or_has_no_place_is_refused(built, arguments, cause):
    outcome = attempt("edit", key_at(built, vpt_name(0), 32), *arguments, "-w", built)
    assert outcome.status == 2
    assert cause in outcome.err
    assert not (built / "curation").exists()


def test_a_false_edit_in_the_file_is_told_and_not_used(workspace):
    before = omnijarvis("pack", "-w", workspace)["pack"]
    place = {"recording": vpt_name(0), "first_tick": 32, "last_tick": 63}
    write_lines(workspace, "edits", place | {"kind": "instruction", "text": "Mine three diamonds."})
    outcome = attempt("pack", "-w", workspace, "--json")
    assert outcome.json["pack"] == before
    assert 'is not used: it gives "three diamonds"' in outcome.err
