"""Match videos with their logs, wherever the files lie."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ...schemas.recordings import Listing
from ...transforms.names import LOG_EXTENSION, VIDEO_EXTENSIONS, recording_id, task_of, version_of
from ..stores import File

EXTENSIONS = (*VIDEO_EXTENSIONS, LOG_EXTENSION)
# Finds a file by its whole location.
Lookup = Callable[[str], File | None]


def with_partner(name: str, names: Iterable[str]) -> list[str]:
    """Of a folder's `names`, that file, and its log or its videos."""
    stem, extension = posixpath.splitext(name)
    return [
        other
        for other, (other_stem, other_extension) in ((other, posixpath.splitext(other)) for other in names)
        if other == name or (other_stem == stem and LOG_EXTENSION in (extension.lower(), other_extension.lower()))
    ]


def pair_up(folder: str, below: str, names: Iterable[str], look_up: Lookup) -> Iterator[Listing]:
    """The recordings among one folder's `names`. `below` is the folder's path in its source."""
    videos: dict[str, list[str]] = defaultdict(list)
    logs: dict[str, str] = {}
    for name in sorted(names):
        stem, extension = posixpath.splitext(name)
        if extension.lower() == LOG_EXTENSION:
            logs.setdefault(stem, f"{folder}/{name}")
        elif extension.lower() in VIDEO_EXTENSIONS:
            videos[stem].append(f"{folder}/{name}")
    for stem in sorted(videos.keys() | logs.keys()):
        log = logs.get(stem, f"{folder}/{stem}{LOG_EXTENSION}")
        for video in videos.get(stem, [f"{folder}/{stem}.mp4"]):
            yield listing_of(recording_id(below + stem), video, log, look_up)


def listing_of(id_: str, video: str, log: str, look_up: Lookup) -> Listing:
    files = {location: look_up(location) for location in (video, log)}
    folder, name = video.split("/")[-2:]
    return Listing(
        id=id_,
        video=video,
        log=log,
        stamp=" ".join(file.stamp if file else "none" for file in files.values()),
        size=sum(file.size for file in files.values() if file),
        version=version_of(folder),
        task=task_of(folder, posixpath.splitext(name)[0]),
        missing=next((location for location, file in files.items() if file is None), None),
    )
