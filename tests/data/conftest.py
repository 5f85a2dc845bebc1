import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from captionlab.data.datasets import transfer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[len("bytes=") : -1])
        server.asked.append(start)
        if self.headers["User-Agent"].startswith("python-"):  # as Zenodo does
            return self.send_error(403)
        start = start if server.ranges else 0
        if server.errors:
            return self.send_error(server.errors.pop(0))
        if self.path not in server.files:
            return self.send_error(404)
        body = server.files[self.path]
        if start >= len(body):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Type", server.content_type)
        self.send_header("Content-Length", str(len(body) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        end = start + server.drops.pop(0) if server.drops else len(body)
        self.wfile.write(body[start:end])
        if end < len(body):
            server.flowing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def loopback_only(monkeypatch):
    """A test that would reach for a real address fails before it does."""
    get = requests.Session.get

    def guarded(session, url, **options):
        if not url.startswith("http://127.0.0.1:"):
            pytest.fail(f"The test asked for {url}")
        return get(session, url, **options | {"timeout": None})

    monkeypatch.setattr(requests.Session, "get", guarded)
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(backoff_factor=0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(loopback_only):
    """A web server of our own that can be told to misbehave."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.files = {}
        server.content_type = "application/octet-stream"
        server.ranges = True
        server.errors = []  # the statuses of its next answers
        server.drops = []  # the bytes that its next answers send before they hang up
        server.flowing = threading.Event()  # while this is clear, a cut answer stalls and does not hang up
        server.flowing.set()
        server.asked = []  # the first byte that each request wanted
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.flowing.set()
        server.shutdown()
