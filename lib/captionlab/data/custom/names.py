"""Find the image that a name means, however much of its folder and suffix was written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_SUFFIX = re.compile(r"(?<=.)\.[a-z][a-z0-9]{1,4}$")
_NUMBER = re.compile(r"0*(\d{1,30})(?:\.0)?")

Parts = tuple[str, ...]


def name_parts(name: str) -> Parts:
    """Folders and file name, whichever slashes were used and however the system composed the accents."""
    return tuple(part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)) if part not in ("", "."))


class Names:
    """An index of images by every end of their paths."""

    def __init__(self, spellings: Iterable[tuple[str, str]]) -> None:
        """`spellings` pairs a path or an id with the image that it stands for."""
        self._spelled: defaultdict[Parts, set[str]] = defaultdict(set)
        self._ending: defaultdict[Parts, list[tuple[str, str]]] = defaultdict(list)  # (suffix, image)
        self._folders: set[str] = set()
        self._whole: set[Parts] = set()
        for spelling, image in spellings:
            parts = name_parts(spelling)
            self._spelled[parts].add(image)
            loose, suffix = _loosen(parts)
            self._whole.add(loose)
            self._folders.update(loose[:-1])
            for start in range(len(loose)):
                self._ending[loose[start:]].append((suffix, image))

    def find(self, name: str) -> list[str]:
        """The images that fit best: none, the one that is meant, or several if the name is ambiguous."""
        parts = name_parts(name)
        if parts in self._spelled:
            return sorted(self._spelled[parts])
        loose, suffix = _loosen(parts)
        for start in range(len(loose)):
            fitting = self._ending.get(loose[start:], [])
            if images := {image for own, image in fitting if own == suffix or not own or not suffix}:
                return sorted(images & self._spelled.get(parts[start:], set()) or images)
            if start == len(loose) - 2 and loose[start] in self._folders and loose[-1:] not in self._whole:
                break  # cats/1.jpg is missing, and dogs/1.jpg must not stand in for it
        return []


def _loosen(parts: Parts) -> tuple[Parts, str]:
    """A path and its suffix, in lower case and without the leading zeros that a spreadsheet drops."""
    *folders, file = [part.casefold() for part in parts] or [""]
    stem = _SUFFIX.sub("", file)
    number = _NUMBER.fullmatch(stem)
    return (*folders, number[1] if number else stem), file[len(stem) :]
