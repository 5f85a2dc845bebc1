"""Read predictions and references from the file formats that captioning data comes in."""

import csv
import io
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from captionlab.errors import CaptionlabError

# The names of a JSON field or a table's column, in order of preference.
_IMAGE_FIELDS = ("image", "image_id", "image_name", "file_name", "filename")
_CAPTION_FIELDS = ("caption", "captions", "references", "sentences", "comment", "text")
_TOKEN_LINE = re.compile(r"([^\t]+)#\d+\t(.*)")


def read_predictions(path: str | Path) -> dict[str, str]:
    """One caption for each image. Images are named as in the file, with ids as text."""
    predictions = {}
    for image, captions in _read(Path(path)).captions.items():
        if len(captions) != 1:
            raise CaptionlabError(
                f"{path}: image {image!r} has {len(captions)} captions, but predictions have one an image."
            )
        predictions[image] = captions[0]
    return predictions


def read_references(path: str | Path) -> dict[str, list[str]]:
    """Every caption of each image. COCO's images are named by id, and Karpathy's by file name."""
    return _read(Path(path)).captions


def read_for_scoring(
    predictions_path: str | Path, references_path: str | Path
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Both files, with the predictions' images renamed as the references name them.

    A prediction may give an id or a file name, with or without its folder or suffix, if only one image fits.
    """
    given = read_predictions(predictions_path)
    references = _read(Path(references_path))
    images_called: defaultdict[str, set[str]] = defaultdict(set)
    for name, image in [*((image, image) for image in references.captions), *references.other_names]:
        for spelling in (name, PureWindowsPath(name).name, PureWindowsPath(name).stem):  # reads / and \
            images_called[spelling].add(image)

    predictions = {}
    for name, caption in given.items():
        fitting = {name} if name in references.captions else images_called[name]
        fitting = fitting or images_called[PureWindowsPath(name).name]
        if len(fitting) != 1:
            problem = f"fits {len(fitting)} images" if fitting else "is not"
            raise CaptionlabError(
                f"{predictions_path}: image {name!r} {problem} in {references_path}, "
                f"which names images like {next(iter(references.captions))!r}."
            )
        (image,) = fitting
        if image in predictions:
            raise CaptionlabError(f"{predictions_path}: image {name!r} has a caption under another name too.")
        predictions[image] = caption
    return predictions, references.captions


@dataclass
class _Contents:
    captions: dict[str, list[str]] = field(default_factory=dict)
    other_names: list[tuple[str, str]] = field(default_factory=list)  # (an id or a file name, the image)

    def add(self, image: Any, captions: Any, place: str) -> str:
        """Keep a caption or a list of them, and return the image's name."""
        if isinstance(image, bool) or not isinstance(image, str | int) or not str(image).strip():
            raise CaptionlabError(f"{place} names no image.")
        name = str(image).strip()
        for caption in captions if isinstance(captions, list) else [captions]:
            text = caption.get("raw", caption.get("caption")) if isinstance(caption, dict) else caption
            if not isinstance(text, str):
                raise CaptionlabError(f"image {name!r} has a caption that is not text: {caption!r:.60}.")
            self.captions.setdefault(name, []).append(text)
        self.captions.setdefault(name, [])
        return name

    def add_item(self, item: Any, place: str) -> None:
        """Keep one JSON object or table row."""
        fields = item if isinstance(item, dict) else {}
        images = [fields[name] for name in _IMAGE_FIELDS if name in fields]
        captions = [fields[name] for name in _CAPTION_FIELDS if name in fields]
        if not images or not captions:
            raise CaptionlabError(f'{place} needs an "image" (or "image_id") and a "caption".')
        image = self.add(images[0], captions[0], place)
        karpathy_id = fields.get("cocoid", fields.get("imgid"))
        self.other_names += [(str(name), image) for name in (*images[1:], karpathy_id) if name is not None]


def _read(path: Path) -> _Contents:
    contents = _Contents()
    try:
        text = _read_text(path)
        first_line = text.lstrip().partition("\n")[0]
        if first_line.startswith(("{", "[")) or path.suffix.lower() in (".json", ".jsonl"):
            _add_json(contents, text)
        elif _TOKEN_LINE.match(first_line):
            _add_token_lines(contents, text, path)
        else:
            _add_table(contents, text, first_line)
        if not contents.captions:
            raise CaptionlabError("it holds no captions.")
    except CaptionlabError as error:
        raise CaptionlabError(f"{path}: {error}") from None
    return contents


def _read_text(path: Path) -> str:
    advice = 'Save it again as UTF-8 text (in a spreadsheet, choose "CSV UTF-8").'
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise CaptionlabError(f"it cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise CaptionlabError(f"line {line} is not UTF-8. {advice}") from None
    if "\0" in text:  # UTF-16 without its byte-order mark, or no text at all
        raise CaptionlabError(f"it is not UTF-8. {advice}")
    if not text.strip():
        raise CaptionlabError("it is empty.")
    return text if "\n" in text else text.replace("\r", "\n")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank. `splitlines` would also break at characters inside captions."""
    return ((number, line.rstrip("\r")) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _add_json(contents: _Contents, text: str) -> None:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise CaptionlabError(f"line {error.lineno} is not valid JSON: {error.msg}.") from None
        _add_json_lines(contents, text)
        return
    if isinstance(document, dict):
        images = document["images"] if isinstance(document.get("images"), list) else None
        if isinstance(document.get("annotations"), list):  # COCO
            for image in images or []:
                if isinstance(image, dict) and "id" in image and "file_name" in image:
                    contents.other_names.append((str(image["file_name"]), str(image["id"])))
            document = document["annotations"]
        elif images is not None:  # Karpathy
            document = images
        elif any(name in document for name in _IMAGE_FIELDS):  # JSON Lines with one line
            document = [document]
        else:
            for image, captions in document.items():
                contents.add(image, captions, "a key")
            return
    if not isinstance(document, list):
        raise CaptionlabError("it holds neither a list nor an object of captions.")
    for number, item in enumerate(document, 1):
        contents.add_item(item, f"entry {number}")


def _add_json_lines(contents: _Contents, text: str) -> None:
    for number, line in _lines(text):
        try:
            contents.add_item(json.loads(line, object_pairs_hook=_without_repeats), f"line {number}")
        except json.JSONDecodeError as error:
            raise CaptionlabError(f"line {number} is not valid JSON: {error.msg}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two equal keys, and so lose a caption without a word."""
    fields = {}
    for key, value in pairs:
        if key in fields:
            raise CaptionlabError(f"{key!r} appears twice in one JSON object.")
        fields[key] = value
    return fields


def _add_token_lines(contents: _Contents, text: str, path: Path) -> None:
    image = ""
    for number, line in _lines(text):
        if match := _TOKEN_LINE.match(line.lstrip()):
            image = contents.add(match[1], match[2], f"line {number}")
        elif "\t" in line or re.match(r"\S+#\d", line):
            raise CaptionlabError(f"line {number} is not of the form name.jpg#0<TAB>caption.")
        else:  # the Arabic Flickr8k file has such a line, broken in mid-word
            warnings.warn(f"{path}: line {number} names no image, so it continues the line above.", stacklevel=4)
            contents.captions[image][-1] += line


def _add_table(contents: _Contents, text: str, header: str) -> None:
    delimiter = max(",;\t|", key=header.count)
    quote = None if delimiter == "|" else '"'  # Flickr30k's three-column file quotes nothing
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quotechar=quote, strict=True)
    columns: list[str] = []
    try:
        for row in rows:
            if not "".join(row).strip():
                continue
            if not columns:
                columns = [name.strip().lower() for name in row]
                if not set(columns) & set(_IMAGE_FIELDS) or not set(columns) & set(_CAPTION_FIELDS):
                    raise CaptionlabError("it is not JSON, a Flickr token file or a CSV headed image,caption.")
                continue
            last = len(columns) - 1
            if columns[last] in _CAPTION_FIELDS and len(row) > last:  # the caption may hold the delimiter
                row[last:] = [delimiter.join(row[last:])]
            if len(row) != len(columns):
                raise CaptionlabError(f"line {rows.line_num} has {len(row)} fields, not {len(columns)}.")
            contents.add_item(dict(zip(columns, map(str.strip, row), strict=True)), f"line {rows.line_num}")
    except csv.Error as error:
        raise CaptionlabError(f"line {rows.line_num} is not valid CSV: {error}.") from None
