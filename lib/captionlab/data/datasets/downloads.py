"""A data set's file: where it comes from, how it is checked, and what it leaves under the data root."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from zipfile import ZipFile

from filelock import FileLock

from captionlab.data.datasets.archives import DAMAGE, find, unpacked
from captionlab.data.datasets.links import follow
from captionlab.data.datasets.transfer import transfer
from captionlab.errors import CaptionlabError
from captionlab.paths import replacing


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None  # None where no checksum is known
    gives: str  # the file or folder that is there once it has been fetched
    _: KW_ONLY
    unpack: bool = False
    beside: tuple[str, ...] = ()  # what else must come out of the archive, next to `gives`
    size: int | None = None  # bytes, where known
    saved_as: str = ""  # the file's name, where the address does not end with it
    on_request: str = ""  # how to get it, where `url` is only the page to ask at

    @property
    def file_name(self) -> str:
        return self.saved_as or self.url.rsplit("/", 1)[1]

    def paths(self, folder: Path) -> list[Path]:
        main = folder / self.gives
        return [main, *map(main.with_name, self.beside)]

    def is_in(self, folder: Path) -> bool:
        return all(follow(path).exists() for path in self.paths(folder))

    def is_at_hand(self, folder: Path) -> bool:
        """Whether `ensure` can do without the network: it is there, or the user has put its archive there."""
        return self.is_in(folder) or (self.unpack and (folder / self.file_name).is_file())

    def ensure(self, folder: Path) -> Path:
        """The path of what it gives, downloaded into `folder` if it is not there. If it is, nothing is written."""
        if not self.is_in(folder):
            if self.on_request and not self.is_at_hand(folder):
                raise CaptionlabError(f"{folder / self.gives} is missing. {self.on_request}")
            with writing(folder):
                if not self.is_at_hand(folder):
                    self._fetch(folder)
                elif not self.is_in(folder):  # another process may have fetched it while this one waited
                    self.install(folder / self.file_name, folder)
        return follow(folder / self.gives)

    def install(self, file: Path, folder: Path) -> None:
        """Use the user's copy of the download, which is left as it is."""
        try:
            self._place(file, folder)
        except CaptionlabError as error:
            raise CaptionlabError(f"{file} {error}. Get {self.file_name} again from {self.url}.") from error

    def _fetch(self, folder: Path) -> None:
        partial = folder / f".{self.file_name}.part"
        try:
            transfer(self.url, partial, self.file_name)
            try:
                self._place(partial, folder)
            except CaptionlabError:
                partial.unlink()  # a wrong file is not worth resuming
                raise
        except CaptionlabError as error:
            raise CaptionlabError(
                f"{self.url} {error}. Run again, put {self.file_name} in {folder}, "
                "or name a data root that has it with DATA=dir or --data."
            ) from error
        partial.unlink()

    def _place(self, file: Path, folder: Path) -> None:
        """Nothing gets its final name before the whole file has passed, and nothing that is there is replaced."""
        if self.sha256:
            with file.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() != self.sha256:
                    raise CaptionlabError("is not the published file (its checksum is wrong)")
        target = folder / self.gives
        if not self.unpack:
            _check_format(file, target.suffix)
            with replacing(target) as temporary:
                shutil.copyfile(file, temporary)
            return
        with unpacked(file, folder) as tree:
            main = find(tree, target.name)
            if main is None or not all(main.with_name(name).exists() for name in self.beside):
                raise CaptionlabError(f"does not hold {' and '.join([target.name, *self.beside])}")
            target.parent.mkdir(exist_ok=True)
            for entry in list(main.parent.iterdir()):
                if not follow(target.with_name(entry.name)).exists():
                    entry.rename(target.with_name(entry.name))


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """One process at a time adds to a data set's folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise CaptionlabError(
            f"Files could not be added to {folder} ({error}). "
            "Name a data root that has them, or one that is writable and has room, with DATA=dir or --data."
        ) from error


def _check_format(file: Path, suffix: str) -> None:
    """Without a checksum, this is what tells the data from an error page or from half a file."""
    with file.open("rb") as stream:
        if stream.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise CaptionlabError("is a web page, not the data")
    try:
        if suffix == ".json" and not isinstance(json.loads(file.read_bytes()), list):
            raise ValueError("a server's error message is an object, and the data is a list")
        if suffix == ".zip":
            with ZipFile(file) as archive:
                if damaged := archive.testzip():
                    raise ValueError(damaged)
    except (*DAMAGE, ValueError) as error:
        raise CaptionlabError(f"is damaged, or is not the data set's {suffix} file") from error
