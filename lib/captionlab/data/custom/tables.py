"""Rows of text from a CSV file or an Excel workbook, from its header down, each with its place in the file."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from captionlab.errors import CaptionlabError

TITLE_LINES = 30  # how far down a header is looked for
DELIMITERS = ",;\t|"
_RESAVE = 'Save it again as UTF-8 text (in a spreadsheet, choose "CSV UTF-8") or as .xlsx.'
_FORMULA = re.compile(r"=(?:[A-Z_][\w.]*[(!]|\$?[A-Z]{1,3}\$?\d|['\"])")

Row = tuple[str, list[str]]  # its place, such as "line 3", and its cells
HeaderTest = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    columns: list[str]  # as `column_name` spells them
    rows: Iterable[Row]  # without empty rows
    delimiter: str = ""  # none in a workbook
    sheet: str = ""


def column_name(cell: str) -> str:
    """One spelling for "Image Name", "image-name" and "imageName"."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """The place and the named cells of each row of a CSV file, or of the first sheet that has those columns."""

    def is_header(found: list[str]) -> bool:
        return all(column_name(column) in found for column in columns)

    try:
        content = read_bytes(path)
        if is_workbook(content):
            table = next(iter(workbook_tables(content, is_header)), None)
        else:
            table = text_table(decode(content), is_header)
        if table is None:
            raise CaptionlabError(f"it is not a table headed {','.join(columns)}.")
        rows = [(place, dict(zip(table.columns, cells, strict=False))) for place, cells in table.rows]
    except CaptionlabError as error:
        raise CaptionlabError(f"{path}: {error}") from None
    return [(place, {name: row.get(column_name(name), "").strip() for name in columns}) for place, row in rows]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CaptionlabError(f"it cannot be read: {error.strerror}.") from None


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\3\4")


def decode(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise CaptionlabError(f"line {line} is not UTF-8. {_RESAVE}") from None
    if "\0" in text:  # UTF-16 without its byte-order mark, or no text at all
        raise CaptionlabError(f"it is not UTF-8. {_RESAVE}")
    if not text.strip():
        raise CaptionlabError("it is empty.")
    return text if "\n" in text else text.replace("\r", "\n")


def text_table(text: str, is_header: HeaderTest) -> Table | None:
    """The table under the first line that is a header with some delimiter, if there is such a line."""
    lines = text.split("\n", TITLE_LINES)
    declared = re.match(r'"?sep=(.)', text, re.IGNORECASE)  # Excel's way to name the delimiter
    for above, line in enumerate(lines[:TITLE_LINES]):
        header = line[:10_000].replace("\r", "")
        for delimiter in (declared[1] if declared else "") + DELIMITERS:
            # Flickr30k pads its bars, but its captions' quotation marks are no CSV quotes.
            padded = delimiter != "|" and f"{delimiter} " in header
            cells = next(csv.reader([header], delimiter=delimiter, skipinitialspace=padded), [])
            if is_header(columns := _trimmed(list(map(column_name, cells)))):
                rows = text_rows("\n".join(lines[above + 1 :]), delimiter, above + 1, padded)
                return Table(columns, _without_headers(rows, columns), delimiter)
    return None


def text_rows(text: str, delimiter: str, above: int = 0, padded: bool = False) -> Iterator[Row]:
    """Rows that are not empty. `above` counts the file's lines before `text`."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = above + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield f"line {line}", cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise CaptionlabError(f"line {line} is not valid CSV: {error}. Check its quotation marks.") from None


def workbook_tables(content: bytes, is_header: HeaderTest) -> list[Table]:
    """A table for each visible sheet that has a header."""
    sheets = _sheets(content, results=False)
    if any(str(cell).startswith("=") for rows in sheets.values() for row in rows for cell in row):
        sheets = _results(sheets, _sheets(content, results=True))
    tables = []
    for sheet, values in sheets.items():
        rows = [(f"row {number} of sheet {sheet!r}", list(map(_text, row))) for number, row in enumerate(values, 1)]
        rows = [(place, cells) for place, cells in rows if any(map(str.strip, cells))]
        for above, (_, cells) in enumerate(rows[:TITLE_LINES]):
            if is_header(columns := _trimmed(list(map(column_name, cells)))):
                width = len(columns)
                body = [(place, (cells + [""] * width)[:width]) for place, cells in rows[above + 1 :]]
                for place, cells in rows[above + 1 :]:
                    if any(map(str.strip, cells[width:])):
                        raise CaptionlabError(f"{place} has a cell under no heading. Head its column or clear it.")
                tables.append(Table(columns, _without_headers(body, columns), sheet=sheet))
                break
    return tables


Sheets = dict[str, list[tuple[Any, ...]]]


def _sheets(content: bytes, results: bool) -> Sheets:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=results)
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                sheet.reset_dimensions()  # some programs state too small a size, which would drop rows
            return {sheet.title: list(sheet.values) for sheet in visible}
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise CaptionlabError(f"it is not a whole Excel workbook. {_RESAVE}") from error


def _results(formulas: Sheets, results: Sheets) -> Sheets:
    """Scripts store no results, and take any text that begins with `=` for a formula. Such text is kept."""
    for sheet, rows in results.items():
        for number, (written, row) in enumerate(zip(formulas[sheet], rows, strict=True)):
            rows[number] = tuple(
                cell if result is None and not _FORMULA.match(str(cell)) else result
                for cell, result in zip(written, row, strict=True)
            )
    return results


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _trimmed(columns: list[str]) -> list[str]:
    while columns and not columns[-1]:
        columns.pop()
    return columns


def _without_headers(rows: Iterable[Row], columns: list[str]) -> Iterator[Row]:
    """Files that were pasted together repeat their header."""
    for place, cells in rows:
        if column_name(cells[0]) != columns[0] or _trimmed(list(map(column_name, cells))) != columns:
            yield place, cells
