"""Recordings on a local disk."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...schemas.errors import UsageError
from ...schemas.recordings import Listing
from ...transforms.names import LOG_EXTENSION, VIDEO_EXTENSIONS, recording_id, task_of, version_of

_log = logging.getLogger(__name__)
_PIECE = 1 << 16
_EXTENSIONS = (*VIDEO_EXTENSIONS, LOG_EXTENSION)


def list_path(path: Path) -> list[Listing]:
    """The recordings in a folder and below it, or the one that a file belongs to."""
    try:
        if not _is_text(str(path)):
            raise UsageError(f"the path {str(path)!r} is not valid UTF-8: rename it")
        if path.is_dir():
            return list(_walk(str(path), "", set()))
        if not path.exists():
            raise UsageError(f"{path} does not exist")
        if path.suffix.lower() not in _EXTENSIONS:
            raise UsageError(f"{path} is not a folder, a video ({', '.join(VIDEO_EXTENSIONS)}) or an index (.json)")
        pair = [
            name
            for name in os.listdir(path.parent)
            if name == path.name
            or (Path(name).stem == path.stem and LOG_EXTENSION in (path.suffix.lower(), Path(name).suffix.lower()))
        ]
        return list(_pair_up(str(path.parent), "", pair))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _walk(folder: str, below: str, visited: set[str]) -> Iterator[Listing]:
    """Follows links, but enters no folder twice."""
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            # Hidden files include the `._NAME.mp4` that macOS leaves beside each file.
            if entry.name.startswith("."):
                continue
            if not _is_text(entry.name):
                _log.warning("skipped %r: its name is not valid UTF-8, so rename it", os.fsencode(entry.path))
            else:
                (folders if os.path.isdir(entry.path) else files).append(entry.name)
    yield from _pair_up(folder, below, files)
    for name in sorted(folders):
        try:
            yield from _walk(f"{folder}/{name}", f"{below}{name}/", visited)
        except OSError as error:
            _log.warning("skipped %s/%s: %s", folder, name, error.strerror)


def _pair_up(folder: str, below: str, names: Iterable[str]) -> Iterator[Listing]:
    videos: dict[str, list[str]] = defaultdict(list)
    logs: dict[str, str] = {}
    for name in sorted(names):
        stem, extension = os.path.splitext(name)
        if extension.lower() == LOG_EXTENSION:
            logs.setdefault(stem, f"{folder}/{name}")
        elif extension.lower() in VIDEO_EXTENSIONS:
            videos[stem].append(f"{folder}/{name}")
    folder_name = os.path.basename(folder)
    for stem in sorted(videos.keys() | logs.keys()):
        log = logs.get(stem, f"{folder}/{stem}{LOG_EXTENSION}")
        for video in videos.get(stem, [f"{folder}/{stem}.mp4"]):
            yield local_listing(recording_id(below + stem), video, log, folder_name, stem)


def local_listing(id_: str, video: str, log: str, folder_name: str, stem: str) -> Listing:
    files = {path: _status(path) for path in (video, log)}
    return Listing(
        id=id_,
        video=video,
        log=log,
        stamp=" ".join(f"{file.st_size}-{file.st_mtime_ns}" if file else "none" for file in files.values()),
        size=sum(file.st_size for file in files.values() if file),
        version=version_of(folder_name),
        task=task_of(folder_name, stem),
        missing=next((path for path, file in files.items() if file is None), None),
    )


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _is_text(name: str) -> bool:
    return name.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in name)


def guess_lines(log: str) -> int:
    """From the log's size and a piece out of its middle."""
    try:
        size = os.stat(log).st_size
        if not size:
            return 0
        with open(log, "rb") as file:
            file.seek(max(size - _PIECE, 0) // 2)
            piece = file.read(_PIECE)
    except OSError:
        return 0
    return round(size * piece.count(b"\n") / max(len(piece), 1))
