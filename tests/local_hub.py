"""A hub of the tests' own, on this machine, with an empty cache."""

import hashlib
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from huggingface_hub import constants

from captionlab.vision.hub_encoders import hub_encoder


@dataclass
class Hub:
    cache: Path
    remote: Path  # it serves the folders ORG/NAME in here
    asked: list[str] = field(default_factory=list)

    def publish(self, name, files):
        for file, contents in files.items():
            (self.remote / name).mkdir(parents=True, exist_ok=True)
            (self.remote / name / file).write_text(json.dumps(contents))

    def answer(self, path):
        match path.partition("?")[0].split("/")[1:]:
            case ["api", "models", owner, name, "tree", *_] if (self.remote / owner / name).is_dir():
                files = sorted((self.remote / owner / name).iterdir())
                return json.dumps([{"type": "file", "path": one.name, "size": 1, "oid": "0"} for one in files]).encode()
            case [owner, name, "resolve", _, file] if (self.remote / owner / name / file).is_file():
                return (self.remote / owner / name / file).read_bytes()


@contextmanager
def serving(folder, monkeypatch):
    hub = Hub(folder / "hub", folder / "remote")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.asked.append(self.path)
            if (body := hub.answer(self.path)) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub.cache))
        hub_encoder.cache_clear()
        yield hub
        server.shutdown()
