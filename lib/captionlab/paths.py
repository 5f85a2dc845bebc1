"""Where things live, and how a file is written so that a crash never leaves half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from captionlab.errors import CaptionlabError

PACKAGE = Path(__file__).parent
INSTALLED = (PACKAGE / "bundled").is_dir()
"""True for a wheel, which carries the notebooks and the published scores; False in a checkout."""

PROJECT = PACKAGE / "bundled" if INSTALLED else PACKAGE.parents[1]
_HOME = user_cache_path("captionlab") if INSTALLED else PROJECT / "data"
_MARK = ".captionlab"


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
    if any(folder.glob("[!.]*")) and not any((folder / own).exists() for own in (_MARK, "manifest.csv", "runs.csv")):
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
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
