"""Captions without a header, as a table: Flickr's token files, two bare columns, and a file for each photo."""

import re
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from captionlab.data.custom import tables
from captionlab.data.custom.names import PHOTO_SUFFIX
from captionlab.data.custom.tables import Row, Table
from captionlab.data.formulas import from_text
from captionlab.errors import CaptionlabError

_COLUMNS = ["image", "caption"]
_TOKEN_LINE = re.compile(r"([^\t]+)#\d+\t(.*)")
_QUOTED = re.compile(r'"(?=.*(?:[,\t]|"".))((?:[^"]|"")*)"')  # as a spreadsheet saves a caption with a comma or a quote
_PHOTO = rf"{PHOTO_SUFFIX}(?:#\d+)?"
_UNHEADED_ROW = re.compile(  # a file's name and then the delimiter. Before a tab, any path will do.
    rf'(?:"(?:[^"]|"")+{_PHOTO}"|[^\t\n]*[./][\w-]+"?(?= *\t)|[^,;|\t\n]+{_PHOTO}) *([,;|\t])'
)


def unheaded_table(text: str, path: Path, advice: str) -> Table:
    # `splitlines` would also break at characters inside captions.
    lines = [(number, line.rstrip("\r")) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for start, (_, line) in enumerate(lines[: tables.TITLE_LINES]):
        if _TOKEN_LINE.match(line):
            return Table(_COLUMNS, _token_rows(lines[start:], path))
        if re.search(rf"{_PHOTO}|\S#\d", line):  # a token file may have a title, but no broken row is taken for one
            break
    if row := _UNHEADED_ROW.match(text.lstrip()[:2000]):  # as `captionlab caption` prints
        rows = ((place, [from_text(name), *cells]) for place, (name, *cells) in tables.text_rows(text, row[1]))
        return Table(_COLUMNS, rows, row[1])
    number, line = lines[0]
    raise CaptionlabError(f"it has no header with an image and a caption: line {number} is {line[:100]!r}. {advice}")


def _token_rows(lines: list[tuple[int, str]], path: Path) -> list[Row]:
    """Flickr's name.jpg#0<TAB>caption, whose quotation marks are no CSV quotes unless a spreadsheet saved it."""
    rows: list[Row] = []
    for number, line in lines:
        if match := _TOKEN_LINE.match(line.lstrip()):
            caption = match[2].rstrip("\t")
            if quoted := _QUOTED.fullmatch(caption):
                caption = quoted[1].replace('""', '"')
            elif "\t" in caption.strip():
                raise CaptionlabError(f"line {number} has a third column. Remove it, or head every column.")
            rows.append((f"line {number}", [match[1], caption]))
        elif not rows or "\t" in line or re.match(r"\S+#\d", line):
            raise CaptionlabError(f"line {number} is not of the form name.jpg#0<TAB>caption.")
        else:  # the Arabic Flickr8k file has such a line, broken in mid-word
            warnings.warn(f"{path}: line {number} names no image, so it continues the line above.", stacklevel=2)
            _, above = rows[-1]
            above[1] += f"\n{line}" if above[1].startswith('"') else line  # in quotes, it is a line break
    return rows


def folder_table(folder: Path) -> Table:
    """Each line of photo.txt or photo.jpg.txt is a caption of photo.jpg. The photos may be in another folder."""
    from captionlab.data.images import find_photos

    photos = []
    with suppress(CaptionlabError):  # it holds none
        photos = [photo.relative_to(folder) for photo in find_photos([folder])]
    photos_by_stem = defaultdict(list)
    for photo in photos:
        for stem in {photo, photo.with_suffix("")}:
            photos_by_stem[stem].append(photo)
    texts = _text_files(folder, photos)
    pairs = {}
    for text in texts:
        fitting = photos_by_stem[text.with_suffix("")] if photos else [text.with_suffix("")]
        if len(fitting) > 1:
            raise CaptionlabError(f"{text} may describe {fitting[0]} or {fitting[1]}. Name it {fitting[0].name}.txt.")
        if fitting:
            pairs[text] = fitting[0]
    if not pairs:
        raise CaptionlabError("no photo in it has a .txt file of its name. Name the caption file with --captions.")
    if alone := sorted({*texts, *photos} - {*pairs, *pairs.values()}):
        warnings.warn(f"{folder}: left out {len(alone)} file(s) with no partner, such as {alone[0]}.", stacklevel=2)
    rows = [(text.as_posix(), [photo.as_posix(), _lines(folder, text)]) for text, photo in pairs.items()]
    return Table(_COLUMNS, rows)


def _text_files(folder: Path, photos: list[Path]) -> list[Path]:
    beside = (file for parent in {photo.parent for photo in photos} for file in (folder / parent).iterdir())
    files = {file.relative_to(folder) for file in (*folder.rglob("*"), *beside)}  # `rglob` enters no linked folder
    visible = (file for file in files if not any(part.startswith(".") for part in file.parts))
    return sorted(file for file in visible if file.suffix.lower() in (".txt", ".caption"))


def _lines(folder: Path, text: Path) -> list[str]:
    with tables.naming(text):
        lines = tables.decode((folder / text).read_bytes()).split("\n")
    return [line.strip() for line in lines if line.strip()] or [""]
