"""A file's tables, from the header down: CSV by Python's `csv`, Excel by openpyxl and Parquet by pyarrow.

pandas would add most of a second to every command's start, and cannot say on which line a row is.
"""

import csv
import gzip
import io
import re
import unicodedata
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from captionlab.errors import CaptionlabError

TITLE_LINES = 30  # how far down a header is looked for
DELIMITERS = ",;\t|"
MAX_BYTES = 10**9  # of a file once it is unpacked
MAX_COLUMNS = 256  # of a sheet: formatting alone can make every row 16,384 cells wide
_RESAVE = 'Save it again as UTF-8 text (in a spreadsheet, choose "CSV UTF-8") or as .xlsx.'
_FORMULA = re.compile(r"=(?:[A-Z_][\w.]*[(!]|\$?[A-Z]{1,3}\$?\d|['\"])")

type Row = tuple[str, list[Any]]  # its place, such as "line 3", and its cells
type HeaderTest = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Iterable[Row]  # without empty rows
    delimiter: str = ""  # only in text
    sheet: str = ""


def column_name(cell: str) -> str:
    """One spelling for "Image Name", "image-name" and "imageName"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", cell).casefold())


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever goes wrong in reading it."""
    try:
        yield
    except CaptionlabError as error:
        raise CaptionlabError(f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise CaptionlabError(f"{path}: it cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """The place and the named cells of each row of a CSV file, or of the first sheet that has those columns."""

    def is_header(cells: list[str]) -> bool:
        return set(map(column_name, columns)) <= set(map(column_name, cells))

    with naming(path):
        content = read_bytes(path)
        tables = (
            workbook_tables(content, is_header) if is_workbook(content) else text_tables(decode(content), is_header)
        )
        if not tables:
            raise CaptionlabError(f"it is not a table headed {','.join(columns)}.")
        header = list(map(column_name, tables[0].columns))
        rows = [(place, dict(zip(header, cells, strict=False))) for place, cells in tables[0].rows]
    return [(place, {name: row.get(column_name(name), "").strip() for name in columns}) for place, row in rows]


def read_bytes(path: Path) -> bytes:
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = gzip.open(io.BytesIO(content)).read(MAX_BYTES + 1)  # noqa: SIM115
        if len(content) > MAX_BYTES:
            raise CaptionlabError(f"it unpacks to over {MAX_BYTES // 10**9} GB, which is the limit.")
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\3\4")


def decode(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise CaptionlabError(f"line {line} is not UTF-8. {_RESAVE}") from None
    if "\0" in text:
        raise CaptionlabError(f"it holds a NUL character, so it is not UTF-8 text. {_RESAVE}")
    return text if "\n" in text else text.replace("\r", "\n")


def text_tables(text: str, is_header: HeaderTest) -> list[Table]:
    """The table under the first line that is a header with some delimiter, if there is such a line."""
    declared = re.match(r'(?i:"sep=([^\r\n])"|sep=([^\r\n]))', text)  # Excel's way to name the delimiter
    delimiters = (declared[1] or declared[2] if declared else "") + DELIMITERS
    if '"' in delimiters:
        raise CaptionlabError("line 1 names a quotation mark as the separator. Use a comma, a semicolon or a tab.")
    lines = text.split("\n", TITLE_LINES)
    for number, line in enumerate(lines[:TITLE_LINES], 1):
        header = line[:10_000].replace("\r", "")
        for delimiter in delimiters:
            # Flickr30k pads its bars, but its captions' quotation marks are no CSV quotes.
            padded = delimiter != "|" and f"{delimiter} " in header
            columns = _trimmed(next(csv.reader([header], delimiter=delimiter, skipinitialspace=padded), []))
            if is_header(columns):
                rows = text_rows("\n".join(lines[number:]), delimiter, number, padded)
                return [Table(columns, _without_headers(rows, columns), delimiter)]
    return []


def text_rows(text: str, delimiter: str, lines_above: int = 0, padded: bool = False) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)  # captions have their own limit, and other columns need none
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = lines_above + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield f"line {line}", cells
            line = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise CaptionlabError(f"line {line} is not valid CSV: {error}. Check its quotation marks.") from None


def parquet_table(content: bytes) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        without_photos = [
            column.path for column in file.schema if column.name != "bytes"
        ]  # as Hugging Face embeds them
        table = file.read(without_photos, use_threads=False).flatten()
    except (pyarrow.ArrowException, OSError) as error:
        raise CaptionlabError("it is not a whole Parquet file.") from error
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return Table(table.column_names, ((f"row {number}", list(row)) for number, row in enumerate(rows, 1)))


def workbook_tables(content: bytes, is_header: HeaderTest) -> list[Table]:
    """A table for each visible sheet that has a header."""
    sheets = _sheets(content, results=False)
    if any(cell.startswith("=") for rows in sheets.values() for cells in rows.values() for cell in cells):
        results = _sheets(content, results=True)
        for sheet, rows in sheets.items():
            for place, cells in rows.items():
                stored = results[sheet].get(place, []) + [""] * len(cells)
                # Scripts store no results, and take any text that begins with `=` for a formula. Such text is kept.
                rows[place] = [result or ("" if _FORMULA.match(cell) else cell) for cell, result in zip(cells, stored)]  # noqa: B905
    tables = []
    for sheet, rows in sheets.items():
        filled = [(place, cells) for place, cells in rows.items() if any(cells)]
        for number, (_, columns) in enumerate(filled[:TITLE_LINES], 1):
            if is_header(columns):
                body = [(place, cells + [""] * (len(columns) - len(cells))) for place, cells in filled[number:]]
                tables.append(Table(columns, _without_headers(body, columns), sheet=sheet))
                break
    return tables


def _sheets(content: bytes, results: bool) -> dict[str, dict[str, list[str]]]:
    from openpyxl import load_workbook

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=results).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs state too small a size, which would drop rows
                    sheets[sheet.title] = {
                        f"row {number} of sheet {sheet.title!r}": _trimmed(list(map(_text, row)))
                        for number, row in enumerate(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True), 1)
                        if row.count(None) < len(row)
                    }
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise CaptionlabError(f"it is not a whole Excel workbook. {_RESAVE}") from error
    return sheets


def _text(value: Any) -> str:
    if value is None:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _without_headers(rows: Iterable[Row], columns: list[str]) -> Iterator[Row]:
    """Files that were pasted together repeat their header."""
    header = list(map(column_name, columns))
    for place, cells in rows:
        if column_name(cells[0]) != header[0] or _trimmed(list(map(column_name, cells))) != header:
            yield place, cells
