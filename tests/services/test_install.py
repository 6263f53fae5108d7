"""The wheel, and a git URL, in a new environment outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.conftest import QUICK, Outcome, samples_of
from tests.llm_server import LlmServer
from tests.services.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SUITE = 'game = "crafter"\nepisodes = 1\nmax_steps = 3\ntasks = [{name = "a", instruction = "Chop.", item = "wood"}]'
# Every Python process of the environment runs this. It notes each address that is looked up or connected to.
WATCH = """
import os, sys
def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[:2] if "get" in event else arguments[1]
        # A Unix socket's address is text.
        if isinstance(address, tuple):
            with open(os.environ["CONTACTS"], "a") as file:
                print(":".join(map(str, address[:2])), file=file)
if "CONTACTS" in os.environ:
    sys.addaudithook(note)
"""


class Environment:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "a new env/bin/python"
        subprocess.run([sys.executable, "-m", "venv", self.python.parents[1]], check=True)
        (next(folder.glob("a new env/lib/*/site-packages")) / "sitecustomize.py").write_text(WATCH)

    def pip(self, *words):
        self.shell(shlex.join(map(str, [self.python, "-m", "pip", *words])))

    def shell(self, command):
        # To pip, "0" here means not to compile: Python compiles only what is imported.
        pins = {"PIP_CONSTRAINT": (ROOT / "constraints.txt").as_uri(), "PIP_NO_COMPILE": "0", "PIP_QUIET": "1"}
        subprocess.run(command, shell=True, check=True, cwd=self.folder, env=os.environ | pins)

    def __call__(self, *words, program="omnijarvis"):
        (contacts := self.folder / "contacts").write_text("")
        run = subprocess.run(
            [self.python.with_name(program), *map(str, words)],
            cwd=self.folder,
            env=os.environ | {"CONTACTS": str(contacts)},
            capture_output=True,
            text=True,
        )
        self.contacts = set(contacts.read_text().split())
        return Outcome(run.returncode, run.stdout, run.stderr)

    def offline(self, *words):
        """The JSON of a command that must succeed, and contact nobody."""
        outcome = self(*words, "--json")
        assert outcome.status == 0, outcome.err
        assert self.contacts == set()
        return outcome.json


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, without what earlier builds have left in the checkout."""
    folder = tmp_path_factory.mktemp("repository")
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=tests", "-c", "user.email=tests@localhost", "-c", "commit.gpgsign=false")
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "The working tree"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory, repository):
    """It has the wheel and no extra. The tests below add to it in turn."""
    environment = Environment(tmp_path_factory.mktemp("elsewhere"))
    environment.pip("wheel", "--no-deps", "--wheel-dir=dist", repository)
    environment.pip("install", *environment.folder.glob("dist/*.whl"))
    return environment


def test_the_wheel_has_each_file_of_the_packages_and_no_other(installed, repository):
    packages = PROJECT["tool"]["setuptools"]["package-dir"].values()
    files = subprocess.check_output(["git", "ls-files", *packages], cwd=repository, text=True).split()
    with zipfile.ZipFile(*installed.folder.glob("dist/*.whl")) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == {
            f"omnijarvis/{file}" for file in files
        }
    assert installed("--version").out == f"omnijarvis {PROJECT['project']['version']}\n"


def test_run_needs_no_extra_and_contacts_only_the_model_that_is_named(installed, recordings):
    result = installed.offline("run", recordings, "-w", "corpus", *QUICK, "--pairs=20")
    assert len(samples_of(result["release"])) == 18
    assert len(samples_of(result["release"], "qa")) == 18
    assert "Passed, with 1 warning" in Path(result["stages"]["report"]["path"]).read_text()
    assert len(installed.offline("prompts", "prompts")["copied"]) == len(os.listdir(ROOT / "transforms/llm/prompts"))
    with LlmServer() as server:
        outcome = installed("annotate", "-w", "corpus", "--llm-model=m", "--llm-base-url", server.url, "--json")
    assert outcome.json["llm_requests"] == 25
    assert installed.contacts == {f"127.0.0.1:{server.server_port}"}


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("demo", "crafter"),
        ("play Chop. -w corpus", "crafter"),
        ("status -w s3://bucket/w", "s3"),
        ("status -w gs://bucket/w", "gcs"),
        ("run -w corpus --runner dask", "dask"),
        ("run -w gs://bucket/w --runner dataflow", "dataflow"),
        ("eval context -w corpus --preset smolvlm", "hf"),
        ("eval fsd -w corpus --videos a --reference b", "hf"),
    ],
)
def test_a_command_that_lacks_its_extra_names_it(installed, command, extra):
    outcome = installed(*command.split())
    assert outcome.status == 2, outcome.err
    assert f"pip install 'omnijarvis[{extra}]'" in outcome.err
    assert extra in PROJECT["project"]["optional-dependencies"]


@pytest.mark.slow
def test_after_the_command_that_it_names_the_demo_builds_trains_and_plays(installed):
    installed.shell(re.search(r"run `(.*)`", installed("demo").err)[1])
    assert installed.offline("demo", "--episodes=2", "--set=tokenizer.steps=2")["sample"]["steps"]
    installed.offline("train", "policy", "-w", "omnijarvis-demo", "--steps=2")
    (installed.folder / "suite.toml").write_text(SUITE)
    assert "Chop." in Path(installed.offline("eval", "suite.toml", "-w", "omnijarvis-demo")["page"]).read_text()
    # A built-in suite is found, and goes as far as looking for its game.
    assert "has no MineRL" in installed("eval", "atomic", "-w", "omnijarvis-demo").err


@pytest.mark.slow
def test_from_a_git_url_the_demo_run_and_the_api_work(installed, repository, recordings):
    installed.pip("uninstall", "--yes", "omnijarvis")
    installed.pip("install", f"omnijarvis[crafter] @ git+file://localhost{repository}")
    assert installed.offline("demo", "--episodes=3")["stages"]["ingest"]["done"] == 1
    code = (
        "import json, sys; from omnijarvis import api; "
        "api.run_stage('run', 'again', sources=sys.argv[1], flags=sys.argv[2:]); "
        "print(json.dumps([api.__file__, len(api.ReleaseDataset('again'))]))"
    )
    outcome = installed("-c", code, recordings, *QUICK, "--set=corpus.validation_share=0", program="python")
    file, samples = json.loads(outcome.out)
    assert Path(file).is_relative_to(installed.folder)
    assert samples == 18
    assert installed.contacts == set()
