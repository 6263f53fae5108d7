"""Write the tables of the play that waits for its videos, and read figures from them.

They are the tables that its samples will have, without what takes a frame or costs money: there are no tokens, no
scores of the view, and no texts but a rule-based instruction.
"""

from collections.abc import Iterator, Sequence

from ..schemas.settings import CorpusSettings
from ..schemas.tables import SELECTABLE, schema_of
from ..schemas.texts import StepTexts, Text, Window, WindowTexts
from ..transforms.corpus.samples import sample_of
from ..transforms.corpus.scores import inputs_of, scored_rows
from ..transforms.corpus.sharding import ToPack, sample_key
from ..transforms.corpus.tables import Rows
from ..transforms.report.waiting import Goal, WaitingFigures
from ..transforms.text.kinds import Slot
from ..transforms.text.rules import write_text
from . import layout
from .candidates import Candidates, store_tables, table_files
from .database import Database
from .links import read_cut_play
from .stores import Store
from .trunks import read_windows

_UNWRITTEN = Text("", "")


def write_tables(workspace: Store, size: int, group: Candidates) -> dict[str, int]:
    rows = (rows for recording in group.recordings for rows in _rows_of(workspace, size, recording))
    return store_tables(workspace, group, rows, CorpusSettings())


def _rows_of(workspace: Store, size: int, recording: ToPack) -> Iterator[Rows]:
    for window in _windows_of(workspace, size, recording):
        steps, instruction = len(window.trunks), write_text(window, Slot("instruction"))
        texts = WindowTexts(instruction, _UNWRITTEN, [StepTexts(_UNWRITTEN, _UNWRITTEN)] * steps)
        sample, inputs = sample_of(window, texts, [[]] * steps, ""), [inputs_of(own, None) for own in window.trunks]
        yield scored_rows(sample_key(recording.id, window.index), recording.split, sample, inputs, [])


def _windows_of(workspace: Store, size: int, recording: ToPack) -> Iterator[Window]:
    if recording.cut:
        return map(read_cut_play(workspace, recording, recording.cut).sample, recording.windows)
    return map(read_windows(workspace, recording, size).__getitem__, recording.windows)


def add_waiting(database: Database, workspace: Store, keys: Sequence[str]) -> None:
    for table in SELECTABLE:
        files = table_files(database, workspace, layout.WAITING, keys, table)
        database.add_files(table, schema_of(table, CorpusSettings()), [], waiting=files)


def figures_of(workspace: Store, keys: Sequence[str]) -> WaitingFigures:
    with Database() as database:
        add_waiting(database, workspace, keys)

        def rows(sql: str) -> list[tuple]:
            return database.connection.execute(sql).fetchall()

        # Quests nest, so a step and its events can be in several samples.
        rows("CREATE TABLE once AS SELECT DISTINCT ON (recording, first_tick) key, step, recording, ticks FROM steps")
        ((samples, quests),) = rows("SELECT count(*), count(DISTINCT quest) FROM samples")
        goals = rows("""
            SELECT goal_kind, goal_name, count(DISTINCT quest) AS quests, sum(ticks), count(DISTINCT recording)
            FROM samples WHERE quest IS NOT NULL GROUP BY ALL ORDER BY quests DESC, goal_kind, goal_name
        """)
        events = rows("""
            SELECT kind || ':' || name AS event, sum(count) AS total FROM events SEMI JOIN once USING (key, step)
            WHERE kind != 'custom' GROUP BY ALL ORDER BY total DESC, event
        """)
        players = rows("""
            SELECT coalesce(player, 'unknown') AS name, sum(once.ticks) AS total FROM once JOIN samples USING (key)
            GROUP BY ALL ORDER BY total DESC, name
        """)
    return WaitingFigures(samples, quests, [Goal(*goal) for goal in goals], dict(events), dict(players))
