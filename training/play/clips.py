"""Cut videos into clips, with their frames prepared as ingest prepares them."""

from collections.abc import Iterator
from itertools import islice

from ...schemas.errors import BadRecording, UsageError
from ...schemas.trunks import FRAME_SIZE
from ...transforms.recordings.names import VIDEO_EXTENSIONS
from ...transforms.video.decode import open_video
from ...transforms.video.pictures import Pixels, Strip, strip_frames
from ...workspace.stores import Store, open_parent, open_store

# A store, and a video's key in it.
VideoFile = tuple[Store, str]


def videos_in(location: str) -> list[VideoFile]:
    """Return the video at `location`, or all below it. Raise if there is none."""
    if location.lower().endswith(VIDEO_EXTENSIONS):
        store, name = open_parent(location)
        found = [(store, name)] if store.exists(name) else []
    else:
        store = open_store(location)
        names = (name for name in sorted(store.files("")) if not name.rpartition("/")[2].startswith("."))
        found = [(store, name) for name in names if name.lower().endswith(VIDEO_EXTENSIONS)]
    if not found:
        raise UsageError(f"there is no video at {location}")
    return found


def clips_of(
    video: VideoFile, length: int, size: int = FRAME_SIZE, skip: int = 0, stored_size: int = FRAME_SIZE
) -> Iterator[Pixels]:
    """Yield a video's clips from frame `skip` on, as if they had been stored at that size. The last may be shorter."""
    store, key = video
    strip, count = Strip(length, stored_size), 0
    try:
        with store.open(key) as file, open_video(file) as opened:
            for count, (_, picture) in enumerate(islice(opened.pictures(opened.timeline()), skip, None), 1):
                strip.add(picture)
                if count % length == 0:
                    yield strip_frames(strip.take_jpeg(), size)
    except BadRecording as error:
        raise UsageError(f"{store.locate(key)}: {error}") from None
    if not count:
        raise UsageError(f"{store.locate(key)}: no frame could be read")
    if count % length:
        yield strip_frames(strip.take_jpeg(), size)
