"""Run the `omnijarvis` command. The result goes to standard output, and everything else to standard error."""

import json
import logging
import os
import signal
import sys
import threading
from typing import Any, NoReturn

from ..schemas.errors import OmnijarvisError, Terminated, for_user
from ..training.loop.schedules import launched_ranks
from .arguments import parse

_INTERRUPTED = 130


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(_printable(prefix + record.getMessage()), file=sys.stderr)


def invoke(argv: list[str]) -> int:
    """Run one command and return its exit status."""
    _route_logs()
    try:
        arguments = parse(argv)

        from .commands import execute
        from .summaries import summarise

        result = execute(arguments)
        # A server's address is printed before it begins to serve.
        result, serve = result if isinstance(result, tuple) else (result, None)
    except KeyboardInterrupt:
        return _fail(argv, "interrupted: run the same command to go on from here", _INTERRUPTED)
    except (OmnijarvisError, OSError) as error:
        known = for_user(error)
        return _fail(argv, str(known), known.exit_status, **known.details)
    if launched_ranks().leader:
        summary = summarise(arguments.command, result, as_csv=arguments.csv)
        print("\n".join([json.dumps(result)] if arguments.json else map(_printable, summary)), flush=bool(serve))
    if serve:
        serve()
    return 0 if _passed(result) else 1


def main() -> NoReturn:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    signal.signal(signal.SIGTERM, _stop)
    # A shell's background job ignores Ctrl-C.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _stop)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # pyright: ignore[reportAttributeAccessIssue]
    try:
        status = invoke(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = 1
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    if status and threading.active_count() > 1:
        # Python would wait for the threads of a pipeline that was cut short, and they never end.
        os._exit(status)
    sys.exit(status)


def _stop(number: int, _frame: object) -> NoReturn:
    """Treat SIGTERM like Ctrl-C, so that jobs are cancelled and paid replies are kept."""
    # A caller may pass on a signal that the whole process group has had, and that must not cut this short.
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise Terminated if number == signal.SIGTERM else KeyboardInterrupt


def _passed(result: dict[str, Any]) -> bool:
    return result.get("stages", {}).get("validate", result).get("passed", True)


def _fail(argv: list[str], message: str, status: int, **details: object) -> int:
    print(f"omnijarvis: {_printable(message)}", file=sys.stderr)
    if "--json" in argv and launched_ranks().leader:
        print(json.dumps({"error": message, "exit_status": status, **details}))
    return status


def _route_logs() -> None:
    ours = logging.getLogger("omnijarvis")
    if not ours.handlers:
        ours.addHandler(_Messages())
        ours.setLevel(logging.INFO if launched_ranks().leader else logging.ERROR)
        # Libraries log what they then raise. With a handler in place, they do not add one that prints it.
        logging.getLogger().addHandler(logging.NullHandler())


def _printable(line: str) -> str:
    """Escape control characters. Names and replies come from outside, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
