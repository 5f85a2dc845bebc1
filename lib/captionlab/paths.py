"""Where things live, and how a file is written so that a crash never leaves half of it."""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from captionlab.errors import CaptionlabError

PACKAGE = Path(__file__).parent
INSTALLED = (PACKAGE / "bundled").is_dir()
"""True for a wheel, which carries the notebooks and the published scores; False in a checkout."""

PROJECT = PACKAGE / "bundled" if INSTALLED else PACKAGE.parents[1]
_HOME = user_cache_path("captionlab") if INSTALLED else PROJECT / "data"
_MARK = ".captionlab"

REPORT_NOTICE = "The notebooks write this folder. Do not edit it by hand."
_SIGNATURES = {"README.md": REPORT_NOTICE, "runs.csv": "paper,run,part,", "manifest.csv": "paper,item,notebook,"}
"""What a report's files hold, and a user's files of the same names do not."""

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_DAY = 24 * 3600


def _setting(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


def data_root() -> Path:
    return _setting("CAPTIONLAB_DATA", _HOME / "downloads")


def cache_root() -> Path:
    return _setting("CAPTIONLAB_CACHE", _HOME / "cache")


def reports_root() -> Path:
    return _setting("CAPTIONLAB_REPORTS", (Path.cwd() if INSTALLED else PROJECT) / "reports")


def claim_report(profile: str) -> Path:
    """The profile's folder, marked as a report. A folder of the user's with that name may have a README to lose."""
    folder = reports_root() / profile
    signed = [
        signature.encode() in (folder / name).read_bytes()
        for name, signature in _SIGNATURES.items()
        if (folder / name).exists()
    ]
    is_empty_or_marked = not any(folder.glob("[!.]*")) or (folder / _MARK).exists()
    if not (all(signed) if signed else is_empty_or_marked):
        raise CaptionlabError(f"{folder} holds other work. Move it, or set CAPTIONLAB_REPORTS to another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    return folder


def roots() -> dict[str, str]:
    """The environment that gives another process these same folders."""
    folders = {"CAPTIONLAB_DATA": data_root(), "CAPTIONLAB_CACHE": cache_root(), "CAPTIONLAB_REPORTS": reports_root()}
    return {variable: str(folder) for variable, folder in folders.items()}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file that takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(path.parent, int(time.monotonic()))
    # In a folder of its own, which also catches any temporary file that the writing library makes beside it.
    with TemporaryDirectory(prefix=f".partial-{_HOST}-{os.getpid()}-", dir=path.parent) as folder:
        temporary = Path(folder) / path.name
        yield temporary
        temporary.replace(path)


@lru_cache(maxsize=64)
def _remove_leftovers(folder: Path, second: int) -> None:
    """Remove what killed writers left. `second` keeps a burst of writes from listing the folder for every file."""
    for leftover in folder.glob(".partial-*"):
        if writer := re.fullmatch(r"\.partial-([0-9a-f]{8})-(\d+)-\w+", leftover.name):
            with suppress(OSError):  # its writer has just finished, or it belongs to another user
                # A process on another machine cannot be looked up, but no write takes a day.
                is_recent = time.time() - leftover.stat().st_mtime < _DAY
                in_use = _is_running(int(writer[2])) if writer[1] == _HOST else is_recent
                if not in_use:
                    shutil.rmtree(leftover)


def _is_running(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
