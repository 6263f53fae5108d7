import json

from tests.conftest import omnijarvis


def rows(workspace, sql):
    return omnijarvis("query", sql, "-w", workspace)["rows"]


def key_at(workspace, recording, tick):
    (row,) = rows(workspace, f"SELECT key FROM samples WHERE recording = '{recording}' AND first_tick = {tick}")
    return row["key"]


def lines_of(workspace, name):
    return [json.loads(line) for line in (workspace / "curation" / f"{name}.jsonl").read_text().splitlines()]


def write_lines(workspace, name, *lines):
    (workspace / "curation").mkdir(exist_ok=True)
    (workspace / "curation" / f"{name}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def counts(diff):
    return {change: reasons for change, reasons in diff["reasons"].items() if diff[change]}
