"""Find the image that a name means. Part of a name may be left out, but no part that both sides give may differ."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from captionlab.data.formulas import from_text

PHOTO_SUFFIX = (
    r"\.(?i:jpe?g|jpe|jfif|jp[2fx]|j2[ck]|a?png|webp|gif|bmp|tiff?|avif|hei[cf]|hif|p[bgnp]m|mpo|tga|psd|pcx)"
)
_SUFFIX = re.compile(r"(?<=.)\.[a-z][a-z0-9]{1,4}$")
_NUMBER = re.compile(r"(?:coco_(?:[a-z]+\d{4}_)?)?(\d+)(?:\.0)?")  # COCO_val2014_000000000042 is image 42
_ABSOLUTE = re.compile(r"[/\\~]|\w+:[/\\]|\.\.")

type Parts = tuple[str, ...]


def is_photo(name: str) -> bool:
    return re.search(f"{PHOTO_SUFFIX}$", name) is not None


def name_parts(name: str) -> Parts:
    """Folders and file name, whichever slashes were used and however the system composed the accents."""
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))


class Names:
    """An index of images by their ids and by every end of their paths."""

    def __init__(self, spellings: Iterable[tuple[str, str]]) -> None:
        """`spellings` pairs a path or an id with the image that it stands for."""
        self._spellings = list(spellings)
        self._exact: defaultdict[Parts, set[str]] = defaultdict(set)
        for name, image in self._spellings:
            self._exact[name_parts(name)].add(image)

    @cached_property
    def with_files(self) -> set[str]:
        """The images that have a file name."""
        return {image for name, image in self._spellings if is_photo(name)}

    def find(self, name: str) -> list[str]:
        """The images that fit best: none, the one that is meant, or several if the name is ambiguous."""
        parts = name_parts(name)
        if parts in self._exact:
            return sorted(self._exact[parts])
        endings, wholes, folders = self._loose
        loose, suffix = _loosen(name)
        tries = [(0, endings)]  # first the paths that end with this name, then those that it ends with
        for start in range(1, len(loose)):
            if loose[start - 1] in folders and start == len(loose) - 1:
                break  # dogs/ is there without this photo, so one outside it must not stand in
            tries.append((start, wholes))
        if _ABSOLUTE.match(name):  # another machine's path, of which only the last folder has to agree
            tries += [(start, endings) for start in range(1, len(loose) - 1)]
        for start, index in sorted(tries, key=lambda one: one[0]):
            fitting = index.get(loose[start:], [])
            images = {image for its_suffix, image in fitting if its_suffix == suffix or not suffix}
            if not images:  # 7.jpg is not the image with id 7 if that has another file, but COCO's 007.jpg is
                ids = {image for its_suffix, image in fitting if not its_suffix}
                images = ids if re.match(r"(?i:0\d|coco_)", "".join(parts[-1:])) else ids - self.with_files
            if images:
                return sorted(images & self._exact.get(parts[start:], set()) or images)
        return []

    @cached_property
    def _loose(self) -> tuple[dict[Parts, list[tuple[str, str]]], dict[Parts, list[tuple[str, str]]], set[str]]:
        """Each (suffix, image) by every end of its path and by its whole path, and the names of all folders."""
        endings, wholes, folders = defaultdict(list), defaultdict(list), set[str]()
        for name, image in self._spellings:
            loose, suffix = _loosen(name)
            wholes[loose[-2:] if _ABSOLUTE.match(name) else loose].append((suffix, image))
            folders.update(loose[:-1])
            for start in range(len(loose)):
                endings[loose[start:]].append((suffix, image))
        return endings, wholes, folders


def _loosen(name: str) -> tuple[Parts, str]:
    """A path and its suffix, in lower case and without the leading zeros that a spreadsheet drops."""
    *folders, file = name_parts(from_text(name).casefold()) or [""]
    stem = _SUFFIX.sub("", file)
    number = _NUMBER.fullmatch(stem)
    return (*folders, number[1].lstrip("0") or "0" if number else stem), file[len(stem) :]
