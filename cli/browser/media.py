"""Serve the pictures and clips. Their addresses name the release, so that a browser may keep them."""

import io
from urllib.parse import quote

from flask import Blueprint, Response, abort, g, send_file

from ...transforms.corpus.tables import Row
from ...transforms.report.previews import pictures_of
from ...workspace.curation.finding import fetch_rows, read_image

views = Blueprint("media", __name__)
_KEPT_S = 3600


def media_url(key: str, step: int, extension: str) -> str:
    return f"/media/{g.corpus.release.manifest.id}/{quote(key, safe='')}/{step}.{extension}"


def _first_row(release: str, sql: str, *values: object) -> Row:
    rows = fetch_rows(g.cursor, sql, values) if release == g.corpus.release.manifest.id else []
    return rows[0] if rows else abort(404)


@views.get("/media/<release>/<key>/<int(max=1000):step>.jpg")
def picture(release: str, key: str, step: int) -> Response:
    columns = "SELECT shard, image_at"
    sql = f"{columns}, steps FROM samples WHERE key = $1 UNION ALL {columns}, 1 FROM questions WHERE key = $1"
    row = _first_row(release, sql, key)
    pictures, _ = pictures_of(read_image(g.corpus.release, row), row["steps"])
    return send_file(io.BytesIO(pictures[step] if step < len(pictures) else abort(404)), "image/jpeg", max_age=_KEPT_S)


@views.get("/media/<release>/<key>/<int(max=1000):step>.mp4")
def clip(release: str, key: str, step: int) -> Response:
    row = _first_row(release, "SELECT recording, first_tick FROM steps WHERE key = ? AND step = ?", key, step)
    return send_file(io.BytesIO(g.corpus.clip(row["recording"], row["first_tick"])), "video/mp4", max_age=_KEPT_S)
