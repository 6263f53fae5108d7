import shutil

from tests.conftest import attempt, omnijarvis
from tests.curation.helpers import counts, rows
from tests.llm_server import LlmServer


def test_new_tokens_and_texts_are_told_apart(workspace):
    sql = "SELECT key, list(behavior ORDER BY step) AS tokens FROM steps GROUP BY key ORDER BY key"
    before = rows(workspace, sql)
    assert "has no release before its latest" in attempt("diff", "-w", workspace).err
    omnijarvis("train", "tokenizer", "-w", workspace, "--set=tokenizer.seed=1", "--workers=1")
    with LlmServer() as server:
        omnijarvis(
            "run",
            "-w",
            workspace,
            "--llm-model=any",
            "--llm-base-url",
            server.url,
            "--pairs=3",
            "--set=qa.llm_share=0",
            "--workers=1",
        )
    recoded = sum(old != new for old, new in zip(before, rows(workspace, sql), strict=True))
    diff = omnijarvis("diff", "-w", workspace)
    assert counts(diff) == {"changed": {"texts": 18, "tokenizer": recoded}}
    assert diff["changed"] == 18
    assert diff["settings"].keys() == {"tokenizer", "llm.model"}
    assert (diff["questions_added"], diff["questions_removed"]) == (3, 0)
    assert 'llm.model: "rules" -> "any"' in attempt("diff", "-w", workspace).out


def test_a_release_does_not_differ_from_its_copy(framed, tmp_path):
    diff = omnijarvis("diff", framed, shutil.copytree(framed, tmp_path / "copy"))
    assert counts(diff) == {}
    assert diff["unchanged"] == 18
