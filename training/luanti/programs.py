"""Find the programs that Luanti needs, and build the library that steps it."""

import shutil
import subprocess
from pathlib import Path

from ...schemas.errors import UsageError

WIDTH, HEIGHT = 256, 144
_PACKAGES = {"minetest": "minetest", "Xvfb": "xvfb", "cc": "gcc"}
_INSTALL = "sudo apt-get install minetest xvfb libgl1-mesa-dri libxtst6 gcc"
# `lockstep.c` relies on how this version draws, tells the time and reads the mouse. No other has been tried.
_VERSION = "Minetest 5.6"


def program(name: str) -> str:
    # Debian keeps games in a folder that is not on every user's PATH.
    if path := shutil.which(name) or shutil.which(name, path="/usr/games"):
        return path
    raise UsageError(f"Luanti needs `{name}`, from the package {_PACKAGES[name]}: run `{_INSTALL}`")


def require_luanti() -> None:
    for name in _PACKAGES:
        program(name)
    version = subprocess.run([program("minetest"), "--version"], capture_output=True, text=True).stdout
    if not version.startswith(_VERSION):
        found = version.partition("\n")[0] or "of no known version"
        raise UsageError(f"only {_VERSION} can be stepped, as Debian 12 has it, and {program('minetest')} is {found}")


def build_lockstep(folder: Path) -> Path:
    library, source = folder / "lockstep.so", Path(__file__).with_name("lockstep.c")
    flags = ["-shared", "-fPIC", f"-DWIDTH={WIDTH}", f"-DHEIGHT={HEIGHT}", "-ldl", "-l:libXtst.so.6"]
    built = subprocess.run([program("cc"), source, "-o", library, *flags], capture_output=True, text=True)
    if built.returncode:
        raise UsageError(f"cannot build {source}: run `{_INSTALL}`. The compiler says: {built.stderr}")
    return library
