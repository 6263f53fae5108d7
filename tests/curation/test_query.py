import csv
import io
import shutil
import signal

import psutil
import pytest

from tests.conftest import attempt, omnijarvis, start, wait_for
from tests.curation.helpers import rows
from tests.tampering import flip_bit


def test_a_query_joins_the_tables(built):
    sql = "SELECT name, sum(count) AS mined, count(DISTINCT recording) AS n FROM Samples JOIN events USING (key)"
    assert rows(built, f"{sql} GROUP BY name ORDER BY name") == [
        {"name": f"{wood}_log", "mined": 6, "n": 2} for wood in ("birch", "oak", "spruce")
    ]


def test_any_value_becomes_json_and_columns_of_one_name_stay_apart(built):
    (row,) = rows(built, "SELECT 1.5 AS a, 'nan'::DOUBLE AS a, DATE '2022-04-14' AS day, {'x': [1]} AS nested")
    assert row == {"a": 1.5, "a_1": None, "day": "2022-04-14", "nested": {"x": [1]}}


def test_rows_are_printed_as_a_table_or_as_csv_without_formulas(built):
    sql = """SELECT '=1+1' AS "@text", -2 AS number, E'a,\\n"b"' AS lines, NULL AS empty"""
    assert list(csv.reader(io.StringIO(attempt("query", sql, "-w", built, "--csv").out))) == [
        ["'@text", "number", "lines", "empty"],
        ["'=1+1", "-2", 'a,\n"b"', ""],
    ]
    table = attempt("query", "SELECT count(*) AS samples, chr(27) AS text FROM samples", "-w", built).out
    assert table.splitlines()[:3] == ["samples  text", "-------  ----", "     18  \\x1b"]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("COPY samples TO '{file}'", "only reads"),
        ("SELECT 1; COPY samples TO '{file}'", "only reads"),
        ("EXPLAIN ANALYZE COPY samples TO '{file}'", "only reads"),
        ("ATTACH '{file}'", "only reads"),
        ("DROP VIEW samples", "only reads"),
        ("", "only reads"),
        ("FROM read_text('{workspace}/workspace.json')", "disabled"),
        ("SELECT instrucion FROM samples", '"instruction"'),
        ("SELEC 1", "syntax error"),
        ("FROM range(2000000)", "more than 1,000,000 rows"),
    ],
)
def test_a_query_that_does_more_than_read_or_is_wrong_is_refused(built, tmp_path, sql, cause):
    outcome = attempt("query", sql.format(file=tmp_path / "out", workspace=built), "-w", built)
    assert outcome.status == 2
    assert cause in outcome.err
    assert list(tmp_path.iterdir()) == []


def test_a_release_is_read_by_its_path_and_its_damage_is_named(framed, tmp_path):
    release = shutil.copytree(framed, tmp_path / "it's [a] *release")
    sql = "SELECT (SELECT count(*) FROM trunks) AS trunks, (SELECT count(*) FROM questions) AS questions"
    assert omnijarvis("query", sql, "--release", release)["rows"] == [{"trunks": 30, "questions": 12}]
    flip_bit(damaged := min((release / "tables/trunks").iterdir()))
    outcome = attempt("query", sql, "--release", release)
    assert outcome.status == 1
    assert f"{damaged} is damaged" in outcome.err


@pytest.mark.services
def test_a_long_query_can_be_interrupted(built):
    command = start("query", "SELECT sum(hash(thought, range)) FROM steps, range(100000000000)", "-w", built)
    wait_for(lambda: psutil.Process(command.pid).cpu_times().user > 3)
    command.send_signal(signal.SIGINT)
    assert "interrupted" in command.communicate(timeout=30)[1]
    assert command.returncode == 130
