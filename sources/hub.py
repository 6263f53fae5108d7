"""Find recordings in a dataset on the Hugging Face Hub, named as `hf://datasets/OWNER/NAME[@REVISION]/PATH`."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO, NamedTuple, TypeVar
from urllib.parse import quote, unquote

import msgspec

from ..schemas.errors import BadRecording, OmnijarvisError, UsageError
from ..schemas.recordings import Listing
from ..schemas.settings import IngestSettings
from ..transforms.recordings import limits
from ..workspace.stores import File
from .base import OnProgress
from .pairs import EXTENSIONS, pair_all, pair_up, with_partner

T = TypeVar("T")
_PLACE = re.compile(r"hf://datasets/(\w[\w.-]*/\w[\w.-]*)(?:@([^/]+))?(?:/(.*?))?/*", re.ASCII | re.DOTALL)
_COMMIT = re.compile(r"[0-9a-f]{40}")


class _Place(NamedTuple):
    repository: str
    revision: str
    path: str

    def __str__(self) -> str:
        return f"hf://datasets/{self.repository}@{self.revision}/{self.path}".rstrip("/")


class _Revision(msgspec.Struct):
    sha: str


class _Item(msgspec.Struct):
    type: str
    path: str
    oid: str = ""
    size: int = 0


def is_on_hub(location: str) -> bool:
    return location.startswith("hf://")


def pinned(source: str, settings: IngestSettings) -> str:
    """Return a source on the Hub with the commit that its revision is at now. Any other stays as it is."""
    if not is_on_hub(source):
        return source
    place = _parse(source)
    if not _COMMIT.fullmatch(place.revision):
        url = f"{_endpoint()}/api/datasets/{place.repository}/revision/{quote(unquote(place.revision), safe='')}"
        place = place._replace(revision=_ask(source, url, _Revision, settings)[0].sha)
    return str(place)


def other_commits(source: str, known: Iterable[str]) -> list[str]:
    """Return the `known` sources that are the same folder on the Hub as this one, at any commit."""
    if not is_on_hub(source):
        return []
    place = _parse(source)._replace(revision="")
    return [other for other in known if is_on_hub(other) and _parse(other)._replace(revision="") == place]


class HubSource:
    def handles(self, location: str) -> bool:
        return is_on_hub(location)

    def list_recordings(self, source: str, settings: IngestSettings) -> list[Listing]:
        """List the recordings below a folder, or the one that a file belongs to."""
        place = _parse(source)
        if not place.path.lower().endswith(EXTENSIONS):
            return list(pair_all(str(place), dict(_files(place, settings, recursive=True))))
        folder, _, name = place.path.rpartition("/")
        files = dict(_files(parent := place._replace(path=folder), settings, recursive=False))
        if str(place) not in files:
            raise UsageError(f"{source} does not exist")
        names = with_partner(name, (location.rpartition("/")[2] for location in files))
        return list(pair_up(str(parent), "", names, files.get))

    def open_file(self, location: str, limit: int, settings: IngestSettings, on_progress: OnProgress) -> BinaryIO:
        from .download import download_to_disk

        place = _parse(location)
        url = f"{_endpoint()}/datasets/{place.repository}/resolve/{place.revision}/{quote(place.path)}"
        return download_to_disk(url, limit, settings, on_progress, _authorization())


def _parse(location: str) -> _Place:
    if (match := _PLACE.fullmatch(location)) is None or ".." in location.split("/"):
        raise UsageError("a source on the Hub is hf://datasets/OWNER/NAME, with @REVISION and /PATH if you like")
    return _Place(match[1], match[2] or "main", match[3] or "")


def _files(place: _Place, settings: IngestSettings, *, recursive: bool) -> Iterator[tuple[str, File]]:
    tree = f"{_endpoint()}/api/datasets/{place.repository}/tree/{place.revision}/{quote(place.path, safe='')}"
    url = f"{tree.rstrip('/')}?recursive={str(recursive).lower()}"
    while url:
        # The token goes to the Hub alone.
        if not url.startswith(f"{_endpoint()}/"):
            raise OmnijarvisError(f"cannot list {place}: its next page is not at {_endpoint()}")
        items, url = _ask(str(place), url, list[_Item], settings)
        files = (item for item in items if item.type == "file")
        yield from ((str(place._replace(path=file.path)), File(file.size, file.oid, 0)) for file in files)


def _ask(source: str, url: str, kind: type[T], settings: IngestSettings) -> tuple[T, str]:
    """Return the Hub's answer, and the address of its next page if it has one."""
    from .download import download

    try:
        links = download(url, answer := io.BytesIO(), limits.INDEX_BYTES, settings, headers=_authorization())
        return msgspec.json.decode(answer.getvalue(), type=kind), links.get("next", "")
    except BadRecording as error:
        if error.passing:
            raise OmnijarvisError(f"cannot list {source}: {error}") from None
        advice = "check the name, and for a private or gated dataset set HF_TOKEN or run `hf auth login`"
        raise UsageError(f"cannot list {source}: {error}; {advice}") from None
    except msgspec.DecodeError:
        raise OmnijarvisError(f"cannot list {source}: {_endpoint()} does not answer as the Hub does") from None


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _authorization() -> Mapping[str, str]:
    from huggingface_hub import get_token

    if (token := get_token()) and not (token.isascii() and token.isprintable()):
        # An HTTP library's own complaint would quote it.
        raise UsageError("the Hugging Face token has a character that no token has: set it again")
    return {"Authorization": f"Bearer {token}"} if token else {}
