"""Run the real command, and measure it from outside."""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Event
from typing import Any, NamedTuple

import psutil


class Run(NamedTuple):
    result: dict[str, Any]
    seconds: float
    # The most memory, in bytes, that the command and all its processes held at once.
    peak: int
    # The most that the command's own process held.
    own_peak: int
    # CPU time of its helper processes, which the operating system does not add to its own.
    helper_seconds: float


def omnijarvis(*arguments: object, watch_memory: bool = False, environment: dict[str, str] | None = None) -> Run:
    command = [sys.executable, "-m", "omnijarvis.cli", *map(str, arguments), "--json"]
    started, peak, own_peak, helpers = time.perf_counter(), 0, 0, {}
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                own, children = process.memory_info().rss, process.children(recursive=True)
                peak, own_peak = max(peak, own + sum(child.memory_info().rss for child in children)), max(own_peak, own)
                helpers |= {child.pid: sum(child.cpu_times()[:2]) for child in children}
            time.sleep(0.1)
        status = process.wait()
        seconds = time.perf_counter() - started
        output.seek(0)
        result = json.load(output)
    if status:
        raise SystemExit(f"{arguments[0]} failed: {result}")
    return Run(result, seconds, peak, own_peak, sum(helpers.values()))


def report(name: str, figure: str, target: str = "") -> None:
    print(f"{name:<46} {figure:<30} {target}", flush=True)


def _run_alongside(bare: Callable[[], Iterator[None]], stop: Event, rates: Queue) -> None:
    started, items = time.process_time(), 0
    while not stop.is_set():
        items += sum(1 for _ in takewhile(lambda _: not stop.is_set(), bare()))
    rates.put(items / (time.process_time() - started))


def race(work: Callable[[], object], items: int, bare: Callable[[], Iterator[None]]) -> tuple[float, float]:
    """Items a CPU-second of `work`, and of `bare`, which yields once an item and shares its core meanwhile.

    A shared machine's speed drifts by a fifth within seconds, so taking turns would compare nothing.
    """
    ours = [psutil.Process(), *psutil.Process().children()]
    stop, rates = multiprocessing.Event(), multiprocessing.Queue()
    rival = multiprocessing.Process(target=_run_alongside, args=(bare, stop, rates))
    rival.start()
    before = sum(sum(process.cpu_times()[:2]) for process in ours)
    work()
    used = sum(sum(process.cpu_times()[:2]) for process in ours) - before
    stop.set()
    rate = rates.get()
    rival.join()
    return items / used, rate
