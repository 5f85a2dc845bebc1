"""Names for files' contents, so that the cache notices a photo that is replaced under the same name."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import batched
from pathlib import Path

from captionlab.errors import CaptionlabError
from captionlab.paths import cache_root

_DIGESTS_AT_ONCE = 2000  # a killed process loses no more work than this


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


def digests(paths: Sequence[Path]) -> list[str]:
    """Each file's `digest`, through an index on disk: a file is read again only if its size or times have changed."""
    index = cache_root() / "digests.sqlite"
    index.parent.mkdir(parents=True, exist_ok=True)
    try:
        return _through(index, paths)
    except sqlite3.OperationalError as error:
        raise CaptionlabError(f"Cannot use {index}: {error}. Check the disk's free space, or delete it.") from None
    except sqlite3.DatabaseError:  # it is damaged
        index.unlink(missing_ok=True)
        return _through(index, paths)


def _through(index: Path, paths: Sequence[Path]) -> list[str]:
    with closing(sqlite3.connect(index, timeout=120)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, version, digest) WITHOUT ROWID")
        return [name for some in batched(paths, _DIGESTS_AT_ONCE, strict=False) for name in _recall(database, some)]


def _recall(database: sqlite3.Connection, paths: Sequence[Path]) -> list[str]:
    places = [os.fsencode(path.absolute()) for path in paths]
    query = f"SELECT path, version, digest FROM files WHERE path IN ({','.join('?' * len(places))})"
    known = {(place, version): name for place, version, name in database.execute(query, places)}
    names, new_rows = [], []
    for path, place in zip(paths, places, strict=True):
        status = path.stat()
        version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if (place, version) not in known:
            known[place, version] = digest(path)
            new_rows.append((place, version, known[place, version]))
        names.append(known[place, version])
    if new_rows:
        with database:  # photos are read before this short transaction, so no other process waits for them
            database.executemany("REPLACE INTO files VALUES (?, ?, ?)", new_rows)
    return names
