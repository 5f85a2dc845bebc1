"""Copy one file from a web server, going on from the bytes that have already arrived."""

import re
import time
from http import HTTPStatus
from pathlib import Path

import requests
from tqdm import tqdm

from captionlab.errors import CaptionlabError

PAUSES = (1.0, 3.0, 10.0)
"""Seconds to wait before each new try. A try that gets further than any before it starts the count again."""


def transfer(url: str, partial: Path, title: str) -> None:
    """Make `partial` the whole of the file. An error's message is a clause that says what went wrong."""
    pauses, furthest = list(PAUSES), _length(partial)
    while True:
        try:
            return _append(url, partial, title)
        except requests.RequestException as error:
            if _length(partial) > furthest:
                pauses, furthest = list(PAUSES), _length(partial)
            if not pauses:
                cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
                kept = "; the next run goes on from what has arrived" if _length(partial) else ""
                raise CaptionlabError(f"could not be fetched ({cause}{kept})") from error
            time.sleep(pauses.pop(0))


def _append(url: str, partial: Path, title: str) -> None:
    have = _length(partial)
    headers = {"Accept-Encoding": "identity"}  # so that a range counts the file's own bytes
    if have:
        headers["Range"] = f"bytes={have}-"
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        status = response.status_code
        if have and status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send
        if 400 <= status < 500 and status != HTTPStatus.TOO_MANY_REQUESTS:
            raise CaptionlabError(f"could not be fetched (HTTP {status})")
        response.raise_for_status()
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise CaptionlabError("is a web page, not the data")

        resumed = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        start = int(resumed[1]) if resumed else 0  # a server that ignores the range sends it all again
        total = start + int(response.headers["Content-Length"]) if "Content-Length" in response.headers else None
        with partial.open("ab") as file, tqdm(desc=title, initial=start, total=total, unit="B", unit_scale=True) as bar:
            file.truncate(start)
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))


def _length(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
