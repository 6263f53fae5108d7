"""The folder that holds every stage's output, seen as keys and whole files, like an object store."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import psutil

from ..schemas.errors import OmnijarvisError, UsageError
from ..schemas.stored import D, Document, decode, encode
from ..schemas.trunks import Span

_STAGING = ".staging"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> "Workspace":
        if "://" in str(location) or not str(location):
            raise UsageError(f"the workspace must be a local folder, not {str(location)!r}")
        root = Path(location).expanduser().resolve()
        nearest = next(path for path in (root, *root.parents) if os.path.exists(path))
        if not nearest.is_dir():
            raise UsageError(f"cannot use {root} as a workspace: {nearest} is a file, not a folder")
        return cls(root)

    def path(self, key: str) -> Path:
        return self.root / key

    def exists(self, key: str) -> bool:
        return self.path(key).exists()

    def names(self, folder: str) -> set[str]:
        """What lies directly in `folder`."""
        try:
            return set(os.listdir(self.path(folder)))
        except FileNotFoundError:
            return set()

    def stamp(self, key: str) -> str | None:
        """Changes whenever the file does. None if there is no such file."""
        try:
            status = self.path(key).stat()
        except FileNotFoundError:
            return None
        return f"{status.st_size}-{status.st_mtime_ns}"

    def open(self, key: str) -> BinaryIO:
        return self.path(key).open("rb")

    def read(self, key: str, span: Span | None = None) -> bytes:
        with self.open(key) as file:
            if span is None:
                return file.read()
            file.seek(span.offset)
            data = file.read(span.size)
        if len(data) < span.size:
            raise OmnijarvisError(f"{self.path(key)} is cut short: delete it and run again")
        return data

    def load(self, key: str, kind: type[D]) -> D | None:
        try:
            return decode(self.read(key), kind, str(self.path(key)))
        except FileNotFoundError:
            return None

    def require(self, key: str, kind: type[D]) -> D:
        return decode(self.read(key), kind, str(self.path(key)))

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        """Write a file that appears whole or not at all, as a put to an object store does."""
        target = self.path(key)
        draft = self.path(_STAGING) / f"{os.getpid()}-{uuid.uuid4().hex}"
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        except OSError as error:
            if error.filename and not Path(error.filename).is_relative_to(draft.parent):
                raise
            raise OmnijarvisError(f"cannot write {target}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                draft.unlink()

    def write(self, key: str, data: bytes) -> None:
        with self.create(key) as file:
            file.write(data)

    def save(self, key: str, document: Document) -> None:
        """Leaves a file alone that says the same already, so that a run with nothing to do writes nothing."""
        data = encode(document)
        if not (self.exists(key) and self.read(key) == data):
            self.write(key, data)

    def copy(self, key: str, target: str) -> None:
        with self.open(key) as source, self.create(target) as file:
            shutil.copyfileobj(source, file)

    def delete(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)

    def clear(self, folder: str) -> None:
        for name in self.names(folder):
            self.delete(f"{folder}/{name}")

    def sweep(self) -> None:
        """Remove what killed processes left half written."""
        for name in self.names(_STAGING):
            owner = name.partition("-")[0]
            if owner.isdecimal() and not psutil.pid_exists(int(owner)):
                self.delete(f"{_STAGING}/{name}")
