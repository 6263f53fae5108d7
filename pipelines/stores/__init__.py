"""Folders and bucket prefixes behind one interface. Workspaces, sources and releases all lie in one."""

import os
import re

from ...schemas.errors import UsageError
from ..extras import require_extra
from .base import File, Store
from .local import LocalStore

__all__ = ["File", "Store", "is_bucket", "open_parent", "open_store"]

_BUCKET = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)


def is_bucket(location: str) -> bool:
    return location.startswith(("s3://", "gs://"))


def open_store(location: str | os.PathLike[str]) -> Store:
    """Touches no bucket yet."""
    location = str(location)
    if not is_bucket(location):
        if "://" in location or not location:
            raise UsageError(f"give a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX, not {location!r}")
        return LocalStore.at(location)
    scheme, _, rest = location.partition("://")
    bucket, _, prefix = rest.partition("/")
    if not _BUCKET.fullmatch(bucket):
        # It is not quoted, since it may hold a key.
        raise UsageError(f"{scheme}:// must be followed by a bucket's name; credentials go into the environment")
    if scheme == "s3":
        require_extra("s3", "boto3", "an s3:// location")
        from .s3 import S3Store

        return S3Store(bucket, prefix.strip("/"))
    require_extra("gcs", "google.cloud.storage", "a gs:// location")
    from .gcs import GcsStore

    return GcsStore(bucket, prefix.strip("/"))


def open_parent(location: str) -> tuple[Store, str]:
    """The store that holds one file, and the file's key in it."""
    folder, _, name = location.rpartition("/") if is_bucket(location) else os.path.abspath(location).rpartition("/")
    return open_store(folder or "/"), name
