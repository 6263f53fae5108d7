"""Turn the fields of a search into SQL, and fetch one page of what it finds. A user's words are only ever values."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import msgspec
from duckdb import DuckDBPyConnection

from ...schemas.errors import UsageError
from ...schemas.tables import SCORES
from ...workspace.curation.finding import fetch_rows
from ...workspace.database import as_condition

ROWS_A_PAGE = 24
SCORE_COLUMNS = (*SCORES, "duplicate_share")
ORDERS = {"shuffled": "key", "recording": "recording, first_tick, key", "longest": "ticks DESC, key"} | {
    name: f"{name} DESC NULLS LAST, key" for name in SCORE_COLUMNS
}
_MOST_WORDS = 20


class Search(msgspec.Struct, frozen=True):
    """These are the fields of every search form. An empty one selects everything."""

    text: str = ""
    goal: str = ""
    event: str = ""
    player: str = ""
    split: str = ""
    score: str = ""
    least: float | None = None
    most: float | None = None
    sql: str = ""
    order: str = "shuffled"
    category: str = ""
    writer: str = ""
    page: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 1


class Condition(NamedTuple):
    sql: str
    values: dict[str, Any]


class Page(NamedTuple):
    rows: list[Any]
    number: int
    # So many rows are on all pages.
    total: int

    @property
    def last(self) -> int:
        return max(-(-self.total // ROWS_A_PAGE), 1)


def search_from(fields: Mapping[str, str]) -> Search:
    try:
        search = msgspec.convert(
            {name: text.strip() for name, text in fields.items() if text.strip()}, Search, strict=False
        )
    except msgspec.ValidationError as error:
        raise UsageError(f"the search cannot be read: {str(error).replace('`$.', '`')}") from None
    if search.score not in ("", *SCORE_COLUMNS) or search.order not in ORDERS:
        raise UsageError(f"the scores are {', '.join(SCORE_COLUMNS)}, and the orders {', '.join(ORDERS)}")
    if not search.score and (search.least, search.most) != (None, None):
        raise UsageError("choose the score that these bounds are for")
    if len(search.text.split()) > _MOST_WORDS:
        raise UsageError(f"a search can have up to {_MOST_WORDS} words")
    return search


def samples_condition(search: Search) -> Condition:
    words = _with_words("text", [re.sub("[_:]", " ", word) for word in search.text.split()])
    terms = {
        "goal": "goal_kind || ':' || goal_name = $goal",
        "event": "key IN (SELECT key FROM events WHERE ends_with($event, name) AND kind || ':' || name = $event)",
        "player": "player = $player",
        "split": "split = $split",
        "least": f"{search.score} >= $least",
        "most": f"{search.score} <= $most",
    }
    conditions = [_with_fields(search, terms), Condition(as_condition(search.sql) if search.sql else "true", {})]
    if words.values:
        conditions.append(Condition(f"key IN (SELECT key FROM words WHERE {words.sql})", words.values))
    return _all_of(conditions)


def questions_condition(search: Search) -> Condition:
    terms = {name: f"{name} = ${name}" for name in ("category", "writer", "split")}
    words = _with_words("lower(concat_ws(' | ', question, answer, source, key))", search.text.split())
    return _all_of([_with_fields(search, terms), words])


def _with_fields(search: Search, terms: Mapping[str, str]) -> Condition:
    given = {name: value for name in terms if (value := getattr(search, name)) not in ("", None)}
    return _all_of([Condition(terms[name], {name: value}) for name, value in given.items()])


def _with_words(column: str, words: list[str]) -> Condition:
    return _all_of(
        [Condition(f"contains({column}, lower($word{n}))", {f"word{n}": word}) for n, word in enumerate(words)]
    )


def _all_of(conditions: list[Condition]) -> Condition:
    values = {name: value for condition in conditions for name, value in condition.values.items()}
    return Condition(" AND ".join(condition.sql for condition in conditions) or "true", values)


def fetch_page(cursor: DuckDBPyConnection, table: str, condition: Condition, order: str, number: int) -> Page:
    """The condition is worked out once, for both the count and the rows."""
    cursor.execute(
        f"CREATE TEMP TABLE found AS SELECT rowid AS id FROM {table} WHERE {condition.sql}", condition.values
    )
    ((total,),) = cursor.execute("SELECT count(*) FROM found").fetchall()
    ordered = f"ORDER BY {order} LIMIT {ROWS_A_PAGE} OFFSET {(number - 1) * ROWS_A_PAGE}"
    ids = [
        id_ for (id_,) in cursor.execute(f"SELECT rowid FROM {table} WHERE rowid IN (FROM found) {ordered}").fetchall()
    ]
    rows = (
        fetch_rows(cursor, f"FROM {table} WHERE rowid IN ({', '.join(map(str, ids))}) ORDER BY {order}") if ids else []
    )
    return Page(rows, number, total)
