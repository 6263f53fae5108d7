"""Read one part of a set: an LMDB database that holds some episodes, in chunks of a few frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ...schemas.errors import BadRecording
from ...transforms.recordings import limits
from ..base import unreadable
from ..pairs import DATA_FILE
from .pickles import load_plain


class EpisodeInfo(msgspec.Struct):
    episode: Annotated[str, Meta(min_length=1, max_length=500)]
    episode_idx: int
    num_frames: Annotated[int, Meta(ge=0)]


class Part:
    def __init__(self, transaction: Any) -> None:
        self._transaction = transaction
        self.chunk_size: int = self._header("__chunk_size__", Annotated[int, Meta(ge=1, le=limits.LINES)])
        infos: list[EpisodeInfo] = self._header("__chunk_infos__", list[EpisodeInfo])
        self.episodes = {info.episode: info for info in infos}

    def chunks(self, episode: str) -> Iterator[bytes]:
        """Yield an episode's chunks in order. One that is missing is empty."""
        info = self.episodes[episode]
        if info.num_frames > limits.LINES:
            raise BadRecording("over_limit", f"the episode has more than {limits.LINES:,} frames")
        for first in range(0, info.num_frames, self.chunk_size):
            yield self._transaction.get(str((info.episode_idx, first)).encode(), b"")

    def _header(self, key: str, kind: Any) -> Any:
        if (value := self._transaction.get(key.encode())) is None:
            raise _not_a_part(f"it has no {key}, as when its conversion was cut short")
        try:
            return msgspec.convert(load_plain(value), kind)
        except ValueError as error:
            raise _not_a_part(f"its {key} cannot be read: {error}") from None


@contextmanager
def open_part(folder: Path) -> Iterator[Part]:
    import lmdb

    try:
        size = (folder / DATA_FILE).stat().st_size
        # Without a lock, nothing is written into the user's folder.
        with lmdb.open(str(folder), readonly=True, lock=False, readahead=False, create=False) as database:
            # LMDB maps the file into memory, so to read past its end would kill the process.
            if size < (whole := (database.info()["last_pgno"] + 1) * database.stat()["psize"]):
                raise _not_a_part(f"it has only {size:,} of its {whole:,} bytes: fetch it again")
            with database.begin() as transaction:
                yield Part(transaction)
    except lmdb.Error as error:
        raise _not_a_part(f"{str(error).removeprefix(f'{folder}: ')}: fetch it again") from None
    except (FileNotFoundError, PermissionError) as error:
        raise unreadable(str(folder / DATA_FILE), error) from None


def _not_a_part(cause: str) -> BadRecording:
    return BadRecording("unreadable_lmdb", f"this is no whole part of a MineStudio set: {cause}")
