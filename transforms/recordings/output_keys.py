"""Make the keys that name a recording's outputs, and the fingerprints that tell whether they are up to date."""

from ...schemas.recordings import Entry, Listing
from ...schemas.settings import TRUNK_LENGTHS, IngestSettings
from ...schemas.stored import fingerprint
from ...schemas.trunks import FRAME_SIZE

# Raise it when the same files would give other trunks. Recordings whose source has gone cannot be cut again, so
# `keys_of` must go on finding their older outputs.
INGEST_VERSION = 2


def output_key(listing: Listing, digest: str, settings: IngestSettings) -> str:
    """Return the key of a recording's outputs. It leaves out the name, so a renamed copy is not cut again."""
    return fingerprint(digest, INGEST_VERSION, _shape(listing, settings))


def first_version_key(listing: Listing, digest: str, settings: IngestSettings) -> str:
    """Return the key under which 1.0.0 stored the recording."""
    return fingerprint(digest, _first_version_shape(listing, settings))


def keys_of(entry: Entry, settings: IngestSettings) -> list[str]:
    """Return the keys that the recording's outputs may have with these settings, the newest version's first."""
    if entry.digest is None:
        return []
    return [key(entry.listing, entry.digest, settings) for key in (output_key, first_version_key)]


def possible_keys(entry: Entry) -> list[str]:
    """Return the keys of outputs that a recording may yet need.

    If it could not be cut with new settings, as when its source has gone, going back to the old ones restores it.
    """
    if entry.state == "ingested" or entry.digest is None:
        return [entry.key]
    shapes = [IngestSettings(length, keep_idle) for length in TRUNK_LENGTHS for keep_idle in (False, True)]
    return [entry.key, *(key for shape in shapes for key in keys_of(entry, shape))]


def attempt_of(listing: Listing, settings: IngestSettings) -> str:
    return fingerprint(listing.stamp, *_shape(listing, settings))


def was_tried(entry: Entry, listing: Listing, settings: IngestSettings) -> bool:
    """Tell whether `entry` is the outcome of these very files and settings."""
    if entry.version == 1:
        return entry.attempt == fingerprint(listing.stamp, _first_version_shape(listing, settings))
    return entry.attempt == attempt_of(listing, settings)


def _shape(listing: Listing, settings: IngestSettings) -> tuple[object, ...]:
    # The usual size and recorder are left out, so that the keys from before they were settings stay the same.
    size = () if settings.frame_size == FRAME_SIZE else (settings.frame_size,)
    recorder = () if _recorder(settings) == _USUAL_RECORDER else _recorder(settings)
    return listing.version, listing.task, settings.trunk_length, settings.keep_idle, *size, *recorder


def _recorder(settings: IngestSettings) -> tuple[object, ...]:
    return sorted(settings.keys.items()), float(settings.degrees_per_pixel), float(settings.tick_rate)


_USUAL_RECORDER = _recorder(IngestSettings())


def _first_version_shape(listing: Listing, settings: IngestSettings) -> tuple[object, ...]:
    return 1, listing.id, *_shape(listing, settings)
