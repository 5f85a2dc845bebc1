"""Fetch a data set's files, with a progress bar and a checksum."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from captionlab.errors import CaptionlabError


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None  # None where no checksum is known
    gives: str  # the file or folder that is there once it has been fetched
    unzip: bool = False

    def ensure(self, folder: Path) -> Path:
        """The path of what it gives, downloaded into `folder` if it is not there."""
        if not (folder / self.gives).exists():
            self._fetch(folder)
        return folder / self.gives

    def _fetch(self, folder: Path) -> None:
        import pooch

        try:
            file = pooch.retrieve(
                self.url,
                self.sha256,
                fname=self.url.rsplit("/", 1)[1],
                path=folder,
                progressbar=True,
            )
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "SHA256" in str(error) else type(error).__name__
            raise CaptionlabError(
                f"{folder / self.gives} is missing, and {self.url} could not be fetched ({cause}). "
                f"Put that file in {folder}, or name a data root that has it with DATA=dir or --data."
            ) from error
        if self.unzip:
            with TemporaryDirectory(dir=folder) as staging:  # half an archive is never taken for the whole
                shutil.unpack_archive(file, staging, "zip")
                for entry in sorted(Path(staging).iterdir(), key=lambda entry: entry.name == self.gives):
                    if not (folder / entry.name).exists():
                        entry.rename(folder / entry.name)
