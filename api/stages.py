"""Run a command from Python."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..schemas.errors import OmnijarvisError
from .locations import Location


def run_stage(
    stage: str,
    workspace: Location,
    *,
    sources: Location | Sequence[Location] = (),
    settings: Mapping[str, Any] | None = None,
    flags: str | Sequence[str] = (),
) -> dict[str, Any]:
    """Run one command, such as "run", "annotate" or "train policy", and give its JSON output.

    `settings` are by their dotted names, and `flags` are any others of the command line. Unless the command ends
    with status 0, it raises OmnijarvisError.
    """
    # The command would take a name that begins with a dash for a flag.
    places = [f"./{one}" if one.startswith("-") else one for one in _texts(sources)]
    assignments = [f"--set={name}={_spelt(value)}" for name, value in (settings or {}).items()]
    status, output = _run(
        [*stage.split(), *places, f"--workspace={os.fspath(workspace)}", "--json", *assignments, *_texts(flags)]
    )
    result: dict[str, Any]
    try:
        result = json.loads(output)
    except ValueError:
        result = {"error": f"`omnijarvis {stage}` ended with status {status} and no result: see its messages above"}
    if status == 0 and "error" not in result:
        return result
    error = OmnijarvisError(result.get("error") or _gate_failures(result))
    error.exit_status, error.details = status, result
    raise error


def _texts(given: Location | Sequence[Location]) -> list[str]:
    return [str(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def _spelt(value: Any) -> str:
    return str(value) if isinstance(value, str | os.PathLike) else json.dumps(value, default=os.fspath)


def _run(words: list[str]) -> tuple[int, str]:
    """In a process of its own: Beam and training change a process's threads, signals and random numbers."""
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
    return f"the pack failed the gate: {'; '.join(one['expectation'] for one in failures)}"
