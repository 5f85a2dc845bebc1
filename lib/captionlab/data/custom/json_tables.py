"""JSON as a table, in the layouts that data sets and data frames give it."""

import json
from collections import Counter, defaultdict
from typing import Any

from captionlab.data.custom.cells import CAPTION_FIELDS, image_name
from captionlab.data.custom.tables import HeaderTest, Table
from captionlab.errors import CaptionlabError


def json_table(text: str, is_header: HeaderTest) -> Table:
    try:
        objects = {f"entry {number}": item for number, item in enumerate(_objects(_parse(text), is_header), 1)}
    except json.JSONDecodeError:  # JSON Lines
        lines = enumerate(text.split("\n"), 1)
        objects = {f"line {number}": _parse(line, number) for number, line in lines if line.strip()}
    for place, item in objects.items():
        if not isinstance(item, dict):
            raise CaptionlabError(f'{place} is not an object such as {{"image": ..., "caption": ...}}.')
    columns = list(dict.fromkeys(field for item in objects.values() for field in item))
    return Table(columns, ((place, list(map(item.get, columns))) for place, item in objects.items()))


def _parse(text: str, line: int | None = None) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and line is None:
            raise
        raise CaptionlabError(f"line {line or error.lineno} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise CaptionlabError("its JSON is nested too deeply to be a caption file.") from None
    except CaptionlabError:
        raise
    except ValueError:
        raise CaptionlabError("it holds a number of thousands of digits. Put such an id in quotes.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two equal keys, and so lose a caption without a word."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise CaptionlabError(f"{key!r:.60} appears twice in one JSON object.")
    return fields


def _objects(document: Any, is_header: HeaderTest) -> list[Any]:
    match document:
        case list():
            return document
        case {"annotations": list(annotations), "images": list(images)}:  # COCO
            return _with_file_names(annotations, images)
        case {"columns": list(columns), "data": [list(), *_] as rows}:  # pandas, orient="split"
            return [dict(zip(map(str, columns), row, strict=False)) if isinstance(row, list) else row for row in rows]
        case {"annotations": list(items)} | {"images": [dict(), *_] as items} | {"data": [dict(), *_] as items}:
            return items  # Karpathy's splits, TextCaps
        case dict() if document and all(isinstance(value, dict) for value in document.values()):
            first = list(next(iter(document.values())))
            is_by_row = is_header(["image", *first]) or is_header(first) or set(CAPTION_FIELDS) & set(first)
            rows = document if is_by_row else _transposed(document)  # pandas, orient="index" and the default
            return [{"index" if key.isdigit() and len(row) > 1 else "image": key} | row for key, row in rows.items()]
        case dict() if is_header(list(document)[:100]):
            if all(isinstance(value, list) for value in document.values()):  # a list for each column
                return list(_transposed({key: dict(enumerate(value)) for key, value in document.items()}).values())
            return [document]  # JSON Lines with one line
        case dict():
            return [{"image": image, "caption": captions} for image, captions in document.items()]
    raise CaptionlabError("it holds neither a list nor an object of captions.")


def _transposed(columns: dict[str, dict[Any, Any]]) -> dict[Any, dict[str, Any]]:
    rows: defaultdict[Any, dict[str, Any]] = defaultdict(dict)
    for column, cells in columns.items():
        for index, cell in cells.items():
            rows[index][column] = cell
    return rows


def _with_file_names(annotations: list[Any], images: list[Any]) -> list[Any]:
    files: dict[str, Any] = {}
    for image in images:
        name, file = (image_name(image.get(field)) if isinstance(image, dict) else "" for field in ("id", "file_name"))
        if name and file and files.setdefault(name, file) != file:
            raise CaptionlabError(f"image {name!r:.60} is both {files[name]!r:.60} and {file!r:.60}.")
    for annotation in annotations:
        if isinstance(annotation, dict) and (name := image_name(annotation.get("image_id"))) in files:
            annotation["file_name"] = files[name]
    return annotations
