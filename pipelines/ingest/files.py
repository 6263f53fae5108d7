"""Open a recording's files, local or remote, so that every fault of theirs is a BadRecording."""

import io
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from ...schemas.errors import BadRecording, OmnijarvisError
from ...schemas.settings import IngestSettings
from ..sources.download import download
from ..sources.indexes import is_url, mirrored

_BUFFER = 1 << 18


class _Watched(io.FileIO):
    """Reports each read: a decoder that stops reading has hung."""

    def __init__(self, descriptor: int, location: str, alive: Callable[[], None]) -> None:
        super().__init__(descriptor, "r", closefd=False)
        self._location = location
        self._alive = alive

    def readinto(self, buffer: Any, /) -> int | None:
        self._alive()
        try:
            return super().readinto(buffer)
        except OSError as error:
            raise _unreadable(self._location, error) from None


@contextmanager
def open_source(location: str, limit: int, settings: IngestSettings, alive: Callable[[], None]) -> Iterator[BinaryIO]:
    with _download(location, limit, settings, alive) if is_url(location) else _open(location) as file:
        size = size_of(file)
        if not size:
            raise BadRecording("empty_file", f"{location} is empty: fetch it again")
        if size > limit:
            raise BadRecording("over_limit", f"{location} is larger than the limit of {limit:,} bytes")
        yield io.BufferedReader(_Watched(file.fileno(), location, alive), _BUFFER)


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


@contextmanager
def _download(url: str, limit: int, settings: IngestSettings, alive: Callable[[], None]) -> Iterator[BinaryIO]:
    # The file has no name, so nothing is left of it however the process ends.
    with tempfile.TemporaryFile() as file:
        try:
            download(mirrored(url, settings), file, limit, settings, alive)
        except OSError as error:
            folder = tempfile.gettempdir()
            raise OmnijarvisError(f"cannot download into {folder}: {error.strerror}; TMPDIR moves it") from None
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        yield file


def _open(path: str) -> BinaryIO:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise BadRecording("missing_file", f"{path} is not a regular file")
        return open(path, "rb", buffering=0)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise BadRecording("missing_file", f"{path} does not exist", passing=True) from None
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(location: str, error: OSError) -> BadRecording:
    return BadRecording("unreadable_file", f"{location} cannot be read: {error.strerror}", passing=True)
