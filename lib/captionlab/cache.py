"""The one cache. An entry is a folder, named after all that decides its contents.

A finished entry has a seal, which lists each file with its size, time and checksum. An entry without a seal, or
that does not match it, is made again. So any part of the cache may be deleted or damaged at any time.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json

_SEAL = "seal.json"


def cached(kind: str, decided_by: Any, make: Callable[[Path], object]) -> Path:
    """The entry's folder, which `make` fills unless it is whole already.

    One process makes it while any others wait. A checkpoint that a killed `make` left is there for the next.
    """
    folder = cache_root() / kind / key(decided_by)
    if not _is_whole(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):
                (folder / _SEAL).unlink(missing_ok=True)
                make(folder)
                _seal(folder)
    return folder


def cached_json(kind: str, decided_by: Any, compute: Callable[[], Any]) -> Any:
    """What `compute` returns, as it reads back from JSON."""
    folder = cached(kind, decided_by, lambda folder: write_json(folder / "value.json", compute(), indent=None))
    return read_json(folder / "value.json")


def whole_entries(kind: str) -> list[Path]:
    return [folder for folder in sorted((cache_root() / kind).glob("*/")) if _is_whole(folder)]


def _seal(folder: Path) -> None:
    files = [file for file in folder.glob("[!.]*") if file.name != _SEAL]
    write_json(folder / _SEAL, {file.name: [_size_and_time(file), _checksum(file)] for file in files})


def _is_whole(folder: Path) -> bool:
    """Only a file whose size or time has changed is read: features run to many gigabytes."""
    try:
        sealed = read_json(folder / _SEAL)
        touched = [name for name, (stamp, _) in sealed.items() if _size_and_time(folder / name) != stamp]
        if any(_checksum(folder / name) != sealed[name][1] for name in touched):
            return False
    except OSError, ValueError, TypeError, AttributeError:
        return False
    if touched:  # it was only copied
        with suppress(OSError):  # and may be read-only
            _seal(folder)
    return bool(sealed)


def _size_and_time(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())
