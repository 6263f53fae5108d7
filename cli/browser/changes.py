"""Take the forms that exclude, edit and undo. Each leads back to the page that it was on."""

from flask import Blueprint, abort, flash, g, redirect, request, url_for
from werkzeug.wrappers import Response

from ...schemas.curation import Edit, Exclusion
from ...schemas.errors import UsageError
from ...schemas.stored import fingerprint
from ...transforms.llm.replies import clean
from ...workspace.curation.changing import Place, add_edit, add_exclusions, remove_lines
from ...workspace.curation.finding import exclusions_where
from ...workspace.database import users_sql
from ..summaries.words import count
from . import pages
from .search import samples_condition, search_from

views = Blueprint("changes", __name__)


def _check_release() -> None:
    """In another release, the same key or search may mean other play."""
    if request.form["release"] != g.corpus.release.manifest.id:
        abort(409, "A new release has come since that page was shown, so nothing was changed. Load it again.")


def _back(message: str, url: str | None = None) -> Response:
    flash(message)
    own_page = request.referrer if (request.referrer or "").startswith(request.host_url) else None
    return redirect(url or own_page or url_for("pages.curation"), 303)


def _excluded(exclusions: list[Exclusion]) -> Response:
    result = add_exclusions(g.corpus.workspace, g.cursor, exclusions)
    others = result.samples - result.added if exclusions and exclusions[0].key else 0
    sharing = f", of which {others:,} only for sharing play or a quest with the others" if others else ""
    return _back(
        f"Excluded {count(result.samples, 'sample')}{sharing}." if result.added else "Nothing new was excluded."
    )


@views.post("/exclude")
def exclude_found() -> Response:
    _check_release()
    with users_sql("SQL"):
        found = exclusions_where(g.cursor, *samples_condition(search_from(request.args)), clean(request.form["reason"]))
    return _excluded(found)


@views.post("/samples/<key>/exclude")
def exclude(key: str) -> Response:
    _check_release()
    row, reason = pages.sample_row(key), clean(request.form["reason"])
    extents = {
        "sample": Exclusion(row["recording"], "", row["first_tick"], row["last_tick"], reason, key),
        "recording": Exclusion(row["recording"], reason=reason),
        **({"player": Exclusion(player=row["player"], reason=reason)} if row["player"] else {}),
    }
    return _excluded([extents.get(request.form["extent"]) or abort(400)])


@views.post("/samples/<key>")
def edit(key: str) -> Response | tuple[str, int]:
    _check_release()
    place = Place(pages.sample_row(key), request.form["kind"], request.form.get("step", type=int))
    try:
        result = add_edit(g.corpus.workspace, g.corpus.release, g.cursor, place, request.form["text"])
    except UsageError as error:
        return pages.sample(key, refused=str(error)), 422
    return _back(f"Corrected the {place.kind} of {count(result.samples, 'sample')}.", url_for("pages.sample", key=key))


@views.post("/undo")
def undo() -> Response:
    workspace, form = g.corpus.workspace, request.form
    if "reason" in form:
        result = remove_lines(workspace, Exclusion, lambda line: line.reason == form["reason"])
    elif "edit" in form:
        result = remove_lines(workspace, Edit, lambda line: fingerprint(line) == form["edit"])
    else:
        result = remove_lines(workspace, Exclusion, lambda line: fingerprint(line) == form["exclusion"])
    return _back(f"Took back {count(result.removed, 'edit' if 'edit' in form else 'exclusion')}.")
