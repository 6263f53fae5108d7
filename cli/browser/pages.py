"""Show the pages. Each has its own address, with all that was searched for."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, abort, g, get_flashed_messages, request, url_for

from ...schemas.corpus import Sample
from ...schemas.curation import Edit, Exclusion
from ...schemas.errors import UsageError
from ...schemas.stored import fingerprint
from ...transforms.corpus.tables import Row
from ...transforms.curation.edits import kinds_in, outline_of, placed_in, with_texts
from ...transforms.report.filters import viewer_environment
from ...transforms.report.previews import StepView, aspect_of, timeline_of
from ...workspace.curation.files import load_exclusions, load_lines
from ...workspace.curation.finding import fetch_rows, read_image, read_interaction, read_sample
from ...workspace.database import users_sql
from .media import media_url
from .search import (
    ORDERS,
    ROWS_A_PAGE,
    SCORE_COLUMNS,
    Condition,
    Page,
    fetch_page,
    questions_condition,
    samples_condition,
    search_from,
)

views = Blueprint("pages", __name__)
_templates = viewer_environment(Path(__file__).with_name("templates"))


class Shown(NamedTuple):
    """This is a sample as it will be after the next run."""

    row: Row
    sample: Sample
    steps: list[StepView]
    # The edits that it has, by their kind and their step.
    edits: dict[tuple[str, int], Edit]
    exclusions: list[Exclusion]


def _page_url(number: int) -> str:
    return "?" + urlencode({name: text for name, text in request.args.items() if text} | {"page": number})


_templates.globals |= {
    "g": g, "request": request, "url_for": url_for, "messages": get_flashed_messages, "media_url": media_url,
    "page_url": _page_url, "id_of": fingerprint, "scores": SCORE_COLUMNS, "orders": ORDERS,
}  # fmt: skip


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)


def sample_row(key: str) -> Row:
    rows = fetch_rows(g.cursor, "FROM samples WHERE key = ?", [key])
    return rows[0] if rows else abort(404, f"Release {g.corpus.release.manifest.id} has no sample {key}.")


def _shown(rows: list[Row]) -> list[Shown]:
    corpus, shown = g.corpus, list[Shown]()
    kinds, edits, exclusions = (
        kinds_in(corpus.settings),
        load_lines(corpus.workspace, Edit),
        load_exclusions(corpus.workspace),
    )
    for row in rows:
        outline = outline_of(sample := read_interaction(corpus.release, row))
        texts = {text: edit for edit in edits if (text := placed_in(outline, edit, kinds))}
        steps = [_step_view(row["key"], sample, number) for number in range(len(sample.steps))]
        places = {(text.kind, text.step): edit for text, edit in texts.items()}
        within = exclusions.within(row["recording"], row["first_tick"], row["last_tick"])
        shown.append(Shown(row, with_texts(sample, texts), steps, places, within))
    return shown


def _step_view(key: str, sample: Sample, number: int) -> StepView:
    trunk = g.corpus.trunk(sample.recording, sample.steps[number].first_tick)
    picture, clip = (media_url(key, number, extension) for extension in ("jpg", "mp4"))
    return StepView(picture, clip, timeline_of(trunk)) if trunk else StepView(picture, None, {})


def _aspect(row: Row) -> float:
    return aspect_of(read_image(g.corpus.release, row), row["steps"])


@views.get("/")
def samples() -> tuple[str, int]:
    exclusions = load_exclusions(g.corpus.workspace)
    try:
        search = search_from(request.args)
        with users_sql("SQL"):
            page = fetch_page(g.cursor, "samples", samples_condition(search), ORDERS[search.order], search.page)
    except UsageError as error:
        return render("search.html", page=None, problem=str(error)), 400
    return render("search.html", page=page, exclusions=exclusions), 200


@views.get("/samples/<key>")
def sample(key: str, refused: str = "") -> str:
    """With `refused`, the edit that was posted is shown again with that message."""
    (shown,) = _shown([row := sample_row(key)])
    sql = "FROM samples WHERE recording = ? AND first_tick <= ? AND ? <= last_tick AND key <> ? ORDER BY ticks, key"
    sharing = fetch_rows(g.cursor, sql, [row["recording"], row["last_tick"], row["first_tick"], key])
    return render("sample.html", shown=shown, aspect=_aspect(row), sharing=sharing, refused=refused)


@views.get("/quests/<quest_id>")
def quest(quest_id: str) -> str:
    if not (rows := fetch_rows(g.cursor, "FROM samples WHERE quest = ? ORDER BY part", [quest_id])):
        abort(404, f"Release {g.corpus.release.manifest.id} has no quest {quest_id}.")
    return render("quest.html", parts=_shown(rows), aspect=_aspect(rows[0]))


@views.get("/codes")
def codes() -> str:
    number = search_from(request.args).page
    return render("codes.html", page=fetch_page(g.cursor, "codes", Condition("true", {}), "trunks DESC, code", number))


@views.get("/codes/<tokens>")
def code(tokens: str) -> str:
    page = fetch_page(
        g.cursor, "coded", Condition("code = $code", {"code": tokens}), "key, step", search_from(request.args).page
    )
    if not page.rows:
        abort(404, f"No trunk has the code {tokens}, or none is on this page.")
    listed = [row["key"] for row in page.rows]
    rows = fetch_rows(g.cursor, f"FROM steps WHERE key IN ({', '.join('?' * len(listed))})", listed)
    steps = {(row["key"], row["step"]): row for row in rows}
    sql = """
        SELECT kind || ':' || name, count(DISTINCT (key, step)) FROM events JOIN coded USING (key, step)
        WHERE code = ? GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 6
    """
    events = dict(g.cursor.execute(sql, [tokens]).fetchall())
    return render(
        "code.html", tokens=tokens, page=page, steps=steps, events=events, aspect=_aspect(sample_row(listed[0]))
    )


@views.get("/questions")
def questions() -> str:
    search = search_from(request.args)
    page = fetch_page(g.cursor, "questions", questions_condition(search), "key", search.page)
    pairs = g.corpus.workspace.map(partial(read_sample, g.corpus.release), page.rows)
    return render("pairs.html", page=page, pairs=list(pairs))


@views.get("/curation")
def curation() -> str:
    exclusions, edits = load_lines(g.corpus.workspace, Exclusion), load_lines(g.corpus.workspace, Edit)
    lines, number = [*reversed(edits), *reversed(exclusions)], search_from(request.args).page
    page = Page(lines[(number - 1) * ROWS_A_PAGE :][:ROWS_A_PAGE], number, len(lines))
    return render("curation.html", page=page, edits=len(edits), reasons=Counter(line.reason for line in exclusions))
