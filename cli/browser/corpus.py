"""Hold one release's tables in memory, and find the play that its samples show."""

import functools
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from ...schemas.errors import OmnijarvisError
from ...schemas.tables import SELECTABLE
from ...schemas.trunks import Trunk
from ...transforms.corpus.counting import find_by_id
from ...transforms.report.previews import clip_of
from ...workspace.database import Database
from ...workspace.releases import Release, latest_release, open_to_inspect
from ...workspace.shards import accounts_of
from ...workspace.stores import Store
from ...workspace.trunks import read_frames, trunks_by_first_tick

_log = logging.getLogger(__name__)
_TABLES = (*SELECTABLE, "questions")
# A user's condition is stopped after so many seconds.
_LONGEST_QUERY_S = 20
# A search looks into `words`, which has all that a sample says, with a space for each `_` and `:`.
_PREPARE = """
    CREATE TABLE words AS
    SELECT key, lower(replace(replace(concat_ws(' | ', {of_samples}, said, happened), '_', ' '), ':', ' ')) AS text
    FROM samples
    JOIN (SELECT key, string_agg(concat_ws(' | ', {of_steps}), ' | ') AS said FROM steps GROUP BY key) USING (key)
    LEFT JOIN (
        SELECT key, string_agg(kind || ':' || name, ' | ') AS happened
        FROM (SELECT DISTINCT key, kind, name FROM events) GROUP BY key
    ) USING (key);

    CREATE TABLE coded AS
    SELECT array_to_string(any_value(behavior), '-') AS code, recording, first_tick,
        min(key) AS key, arg_min(step, key) AS step
    FROM steps GROUP BY recording, first_tick;

    CREATE TABLE codes AS SELECT code, count(*) AS trunks, min(key) AS key, arg_min(step, key) AS step
    FROM coded GROUP BY code
"""
_CHOICES = {
    "goal": "SELECT goal_kind || ':' || goal_name, count(*) FROM samples WHERE quest IS NOT NULL",
    "event": "SELECT kind || ':' || name, count(*) FROM (SELECT DISTINCT key, kind, name FROM events)",
    "player": "SELECT player, count(*) FROM samples WHERE player IS NOT NULL",
    "split": "SELECT split, count(*) FROM samples",
    "category": "SELECT category, count(*) FROM questions",
    "writer": "SELECT writer, count(*) FROM questions",
}


class Corpus:
    def __init__(self, workspace: Store, release: Release) -> None:
        self.workspace, self.release, self.settings = workspace, release, release.manifest.settings
        self._accounts, self._database = accounts_of(release), Database()
        self._trunks = functools.lru_cache(64)(functools.partial(trunks_by_first_tick, workspace))
        self.clip = functools.lru_cache(128)(self._encode_clip)
        self._database.add_release(release, _TABLES, "stored_")
        connection = self._database.connection
        for table in _TABLES:
            connection.execute(f"CREATE TABLE {table} AS FROM stored_{table}")
        of_samples = ("key", "recording", "quest", "instruction", "memory", *self.settings.sample_fields)
        of_steps = ("caption", "thought", *self.settings.step_fields)
        connection.execute(_PREPARE.format(of_samples=_listed(of_samples), of_steps=_listed(of_steps)))
        # The values that each filter offers, with their numbers of samples.
        self.choices = {
            name: connection.execute(f"{sql} GROUP BY 1 ORDER BY 1").fetchall() for name, sql in _CHOICES.items()
        }

    @contextmanager
    def cursor(self) -> Iterator[DuckDBPyConnection]:
        with self._database.connection.cursor() as cursor:
            (timer := threading.Timer(_LONGEST_QUERY_S, cursor.interrupt)).start()
            try:
                yield cursor
            finally:
                timer.cancel()

    def trunk(self, recording: str, first_tick: int) -> Trunk | None:
        """Return a step's trunk, unless that has left the workspace."""
        return self._trunks(self._key_of(recording)).get(first_tick)

    def _key_of(self, recording: str) -> str:
        account = find_by_id(self._accounts, recording)
        return account.key if account else ""

    def _encode_clip(self, recording: str, first_tick: int) -> bytes:
        if (trunk := self.trunk(recording, first_tick)) is None:
            raise OmnijarvisError(f"the frames of {recording} have left the workspace")
        return clip_of(read_frames(self.workspace, self._key_of(recording), trunk.frames))


def _listed(columns: tuple[str, ...]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


class CurrentCorpus:
    """This follows the workspace's latest release, unless it was given another."""

    def __init__(self, workspace: Store, name: str | None) -> None:
        self._workspace, self._name, self._lock = workspace, name, threading.Lock()
        self._latest = latest_release(workspace)
        self.corpus = self._load()

    def refresh(self) -> Corpus:
        with self._lock:
            if self._name is None and (latest := latest_release(self._workspace)) != self._latest:
                self.corpus, self._latest = self._load(), latest
            return self.corpus

    def _load(self) -> Corpus:
        release = open_to_inspect(self._workspace, self._name)
        _log.info("reading the tables of %s", release.manifest.id)
        return Corpus(self._workspace, release)
