"""Start the game on a virtual screen, and let it run for one tick at a time. Names and axes are the game's own."""

import os
import select
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from ...schemas.errors import OmnijarvisError
from ...transforms.video.pictures import Pixels
from .programs import HEIGHT, WIDTH, build_lockstep, program

_HERE = Path(__file__).parent
# The game's other mods add nothing to this landscape, and would make each start slower.
_GAME_MODS = ("default", "dye", "farming", "flowers", "player_api", "stairs", "wool")
_GAME = Path("/usr/share/games/minetest/games/minetest_game")
_NOTHING_SAVED = "backend = dummy\nplayer_backend = dummy\nmod_storage_backend = dummy\nauth_backend = sqlite3\n"
_PATIENCE_S, _MOST_LOADING_TICKS = 60, 2000


class Point(msgspec.Struct, frozen=True):
    x: float
    y: float
    z: float


class Block(msgspec.Struct, frozen=True):
    name: str
    place: Point
    # This is where the line of sight meets it.
    point: Point


class Report(msgspec.Struct):
    """The mod writes one of these on each tick. Lua writes an empty table as null, and 1 as 1.0."""

    # x, y, z, yaw and pitch.
    pose: tuple[float, float, float, float, float]
    inventory: dict[str, int] | None = None
    # They are named by a kind, a space and an item.
    counters: dict[str, int] | None = None
    aimed_at: Block | None = None
    in_sight: list[Block] | None = None


class Engine:
    """An engine is one run of the game, in a new world. The game and its screen end when this process does."""

    frame: Pixels
    report: Report

    def __init__(self, seed: int, stacks: Sequence[str]) -> None:
        self._held: set[int] = set()
        with ExitStack() as self._resources:
            self._folder = Path(self._resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            self._log = self._resources.enter_context((self._folder / "log").open("wb"))
            self._world = _write_files(self._folder, seed, stacks)
            self._start()
            self._join()
            self._resources = self._resources.pop_all()

    def step(self, controls: Collection[int], right: int = 0, down: int = 0, *, survey: bool = False) -> None:
        """Hold these mouse buttons and key symbols for a tick, and move the mouse by so many pixels."""
        if survey:
            (self._world / "survey").touch()
        self._draw(controls, right, down)
        self._wait_for(self._states)
        self.report = msgspec.json.decode(self._states.readline(), type=Report, strict=False)
        self._wait_until_idle()

    def close(self) -> None:
        self._resources.close()

    def _start(self) -> None:
        (from_screen, screen_end), (frames, frames_end), (inputs_end, inputs) = os.pipe(), os.pipe(), os.pipe()
        own = self._resources.enter_context
        self._frames, self._inputs = own(os.fdopen(frames, "rb")), own(os.fdopen(inputs, "wb", buffering=0))
        # As it is open for writing too, opening it does not wait for the mod.
        self._states = own(os.fdopen(os.open(self._world / "states", os.O_RDWR), "rb"))
        screen = ["-displayfd", screen_end, "-screen", 0, f"{WIDTH}x{HEIGHT}x24", "-dpi", 40]
        xvfb = self._launch([program("Xvfb"), *screen, "-nolisten", "tcp", "-terminate"], [screen_end], {})
        self._resources.callback(xvfb.terminate)
        with os.fdopen(from_screen) as answer:
            display = answer.readline().strip()
        environment = {
            "DISPLAY": f":{display}",
            "HOME": self._folder,
            "LD_PRELOAD": build_lockstep(self._folder),
            "FRAMES": frames_end,
            "INPUTS": inputs_end,
            # Each core runs a game of its own, so one thread draws. The cache keeps compiled shaders between starts.
            "LP_NUM_THREADS": 0,
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
        }
        files = ["--config", self._folder / "minetest.conf", "--world", self._world, "--logfile", ""]
        command = [program("minetest"), *files, "--go", "--name", "player", "--port", _free_port()]
        self._game = self._launch(command, [frames_end, inputs_end], environment)
        # While it waits for input, the game would not heed a request to end.
        self._resources.callback(self._game.kill)

    def _launch(self, command: list[Any], pipes: list[int], environment: dict[str, Any]) -> subprocess.Popen[bytes]:
        """Start a program, and hand the ends of some `pipes` over to it. `close` waits for it to end."""
        process = subprocess.Popen(
            [str(word) for word in command],
            env={"PATH": os.environ.get("PATH", "")} | {name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=pipes,
        )
        self._resources.callback(process.wait)
        for pipe in pipes:
            os.close(pipe)
        return process

    def _join(self) -> None:
        """Go through the loading screens, until the mod reports."""
        self._read_frame()
        for _ in range(_MOST_LOADING_TICKS):
            self._draw((), 0, 0)
            # The handshake waits in real time, and gives up in the game's.
            time.sleep(0.005)
            self._wait_until_idle()
            if select.select([self._states], [], [], 0)[0]:
                self._states.read1()
                return
        raise self._failure("did not load its world")

    def _draw(self, controls: Collection[int], right: int, down: int) -> None:
        changes = [f"{control} {int(control in controls)}" for control in self._held.symmetric_difference(controls)]
        self._held = set(controls)
        # If the game has ended, reading the frame tells why.
        with suppress(BrokenPipeError):
            self._inputs.write(f"{right} {down} {len(changes)} {' '.join(changes)}\n".encode())
        self._read_frame()

    def _read_frame(self) -> None:
        self._wait_for(self._frames)
        if len(pixels := self._frames.read(WIDTH * HEIGHT * 4)) < WIDTH * HEIGHT * 4:
            raise self._failure("has ended")
        # OpenGL gives the bottom row first, and each pixel as blue, green, red and alpha.
        self.frame = np.frombuffer(pixels, np.uint8).reshape(HEIGHT, WIDTH, 4)[::-1].take([2, 1, 0], axis=2)

    def _wait_for(self, pipe: BinaryIO) -> None:
        if not select.select([pipe], [], [], _PATIENCE_S)[0]:
            raise self._failure(f"was silent for {_PATIENCE_S} s")

    def _wait_until_idle(self) -> None:
        """Let the server and the makers of terrain and meshes finish, so that they keep up at any speed."""
        idle = 0
        # One thread may wake another between two looks, so it takes two looks in a row.
        while (idle := 0 if _is_busy(self._game.pid) else idle + 1) < 2:
            if not idle:
                time.sleep(0.0002)

    def _failure(self, what: str) -> OmnijarvisError:
        lines = (self._folder / "log").read_text(errors="replace").strip().splitlines()
        errors = [line for line in lines if "ERROR" in line]
        return OmnijarvisError(f"Luanti {what}: {' '.join(errors[:3] or lines[-1:])}")


def _write_files(folder: Path, seed: int, stacks: Sequence[str]) -> Path:
    """Write the settings, the game and the mods into `folder`, which is the game's home. Return the world's folder."""
    own = f"screen_w = {WIDTH}\nscreen_h = {HEIGHT}\nfixed_map_seed = {seed}\nomnijarvis_inventory = {','.join(stacks)}"
    (folder / "minetest.conf").write_text(f"{(_HERE / 'minetest.conf').read_text()}{own}\n")
    client_mods, world = folder / ".minetest/clientmods", folder / "world"
    shutil.copytree(_HERE / "client_mod", client_mods / "omnijarvis")
    (client_mods / "mods.conf").write_text("load_mod_omnijarvis = true\n")
    shutil.copytree(_HERE / "mod", world / "game/mods/omnijarvis")
    for name in _GAME_MODS:
        (world / "game/mods" / name).symlink_to(_GAME / "mods" / name)
    (world / "game/game.conf").write_text("title = omnijarvis\n")
    (world / "world.mt").write_text(f"gameid = omnijarvis\n{_NOTHING_SAVED}")
    os.mkfifo(world / "states")
    return world


def _free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _is_busy(pid: int) -> bool:
    for thread in os.listdir(f"/proc/{pid}/task"):
        with suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/task/{thread}/stat", "rb", 0) as file:
            if file.read(100).rpartition(b") ")[2][:1] in (b"R", b"D"):
                return True
    return False
