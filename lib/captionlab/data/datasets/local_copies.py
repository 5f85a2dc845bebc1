"""Bring a user's own archive or folder under the data root, and leave the original as it is."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from captionlab.data.datasets.archives import find, unpacked
from captionlab.data.datasets.downloads import Download, writing
from captionlab.data.datasets.links import follow, link, link_file
from captionlab.errors import CaptionlabError
from captionlab.paths import replacing


class Part(NamedTuple):
    folder: str  # under the data root
    download: Download
    all_photos: bool = False  # it gives the data set's one folder of photos, which a copy may call anything


def adopt(copy: Path, parts: Sequence[Part], root: Path) -> list[Path]:
    """Take from the user's `copy` whichever of the parts the data root lacks. Returns the links and files it made."""
    if not copy.exists():
        raise CaptionlabError(f"{copy} does not exist. Give an archive or a folder.")
    absent = [path for part in parts for path in part.download.paths(root / part.folder) if not follow(path).exists()]
    if not absent:
        return []

    if copy.is_dir() or any(copy.name in (part.download.file_name, part.download.gives) for part in parts):
        _take(copy, parts, root, _link_or_copy)
    elif len(parts) == 1 and not parts[0].download.unpack:  # the data set's only file, renamed
        with writing(root / parts[0].folder):
            parts[0].download.install(copy, root / parts[0].folder)
    else:  # an archive that someone packed in their own way
        with writing(root), ExitStack() as stack:
            try:
                tree = stack.enter_context(unpacked(copy, root))
            except CaptionlabError as error:
                raise CaptionlabError(f"{copy} {error}. Give another archive, or a folder.") from error
            _take(tree, parts, root, shutil.move)

    if added := [path for path in (*absent, *map(link_file, absent)) if path.exists()]:
        return added
    names = ", ".join(path.name for path in absent)
    raise CaptionlabError(f"{copy} holds nothing of what is missing ({names}). Give another archive or folder.")


def _take(tree: Path, parts: Sequence[Part], root: Path, place: Callable[[Path, Path], object]) -> None:
    for folder, download, all_photos in parts:
        if download.is_in(root / folder):
            continue
        targets = download.paths(root / folder)
        with writing(root / folder):
            if download.unpack and (match := find(tree, targets[0].name)):
                for target in targets:
                    if match.with_name(target.name).exists() and not follow(target).exists():
                        target.parent.mkdir(exist_ok=True)
                        place(match.with_name(target.name), target)
            elif file := find(tree, download.file_name):
                download.install(file, root / folder)
            elif all_photos and (photo := find(tree, "*.jpg")):
                place(photo.parent, targets[0])


def _link_or_copy(source: Path, target: Path) -> None:
    """A folder of photos is gigabytes, and a file of annotations is not."""
    if source.is_dir():
        link(target, source)
    else:
        with replacing(target) as temporary:
            shutil.copyfile(source, temporary)
