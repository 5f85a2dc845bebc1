"""Read each image's captions from the files that captioning data comes in."""

import re
import warnings
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from captionlab.data.custom import tables
from captionlab.data.custom.cells import captions_in, image_name
from captionlab.data.custom.columns import Layout, Wanted, choose_layout
from captionlab.data.custom.json_tables import json_table
from captionlab.data.custom.names import is_photo, name_parts
from captionlab.data.custom.splits import SPLIT_NAMES
from captionlab.data.custom.tables import Table
from captionlab.data.custom.unheaded import folder_table, unheaded_table
from captionlab.errors import CaptionlabError

_SAMPLE = 50  # rows that show what a column holds
_JSON_START = re.compile(r'\s*(?:\{|\[\s*(?:[][{"]|$))')


@dataclass(slots=True)
class Described:
    """What a file says of one image."""

    captions: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # of each caption, such as "line 3"
    file: str = ""  # if the image goes by an id
    aliases: list[str] = field(default_factory=list)  # its other ids and file names
    splits: dict[str, str] = field(default_factory=dict)  # as written, each with a place
    rejected: int = 0  # captions that the file marks as not to be used


@dataclass
class CaptionFile:
    path: Path
    wanted: Wanted
    images: dict[str, Described] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)  # the headings that were read, by what they hold
    other_sentences: list[str] = field(default_factory=list)  # the headings of sentences that were not

    def captions(self) -> dict[str, list[str]]:
        return {name: image.captions for name, image in self.images.items() if image.captions or not image.rejected}

    def predictions(self) -> dict[str, str]:
        for name, image in self.images.items():
            if len(image.captions) != 1:
                places = " and ".join(image.places[:2]) or "an empty list"
                advice = f" Name one column with {self.wanted.flags[1]}." if len(self.columns["captions"]) > 1 else ""
                problem = f"has {len(image.captions)} captions ({places}), but predictions have one an image"
                raise CaptionlabError(f"{self.path}: image {name!r:.100} {problem}.{advice}")
        return {name: image.captions[0] for name, image in self.images.items()}

    def summary(self) -> str:
        captions = self.captions()
        columns = "; ".join(
            f"{role} from {', '.join(map(repr, names))}" for role, names in self.columns.items() if names
        )
        return f"{self.path}: {sum(map(len, captions.values())):,} caption(s) of {len(captions):,} image(s): {columns}."


def read_captions(path: Path, wanted: Wanted | None = None) -> CaptionFile:
    """A caption file, or a folder of text files. COCO's images are named by id, and Karpathy's by folder and file."""
    file = CaptionFile(path, wanted or Wanted())
    with tables.naming(path):
        for table in _tables(path, file.wanted):
            _add_table(file, table)
        if not file.captions():
            raise CaptionlabError("it holds no captions.")
    if rejected := sum(image.rejected for image in file.images.values()):
        emptied = len(file.images) - len(file.captions())
        problem = f"{rejected:,} caption(s) marked as precanned or rejected, and {emptied:,} image(s) with no other"
        warnings.warn(f"{path}: left out {problem}.", stacklevel=2)
    return file


def _tables(path: Path, wanted: Wanted) -> list[Table]:
    if path.is_dir():
        return [folder_table(path)]
    content = tables.read_bytes(path)
    advice = f"Head its columns image and caption, or name them with {' and '.join(wanted.flags)}."
    if content.startswith(b"PAR1"):
        return [tables.parquet_table(content)]
    if tables.is_workbook(content):
        sheets = tables.workbook_tables(content, wanted.is_header)
        if not sheets:
            raise CaptionlabError(f"no sheet holds a table of captions. {advice}")
        if len(sheets) > 1 and not all(table.sheet.strip().casefold() in SPLIT_NAMES for table in sheets):
            names = ", ".join(repr(table.sheet) for table in sheets)
            raise CaptionlabError(f"the sheets {names} all hold captions. Keep one, or name them train, val and test.")
        return sheets if len(sheets) > 1 else [replace(sheets[0], sheet="")]
    text = tables.decode(content)
    if not text.strip():
        raise CaptionlabError("it is empty.")
    if _JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl"):
        return [json_table(text, wanted.is_header)]
    return tables.text_tables(text, wanted.is_header) or [unheaded_table(text, path, advice)]


def _add_table(file: CaptionFile, table: Table) -> None:
    rows = iter(table.rows)
    if not (sample := list(islice(rows, _SAMPLE))):
        return
    if not file.wanted.is_header(table.columns):
        raise CaptionlabError(
            f"its fields are {', '.join(map(repr, table.columns[:20])):.300}. "
            f"Name the image's and the caption's with {' and '.join(file.wanted.flags)}."
        )
    layout = choose_layout(table.columns, [cells for _, cells in sample], file.wanted)
    roles = {"images": layout.folder + layout.images, "captions": layout.captions, "splits": layout.split}
    file.columns = {role: [table.columns[index].strip() for index in dict.fromkeys(at)] for role, at in roles.items()}
    file.other_sentences = layout.other_sentences
    naming_cells = itemgetter(*layout.images, *layout.folder)
    last_names = object()
    for place, cells in chain(sample, rows):
        if len(cells) != len(table.columns):
            cells = _fitted(place, cells, table, layout)
        if naming_cells(cells) != last_names:  # an image's rows mostly follow each other
            last_names = naming_cells(cells)
            name, image = _image_of(file, place, cells, layout)
        if layout.rejections and any(str(cells[index]).strip().lower() in ("true", "1") for index in layout.rejections):
            image.rejected += 1
            continue
        try:
            captions = captions_in([cells[index] for index in layout.captions], table.delimiter)
        except CaptionlabError as error:
            raise CaptionlabError(f"{place}: image {name!r:.100} has {error}.") from None
        if len(captions) < 2 or captions != image.captions:  # TextCaps repeats an image's list in each of its rows
            image.captions += captions
            image.places += [place] * len(captions)
        split = cells[layout.split[0]] if layout.split else table.sheet
        if split not in (None, "") and str(split).strip():
            image.splits.setdefault(str(split).strip(), place)


def _image_of(file: CaptionFile, place: str, cells: list[Any], layout: Layout) -> tuple[str, Described]:
    names = {index: image_name(cells[index]) for index in layout.images}
    folder = image_name(cells[layout.folder[0]]) if layout.folder else ""
    photo = names[layout.file[0]] if layout.file else ""
    if folder and photo:  # Karpathy's `filepath` is a folder; in other files it is the whole path
        is_whole = name_parts(folder)[-1:] == name_parts(photo)[-1:]
        photo = names[layout.file[0]] = folder if is_whole else f"{folder}/{photo}"
    elif folder and is_photo(folder):
        photo = folder
    name = names[layout.images[0]]
    if not name:
        raise CaptionlabError(f"{place} names no image.")
    image = file.images.setdefault(name, Described())
    if photo and photo not in (name, image.file):
        if image.file:
            raise CaptionlabError(f"{place}: image {name!r:.100} is both {image.file!r:.100} and {photo!r:.100}.")
        image.file = photo
    for alias in (photo, *names.values()):
        if alias and alias != name and alias not in image.aliases:
            image.aliases.append(alias)
    return name, image


def _fitted(place: str, cells: list[str], table: Table, layout: Layout) -> list[str]:
    """A row that is shorter or longer than the header, if it can be read in one way only."""
    width, count = len(table.columns), len(cells)
    while len(cells) > width and not cells[-1].strip():
        cells.pop()
    if max(layout.images[0], *layout.file, layout.captions[0]) < len(cells) <= width:
        return cells + [""] * (width - len(cells))
    if not table.delimiter:
        raise CaptionlabError(f"{place} has a cell under no heading. Head its column or clear it.")
    # In prose a comma has a space after it, and between fields it has none.
    is_prose = table.delimiter != "\t" and all(cell.startswith(" ") for cell in cells[width:])
    if len(cells) > width and layout.captions == [width - 1] and is_prose:
        return [*cells[: width - 1], table.delimiter.join(cells[width - 1 :])]
    advice = f" Head every column, and put a caption that holds {table.delimiter!r} in double quotes."
    raise CaptionlabError(f"{place} has {count} fields, not {width}.{advice if count > width else ''}")
