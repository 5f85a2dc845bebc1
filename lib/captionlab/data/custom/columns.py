"""Which columns hold the image, the captions and the split. Where two readings fit, the user is asked."""

import re
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from captionlab.data.custom.tables import column_name
from captionlab.data.text.scripts import general_words
from captionlab.errors import CaptionlabError

# Names as `column_name` spells them, the preferred first. A caption's are patterns, and may end in `s` or a number.
_IMAGES = ("image", "imageid", "imagename", "filename", "imagefile", "imagepath", "file", "photo", "picture", "img")
_FILES = ("imagepath", "filename", "imagefile", "imagename", "file", "image", "photo", "picture", "img")
_LAST_RESORTS = ("filepath", "path", "id", "cocoid", "imgid")
_CAPTIONS = ("caption", "sentence", "comment", "description", "text")
_PEOPLES = ("reference", "ref", "referencestr", "(?:reference|ref|gt|groundtruth)caption|gt|groundtruth")
_GENERATED = "(?:generated|predicted|gen|pred|model|output)(?:caption|text|output)|generated|predicted|output"
_MODELS = ("prediction", "pred", "hypothesis", _GENERATED)
_PLAIN = ("caption", "prediction", "pred", "hypothesis")  # these mean nothing else, as `reference` and `comment` can
_NO_RIVALS = (*_PEOPLES, *_CAPTIONS, "candidate", "note", "prompt", "question", "title", r"\w*token")


@dataclass(frozen=True)
class Wanted:
    """Whose captions are to be read, and the columns that the user named for them."""

    predictions: bool = False
    images: Sequence[str] = ()
    captions: Sequence[str] = ()
    split: Sequence[str] = ()

    @property
    def flags(self) -> tuple[str, str]:
        if self.predictions:
            return "--prediction-image-column", "--prediction-column"
        return "--image-column", "--caption-column"

    def is_header(self, columns: list[str]) -> bool:
        return bool(_image_columns(columns, self) and _caption_columns(columns, self))


@dataclass(frozen=True)
class Layout:
    """Where a row keeps each thing, by position. A list is empty if the table has no such column."""

    images: list[int]  # the first names the image, and the others are its other names
    file: list[int]
    folder: list[int]
    captions: list[int]
    split: list[int]
    rejections: list[int]  # VizWiz marks the captions that are not to be used
    other_sentences: list[str]  # the headings of the columns of sentences that are passed over


def choose_layout(columns: list[str], sample: list[list[Any]], wanted: Wanted) -> Layout:
    """`sample` is the table's first rows, and `wanted.is_header(columns)` holds."""
    images = _image_columns(columns, wanted)
    split = _named(columns, wanted.split or ("split", "set", "subset", "partition", "setname"))[:1]
    if wanted.split and not split:
        raise CaptionlabError(f"it has no column {wanted.split[0]!r}, which --split-column names.")
    for index in images[:1] + split:
        if len(_named(columns, [columns[index]])) > 1:
            raise CaptionlabError(f"its header has two {columns[index]!r} columns. Keep one.")
    folder = [index for index in _named(columns, ("filepath", "path", "folder")) if index not in images][:1]
    words = [[_words(cells[index : index + 1]) for cells in sample] for index in range(len(columns))]
    captions = _choose_captions(columns, words, wanted, taken=images + folder)
    others = [index for index in range(len(columns)) if index not in images + folder + captions]
    return Layout(
        images=images if wanted.images else images + _named(columns, ("cocoid", "imgid"))[:1],
        file=images[:1] if wanted.images else _named(columns, _FILES)[:1],
        folder=folder,
        captions=captions,
        split=split,
        rejections=_named(columns, ("isprecanned", "isrejected")),
        other_sentences=[columns[index] for index in others if _are_sentences(words[index])],
    )


def _named(columns: list[str], names: Iterable[str]) -> list[int]:
    headings = list(map(column_name, columns))
    return [index for name in map(column_name, names) for index, heading in enumerate(headings) if heading == name]


def _fits(column: str, patterns: Iterable[str]) -> bool:
    return re.fullmatch(rf"(?:{'|'.join(patterns)})s?\d*", column_name(column)) is not None


def _image_columns(columns: list[str], wanted: Wanted) -> list[int]:
    if wanted.images:
        return _named(columns, wanted.images)
    return _named(columns, _IMAGES) or _named(columns, _LAST_RESORTS)[:1]


def _caption_columns(columns: list[str], wanted: Wanted) -> list[list[int]]:
    """Each candidate is a column with its numbered fellows."""
    if wanted.captions:
        candidates = [_named(columns, wanted.captions)]
    else:
        patterns = (*_MODELS, *_CAPTIONS) if wanted.predictions else (*_PEOPLES, *_CAPTIONS, "raw")
        candidates = [[i for i, column in enumerate(columns) if _fits(column, [pattern])] for pattern in patterns]
    return [candidate for candidate in candidates if candidate]


def _choose_captions(columns: list[str], words: list[list[set[str]]], wanted: Wanted, taken: list[int]) -> list[int]:
    candidates = _caption_columns(columns, wanted)
    if wanted.captions:
        return candidates[0]
    plain = {index for index, column in enumerate(columns) if _fits(column, _PLAIN)}
    candidates = [one for one in candidates if one[0] in plain or not _are_codes(words[one[0]])] or candidates
    first, *others = (candidate[0] for candidate in candidates)
    rivals = []
    if first not in plain:  # it must show by its words that it describes the same photos as the others do
        others = [index for index in others if index in plain or _are_sentences(words[index])]
        rivals = [index for index in others if not _share_words(words[first], words[index])]
    if wanted.predictions and not _fits(columns[first], _MODELS):  # in a table of results, `caption` is the people's
        unknown = [i for i, column in enumerate(columns) if i not in taken and not _fits(column, _NO_RIVALS)]
        unknown = [i for i in unknown if len(words[i]) == 1 or len(set(map(frozenset, words[i]))) > 1]  # not a constant
        rivals += [i for i in unknown if _are_sentences(words[i]) and _share_words(words[first], words[i])]
    if rivals:
        named = " or ".join(repr(columns[index]) for index in (first, *rivals))
        raise CaptionlabError(f"the captions may be in the column {named}. Name one with {wanted.flags[1]}.")
    return candidates[0]


_BRIEF = reprlib.Repr(maxstring=200, maxother=0)


def _words(cell: list[Any]) -> set[str]:
    """Some of the words of a cell, or of the list or object in it."""
    texts = [item[:200] if isinstance(item, str) else _BRIEF.repr(item) for item in cell if item is not None]
    return set(general_words(" ".join(texts), "other"))


def _are_sentences(cells: list[set[str]]) -> bool:
    filled = [words for words in cells if words]
    return sum(sum(map(str.isalpha, words)) > 1 for words in filled) > len(filled) / 2


def _are_codes(cells: list[set[str]]) -> bool:
    """Stock numbers and the like: a digit, and at most one word beside it."""
    filled = [words for words in cells if words]
    return all(re.search(r"\d", "".join(words)) and sum(map(str.isalpha, words)) < 2 for words in filled)


def _share_words(cells: list[set[str]], others: list[set[str]]) -> bool:
    shared = [bool(words & other) for words, other in zip(cells, others, strict=True) if words and other]
    return sum(shared) > len(shared) / 3
