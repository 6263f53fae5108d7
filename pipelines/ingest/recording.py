"""Read one recording and store its trunks."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from ...schemas.arrow import TRUNKS
from ...schemas.errors import BadRecording
from ...schemas.recordings import Ingested, Listing, Summary
from ...schemas.settings import IngestSettings
from ...schemas.stored import fingerprint
from ...schemas.trunks import Span
from ...transforms import limits
from ...transforms.archives import add_member, tar_writer, to_parquet
from ...transforms.cataloguing import output_key
from ...transforms.cutting import cut_recording
from ...transforms.logs.actions import gui_scale_of
from ...transforms.logs.camera_check import check_camera
from ...transforms.logs.log import read_log
from ...transforms.video.decode import open_video
from .. import layout
from ..stores import Store
from .files import open_source, size_of
from .messages import Done, Phase


def store_recording(
    workspace: Store,
    listing: Listing,
    digest: str | None,
    settings: IngestSettings,
    alive: Callable[[Phase], None],
) -> Done:
    """`alive` is called as the work advances, with what it is doing."""
    if digest and (done := _stored(workspace, listing, digest, settings)):
        return done
    if listing.missing:
        raise BadRecording("missing_file", f"{listing.missing} is missing: a recording needs its video and its log")
    phase: Phase = "fetching"

    def advanced(begins: Phase | None = None) -> None:
        nonlocal phase
        alive(phase := begins or phase)

    # The log comes first: it is the smaller download, and without it the video is of no use.
    with (
        open_source(listing.log, limits.LOG_BYTES, settings, advanced) as log,
        open_source(listing.video, limits.VIDEO_BYTES, settings, advanced) as video,
    ):
        digest = fingerprint(_sha256(log), _sha256(video))
        if done := _stored(workspace, listing, digest, settings):
            return done
        advanced("decoding")
        key = output_key(listing, digest, settings)
        marker = _cut(workspace, key, listing, log, video, settings, advanced)
    workspace.save(layout.trunk_marker(key), marker)
    return Done(digest, key, marker.summary)


def _stored(workspace: Store, listing: Listing, digest: str, settings: IngestSettings) -> Done | None:
    key = output_key(listing, digest, settings)
    if not all(map(workspace.exists, layout.trunk_files(key))):
        return None
    return Done(digest, key, workspace.require(layout.trunk_marker(key), Ingested).summary)


def _sha256(file: BinaryIO) -> str:
    digest = hashlib.file_digest(file, "sha256")  # pyright: ignore[reportArgumentType]
    file.seek(0)
    return digest.hexdigest()


def _cut(
    workspace: Store,
    key: str,
    listing: Listing,
    log_file: BinaryIO,
    video_file: BinaryIO,
    settings: IngestSettings,
    advanced: Callable[[Phase | None], None],
) -> Ingested:
    with _blame(listing.video), open_video(video_file) as video:
        with _blame(listing.log):
            log = read_log(log_file, gui_scale=gui_scale_of(listing.version), frames=video.declared_length)
        with workspace.create(layout.trunk_media(key)) as file:
            with tar_writer(file) as media:

                def save(name: str, jpeg: bytes) -> Span:
                    # A video of few bytes is seldom read from, though its decoder is busy.
                    advanced(None)
                    return add_member(media, name, jpeg)

                cut = cut_recording(log, video, save, trunk_length=settings.trunk_length, keep_idle=settings.keep_idle)
            media_bytes = file.tell()
            advanced("storing")
    table = to_parquet(cut.trunks, TRUNKS)
    workspace.write(layout.trunk_table(key), table)
    ticks = sum(len(trunk.ticks) for trunk in cut.trunks)
    summary = Summary(
        lines=log.line_count,
        ticks=ticks,
        trunks=len(cut.trunks),
        trunk_length=settings.trunk_length,
        dropped=dict(sorted(cut.dropped.items())),
        repairs=dict(sorted(cut.repairs.items())),
        camera=check_camera(log.lines, log.actions),
        source_bytes=size_of(log_file) + size_of(video_file),
        stored_bytes=media_bytes + len(table),
        agent=log.agent,
    )
    return Ingested(summary, log.history)


@contextmanager
def _blame(location: str) -> Iterator[None]:
    """Name the file in a reason that names none yet."""
    try:
        yield
    except BadRecording as error:
        error.location = error.location or location
        raise
