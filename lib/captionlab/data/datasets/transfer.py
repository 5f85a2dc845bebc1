"""Copy one file from a web server, going on from the bytes that have already arrived.

pooch would start again from the first byte, and COCO's archive is 13 GB.
"""

from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from captionlab.errors import CaptionlabError
from captionlab.progress import progress

RETRY = Retry(4, backoff_factor=1, status_forcelist=[429, 500, 502, 503, 504], raise_on_status=False)
HEADERS = {
    "User-Agent": "captionlab",  # Zenodo refuses that of the requests library
    "Accept-Encoding": "identity",  # so that a range counts the file's own bytes
}


def transfer(url: str, partial: Path, title: str) -> None:
    """Make `partial` the whole of the file. An error's message is a clause that says what went wrong."""
    while True:
        start = _length(partial)
        try:
            return _append(url, partial, start, title)
        except requests.RequestException as error:
            if _length(partial) <= start:  # a try that got further earns another
                cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
                kept = "; the next run goes on from what has arrived" if _length(partial) else ""
                raise CaptionlabError(f"could not be fetched ({cause}{kept})") from error


def _append(url: str, partial: Path, start: int, title: str) -> None:
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=RETRY))
        session.mount("https://", HTTPAdapter(max_retries=RETRY))
        headers = (HEADERS | {"Range": f"bytes={start}-"}) if start else HEADERS
        response = session.get(url, headers=headers, stream=True, timeout=60)
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send
        response.raise_for_status()
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise CaptionlabError("is a web page, not the data")
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"  # a server may ignore the range
        size = int(response.headers.get("Content-Length", 0))
        with partial.open(mode) as file, progress(desc=title, total=size, unit="B", unit_scale=True) as bar:
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))
                file.flush()


def _length(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
