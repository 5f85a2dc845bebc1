"""Names for files' contents."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root

_DIGESTS_AT_ONCE = 2000  # a killed process loses no more work than this


def digest(path: Path) -> str:
    """A name for a file's content, so that caches notice a photo replaced under the same name."""
    status = path.stat()
    return _digest(path, status.st_size, status.st_ctime_ns, status.st_mtime_ns)


@cache
def _digest(path: Path, *_version: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


def digests(paths: Sequence[Path]) -> list[str]:
    """Each file's `digest`, remembered on disk: a file is read again only if its size or times have changed."""
    file = cache_root() / "digests.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=120)) as memory:
            memory.execute("CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, version, digest) WITHOUT ROWID")
            starts = range(0, len(paths), _DIGESTS_AT_ONCE)
            return [name for start in starts for name in _recall(memory, paths[start : start + _DIGESTS_AT_ONCE])]
    except sqlite3.Error as error:
        raise CaptionlabError(f"Cannot use {file}: {error}. Check the disk's free space, or delete the file.") from None


def _recall(memory: sqlite3.Connection, paths: Sequence[Path]) -> list[str]:
    names, new = [], []
    for path in paths:
        status = path.stat()
        file = (os.fsencode(path.absolute()), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        known = memory.execute("SELECT digest FROM files WHERE path = ? AND version = ?", file).fetchone()
        names.append(known[0] if known else digest(path))
        if not known:
            new.append((*file, names[-1]))
    if new:
        with memory:  # photos are read before this short transaction, so no other process waits for them
            memory.executemany("REPLACE INTO files VALUES (?, ?, ?)", new)
    return names
