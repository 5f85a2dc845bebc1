"""Unpack zip and tar archives without trusting them, and find a file in what they held."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from captionlab.errors import CaptionlabError

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)
"""What reading a cut or altered archive raises."""

_DEPTH = 4


@contextmanager
def unpacked(archive: Path, folder: Path) -> Iterator[Path]:
    """All of the archive, hidden in `folder` until the block ends. An error's message is a clause about the archive."""
    staging = folder / ".unpacking"
    shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
    try:
        _extract(archive, staging)
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def find(tree: Path, pattern: str) -> Path | None:
    """The match that is nearest the top of `tree`, which may be the folder itself."""
    if tree.name == pattern:
        return tree
    matches = (path for depth in range(_DEPTH) for path in sorted(tree.glob("*/" * depth + pattern)))
    return next((path for path in matches if not any(map(_is_litter, path.relative_to(tree).parts))), None)


def _extract(file: Path, staging: Path) -> None:
    try:
        if not tarfile.is_tarfile(file):
            with zipfile.ZipFile(file) as zipped:
                return zipped.extractall(staging, [name for name in zipped.namelist() if _wanted(name)])
        with tarfile.open(file) as tar:
            tar.extractall(staging, (member for member in tar if _wanted(member.name)))
            # tarfile takes a cut between two entries for the end, and stops short of gzip's checksum.
            tar.fileobj.seek(tar.offset)
            if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError
            while tar.fileobj.read(1 << 20):
                pass
    except tarfile.FilterError as error:
        raise CaptionlabError(f"holds an unsafe entry, {error.tarinfo.name!r}") from error
    except (*DAMAGE, RuntimeError) as error:  # the last: a password, or a compression that Python lacks
        raise CaptionlabError(f"is not a whole, readable zip or tar archive ({type(error).__name__})") from error


def _wanted(name: str) -> bool:
    path = PureWindowsPath(name)  # reads / and \
    if path.anchor or ".." in path.parts:
        raise CaptionlabError(f"holds an unsafe entry, {name!r}")
    return not any(map(_is_litter, path.parts))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db")
