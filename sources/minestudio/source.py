"""List the episodes of a set, and open them. An episode's files are named `PART/data.mdb/EPISODE.mp4` and `.jsonl`."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote, unquote

from ...schemas.errors import BadRecording, UsageError
from ...schemas.recordings import Listing
from ...schemas.settings import IngestSettings
from ...transforms.recordings import names
from ...workspace.stores import is_remote
from ..base import OnProgress, missing, too_large
from ..folders import FolderSource, local_file
from ..pairs import DATA_FILE
from .converting import write_log, write_video
from .parts import Part, open_part

# The folders of the images and of the states have had two names each.
_IMAGES, _ACTIONS, _STATES = ("image", "video"), ("action",), ("meta_info", "contractor_info")
# A log is made from two parts, so its name has that of the states after this.
_STATES_IN = "?states="
# One frame's share of the usual chunks. Only the order of work and a forecast go by it.
_BYTES_A_FRAME = 4_000


class _Episode(NamedTuple):
    part: Path
    frames: int


class MineStudioSource:
    def handles(self, location: str) -> bool:
        return not is_remote(location) and (f"/{DATA_FILE}/" in location or any(_sets_in(Path(location))))

    def list_recordings(self, source: str, settings: IngestSettings) -> Iterator[Listing]:
        """List the episodes of the sets, and the other recordings that the folder may hold."""
        yield from FolderSource().list_recordings(source, settings)
        for root in _sets_in(Path(source)):
            images, actions, states = (_episodes(root, kind) for kind in (_IMAGES, _ACTIONS, _STATES))
            for name in sorted(images.keys() | actions.keys()):
                yield _listing(root, name, images.get(name), actions.get(name), states.get(name))

    def open_file(self, location: str, limit: int, settings: IngestSettings, on_progress: OnProgress) -> BinaryIO:
        folder, _, name = location.rpartition(f"/{DATA_FILE}/")
        stem, extension = names.split_extension(name)
        episode, _, states = map(unquote, stem.partition(_STATES_IN))
        file = tempfile.TemporaryFile()  # noqa: SIM115

        def chunks_of(part: Part) -> Iterator[bytes]:
            if episode not in part.episodes:
                raise missing(location)
            for chunk in part.chunks(episode):
                on_progress()
                if file.tell() > limit:
                    raise too_large(location, limit)
                yield chunk

        try:
            with open_part(Path(folder)) as part:
                if extension != names.LOG_EXTENSIONS[0]:
                    write_video(chunks_of(part), part.chunk_size, file)
                elif states:
                    with open_part(Path(folder).parents[1] / states) as other:
                        write_log(chunks_of(part), chunks_of(other), part.chunk_size, file)
                else:
                    write_log(chunks_of(part), None, part.chunk_size, file)
        except BadRecording as error:
            error.location = None if error.fault in ("missing_file", "over_limit") else location
            raise
        file.flush()
        return file


def _sets_in(path: Path) -> Iterator[Path]:
    """Yield the folder if it is a set, and otherwise the sets that lie directly in it."""
    if _is_set(path):
        yield path
    elif os.path.isdir(path) and os.access(path, os.R_OK):
        with os.scandir(path) as entries:
            folders = sorted(Path(entry.path) for entry in entries if os.path.isdir(entry))
        yield from filter(_is_set, folders)


def _is_set(path: Path) -> bool:
    return any(_parts(path, (*_IMAGES, *_ACTIONS)))


def _parts(root: Path, kind: tuple[str, ...]) -> list[Path]:
    found = (root / name for name in kind if os.path.isdir(root / name))
    return sorted(file.parent for folder in found for file in folder.glob(f"[!.]*/{DATA_FILE}"))


def _episodes(root: Path, kind: tuple[str, ...]) -> dict[str, _Episode]:
    """An episode's number holds only within its part, so the kinds of data are joined by its name."""
    episodes = {}
    for folder in _parts(root, kind):
        try:
            with open_part(folder) as part:
                episodes |= {name: _Episode(folder, info.num_frames) for name, info in part.episodes.items()}
        except BadRecording as error:
            # Without this part, its episodes would pass for ones that lack their actions or their states.
            raise UsageError(f"{folder / DATA_FILE}: {error.reason}") from None
    return episodes


def _listing(root: Path, name: str, image: _Episode | None, action: _Episode | None, state: _Episode | None) -> Listing:
    quoted, found = quote(name, safe=""), [own for own in (image, action, state) if own]
    states = f"{_STATES_IN}{quote(str(state.part.relative_to(root)), safe='')}" if state else ""
    video = f"{image.part if image else root / _IMAGES[0]}/{DATA_FILE}/{quoted}.mp4"
    log = f"{action.part if action else root / _ACTIONS[0]}/{DATA_FILE}/{quoted}{states}.jsonl"
    files = (local_file(str(own.part / DATA_FILE)) for own in found)
    return Listing(
        id=names.recording_id(name),
        video=video,
        log=log,
        stamp=" ".join(file.stamp if file else "none" for file in files),
        size=found[0].frames * _BYTES_A_FRAME,
        task=names.task_of(root.name, name),
        missing=video if image is None else log if action is None else None,
        length=found[0].frames,
    )
