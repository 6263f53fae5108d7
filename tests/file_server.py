"""A loopback file server that counts requests and fails on demand."""

import socket
import struct
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Loopback(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class Quiet(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self, status, body, headers=(), length=None):
        self.send_response(status)
        for name, value in (("Content-Length", length or len(body)), *headers):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        self.connection.close()


class FileServer(Loopback):
    """`faults[path]` lists what the next requests get: a status, "reset", "short" or "silence"."""

    def __init__(self):
        super().__init__(_Handler)
        self.files, self.faults, self.requests = {}, {}, Counter()
        self.authorizations = set()


class _Handler(Quiet):
    def do_GET(self):
        path = unquote(self.path).lstrip("/")
        self.server.requests[path] += 1
        self.server.authorizations.add(self.headers.get("Authorization"))
        body = self.server.files.get(path)
        fault = self.server.faults[path].pop(0) if self.server.faults.get(path) else None
        if fault == "reset":
            self.reset()
        elif fault == "silence":
            self.server.closing.wait(60)
            self.close_connection = True
        elif fault == "short":
            self.answer(200, body[: len(body) // 2], length=len(body))
            self.close_connection = True
        elif fault or body is None:
            self.answer(fault or 404, b"<Error/>")
        else:
            self.answer(200, body)
