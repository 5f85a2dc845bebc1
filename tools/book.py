"""A report as a static site: `python tools/book.py PROFILE FOLDER`.

Equations become MathML, which browsers draw themselves, so the pages hold no script and need no network.
"""

import re
import shutil
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Template
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from captionlab.errors import CaptionlabError
from captionlab.paths import reports_root

_PAGE = Template(
    """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{{ root }}book.css">
{% set links %}<nav>
<span>{% if before %}<a rel="prev" href="{{ root }}{{ before[0] }}">← {{ before[1] }}</a>{% endif %}</span>
<a href="{{ root }}index.html">Contents</a>
<span>{% if after %}<a rel="next" href="{{ root }}{{ after[0] }}">{{ after[1] }} →</a>{% endif %}</span>
</nav>{% endset %}
{{ links }}
<main>{{ body | safe }}</main>
{{ links }}
</html>
""",
    autoescape=True,
)
_FONT = files("ziamath") / "fonts" / "STIXTwoMath-Regular.ttf"  # without a maths font, Chromium drops root signs
_STYLE = """
body { max-width: 62rem; margin: auto; padding: 0 1rem; font: 1rem/1.55 system-ui, sans-serif; color: #222; }
a { color: #0065a0; }
nav { display: grid; grid-template-columns: 1fr auto 1fr; gap: 1rem; margin: 1.5rem 0; }
nav :last-child { text-align: right; }
img { max-width: 100%; height: auto; }
pre { margin: 0; padding: 0.6rem; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 0.8rem; }
.input, .output_area { margin: 0.8rem 0; }
table { display: block; overflow-x: auto; border: 0; border-collapse: collapse; font-size: 0.85rem; }
th, td { padding: 0.25rem 0.5rem; border: 0; border-bottom: 1px solid #ddd; text-align: start; }
td { unicode-bidi: plaintext; }  /* Arabic runs right to left */
@font-face { font-family: "Book Math"; src: url(math.ttf); }
math { font-family: "Book Math", math; font-size: 1.15em; }
.math.block { margin: 1rem 0; overflow: auto hidden; padding: 0.3rem 0; }
"""


def _mathml(latex: str, options: dict[str, Any]) -> str:
    mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    return re.sub("<mi>(log|ln)</mi>", r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', mathml)  # or it reads "logp"


def _markdown(text: str) -> str:
    parser = MarkdownIt().enable("table").use(anchors_plugin).use(dollarmath_plugin, renderer=_mathml)
    return re.sub(r'(href="[^":]+)\.(?:md|ipynb)"', r'\1.html"', parser.render(text))


def build(report: Path, site: Path) -> Path:
    """Write a page for the README, for each executed notebook and for each table. Returns the first."""
    if not (report / "README.md").is_file():
        raise CaptionlabError(f"{report} holds no report. Make it with `make reproduce PROFILE={report.name}`.")
    exporter = HTMLExporter(
        template_name="basic",
        filters={"markdown2html": _markdown},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    chapters = [(Path("index.html"), f"Results: {report.name}")]
    bodies = [_markdown((report / "README.md").read_text(encoding="utf-8"))]
    for file in sorted(report.glob("notebooks/*/*.ipynb")):
        notebook = nbformat.read(file, 4)
        heading = notebook.cells[0].source.partition("\n")[0].lstrip("# ")
        chapters.append((file.relative_to(report).with_suffix(".html"), heading))
        bodies.append(exporter.from_notebook_node(notebook)[0])

    links = [None, *((page.as_posix(), title) for page, title in chapters), None]
    for (page, title), body, before, after in zip(chapters, bodies, links, links[2:], strict=False):
        _write(site, page, title=title, body=body, before=before, after=after)
    for table in report.glob("tables/*.md"):
        page = table.relative_to(report).with_suffix(".html")
        _write(site, page, title=table.stem, body=_markdown(table.read_text(encoding="utf-8")))
    if (report / "figures").is_dir():
        shutil.copytree(report / "figures", site / "figures", dirs_exist_ok=True)
    (site / "book.css").write_text(_STYLE + HtmlFormatter().get_style_defs(".highlight"), encoding="utf-8")
    (site / "math.ttf").write_bytes(_FONT.read_bytes())
    return site / "index.html"


def _write(site: Path, page: Path, **parts: Any) -> None:
    (site / page).parent.mkdir(parents=True, exist_ok=True)
    (site / page).write_text(_PAGE.render(root="../" * len(page.parent.parts), **parts), encoding="utf-8")


if __name__ == "__main__":
    profile, folder = sys.argv[1:]
    try:
        print(build(reports_root() / profile, Path(folder) / profile))
    except CaptionlabError as error:
        sys.exit(f"captionlab: {error}")
