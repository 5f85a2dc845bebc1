"""What one cell says: an image's name, or one caption or several."""

import ast
import json
import re
import reprlib
import unicodedata
import warnings
from typing import Any

from captionlab.data.text.tokens import MAX_CAPTION
from captionlab.errors import CaptionlabError

CAPTION_FIELDS = ("raw", "caption", "generated_text")  # of a caption that is an object
_NUMBERED = re.compile(r"(?<=[A-Za-z])#\d+$")  # a.jpg#0
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_ERRORS = {"#NAME?", "#N/A", "#REF!", "#VALUE!", "#ERROR!"}

# A list as JSON, Python, NumPy (without commas), pandas or R writes it in a cell, with \0 for each string.
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_ITEMS = r"(?:[\s,\0]|np\.str_\(\0\)|nan|None|null)*"
_LIST = re.compile(rf"(?:<\w+>\s*|array\()?\[{_ITEMS}\](?:(?:\s*Length: \d+)?,\s+dtype.*)?|c?[({{]\0\s*,{_ITEMS}[)}}]")
_LIST_START = re.compile(r"""\[\s*(?:[]{'"]|np\.|nan|None|null)|c?[({]['"]|array\(|<\w+Array>""")


def image_name(cell: Any) -> str:
    if isinstance(cell, bool) or not isinstance(cell, str | int | float) or cell != cell:  # NaN: an empty cell
        return ""
    name = unicodedata.normalize("NFC", str(cell).strip())
    if name.removesuffix(".0").isdigit():  # an id that went through a column of floats
        return name.removesuffix(".0")
    return _NUMBERED.sub("", name) if "#" in name and "." in name else name


def captions_in(cell: Any) -> list[str]:
    if isinstance(cell, str) and _LIST_START.match(cell):
        cell = _as_list(cell)
    return [_caption(item) for item in cell] if isinstance(cell, list) else [_caption(cell)]


def _as_list(cell: str) -> Any:
    """The list that a data frame saved in a cell, or the cell itself if it is only text that starts like one."""
    try:
        if _LIST.fullmatch(_STRING.sub("\0", cell)):
            return list(map(_literal, _STRING.findall(cell)))
        if re.fullmatch(r"\[\s*\{.*:.*\}\s*\]", cell[:100] + cell[100:][-100:], re.DOTALL):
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
