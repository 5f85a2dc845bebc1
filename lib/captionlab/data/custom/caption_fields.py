"""What a caption file says, gathered from its JSON objects or table rows whatever their fields are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from captionlab.data.custom.names import name_parts
from captionlab.data.custom.tables import column_name
from captionlab.data.text.tokens import MAX_CAPTION
from captionlab.errors import CaptionlabError

# Names as `column_name` spells them, in order of preference.
_IMAGES = ("image", "imageid", "imagename", "filename", "imagefile", "imagepath", "file", "photo", "picture", "img")
_LAST_RESORTS = ("filepath", "path", "id")  # beside one of the above, these are a folder or the row's number
_CAPTIONS = ("caption", "sentence", "comment", "description", "text")
REFERENCES = ("reference", "ref", *_CAPTIONS)
PREDICTIONS = ("prediction", "pred", "hypothesis", *_CAPTIONS)

_NUMBERED = re.compile(r"(?<=[A-Za-z])#\d+$")  # a.jpg#0
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_ERRORS = {"#NAME?", "#N/A", "#REF!", "#VALUE!", "#ERROR!"}


@dataclass(frozen=True)
class Layout:
    """Where a row or an object keeps each thing, by position."""

    images: list[int]
    captions: list[int]
    file: int | None  # the one of `images` that is likeliest to be a file name
    folder: int | None
    split: int | None
    number: int | None  # Karpathy's id


@lru_cache(maxsize=256)
def layout(fields: tuple[str, ...], wanted: tuple[str, ...]) -> Layout:
    """`wanted` names the captions' fields. The first that occurs is read, with its numbered fellows."""
    names = list(map(column_name, fields))

    def first(*choices: str) -> int | None:
        return next((names.index(name) for name in choices if name in names), None)

    def family(stem: str) -> list[int]:
        return [index for index, name in enumerate(names) if re.fullmatch(rf"{stem}s?\d*", name)]

    images = [names.index(name) for name in _IMAGES if name in names]
    folder = first("filepath", "path", "folder") if images else None
    images = images or [names.index(name) for name in _LAST_RESORTS if name in names][:1]
    return Layout(
        images=images,
        captions=next(filter(None, map(family, wanted)), []),
        file=first("imagepath", "filename", "imagefile", "imagename", "file", "image", *_IMAGES[-3:]),
        folder=folder,
        split=first("split", "set", "subset", "partition"),
        number=first("cocoid", "imgid"),
    )


@dataclass(frozen=True, slots=True)
class Entry:
    """One row or object."""

    place: str  # such as "line 3"
    image: str
    captions: list[str]
    split: str


@dataclass
class Contents:
    wanted: tuple[str, ...] = REFERENCES
    entries: list[Entry] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # for images that go by an id
    other_names: list[tuple[str, str]] = field(default_factory=list)  # (an id or a file name, the image)

    def captions(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for entry in self.entries:
            grouped.setdefault(entry.image, []).extend(entry.captions)
        return grouped

    def add(self, place: str, image: Any, captions: Any, split: Any = None) -> str:
        """Keep a caption or a list of them, and return the image's name."""
        name = _name(image)
        if not name:
            raise CaptionlabError(f"{place} names no image.")
        texts = [_text(place, name, caption) for caption in (captions if isinstance(captions, list) else [captions])]
        self.entries.append(Entry(place, name, texts, "" if split is None else str(split).strip()))
        return name

    def add_file(self, place: str, image: Any, file: Any) -> None:
        image, file = _name(image), _name(file)
        if file and file != image:
            if self.files.setdefault(image, file) != file:
                raise CaptionlabError(f"{place}: image {image!r} is both {self.files[image]!r} and {file!r}.")
            self.other_names.append((file, image))

    def add_values(self, place: str, where: Layout, values: Sequence[Any], split: str = "") -> None:
        """Keep one JSON object or table row."""
        if not where.images or not where.captions:
            raise CaptionlabError(f'{place} needs an "image" (or "image_id") and a "caption".')
        names = {index: _name(values[index]) for index in where.images}
        if where.folder is not None and where.file in names:
            names[where.file] = _in_folder(_name(values[where.folder]), names[where.file])
        cells = [values[index] for index in where.captions]
        if len(cells) > 1:  # some images have fewer captions than there are columns
            cells = [cell for cell in cells if cell not in ("", None)] or [""]
        captions = [caption for cell in cells for caption in (cell if isinstance(cell, list) else [cell])]
        split = split if where.split is None else values[where.split]
        image = self.add(place, names[where.images[0]], captions, split)
        if where.file in names:
            self.add_file(place, image, names[where.file])
        others = [*names.values(), "" if where.number is None else _name(values[where.number])]
        self.other_names += [(name, image) for name in others if name not in ("", image)]


def _name(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value != value:  # NaN: an empty cell
        return ""
    name = str(value).strip()
    if name.removesuffix(".0").isdigit():  # an id that went through a column of floats
        return name.removesuffix(".0")
    return _NUMBERED.sub("", name) if "#" in name and "." in name else name


def _in_folder(folder: str, file: str) -> str:
    """Karpathy's `filepath` is a folder; in other files it is the whole path."""
    if not folder or not file:
        return file
    return folder if name_parts(folder)[-1:] == name_parts(file)[-1:] else f"{folder}/{file}"


def _text(place: str, image: str, caption: Any) -> str:
    text = caption.get("raw", caption.get("caption")) if isinstance(caption, dict) else caption
    if not isinstance(text, str) or (not text.isascii() and _HALF_CHARACTER.search(text)):
        problem = f"that is not text: {caption!r:.60}"
    elif len(text) > MAX_CAPTION:
        problem = f"of {len(text):,} characters, and the limit is {MAX_CAPTION:,}"
    elif text in _SPREADSHEET_ERRORS:
        problem = f"that a spreadsheet took for a formula and turned into {text}"
    else:
        return text
    raise CaptionlabError(f"{place}: image {image!r} has a caption {problem}.")
