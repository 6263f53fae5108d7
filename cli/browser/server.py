"""Listen on loopback, and guard each request: no other site may read the corpus, or change its curation."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from flask import Flask, Response, abort, g, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from ...schemas.errors import OmnijarvisError, UsageError, for_user
from ...schemas.results import BrowseResult
from ...transforms.report.filters import TEMPLATES
from ...workspace.stores import Store
from . import changes, media, pages
from .corpus import CurrentCorpus

_HOST = "127.0.0.1"
_STATIC = {
    **{name: TEMPLATES / name for name in ("style.css", "viewer.js")},
    **{name: Path(__file__).with_name("templates") / name for name in ("browser.css", "quest.js")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(workspace: Store, release: str | None, port: int) -> tuple[BrowseResult, Callable[[], None]]:
    """Take the port and load the corpus. Return the address, and the function that serves."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise OmnijarvisError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; give another --port"
        ) from None
    with listener:
        current, port = CurrentCorpus(workspace, release), listener.getsockname()[1]
        server = make_server(_HOST, port, create_app(current), threaded=True, fd=listener.fileno())
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    return BrowseResult(url=f"http://{_HOST}:{port}/", release=current.corpus.release.manifest.id), server.serve_forever


def create_app(current: CurrentCorpus) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(
        # A site whose name was pointed at this machine sends that name as the host.
        TRUSTED_HOSTS=[_HOST, "localhost"],
        MAX_CONTENT_LENGTH=100_000,
        # The cookie carries only the message for the next page.
        SECRET_KEY=secrets.token_hex(),
        SESSION_COOKIE_NAME="omnijarvis",
        SESSION_COOKIE_SAMESITE="Strict",
    )
    for views in (pages.views, media.views, changes.views):
        app.register_blueprint(views)

    @app.get("/static/<name>")
    def static(name: str) -> Response:
        return send_file(_STATIC.get(name) or abort(404))

    @app.before_request
    def open_corpus() -> None:
        if request.routing_exception:
            raise request.routing_exception
        if request.method == "POST" and request.origin != request.host_url.rstrip("/"):
            abort(403, "Only this server's own pages may change the curation.")
        g.corpus = current.refresh() if request.blueprint in ("pages", "changes") else current.corpus
        g.held = ExitStack()
        g.cursor = g.held.enter_context(g.corpus.cursor())

    @app.teardown_request
    def close_corpus(_: BaseException | None) -> None:
        g.pop("held", ExitStack()).close()

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    def refuse(error: HTTPException | OmnijarvisError | OSError) -> tuple[str, int]:
        if isinstance(error, HTTPException):
            return pages.render("refusal.html", message=error.description), error.code or 500
        return pages.render("refusal.html", message=str(for_user(error))), 400 if isinstance(error, UsageError) else 500

    for kind in (HTTPException, OmnijarvisError, OSError):
        app.register_error_handler(kind, refuse)
    return app
