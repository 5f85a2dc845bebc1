"""A report as a book that needs no network: `python tools/book.py PROFILE FOLDER`.

This lays out the pages for Sphinx and MyST-NB, whose settings and style are in `book_site/`.
"""

import re
import shutil
import sys
from base64 import b64decode
from html import escape
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from sphinx.cmd.build import build_main

from captionlab.errors import CaptionlabError
from captionlab.paths import reports_root
from captionlab.report.front_page import START_PAGE, front_page, manifest_of, parts_of
from captionlab.report.tables import escape_markdown

_SITE = Path(__file__).with_name("book_site")
_MATH_FONT = files("ziamath") / "fonts" / "STIXTwoMath-Regular.ttf"  # without one, Chromium drops root signs
_FOLDED = {"parameters": "parameters", "injected-parameters": "this copy's parameters", "check": "the check"}


def build(report: Path, site: Path) -> Path:
    """Write a page for each executed notebook and each table. Returns the first page."""
    if not (report / "README.md").is_file():
        raise CaptionlabError(f"{report} holds no report. Make it with `make reproduce PROFILE={report.name}`.")
    with TemporaryDirectory() as temporary:
        source = Path(temporary).resolve() / "source"
        shutil.copytree(_SITE, source)
        (source / "static" / "math.ttf").write_bytes(_MATH_FONT.read_bytes())
        _lay_out(report, source)
        if build_main([str(source), str(site), "--quiet", "--doctree-dir", str(source.with_name("doctrees"))]):
            raise CaptionlabError("Sphinx could not build the book. Its message is above.")
    return site / "index.html"


def _lay_out(report: Path, source: Path) -> None:
    parts = parts_of(report)
    start = Path("notebooks") / START_PAGE.name
    chapters = {start: START_PAGE} | {file: report / file for part in parts for file in part.notebooks}
    for page, file in chapters.items():
        (source / page).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, source / page)
    for page in chapters:
        _prepare_chapter(source, page)

    titles = {part.paper: part.title for part in parts}
    for row in manifest_of(report).to_dict("records"):
        if row["file"].endswith(".csv"):
            _prepare_table(report, source, row, titles.get(row["paper"], row["paper"]))
    if (report / "figures").is_dir():
        shutil.copytree(report / "figures", source / "figures")
    contents = [_contents("", [start]), *(_contents(part.title, part.notebooks) for part in parts)]
    (source / "index.md").write_text("\n".join([front_page(report), *contents]), encoding="utf-8")


def _contents(title: str, pages: list[Path]) -> str:
    options = [":hidden:", *([f":caption: {title}"] if title else [])]
    return "\n".join(["```{toctree}", *options, "", *(page.as_posix() for page in pages), "```", ""])


def _prepare_table(report: Path, source: Path, row: dict, part: str) -> None:
    page = Path(row["file"]).with_suffix(".md")
    back = f"From [](../{row['notebook']})." if (source / row["notebook"]).exists() else ""
    blocks = [
        "---\norphan: true\nnosearch: true\n---",  # a search finds it in its chapter
        f"# {part}: {escape_markdown(row['item'])}",
        (report / page).read_text(encoding="utf-8"),
        back,
    ]
    (source / page).parent.mkdir(exist_ok=True)
    (source / page).write_text("\n\n".join(blocks), encoding="utf-8")


def _prepare_chapter(source: Path, page: Path) -> None:
    notebook = nbformat.read(source / page, 4)

    def link_if_present(link: re.Match) -> str:  # a report may hold only some of the papers
        return link[0] if (source / page.parent / link[2]).exists() else link[1]

    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\[([^]]*)\]\(([^)#:]+\.ipynb)[^)]*\)", link_if_present, cell.source)
            cell.source = re.sub(r"(?ms)^(\$\$.*?\$\$)$", r"\n\1\n", cell.source)  # Jupyter needs no blank lines
        elif cell.cell_type == "code":
            _fold(cell)
            for number, output in enumerate(cell.outputs):
                _link_picture(output, source, page, f"{page.parent.name}_{page.stem}_{index}_{number}")
    nbformat.write(notebook, source / page)


def _fold(cell: Any) -> None:
    tags = cell.metadata.get("tags", [])
    names = [_FOLDED[tag] for tag in tags if tag in _FOLDED]
    if cell.source.startswith(("import ", "from ")):
        names.append("imports and set-up")
    if "hide-input" in tags:
        names.append("the code")
    if names:
        cell.metadata.tags = ["hide-input"]
        cell.metadata.mystnb = {"code_prompt_show": f"Show {names[0]}", "code_prompt_hide": f"Hide {names[0]}"}
    elif re.fullmatch(r"(show_source\(.*\)\n?)+", cell.source):  # its output says where the lines are from
        cell.metadata.tags = ["remove-input"]
    if "check" in tags:
        cell.outputs = []  # it says only that there is no answer yet


def _link_picture(output: Any, source: Path, page: Path, name: str) -> None:
    """MyST-NB would drop the picture's alt text, and give no way to its full size."""
    for kind in ("image/png", "image/jpeg"):
        if kind in output.get("data", {}):
            file = f"{name}.{kind.removeprefix('image/')}"
            (source / "static" / file).write_bytes(b64decode(output.data[kind]))
            about = output.metadata.get(kind, {})
            address = f"{'../' * len(page.parent.parts)}_static/{file}"
            alt = escape(about.get("alt") or "The figure that the code above draws")
            width = f' width="{about["width"]}"' if "width" in about else ""
            output.data = {"text/html": f'<a href="{address}"><img src="{address}" alt="{alt}"{width}></a>'}


if __name__ == "__main__":
    profile, folder = sys.argv[1:]
    try:
        print(build(reports_root() / profile, Path(folder) / profile))
    except CaptionlabError as error:
        sys.exit(f"captionlab: {error}")
