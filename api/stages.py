"""Run a command from Python."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import yaml

from ..pipelines.table import STAGES
from ..schemas import evaluations, results
from ..schemas.errors import OmnijarvisError
from ..schemas.result import Result
from ..workspace.stores import Location

R = TypeVar("R", bound=Result)
# What each command returns. The first key that its words begin with counts.
RESULT_TYPES: dict[str, type[Result]] = {
    **{name.replace("_", " "): stage.result for name, stage in STAGES.items()},
    "run": results.RunResult,
    "demo": results.RunResult,
    "plan": results.PlanResult,
    "status": results.StatusResult,
    "show": results.ShowResult,
    "prune": results.PruneResult,
    "import": results.ImportResult,
    "fetch": results.FetchResult,
    "export": results.ExportResult,
    "query": results.QueryResult,
    "exclude": results.CurationResult,
    "edit": results.CurationResult,
    "diff": results.DiffResult,
    "browse": results.BrowseResult,
    "prompts": results.PromptsResult,
    "train policy": results.TrainPolicyResult,
    "play": results.PlayResult,
    "ask": results.AskResult,
    "eval tokenizer": evaluations.EvalTokenizerResult,
    **{f"eval {name}": evaluations.StudyResult for name in evaluations.STUDIES},
    **{f"eval {name}": evaluations.ComparisonResult for name in evaluations.COMPARISONS},
    "eval qa": evaluations.EvalQaResult,
    "eval": evaluations.SuiteResult,
}
# Unlike `json`, PyYAML takes a subclass of dict for a dictionary only if it is told so.
yaml.SafeDumper.add_multi_representer(Result, yaml.SafeDumper.represent_dict)
yaml.Dumper.add_multi_representer(Result, yaml.Dumper.represent_dict)


def run_stage(
    stage: str,
    workspace: Location,
    *,
    sources: Location | Sequence[Location] = (),
    settings: Mapping[str, Any] | None = None,
    flags: str | Sequence[str] = (),
    returns: type[R] = Result,
) -> R:
    """Run one command, such as "run", "annotate" or "train policy", and return its result.

    `settings` are given by their dotted names, and `flags` are any others of the command line. `returns` tells a type
    checker which of `results` to expect. Unless the command ends with status 0, this raises OmnijarvisError.
    """
    # The command would take a name that begins with a dash for a flag.
    places = [f"./{place}" if place.startswith("-") else place for place in _texts(sources)]
    assignments = [f"--set={name}={_spelt(value)}" for name, value in (settings or {}).items()]
    words = [*stage.split(), *places, f"--workspace={os.fspath(workspace)}", "--json", *assignments, *_texts(flags)]
    status, output = _run(words)
    try:
        data = json.loads(output)
    except ValueError:
        data = {"error": f"`omnijarvis {stage}` ended with status {status} and no result: see its messages above"}
    if status or "error" in data:
        error = OmnijarvisError(data.get("error") or _gate_failures(data), data)
        error.exit_status = status
        raise error
    if not isinstance(result := typed_result(words, data), returns):
        raise TypeError(f"`{stage}` returns a {type(result).__name__}, not a {returns.__name__}")
    return result


def typed_result(words: list[str], data: dict[str, Any]) -> Result:
    kinds = (kind for command, kind in RESULT_TYPES.items() if words[: len(command.split())] == command.split())
    result = (results.DryRunResult if "jobs" in data else next(kinds, Result)).from_json(data)
    if isinstance(result, results.RunResult):
        result["stages"] = {
            name: typed_result(name.replace("train_", "train ").split(), own) for name, own in data["stages"].items()
        }
    return result


def _texts(given: Location | Sequence[Location]) -> list[str]:
    return [str(item) for item in ([given] if isinstance(given, str | os.PathLike) else given)]


def _spelt(value: Any) -> str:
    return str(value) if isinstance(value, str | os.PathLike) else json.dumps(value, default=os.fspath)


def _run(words: list[str]) -> tuple[int, str]:
    """Run the command in a child process, since Beam and training change threads, signals and random numbers."""
    # The caller may be one of torchrun's processes, and the command is not.
    environment = {name: value for name, value in os.environ.items() if name != "TORCHELASTIC_RUN_ID"}
    command = [sys.executable, "-P", "-m", "omnijarvis.cli", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            output, _ = process.communicate()
        except BaseException:
            # It then cancels its jobs, and keeps the replies that are paid for.
            process.terminate()
            process.communicate()
            raise
    return process.returncode, output


def _gate_failures(result: dict[str, Any]) -> str:
    failures = result.get("stages", {}).get("validate", result).get("failures", ())
    return f"the pack failed the gate: {'; '.join(failure['expectation'] for failure in failures)}"
