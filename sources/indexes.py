"""Find the recordings in a VPT index, which is `{"basedir": URL, "relpaths": [...]}`."""

import io
import os
import posixpath
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote, urlsplit

import msgspec

from ..schemas.errors import BadRecording, OmnijarvisError, UsageError
from ..schemas.recordings import Listing
from ..schemas.settings import IngestSettings
from ..transforms.recordings import limits, names
from ..workspace.stores import is_bucket, is_remote, is_url, open_parent
from .base import OnProgress
from .buckets import files_below
from .folders import local_file
from .pairs import EXTENSIONS, Lookup, listing_of

PUBLIC_BASE = "https://openaipublic.blob.core.windows.net/minecraft-rl/"
PUBLIC_INDEXES = {
    "vpt:6.x": "all_6xx_Jun_29.json",
    "vpt:7.x": "all_7xx_Apr_6.json",
    "vpt:8.x": "all_8xx_Jun_29.json",
    "vpt:9.x": "all_9xx_Jun_29.json",
    "vpt:10.x": "all_10xx_Jun_29.json",
    "basalt:find-cave": "find-cave-Jul-28.json",
    "basalt:waterfall": "waterfall-Jul-28.json",
    "basalt:pen-animals": "pen-animals-Jul-28.json",
    "basalt:build-house": "build-house-Jul-28.json",
}


class _Index(msgspec.Struct):
    basedir: str
    relpaths: list[str]


def mirrored(url: str, settings: IngestSettings) -> str:
    """Return the URL at the mirror. Listings keep the public one, so a new mirror downloads nothing again."""
    if settings.mirror and url.startswith(PUBLIC_BASE):
        return f"{settings.mirror.rstrip('/')}/{url.removeprefix(PUBLIC_BASE)}"
    return url


class IndexSource:
    def handles(self, location: str) -> bool:
        # An index may lie anywhere. The file of options beside a recording is none.
        is_index = location.lower().endswith(".json") and not location.endswith(names.OPTIONS_ENDING)
        return is_url(location) or location in PUBLIC_INDEXES or (is_index and not os.path.isdir(location))

    def list_recordings(self, source: str, settings: IngestSettings) -> list[Listing]:
        """List an index, given by its path, URL or public name, or the one video at a URL."""
        location = _locate(source)
        if is_url(location) and location.lower().endswith(names.VIDEO_EXTENSIONS):
            folder, _, name = location.rpartition("/")
            return [_listing(folder, unquote(name), local_file)]
        try:
            index = msgspec.json.decode(_read(location, settings), type=_Index)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise UsageError(f"{source} is not a VPT index with `basedir` and `relpaths`: {error}") from None
        if is_url(index.basedir) or (is_bucket(index.basedir) and not is_url(location)):
            base = index.basedir
        elif is_bucket(location) and not is_remote(index.basedir) and not index.basedir.startswith("/"):
            base = location[:5] + posixpath.normpath(f"{posixpath.dirname(location[5:])}/{index.basedir}")
        elif is_remote(location) or is_remote(index.basedir):
            # An index from elsewhere must not point at this machine's files, or at what its credentials can read.
            raise UsageError(f"{source}: `basedir` must be an http or https URL, not {index.basedir!r}")
        else:
            base = os.path.normpath(Path(location).parent / index.basedir)
        look_up = files_below(base).get if is_bucket(base) else local_file
        return [_listing(base.rstrip("/"), relpath, look_up) for relpath in index.relpaths]

    def open_file(self, location: str, limit: int, settings: IngestSettings, on_progress: OnProgress) -> BinaryIO:
        from .download import download_to_disk

        return download_to_disk(mirrored(location, settings), limit, settings, on_progress)


def _locate(source: str) -> str:
    if source in PUBLIC_INDEXES:
        return f"{PUBLIC_BASE}snapshots/{PUBLIC_INDEXES[source]}"
    if is_url(source) and "@" in source.split("/")[2]:
        raise UsageError("a source's URL is stored in the workspace, so put its password in ~/.netrc instead")
    return source


def _read(location: str, settings: IngestSettings) -> str:
    if is_url(location):
        from .download import download

        buffer = io.BytesIO()
        try:
            download(mirrored(location, settings), buffer, limits.INDEX_BYTES, settings)
        except BadRecording as error:
            raise (OmnijarvisError if error.passing else UsageError)(f"cannot fetch the index: {error}") from None
        data = buffer.getvalue()
    else:
        try:
            store, key = open_parent(location)
            with store.open(key) as file:
                data = file.read(limits.INDEX_BYTES)
        except OSError as error:
            raise UsageError(f"cannot read {location}: {error.strerror}") from None
    return data.decode("utf-8-sig")


def _listing(base: str, relpath: str, look_up: Lookup) -> Listing:
    # The real indexes name the video; the VPT README shows them without an extension.
    relpath = relpath.lstrip("/")
    stem, extension = names.split_extension(relpath)
    video_ending = relpath[len(stem) :] if extension in names.VIDEO_EXTENSIONS else ".mp4"
    log_endings = [relpath[len(stem) :]] if extension in names.LOG_EXTENSIONS else names.LOG_EXTENSIONS
    stem = stem if extension in EXTENSIONS else relpath
    id_ = names.recording_id(stem)
    if not is_url(base):
        logs = [f"{base}/{stem}{ending}" for ending in log_endings]
        return listing_of(id_, f"{base}/{stem}{video_ending}", next(filter(look_up, logs), logs[0]), look_up)
    folder, name = f"{base}/{stem}".split("/")[-2:]
    url = f"{base}/{quote(stem)}"
    return Listing(
        id=id_,
        video=url + video_ending,
        log=url + log_endings[0],
        stamp=urlsplit(url).path,
        version=names.version_of(folder),
        task=names.task_of(folder, name),
        options=url + names.OPTIONS_ENDING,
    )
