"""Sphinx's settings for the book. Equations become MathML, which browsers draw with no script and no network."""

import re
from operator import methodcaller
from typing import Any

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx

project = html_title = "captionlab"
extensions = ["myst_nb"]
smartquotes = False  # a caption is shown as it was written
suppress_warnings = ["config.cache"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
myst_heading_slug_func = methodcaller("replace", " ", "-")  # links name a heading as they do in Jupyter
nb_execution_mode = "off"
nb_merge_streams = True

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_math_renderer = "mathml"
html_copy_source = html_show_copyright = html_show_sphinx = False
html_show_search_summary = False  # a page that is opened from a disk may not read the others


def _mathml(latex: str, display: str) -> str:
    function = r"<mi>(log|ln|exp|tanh|sin|cos)</mi>"
    return re.sub(
        function, r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', convert(latex, display=display)
    )  # not "logp"


def _side_by_side(latex: str) -> list[str]:
    """The equations that a \\qquad sets on one line. A phone puts them one under another."""
    pieces = latex.split(r"\qquad")
    pairs = [("{", "}"), (r"\left", r"\right"), (r"\begin", r"\end")]
    is_whole = all(piece.count(opening) == piece.count(closing) for piece in pieces for opening, closing in pairs)
    return pieces if is_whole and all(map(str.strip, pieces)) else [latex]


def _write_mathml(writer: Any, node: nodes.Element) -> None:
    if isinstance(node, nodes.math_block):
        equations = "".join(_mathml(latex, "block") for latex in _side_by_side(node.astext()))
        writer.body.append(f'<div class="equation">{equations}</div>')
    else:
        writer.body.append(_mathml(node.astext(), "inline"))
    raise nodes.SkipNode


def _finish_page(app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if "body" not in context:
        return
    page = BeautifulSoup(context["body"], "html.parser")
    for table in page.select("table"):
        _mark_names(table)
        for text in table.find_all(string=re.compile("_")):  # a long name may break after an underscore
            text.replace_with(*(piece for word in re.split("(?<=_)", text) for piece in (word, page.new_tag("wbr"))))
        table.wrap(page.new_tag("div", attrs={"class": "scrolls", "tabindex": "0"}))
    for picture in page.select("img:not(a img)"):
        picture.wrap(page.new_tag("a", href=str(picture["src"])))
    for link in page.select("a.download"):  # a figure opens, and is not saved
        link.attrs = {"href": link["href"]}
    for note in page.select(".text_html small, p:not(.text_html p)"):
        if note.text.startswith("– ") and "install" in note.text.lower():
            _fold_hint(page, note)
    context["body"] = str(page)


def _mark_names(table: Tag) -> None:
    """The column that names the rows stays in view while the others scroll."""
    header = [cell.text.strip() for cell in table.select("thead tr:first-child th")]
    column = next((header.index(name) for name in ("system", "claim") if name in header), 0)
    for row in table.select("tr"):
        for index, cell in enumerate(row.select("th, td")):
            kinds = {"name": index == column, "short": len(cell.text) < 15, "prose": len(cell.text) > 30}
            cell["class"] = " ".join(kind for kind, holds in kinds.items() if holds)


def _fold_hint(page: BeautifulSoup, note: Tag) -> None:
    fold = note.wrap(page.new_tag("details", attrs={"class": "hint"}))
    fold.insert(0, page.new_tag("summary", string=f"Why {note.text[2:].partition(':')[0]} is a dash"))


def setup(app: Sphinx) -> None:
    renderer: Any = (_write_mathml, None)
    app.add_html_math_renderer("mathml", renderer, renderer)
    app.connect("html-page-context", _finish_page, priority=900)
