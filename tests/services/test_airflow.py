"""The DAGs under real Airflow 2 and 3, each in its own environment."""

import ast
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from omnijarvis.pipelines.table import stages_for
from omnijarvis.schemas.settings import Settings
from tests.conftest import QUICK, omnijarvis, samples_of
from tests.llm_server import LlmServer, error
from tests.made_up import chopping, vpt_name, write_recording
from tests.services.conftest import ROOT, program
from tests.tampering import edit_json

DAG = "omnijarvis_corpus"
KEY = "sk-made-up-0123456789"
TASKS = [
    "plan",
    "ingest",
    "ensure_tokenizer",
    "tokenize",
    "annotate",
    "qa",
    "pack",
    "validate",
    "publish",
    "published",
    "report",
]


class Airflow:
    def __init__(self, home, version):
        self.home, self.options = home, {}
        self.program = program("airflow", "airflow2" if version == 2 else "airflow")
        self.asset = "dataset" if version == 2 else "asset"
        shutil.copytree(ROOT / "airflow_dags", home / "dags")
        # Nothing differs from the real DAG but the wait before a retry.
        for dag in home.glob("dags/*.py"):
            dag.write_text(dag.read_text().replace("timedelta(minutes=5)", "timedelta(seconds=0.1)"))

    @property
    def environment(self):
        command = str(Path(sys.executable).with_name("omnijarvis"))
        return os.environ | {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "false",
            "AIRFLOW_VAR_OMNIJARVIS": json.dumps({"command": command, **self.options}),
            "AIRFLOW_CONN_OMNIJARVIS_LLM": json.dumps({"conn_type": "generic", "password": KEY}),
        }

    def __call__(self, *arguments):
        ended = subprocess.run(
            [self.program, *arguments], env=self.environment, cwd=self.home, capture_output=True, text=True
        )
        self.log = ended.stdout + ended.stderr

    def query(self, sql, *values):
        with sqlite3.connect(self.home / "airflow.db") as database:
            return database.execute(sql, values).fetchall()

    def run(self, dag=DAG, **parameters):
        """Each task's state."""
        self("dags", "test", dag, "--conf", json.dumps(parameters))
        assert KEY not in self.log
        ((run,),) = self.query("select run_id from dag_run order by id desc limit 1")
        tasks = self.query("select task_id, state, try_number from task_instance where run_id = ?", run)
        values = self.query("select task_id, value from xcom where run_id = ? and key = 'return_value'", run)
        self.tries, self.values = (
            {task[0]: task[2] for task in tasks},
            {task: json.loads(text) for task, text in values},
        )
        return {task: state for task, state, _ in tasks}

    def stages_before(self, stage):
        """Return the stages that the corpus DAG waits for, directly or not, before it starts this one."""
        ((text,),) = self.query("select data from serialized_dag where dag_id = ? limit 1", DAG)
        tasks = [task["__var"] for task in json.loads(text.replace("ensure_tok", "train_tok"))["dag"]["tasks"]]
        direct = {task["task_id"] for task in tasks if stage in task.get("downstream_task_ids", ())}
        return direct.union(*map(self.stages_before, direct))

    def releases(self):
        return [
            json.loads(extra)["release"] for (extra,) in self.query(f"select extra from {self.asset}_event order by id")
        ]


@pytest.fixture(scope="module", params=[pytest.param(2, marks=pytest.mark.slow), 3], ids="Airflow {}".format)
def airflow(tmp_path_factory, request):
    airflow = Airflow(tmp_path_factory.mktemp("airflow"), request.param)
    airflow("db", "migrate")
    airflow("dags", "reserialize")
    return airflow


def test_dag_files_import_only_airflow():
    for path in ROOT.glob("airflow_dags/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        assert {name.split(".")[0] for name in names} - sys.stdlib_module_names <= {
            "airflow",
            "omnijarvis_airflow",
            "omnijarvis_operator",
        }


@pytest.mark.parametrize("nights", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_it_publishes_skips_goes_on_and_stops_at_the_gate(airflow, tmp_path, nights):
    earlier = airflow.releases()
    source, workspace = tmp_path / "a $(touch x) {{ ds }} 'b\"", tmp_path / "w; {{ 1/0 }} `touch x`"
    for number in range(2):
        write_recording(source, vpt_name(number), chopping(40), world=number)
    airflow.options = {"workspace": str(workspace), "flags": [*QUICK, "--workers=1"]}

    assert airflow.run(sources=[str(source)]) == dict.fromkeys(TASKS, "success"), airflow.log
    first = omnijarvis("status", "-w", workspace)["release"]
    assert airflow.releases() == [*earlier, first]
    assert len(samples_of(first)) == 4
    assert airflow.values["ingest"]["done"] == 2
    assert not list(airflow.home.rglob("x"))
    for name, stage in stages_for(Settings()).items():
        assert set(stage.inputs) <= airflow.stages_before(name), name

    assert airflow.run() == dict.fromkeys(TASKS, "skipped")
    if nights == 1:
        return

    write_recording(source, vpt_name(2), chopping(40), world=2)
    assert airflow.run() == dict.fromkeys(TASKS, "success")
    done = {task: airflow.values[task]["done"] for task in TASKS[1:5]}
    assert done == {"ingest": 1, "ensure_tokenizer": 0, "tokenize": 1, "annotate": 1}
    second = omnijarvis("status", "-w", workspace)["release"]
    assert airflow.releases() == [*earlier, first, second]
    assert len(samples_of(second)) == 6

    for path in workspace.glob("texts/*/*"):
        edit_json(path, lambda texts: texts["windows"][0]["instruction"].update(text=""))
    shutil.rmtree(workspace / "shards")
    airflow.options["flags"].append("--set=corpus.samples_per_shard=2")
    states = airflow.run()
    assert states["validate"] == "failed"
    assert airflow.tries["validate"] == 1
    assert states["publish"] == "upstream_failed"
    assert "Failed the gate" in Path(airflow.values["report"]["path"]).read_text()
    assert airflow.query("select state from dag_run order by id desc limit 1") == [("failed",)]
    assert airflow.releases() == [*earlier, first, second]
    assert omnijarvis("status", "-w", workspace)["release"] == second


@pytest.mark.slow
def test_a_passing_fault_is_retried_within_one_budget_and_a_spent_one_is_not(airflow, workspace):
    with LlmServer() as server:
        settings = {"model": "m", "base_url": server.url, "attempts": 1, "concurrency": 1}
        # A reply costs $0.002 and might cost $0.015, so the budget pays for eight.
        settings["prices"] = '{"m"={input=0,output=10}}'
        airflow.options = {"flags": [f"--set=llm.{name}={value}" for name, value in settings.items()]}
        # Three failures in a row are an outage.
        server.script = [None] * 3 + [error(503)] * 3
        states = airflow.run(workspace=str(workspace), budget_usd=0.0301)
    assert states["tokenize"] == "success"
    assert states["annotate"] == "failed"
    assert states["pack"] == "upstream_failed"
    assert airflow.tries["annotate"] == 2
    assert len(server.answered) == 8
    assert server.keys == {f"Bearer {KEY}"}


@pytest.mark.slow
def test_the_training_dag_waits_for_a_release_and_trains_and_evaluates(airflow, workspace):
    suites = ["tokenizer", ["qa", "--set=llm.max_tokens=2"]]
    airflow.options = {"flags": ["--set=policy.steps=2"], "suites": suites}
    states = airflow.run("omnijarvis_training", workspace=str(workspace))
    assert states == dict.fromkeys(["train_policy", "suites", "evaluate"], "success"), airflow.log
    policy = airflow.values["train_policy"]["policy"]
    results = airflow.query(
        "select value from xcom where task_id = 'evaluate' and key = 'return_value' order by map_index"
    )
    tokenizer, qa = (json.loads(text) for (text,) in results)
    assert tokenizer["suite"] == "tokenizer"
    assert qa["model"] == f"policy {policy}"
    asset = airflow.asset
    waiting = f"select dag_id, uri from dag_schedule_{asset}_reference join {asset} on {asset}.id = {asset}_id"
    assert airflow.query(waiting) == [("omnijarvis_training", "omnijarvis_release")]
