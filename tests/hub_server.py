"""A loopback server with the part of the Hugging Face Hub's protocol that lists and serves a dataset's files."""

import hashlib
import json
import time
from urllib.parse import parse_qs, quote, unquote, urlsplit

from tests.file_server import FileServer, Loopback, Quiet

REPOSITORY, TOKEN = "owner/play", "hf_madeUpToken"
_PAGE = 3


class HubServer(Loopback):
    """The dataset is private. As on the Hub, videos are redirected to another host, `storage`."""

    def __init__(self):
        super().__init__(_Handler)
        self.commits, self.main, self.storage = {}, None, FileServer()
        # Each request's path and time. A path that ends with one of `limited` is refused once, for a second.
        self.requests, self.limited = [], []

    def commit(self, files):
        self.main = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[self.main] = files
        return self.main

    def downloads(self):
        return sorted(path.rpartition("/")[2] for path, _ in self.requests if "/resolve/" in path)

    def server_close(self):
        self.storage.server_close()
        super().server_close()


class _Handler(Quiet):
    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        hub.requests.append((path := unquote(url.path), time.monotonic()))
        if limited := next(filter(path.endswith, hub.limited), None):
            hub.limited.remove(limited)
            return self.answer(429, b"", [("RateLimit", '"resolvers";r=0;t=1')])
        if self.headers.get("Authorization") != f"Bearer {TOKEN}" or f"/datasets/{REPOSITORY}/" not in path:
            return self.answer(401, b'{"error": "Invalid username or password."}')
        verb, revision, below = (*path.partition(f"{REPOSITORY}/")[2].split("/", 2), "")[:3]
        commit = hub.main if revision == "main" else revision
        if (files := hub.commits.get(commit)) is None:
            return self.answer(404, b"", [("X-Error-Code", "RevisionNotFound")])
        if verb == "revision":
            return self.answer(200, json.dumps({"id": REPOSITORY, "sha": commit}).encode())
        if verb == "tree":
            return self.tree(files, below, url)
        if below not in files:
            return self.answer(404, b"", [("X-Error-Code", "EntryNotFound")])
        if below.endswith(".mp4"):
            hub.storage.files[f"{commit}/{below}"] = files[below]
            return self.answer(302, b"", [("Location", f"{hub.storage.url}/{commit}/{quote(below)}")])
        return self.answer(200, files[below])

    def tree(self, files, below, url):
        query, prefix = parse_qs(url.query), f"{below}/".lstrip("/")
        recursive, start = query["recursive"][0].lower() == "true", int(query.get("cursor", [0])[0])
        inside = [path for path in sorted(files) if path.startswith(prefix)]
        if not inside:
            return self.answer(404, b"", [("X-Error-Code", "EntryNotFound")])
        folders = sorted({path.rpartition("/")[0] for path in inside} - {below})
        items = [{"type": "directory", "oid": "0" * 40, "size": 0, "path": folder} for folder in folders] + [
            {"type": "file", "oid": hashlib.sha1(files[path]).hexdigest(), "size": len(files[path]), "path": path}
            for path in inside
            if recursive or "/" not in path[len(prefix) :]
        ]
        following = f"{self.server.url}{url.path}?recursive={recursive}&cursor={start + _PAGE}"
        link = [("Link", f'<{following}>; rel="next"')] * (start + _PAGE < len(items))
        return self.answer(200, json.dumps(items[start : start + _PAGE]).encode(), link)
