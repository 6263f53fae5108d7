"""Read one recording and store its trunks."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import BinaryIO, Literal, NamedTuple

from msgspec.structs import replace

from ...schemas.arrow import TRUNKS
from ...schemas.checksums import sha256_of
from ...schemas.errors import BadRecording
from ...schemas.recordings import Ingested, Listing, Summary
from ...schemas.settings import IngestSettings
from ...schemas.stored import fingerprint
from ...schemas.trunks import Span
from ...transforms.corpus.archives import add_member, tar_writer, to_parquet
from ...transforms.logs.actions import gui_scale_of
from ...transforms.logs.camera_check import check_camera
from ...transforms.logs.log import Log, blank_log, read_log
from ...transforms.logs.options import GameWindow, window_in
from ...transforms.recordings import limits
from ...transforms.recordings.cutting import cut_recording
from ...transforms.recordings.names import OTHER_VIDEO_EXTENSIONS, VIDEO_EXTENSIONS
from ...transforms.recordings.output_keys import INGEST_VERSION, output_key
from ...transforms.recordings.similarity import play_of_log
from ...transforms.video.decode import Video, open_video
from ...transforms.video.footage import Footage, by_clock, by_lines, length_by_clock
from ...workspace import layout
from ...workspace.stores import Store, open_store
from .files import open_source, size_of, unpacked

Phase = Literal["fetching", "decoding", "storing"]


class ReadOrder(NamedTuple):
    workspace: str
    listing: Listing
    # The fingerprint of its content, if the files were read before and have not changed.
    digest: str | None
    settings: IngestSettings
    even_if_stored: bool


class Done(NamedTuple):
    digest: str
    key: str
    summary: Summary


class _Files(NamedTuple):
    log: BinaryIO | None
    video: BinaryIO | None
    window: GameWindow | None
    warnings: list[str]


def store_recording(order: ReadOrder, on_progress: Callable[[Phase], None]) -> Done:
    """Cut the recording unless its trunks are stored. `on_progress` is told the phase as the work advances."""
    workspace, listing, settings = open_store(order.workspace), order.listing, order.settings
    if order.digest and not order.even_if_stored and (done := _stored(workspace, listing, order.digest, settings)):
        return done
    _check_listing(listing)
    phase: Phase = "fetching"

    def advanced(begins: Phase | None = None) -> None:
        nonlocal phase
        on_progress(phase := begins or phase)

    with ExitStack() as stack:
        files = _open_files(stack, listing, settings, advanced)
        digest = fingerprint(*(file and sha256_of(file) for file in files[:2]), *filter(None, [files.window]))
        if not order.even_if_stored and (done := _stored(workspace, listing, digest, settings)):
            return done
        advanced("decoding")
        key = output_key(listing, digest, settings)
        marker = _cut(workspace, key, listing, files, settings, advanced)
    workspace.save(layout.trunk_marker(key), marker)
    return Done(digest, key, marker.summary)


def _open_files(stack: ExitStack, listing: Listing, settings: IngestSettings, advanced: Callable[[], None]) -> _Files:
    # The log comes first: it is the smaller download, and without it the video is mostly of no use.
    log = None
    try:
        if listing.lacks != "log":
            log = stack.enter_context(open_source(listing.log, limits.LOG_BYTES, settings, advanced))
    except BadRecording as error:
        # Only a request shows that a web server has no log.
        if error.fault != "missing_file" or not (settings.videos_alone and listing.size is None) or listing.lacks:
            raise
    if listing.lacks == "video":
        return _Files(log, None, None, [])
    video = stack.enter_context(open_source(listing.video, limits.VIDEO_BYTES, settings, advanced))
    return _Files(log, video, *(_game_window(listing, settings, advanced) if log else (None, [])))


def _check_listing(listing: Listing) -> None:
    if listing.overwritten:
        raise BadRecording("overwritten", f"{listing.video} now holds other play, so this cannot be cut again")
    if listing.ambiguity:
        raise BadRecording("ambiguous_pair", listing.ambiguity)
    if listing.missing:
        setting = "logs_alone" if listing.missing == listing.video else "videos_alone"
        advice = f"a recording needs its video and its log, unless ingest.{setting} is set"
        raise BadRecording("missing_file", f"{listing.missing} is missing: {advice}")
    if listing.lacks != "video" and listing.video.lower().endswith(OTHER_VIDEO_EXTENSIONS):
        known = ", ".join(VIDEO_EXTENSIONS)
        raise BadRecording("undecodable_video", f"{listing.video} is of a kind that is not read: convert it to {known}")


def _game_window(
    listing: Listing, settings: IngestSettings, on_progress: Callable[[], None]
) -> tuple[GameWindow | None, list[str]]:
    """Return the window's size if it is not the usual one, and a warning if the file that tells it is unreadable."""
    if listing.options is None:
        return None, []
    try:
        with open_source(listing.options, limits.OPTIONS_BYTES, settings, on_progress) as file:
            return window_in(file.read()), []
    except BadRecording as error:
        if error.fault in ("missing_file", "download_refused"):
            return None, []
        if error.passing:
            raise
        cause = str(error)
    except ValueError as error:
        cause = f"{listing.options} cannot be read ({error})"
    return None, [f"{cause}, so the cursor is drawn as in a window of 1280x720"]


def _stored(workspace: Store, listing: Listing, digest: str, settings: IngestSettings) -> Done | None:
    key = output_key(listing, digest, settings)
    if not all(map(workspace.exists, layout.trunk_files(key))):
        return None
    return Done(digest, key, workspace.require(layout.trunk_marker(key), Ingested).summary)


def _cut(
    workspace: Store, key: str, listing: Listing, files: _Files, settings: IngestSettings, advanced: Callable[..., None]
) -> Ingested:
    with _blame(listing.location), open_video(files.video) if files.video else nullcontext() as video:
        log, footage = _in_step(listing, files.log, video, settings, advanced)
        with workspace.create(layout.trunk_media(key)) as file:
            with tar_writer(file) as media:

                def save(name: str, jpeg: bytes) -> Span:
                    # A video of few bytes is seldom read from, though its decoder is busy.
                    advanced()
                    return replace(add_member(media, name, jpeg), crc32=zlib.crc32(jpeg))

                cut = cut_recording(
                    log, footage, save, settings if files.log else replace(settings, keep_idle=True), files.window
                )
            media_bytes = file.tell()
            advanced("storing")
    table = to_parquet(cut.trunks, TRUNKS)
    workspace.write(layout.trunk_table(key), table)
    ticks = sum(len(trunk.ticks) for trunk in cut.trunks)
    summary = Summary(
        lines=cut.lines,
        ticks=ticks,
        trunks=len(cut.trunks),
        trunk_length=settings.trunk_length,
        dropped=dict(sorted(cut.dropped.items())),
        repairs=dict(sorted(cut.repairs.items())),
        camera=check_camera(log.lines, log.actions),
        source_bytes=sum(size_of(file) for file in (files.log, files.video) if file),
        stored_bytes=media_bytes + len(table),
        agent=log.agent,
        version=INGEST_VERSION,
        # All videos of one length have the same blank log.
        play=play_of_log(log) if files.log else key,
        warnings=cut.warnings + files.warnings,
        frame_size=settings.frame_size,
        lacks="video" if files.video is None else "log" if files.log is None else "",
        inferred_by=log.inferred_by,
        degrees_per_pixel=settings.degrees_per_pixel,
    )
    return Ingested(summary, log.history)


def _in_step(
    listing: Listing, file: BinaryIO | None, video: Video | None, settings: IngestSettings, advanced: Callable[[], None]
) -> tuple[Log, Footage | None]:
    """Read the log, and number the video's frames to go with its lines."""
    if file is None:
        assert video is not None, "a recording has one of its files at least"
        footage = by_clock(video)
        return blank_log(footage.timeline.length), footage
    frames = video.timeline().length if video else 0
    with _blame(listing.log), unpacked(listing.log, file, limits.LOG_BYTES, advanced) as plain:
        log = read_log(plain, settings, gui_scale=gui_scale_of(listing.version), frames=frames)
    if video is None:
        return log, None
    # A model may have labelled 20 frames a second of a video that has another rate.
    lines = len(log.lines)
    if log.inferred_by and abs(length_by_clock(video) - lines) <= 2 < abs(frames - lines):
        return log, by_clock(video)
    return log, by_lines(video, lines)


@contextmanager
def _blame(location: str) -> Iterator[None]:
    """Name the file in a reason that names none yet."""
    try:
        yield
    except BadRecording as error:
        error.location = error.location or location
        raise
