"""Drive a simulator in another process. One that has crashed is started again by the next reset."""

import json
import math
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import numpy as np
import psutil

from ...schemas.decoded_actions import Action, minerl_action
from ...schemas.errors import UsageError
from ...schemas.trunks import Inventory, Pose
from ...transforms.video.pictures import Pixels

_CLOSING_S = 20.0


class Crash(Exception):
    """The simulator hung, died or returned an error."""


class GameState(NamedTuple):
    frame: Pixels
    inventory: Inventory
    # The counters are cumulative, and are named `kind:name`.
    counters: dict[str, int]
    over: bool
    gui: bool
    pose: Pose | None


class _Reply(msgspec.Struct):
    shape: tuple[int, int, int] = (0, 0, 0)
    inventory: Inventory = {}
    counters: dict[str, int] = {}
    over: bool = False
    gui: bool = False
    pose: Pose | None = None
    error: str | None = None
    missing: str | None = None


class Bridge:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str], reset_s: float, step_s: float) -> None:
        """`reset_s` and `step_s` are how long the simulator may take to answer."""
        self._command, self._environment, self._reset_s, self._step_s = command, environment, reset_s, step_s
        self._process: subprocess.Popen[Any] | None = None
        self._family: set[psutil.Process] = set()
        self._biome: str | None = None

    def reset(self, seed: int, inventory: Inventory, biome: str | None) -> GameState:
        # Minecraft keeps to the last biome that it was given, until it is started again.
        if self._biome and not biome:
            self.close()
        self._biome = biome
        if self._process is None:
            self._start()
        state = self._ask({"reset": {"seed": seed, "inventory": inventory, "biome": biome}}, self._reset_s)
        self._note_family()
        return state

    def step(self, action: Action) -> GameState:
        return self._ask({"step": minerl_action(action)}, self._step_s)

    def close(self, patience: float = _CLOSING_S) -> None:
        if (process := self._process) is None:
            return
        self._note_family()
        self._process, family, self._family = None, self._family, set()
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=patience)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        with process, self._log, self._folder:
            pass

    def _note_family(self) -> None:
        """Note the simulator's descendants. Minecraft may leave its group, and cannot be found once its parent dies."""
        with suppress(psutil.Error):
            self._family |= set(psutil.Process(self._process.pid).children(recursive=True) if self._process else ())

    def _start(self) -> None:
        # Simulators leave logs and saved worlds where they run.
        self._folder, self._log = tempfile.TemporaryDirectory(ignore_cleanup_errors=True), tempfile.TemporaryFile()  # noqa: SIM115
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log, "bufsize": 0}
        try:
            self._process = subprocess.Popen(
                self._command, env=self._environment, cwd=self._folder.name, start_new_session=True, **pipes
            )
        except OSError as error:
            raise UsageError(f"cannot start {self._command[0]}: {error.strerror}") from None

    def _ask(self, request: dict[str, Any], seconds: float) -> GameState:
        try:
            reply, pixels = self._exchange(json.dumps(request).encode() + b"\n", time.monotonic() + seconds)
            if reply.missing:
                raise UsageError(reply.missing)
            if reply.error:
                raise Crash(f"the simulator failed: {reply.error}")
        except BaseException as error:
            last_words = self._last_words()
            self.close(patience=0)
            if isinstance(error, TimeoutError):
                raise Crash(f"the simulator gave no answer in {seconds:g} s") from None
            if isinstance(error, EOFError | msgspec.DecodeError):
                raise Crash(f"the simulator died{last_words and f': {last_words}'}") from None
            raise
        frame = np.frombuffer(pixels, np.uint8).reshape(reply.shape)
        return GameState(frame, reply.inventory, reply.counters, reply.over, reply.gui, reply.pose)

    def _exchange(self, request: bytes, deadline: float) -> tuple[_Reply, bytearray]:
        process: Any = self._process
        # One that has ended may have said why.
        with suppress(BrokenPipeError):
            process.stdin.write(request)
        received, pipe = bytearray(), process.stdout

        def receive() -> None:
            if not select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise TimeoutError
            if not (more := pipe.read(1 << 20)):
                raise EOFError
            received.extend(more)

        while (end := received.find(b"\n")) < 0:
            receive()
        reply = msgspec.json.decode(received[:end], type=_Reply)
        while len(received) <= end + math.prod(reply.shape):
            receive()
        return reply, received[end + 1 :]

    def _last_words(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        lines = os.pread(self._log.fileno(), 300, max(size - 300, 0)).decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else ""
