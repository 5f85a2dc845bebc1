"""Bring a user's own archive or folder under the data root, and leave the original as it is."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from captionlab.data.datasets.archives import find, unpacked
from captionlab.data.datasets.downloads import STAGING, Download, writing
from captionlab.errors import CaptionlabError
from captionlab.paths import replacing


class Part(NamedTuple):
    folder: str  # under the data root
    download: Download
    all_photos: bool = False  # it gives the data set's one folder of photos, which a copy may call anything


def adopt(given: Path, parts: Sequence[Part], root: Path) -> None:
    """Take from `given` whichever of the parts it holds and the data root lacks."""
    if given.is_dir():
        _take(given, parts, root, _link_or_copy)
        return
    for folder, download, _ in parts:
        if given.name == download.file_name or (len(parts) == 1 and not download.unpack):
            with writing(root / folder):
                if not download.is_in(root / folder):
                    download.install(given, root / folder)
            return
        if given.name == download.gives:
            with writing(root / folder):
                _put(given, download.paths(root / folder), _link_or_copy)
            return
    with writing(root), ExitStack() as stack:  # an archive that someone packed in their own way
        try:
            tree = stack.enter_context(unpacked(given, root / STAGING))
        except CaptionlabError as error:
            raise CaptionlabError(f"{given} {error}. Give another archive, or a folder.") from error
        _take(tree, parts, root, shutil.move)


def _take(tree: Path, parts: Sequence[Part], root: Path, place: Callable[[Path, Path], object]) -> None:
    for folder, download, all_photos in parts:
        paths = download.paths(root / folder)
        if download.is_in(root / folder):
            continue
        with writing(root / folder):
            if download.unpack and (found := find(tree, paths[0].name)):
                _put(found, paths, place)
            elif file := find(tree, download.file_name):
                download.install(file, root / folder)
            elif all_photos and (photo := find(tree, "*.jpg")):
                _put(photo.parent, paths, place)


def _put(found: Path, paths: Sequence[Path], place: Callable[[Path, Path], object]) -> None:
    """`found` becomes the first of `paths`, and its neighbours the rest."""
    for source, target in zip([found, *(found.with_name(path.name) for path in paths[1:])], paths, strict=True):
        if source.exists() and not target.exists():
            target.parent.mkdir(exist_ok=True)
            place(source, target)


def _link_or_copy(source: Path, target: Path) -> None:
    """A folder of photos is gigabytes, and a file of annotations is not."""
    if source.is_dir():
        target.symlink_to(source, target_is_directory=True)
    else:
        with replacing(target) as temporary:
            shutil.copyfile(source, temporary)
