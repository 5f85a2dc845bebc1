"""What one cell says: an image's name, or one caption or several."""

import ast
import json
import re
import reprlib
import unicodedata
import warnings
from typing import Any

from captionlab.data.custom.names import PHOTO_SUFFIX
from captionlab.data.formulas import from_text
from captionlab.data.text.tokens import MAX_CAPTION
from captionlab.errors import CaptionlabError

CAPTION_FIELDS = ("raw", "caption", "generated_text")  # of a caption that is an object
_NUMBERED = re.compile(r"(?<=[A-Za-z])#\d+$")  # a.jpg#0
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_ERRORS = {"#NAME?", "#N/A", "#REF!", "#VALUE!", "#ERROR!"}

# A list as JSON, Python, NumPy (without commas), pandas or R writes it in a cell, with \0 for each string.
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_ITEMS = r"(?:[\s,\0]|np\.str_\(\0\)|nan|None|null)*"
_LIST = re.compile(rf"\[{_ITEMS}\]|c?[({{]\0\s*,{_ITEMS}[)}}]")
_ARRAY = re.compile(r"(?:array\(|<\w+Array>\s*)(\[.*\])[^]]*dtype.*", re.DOTALL)
_LIST_START = re.compile(r"""\[\s*(?:[]{'"]|np\.|nan|None|null)|c?[({]['"]|array\(|<\w+Array>""")


def image_name(cell: Any) -> str:
    if type(cell) is int:
        return str(cell)
    if type(cell) not in (str, float) or cell != cell:  # NaN: an empty cell
        return ""
    name = unicodedata.normalize("NFC", str(cell).strip())
    if name.removesuffix(".0").isdigit():  # an id that went through a column of floats
        return name.removesuffix(".0")
    return _NUMBERED.sub("", name) if "#" in name and "." in name else name


def captions_in(cells: list[Any], delimiter: str) -> list[str]:
    """The captions in a row's caption cells. A refusal's text is what the row has, such as "no caption"."""
    if len(cells) > 1:  # some images have fewer captions than there are columns
        cells = [cell for cell in cells if cell is not None and str(cell).strip()] or [""]
    captions: list[str] = []
    for cell in cells:
        if isinstance(cell, str):
            cell = from_text(cell.strip()) if delimiter else cell.strip()
            if delimiter and "\n" in cell and re.search(rf'\n.*{PHOTO_SUFFIX}(?:#\d+)?"?{re.escape(delimiter)}', cell):
                raise CaptionlabError("a quotation mark that takes in the rows below. Close it")
            if _LIST_START.match(cell) and len(cell) < 20 * MAX_CAPTION:
                cell = _as_list(cell)
        captions += map(_caption, cell) if isinstance(cell, list) else [_caption(cell)]
    return captions


def _as_list(cell: str) -> Any:
    """The list that a data frame saved in a cell, or the cell itself if it is only text that starts like one."""
    cell = array[1] if (array := _ARRAY.fullmatch(cell)) else cell
    try:
        if _LIST.fullmatch(_STRING.sub("\0", cell)):
            return list(map(_literal, _STRING.findall(cell)))
        if re.fullmatch(r"""\[\s*\{\s*['"].*\}\s*\]""", cell, re.DOTALL):  # objects, as transformers returns them
            return _literal(re.sub(r"\}\s+\{", "}, {", cell))
        if not re.fullmatch(r"""\[\s*['"].*['"]\s*\]""", cell, re.DOTALL):
            return cell
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        pass
    raise CaptionlabError(f"a list of captions whose quotation marks or brackets are broken: {cell!r:.60}")


def _literal(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # about a backslash that escapes nothing
            return ast.literal_eval(text)


def _caption(item: Any) -> str:
    text = next((item[field] for field in CAPTION_FIELDS if field in item), None) if isinstance(item, dict) else item
    if item is None:
        raise CaptionlabError("no caption")
    if not isinstance(text, str) or (not text.isascii() and _HALF_CHARACTER.search(text)):
        raise CaptionlabError(f"a caption that is not text: {reprlib.repr(item)}")
    if len(text) > MAX_CAPTION:
        raise CaptionlabError(f"a caption of {len(text):,} characters, and the limit is {MAX_CAPTION:,}")
    if text in _SPREADSHEET_ERRORS:
        raise CaptionlabError(f"a caption that a spreadsheet took for a formula and turned into {text}")
    return text
