"""Find recordings in a bucket, by listing alone."""

from typing import BinaryIO

from ..schemas.errors import UsageError
from ..schemas.recordings import Listing
from ..schemas.settings import IngestSettings
from ..workspace import layout
from ..workspace.stores import File, is_bucket, open_parent, open_store
from .base import OnProgress, missing, too_large, unreadable
from .pairs import EXTENSIONS, pair_all, pair_up, with_partner


class BucketSource:
    def handles(self, location: str) -> bool:
        return is_bucket(location)

    def list_recordings(self, source: str, settings: IngestSettings) -> list[Listing]:
        """List the recordings below a prefix, or the one that an object belongs to."""
        if source.count("/") > 2 and source.lower().endswith(EXTENSIONS):
            return _list_one(source)
        root, files = open_store(source).root, files_below(source)
        if not files:
            raise UsageError(f"{source} does not exist: no object lies below it")
        return list(pair_all(root, files, _outputs_among(files)))

    def open_file(self, location: str, limit: int, settings: IngestSettings, on_progress: OnProgress) -> BinaryIO:
        from ..workspace.stores.remote import RemoteStore

        store, key = open_parent(location)
        try:
            if (found := store.stat(key)) and found.size > limit:
                raise too_large(location, limit)
            return RemoteStore(store.root).open(key, on_progress)
        except FileNotFoundError:
            raise missing(location) from None
        except OSError as error:
            raise unreadable(location, error) from None


def files_below(prefix: str) -> dict[str, File]:
    """Return the files below a prefix, by their whole locations."""
    store = open_store(prefix)
    return {store.locate(name): file for name, file in store.files("").items()}


def _outputs_among(files: dict[str, File]) -> tuple[str, ...]:
    """Return the prefixes under which workspaces keep their output, which holds videos too."""
    roots = [path.removesuffix(layout.WORKSPACE) for path in files if path.endswith(f"/{layout.WORKSPACE}")]
    return tuple(f"{root}{name}/" for root in roots if root + layout.CATALOG in files for name in layout.OUTPUT_FOLDERS)


def _list_one(source: str) -> list[Listing]:
    store, name = open_parent(source)
    names = store.names("")
    if name not in names:
        raise UsageError(f"{source} does not exist")
    return list(pair_up(store.root, "", with_partner(name, names), lambda path: store.stat(path.rpartition("/")[2])))
