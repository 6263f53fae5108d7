"""Match videos with their logs, wherever the files lie."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from ..schemas.errors import UsageError
from ..schemas.recordings import Listing
from ..transforms.recordings import names
from ..workspace.stores import File

EXTENSIONS = (*names.VIDEO_EXTENSIONS, *names.LOG_EXTENSIONS)
# This is the file of an LMDB database.
DATA_FILE = "data.mdb"
# Finds a file by its whole location.
Lookup = Callable[[str], File | None]


def with_partner(name: str, file_names: Iterable[str]) -> list[str]:
    """Return those of a folder's files that are this one, its log or its videos."""
    stem, extension = names.split_extension(name)
    kinds = {
        other: ending in names.LOG_EXTENSIONS
        for other in file_names
        for own, ending in [names.split_extension(other)]
        if own == stem
    }
    return [other for other, is_log in kinds.items() if other == name or is_log != (extension in names.LOG_EXTENSIONS)]


def pair_up(folder: str, below: str, file_names: Iterable[str], look_up: Lookup) -> Iterator[Listing]:
    """Yield the recordings among one folder's `file_names`. `below` is the folder's path in its source."""
    endings: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for name in file_names:
        stem, extension = names.split_extension(name)
        if extension in EXTENSIONS or extension in names.OTHER_VIDEO_EXTENSIONS:
            endings[stem] += (sys.intern(name[len(stem) :]),)
    for stem in sorted(endings):
        logs, videos, unreadable = (
            [f"{folder}/{stem}{ending}" for ending in sorted(endings[stem]) if ending.lower() in kind]
            for kind in (names.LOG_EXTENSIONS, names.VIDEO_EXTENSIONS, names.OTHER_VIDEO_EXTENSIONS)
        )
        log = logs[0] if logs else f"{folder}/{stem}{names.LOG_EXTENSIONS[0]}"
        for video in (videos or unreadable[-1:] or [f"{folder}/{stem}.mp4"]) if videos or logs else ():
            yield listing_of(names.recording_id(below + stem), video, log, look_up)


def pair_all(root: str, files: Mapping[str, File], skipped: tuple[str, ...] = ()) -> Iterator[Listing]:
    """Yield the recordings among all `files` below a root. As on a disk, hidden files and folders are left out."""
    folders: dict[str, list[str]] = defaultdict(list)
    for location in files:
        if "/." not in location[len(root) :] and not location.startswith(skipped):
            folder, _, name = location.rpartition("/")
            folders[folder].append(name)
    for folder, file_names in sorted(folders.items()):
        if DATA_FILE in file_names and folder.rpartition("/")[2].startswith("part-"):
            raise UsageError(f"{folder}/{DATA_FILE} is LMDB, which is read only from a disk: download the set first")
        yield from pair_up(folder, f"{folder}/"[len(root) + 1 :], file_names, files.get)


def listing_of(id_: str, video: str, log: str, look_up: Lookup) -> Listing:
    files = {location: look_up(location) for location in (video, log)}
    stem = names.split_extension(video)[0]
    options = look_up(stem + names.OPTIONS_ENDING)
    stamps = [*(file.stamp if file else "none" for file in files.values()), *([options.stamp] if options else [])]
    missing = next((location for location, file in files.items() if file is None), None)
    *_, above, folder, name = f"//{stem}".split("/")
    # A file without its partner may lie in a folder such as `6.13/videos`.
    above = above if missing else ""
    return Listing(
        id=id_,
        video=video,
        log=log,
        stamp=" ".join(stamps),
        size=sum(file.size for file in files.values() if file),
        log_size=(file := files[log]) and file.size,
        version=names.version_of(folder) or names.version_of(above),
        task=names.task_of(folder, name) or names.task_of(above, ""),
        missing=missing,
        options=stem + names.OPTIONS_ENDING if options else None,
    )
