"""Read predictions and references from the file formats that captioning data comes in."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from captionlab.data.custom import tables
from captionlab.data.custom.caption_fields import PREDICTIONS, REFERENCES, Contents, Layout, layout
from captionlab.data.custom.names import Names
from captionlab.data.custom.splits import SPLIT_NAMES
from captionlab.errors import CaptionlabError

_JSON_START = re.compile(r'\s*(?:\{|\[\s*(?:[][{"]|$))')
_TOKEN_LINE = re.compile(r"([^\t]+)#\d+\t(.*)")
_QUOTED = re.compile(r'"(?=.*(?:[,\t]|"".))((?:[^"]|"")*)"')  # as a spreadsheet saves a caption with a comma or a quote
_PHOTO = r"\.(?i:jpe?g|png|webp|gif|bmp|tiff?|avif|jfif|heic)(?:#\d+)?"
_BARE_ROW = re.compile(rf'(?:"[^"]+{_PHOTO}"|[^\t]+?{_PHOTO}(?=\t)|[^,;|\t]+{_PHOTO}) *([,;|\t])')
_LIST = re.compile(r"""\[\s*['"].*['"]\s*\]""", re.DOTALL)
_HEADER_ADVICE = "Its first row should name the columns, such as image and caption."


def read_captions(path: str | Path, wanted: tuple[str, ...] = REFERENCES) -> Contents:
    """Everything in a caption file. COCO's images are named by id, and Karpathy's by folder and file name."""
    contents = Contents(wanted)
    try:
        content = tables.read_bytes(Path(path))
        if tables.is_workbook(content):
            _add_workbook(contents, content)
        else:
            _add_text(contents, tables.decode(content), Path(path))
        if not contents.entries:
            raise CaptionlabError("it holds no captions.")
    except CaptionlabError as error:
        raise CaptionlabError(f"{path}: {error}") from None
    return contents


def read_predictions(path: str | Path) -> dict[str, str]:
    """One caption for each image. Images are named as in the file, with ids as text."""
    contents = read_captions(path, PREDICTIONS)
    predictions = {}
    for image, captions in contents.captions().items():
        if len(captions) != 1:
            places = " and ".join([entry.place for entry in contents.entries if entry.image == image][:2])
            raise CaptionlabError(
                f"{path}: image {image!r} has {len(captions)} captions ({places}), but predictions have one an image."
            )
        predictions[image] = captions[0]
    return predictions


def read_for_scoring(
    predictions_path: str | Path, references_path: str | Path
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Both files, with the predictions' images renamed as the references name them.

    A prediction may give an id or a file name, with or without its folder or suffix, if only one image fits.
    """
    given = read_predictions(predictions_path)
    contents = read_captions(references_path)
    references = contents.captions()
    if all(name in references for name in given):
        return given, references
    names = Names({*((image, image) for image in references), *contents.other_names})
    predictions = {}
    for name, caption in given.items():
        fitting = [name] if name in references else names.find(name)
        if len(fitting) != 1:
            problem = f"fits {len(fitting)} images" if fitting else "is not"
            raise CaptionlabError(
                f"{predictions_path}: image {name!r} {problem} in {references_path}, "
                f"which names images like {next(iter(references))!r}."
            )
        if fitting[0] in predictions:
            raise CaptionlabError(f"{predictions_path}: image {name!r} has a caption under another name too.")
        predictions[fitting[0]] = caption
    return predictions, references


def _add_text(contents: Contents, text: str, path: Path) -> None:
    if _JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl"):
        return _add_json(contents, text)
    if table := tables.text_table(text, _header_test(contents)):
        return _add_table(contents, table)
    first_lines = list(islice(_lines(text), tables.TITLE_LINES))
    for number, line in first_lines:  # a token file may have a title, but no broken row is taken for one
        if _TOKEN_LINE.match(line):
            return _add_token_lines(contents, text, path, number)
        if re.search(rf"{_PHOTO}|\S#\d", line):
            break
    if bare := _BARE_ROW.match(first_lines[0][1][:2000]):  # as `captionlab caption` prints
        return _add_table(contents, tables.Table(["image", "caption"], tables.text_rows(text, bare[1]), bare[1]))
    raise CaptionlabError(
        f"it is not JSON, a Flickr token file or a CSV headed image,caption: "
        f"line {first_lines[0][0]} is {first_lines[0][1][:60]!r}. {_HEADER_ADVICE}"
    )


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank. `splitlines` would also break at characters inside captions."""
    return ((number, line.rstrip("\r")) for number, line in enumerate(text.split("\n"), 1) if line.strip())


# JSON


def _add_json(contents: Contents, text: str) -> None:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise CaptionlabError(f"line {error.lineno} is not valid JSON: {error.msg}.") from None
        return _add_json_lines(contents, text)
    if isinstance(document, dict):
        images = document["images"] if isinstance(document.get("images"), list) else None
        if isinstance(document.get("annotations"), list):  # COCO
            for number, image in enumerate(images or [], 1):
                if isinstance(image, dict):
                    contents.add_file(f'entry {number} of "images"', image.get("id"), image.get("file_name"))
            document = document["annotations"]
        elif images is not None:  # Karpathy
            document = images
        elif _header_test(contents)(list(islice(document, 100))):  # JSON Lines with one line
            document = [document]
        else:
            for number, (image, captions) in enumerate(document.items(), 1):
                contents.add(f"entry {number}", image, captions)
            return
    if not isinstance(document, list):
        raise CaptionlabError("it holds neither a list nor an object of captions.")
    for number, item in enumerate(document, 1):
        _add_object(contents, f"entry {number}", item)


def _add_json_lines(contents: Contents, text: str) -> None:
    for number, line in _lines(text):
        try:
            _add_object(contents, f"line {number}", json.loads(line, object_pairs_hook=_without_repeats))
        except json.JSONDecodeError as error:
            raise CaptionlabError(f"line {number} is not valid JSON: {error.msg}.") from None


def _add_object(contents: Contents, place: str, item: Any) -> None:
    fields = item if isinstance(item, dict) else {}
    contents.add_values(place, layout(tuple(fields), contents.wanted), list(fields.values()))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two equal keys, and so lose a caption without a word."""
    fields = {}
    for key, value in pairs:
        if key in fields:
            raise CaptionlabError(f"{key!r} appears twice in one JSON object.")
        fields[key] = value
    return fields


# Flickr's token files


def _add_token_lines(contents: Contents, text: str, path: Path, first: int) -> None:
    for number, line in _lines(text):
        if number < first:
            continue
        if match := _TOKEN_LINE.match(line.lstrip()):
            caption = match[2].rstrip("\t")
            if quoted := _QUOTED.fullmatch(caption):
                caption = quoted[1].replace('""', '"')
            elif "\t" in caption.strip():
                raise CaptionlabError(f"line {number} has a third column. Remove it, or head every column.")
            contents.add(f"line {number}", match[1], caption)
        elif "\t" in line or re.match(r"\S+#\d", line):
            raise CaptionlabError(f"line {number} is not of the form name.jpg#0<TAB>caption.")
        else:  # the Arabic Flickr8k file has such a line, broken in mid-word
            warnings.warn(f"{path}: line {number} names no image, so it continues the line above.", stacklevel=4)
            above = contents.entries.pop()
            caption = above.captions[0]
            is_quoted = caption.startswith('"')  # then a spreadsheet saved a line break, and no word is broken
            contents.add(above.place, above.image, f"{caption}\n{line}" if is_quoted else caption + line)


# Tables


def _header_test(contents: Contents) -> tables.HeaderTest:
    def is_header(columns: list[str]) -> bool:
        where = layout(tuple(columns), contents.wanted)
        return bool(where.images and where.captions)

    return is_header


def _add_workbook(contents: Contents, content: bytes) -> None:
    found = tables.workbook_tables(content, _header_test(contents))
    if not found:
        raise CaptionlabError(f"no sheet holds a table of captions. {_HEADER_ADVICE}")
    if len(found) == 1:
        return _add_table(contents, replace(found[0], sheet=""))
    if not all(table.sheet.strip().casefold() in SPLIT_NAMES for table in found):
        raise CaptionlabError(
            f"the sheets {', '.join(repr(table.sheet) for table in found)} all hold captions. "
            "Keep one, or name them train, val and test."
        )
    for table in found:
        _add_table(contents, table)


def _add_table(contents: Contents, table: tables.Table) -> None:
    where = layout(tuple(table.columns), contents.wanted)
    for index in (where.images[0], where.split):
        if index is not None and table.columns.count(table.columns[index]) > 1:
            raise CaptionlabError(f"its header has two {table.columns[index]!r} columns. Keep one.")
    swallowed = re.compile(rf'\n.*{_PHOTO}"?{re.escape(table.delimiter)}')
    for place, cells in table.rows:
        if len(cells) != len(table.columns):
            cells = _fitted(place, cells, table, where)
        values: list[Any] = [cell.strip() for cell in cells]
        for index in where.captions:
            if table.delimiter and swallowed.search(values[index]):
                raise CaptionlabError(f"{place} opens a quotation mark that takes in the rows below. Close it.")
            values[index] = _listed(values[index])
        contents.add_values(place, where, values, table.sheet)


def _fitted(place: str, cells: list[str], table: tables.Table, where: Layout) -> list[str]:
    """A row that is shorter or longer than the header, if it can be read in one way only."""
    width = len(table.columns)
    count = len(cells)
    while len(cells) > width and not cells[-1].strip():
        cells.pop()
    if max(*where.images, where.captions[0]) < len(cells) <= width:
        return cells + [""] * (width - len(cells))
    # In prose a comma has a space after it, and between fields it has none.
    is_prose = table.delimiter != "\t" and all(cell.startswith(" ") for cell in cells[width:])
    if len(cells) > width and where.captions == [width - 1] and is_prose:
        return [*cells[: width - 1], table.delimiter.join(cells[width - 1 :])]
    advice = f" Head every column, and put a caption that holds {table.delimiter!r} in double quotes."
    raise CaptionlabError(f"{place} has {count} fields, not {width}.{advice if count > width else ''}")


def _listed(cell: str) -> Any:
    """Data frames save a list of captions in one cell, as JSON or as Python writes it."""
    if _LIST.fullmatch(cell):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(ValueError, SyntaxError):
                return parse(cell)
    return cell
