import re
from pathlib import Path

import pytest

from tests.conftest import attempt, omnijarvis
from tests.curation.helpers import counts, rows
from tests.made_up import chopping, vpt_name, write_recording
from tests.tampering import flip_bit

PAGE = Path(__file__).parents[2] / "docs/curation.md"
BIRCH = "--set=corpus.where=still_share > 0.5 AND key IN (SELECT key FROM events WHERE name = 'birch_log')"


def test_a_condition_is_counted_before_the_work_and_holds_for_new_play(workspace, source):
    assert omnijarvis("plan", "-w", workspace, BIRCH)["where"] == {"samples": 4, "candidates": 18, "hours": 0.0018}
    assert not (workspace / "candidates").exists()
    write_recording(source, vpt_name(7), chopping(80, "birch"), world=7)
    outcome = attempt("run", source, "-w", workspace, BIRCH, "--workers=1", "--json")
    assert outcome.err.startswith("Of the play so far, corpus.where keeps 4 of 18 samples")
    assert outcome.json["stages"]["pack"]["where"] == {"samples": 6, "candidates": 21, "hours": 0.0027}
    assert rows(workspace, "SELECT DISTINCT name FROM events") == [{"name": "birch_log"}]
    assert counts(omnijarvis("diff", "-w", workspace)) == {"added": {"new_play": 2}, "removed": {"curation": 14}}
    assert omnijarvis("plan", "-w", workspace)["up_to_date"]

    # What the release has left out is still counted.
    omnijarvis("prune", "-w", workspace, "--yes")
    assert omnijarvis("plan", "-w", workspace, "--set=corpus.where=first_tick = 64")["where"]["samples"] == 7
    flip_bit(min(workspace.glob("candidates/*.samples.parquet")))
    assert omnijarvis("pack", "-w", workspace, "--workers=1")["samples"] == 6


@pytest.mark.parametrize("condition", re.findall(r"^\| [A-Z][^|]* \| `(.*)` \|$", PAGE.read_text(), re.MULTILINE))
def test_the_conditions_in_the_docs_can_be_planned(built, condition):
    assert omnijarvis("plan", "-w", built, f"--set=corpus.where={condition}")["where"]["candidates"] == 18


def test_a_condition_that_is_wrong_or_keeps_nothing_is_not_remembered(workspace):
    for condition, cause in (("darknes < 1", '"darkness"'), ("ticks >", "syntax"), ("ticks > 99", "none of the 18")):
        outcome = attempt("pack", "-w", workspace, f"--set=corpus.where={condition}", "--workers=1")
        assert outcome.status == 2
        assert cause in outcome.err
    assert omnijarvis("plan", "-w", workspace)["up_to_date"]
