"""A release's tables, as other people's tools read them."""

import hashlib
import json
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.conftest import attempt, omnijarvis, samples_of
from tests.tampering import flip_bit, members_of


def test_the_tables_hold_what_the_shards_hold(framed):
    samples = {sample["__key__"]: sample["json"] for sample in samples_of(framed)}
    table = pd.read_parquet(framed / "tables/samples").set_index("key")
    assert table["instruction"].to_dict() == {key: sample["instruction"] for key, sample in samples.items()}
    assert table["ticks"].sum() == 6 * 80
    steps = duckdb.sql(f"SELECT key, step, thought, behavior FROM '{framed}/tables/steps/*.parquet'").fetchall()
    assert sorted(steps) == sorted(
        (key, number, step["thought"], step["behavior"])
        for key, sample in samples.items()
        for number, step in enumerate(sample["steps"])
    )
    events = duckdb.sql(f"SELECT name, list(tick ORDER BY tick) FROM '{framed}/tables/events/*.parquet' GROUP BY name")
    assert dict(events.fetchall()) == {f"{wood}_log": [20, 20, 40, 40, 60, 60] for wood in ("oak", "birch", "spruce")}
    actions = pd.read_parquet(framed / "tables/actions").explode(["tick", "buttons"])
    assert actions["tick"].value_counts().to_dict() == dict.fromkeys(range(80), 6)
    assert set(actions["buttons"]) == {1}
    assert len(pd.read_parquet(framed / "tables/questions")) == 12


def test_a_row_tells_where_its_sample_lies(framed):
    for shard in (framed / "shards").iterdir():
        (table,) = (
            path for path in framed.glob(f"tables/*/{shard.stem}.parquet") if "json_at" in pq.read_schema(path).names
        )
        members, data = dict(members_of(shard)), shard.read_bytes()
        for row in pq.read_table(table).to_pylist():
            assert data[row["json_at"]["offset"] :][: row["json_at"]["size"]] == members[f"{row['key']}.json"]


def test_the_checksums_cover_every_file(framed):
    listed = dict(line.split()[::-1] for line in (framed / "SHA256SUMS").read_text().splitlines())
    files = [path for path in framed.rglob("*") if path.is_file() and path.name not in ("SHA256SUMS", "manifest.json")]
    assert listed == {str(path.relative_to(framed)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def rewrite_table(release, name, change):
    """The manifest is made to agree, so only a comparison with the shard can tell."""
    manifest = json.loads((release / "manifest.json").read_bytes())
    shard = next(shard for shard in manifest["shards"] if name in [table["name"] for table in shard["tables"]])
    path = release / "tables" / name / f"{Path(shard['path']).stem}.parquet"
    rows, schema = pq.read_table(path).to_pylist(), pq.read_schema(path)
    change(rows)
    pq.write_table(pa.Table.from_pylist(rows, schema), path)
    (listed,) = (table for table in shard["tables"] if table["name"] == name)
    listed["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    (release / "manifest.json").write_text(json.dumps(manifest))
    return str(path.relative_to(release))


def failures_of(release):
    result = attempt("validate", "--release", release, "--workers=1", "--json").json
    return {failure["id"]: failure["keys"] for failure in result["failures"]}


def test_the_gate_names_each_table_that_disagrees_with_its_shard(framed, tmp_path):
    release = shutil.copytree(framed, tmp_path / "release")
    rewrite_table(release, "trunks", lambda _: None)
    changed = [
        rewrite_table(release, "samples", lambda rows: rows[0].update(instruction="Dig a hole.")),
        rewrite_table(release, "steps", lambda rows: rows[0]["behavior"].pop()),
        rewrite_table(release, "events", lambda rows: rows.pop()),
        rewrite_table(release, "actions", lambda rows: rows[0]["buttons"].pop()),
        rewrite_table(release, "questions", lambda rows: rows.append(rows[0])),
    ]
    assert failures_of(release) == {"tables": changed}


def test_the_gate_names_a_table_that_is_lost_or_not_listed(framed, tmp_path):
    release = shutil.copytree(framed, tmp_path / "release")
    moved = min((release / "tables/steps").iterdir())
    moved.rename(moved.with_name("copy.parquet"))
    assert failures_of(release) == {"checksum": [str(moved.relative_to(release)), "tables/steps/copy.parquet"]}


@pytest.mark.parametrize("damage", [Path.unlink, flip_bit])
def test_a_table_that_is_damaged_in_the_workspace_is_made_again(workspace, damage):
    omnijarvis("pack", "-w", workspace)
    before = {path.name: path.read_bytes() for path in workspace.glob("shards/*.parquet")}
    damage(min(workspace.glob("shards/*.steps.parquet")))
    shutil.rmtree(workspace / "releases")
    assert omnijarvis("run", "-w", workspace)["release"]
    assert {path.name: path.read_bytes() for path in workspace.glob("shards/*.parquet")} == before


def test_an_own_field_cannot_take_a_columns_name(workspace):
    outcome = attempt("pack", "-w", workspace, '--set=corpus.step_fields=["screen"]')
    assert outcome.status == 2
    assert "the table `steps` has such a column" in outcome.err


@pytest.mark.services
def test_hugging_face_loads_the_play_and_each_table(framed, tmp_path):
    import datasets

    def rows(*arguments, **options):
        return sum(datasets.load_dataset(str(framed), *arguments, cache_dir=tmp_path, **options).num_rows.values())

    assert rows("play") == 30
    assert [rows(data_dir=f"tables/{name}") for name in ("samples", "steps", "events")] == [18, 30, 18]
