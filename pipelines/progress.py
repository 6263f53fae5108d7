"""Progress on standard error: a bar on a terminal, a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

_log = logging.getLogger(__name__)
_LOG_EVERY_S = 30.0


@contextmanager
def progress_bar(title: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes how many units are finished."""
    columns = (
        progress.TextColumn("{task.description:<16}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(unit),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    terminal = sys.stderr.isatty()
    logged_at = -_LOG_EVERY_S
    with progress.Progress(*columns, console=Console(stderr=True), disable=not terminal) as bar:
        task = bar.add_task(title, total=total)

        def advance(finished: int) -> None:
            nonlocal logged_at
            bar.update(task, completed=finished)
            if not terminal and time.monotonic() - logged_at >= _LOG_EVERY_S:
                logged_at = time.monotonic()
                _log.info("%s: %d of %d %s", title, finished, total, unit)

        advance(0)
        yield advance
