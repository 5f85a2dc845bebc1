"""A report's README, which is also the book's first page: what it is, what was found, and where the evidence is."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
import pandas as pd

from captionlab.experiments.notebooks import NOTEBOOKS, paper_of
from captionlab.paths import REPORT_NOTICE, replacing
from captionlab.report.summary import FINDINGS, filed_claims
from captionlab.report.tables import escape_markdown
from captionlab.sheets import read_csv

START_PAGE = NOTEBOOKS / "start.ipynb"

_OPENING = """\
<!-- {notice} -->

# How image captioners work, and which gains are real

This is a course in image captioning and a replication of five papers. Each chapter is a notebook that explains one idea
and runs it. Each paper's claims are tested, and get a verdict with a 95% interval.

New readers should [start here](notebooks/start.ipynb), with the syllabus, the notation and a glossary.

The numbers in this copy come from the `{profile}` profile. A verdict holds only on this data with these backbones,
which are named beside each paper. Each claim links to its evidence."""


@dataclass(frozen=True)
class Part:
    """One folder of a report's notebooks. Its title and its paper are as the start page's syllabus has them."""

    paper: str
    title: str
    description: str
    notebooks: list[Path]

    @property
    def name(self) -> str:
        return self.title.partition(". ")[2]


def parts_of(report: Path) -> list[Part]:
    syllabus = "\n".join(cell.source for cell in nbformat.read(START_PAGE, 4).cells)
    sections = re.findall(r"(?ms)^### (Part [^\n]*)\n\n(.*?)\n\n.*?\]\((\w+)/", syllabus)
    named = {folder: (title, " ".join(description.split())) for title, description, folder in sections}
    parts = []
    for folder, files in groupby(sorted(report.glob("notebooks/*/*.ipynb")), lambda file: file.parent.name):
        notebooks = [file.relative_to(report) for file in files]
        title, description = named.get(folder, (f"Part {folder.replace('_', '. ', 1)}", ""))
        parts.append(Part(paper_of(notebooks[0]), title, description, notebooks))
    return parts


def manifest_of(report: Path) -> pd.DataFrame:
    file = report / "manifest.csv"  # not there until some notebook files a table or a figure
    manifest = read_csv(file) if file.exists() else pd.DataFrame(columns=["paper", "item", "notebook", "file"])
    return manifest.sort_values(["notebook", "item"])


def write_front_page(report: Path) -> None:
    """Write the README, and put the start page where the executed notebooks' links expect it."""
    with replacing(report / "notebooks" / START_PAGE.name) as temporary:
        shutil.copyfile(START_PAGE, temporary)
    with replacing(report / "README.md") as temporary:
        temporary.write_text(front_page(report), encoding="utf-8")


def front_page(report: Path) -> str:
    parts, manifest = {part.paper: part for part in parts_of(report)}, manifest_of(report)
    cells = {file: nbformat.read(report / file, 4).cells for part in parts.values() for file in part.notebooks}
    claims = filed_claims(report)
    claims = claims[claims["paper"].isin(list(parts))]
    evidence = {claim: link for file in cells for claim, link in _verdicts_in(file, cells[file])}

    blocks = [_OPENING.format(notice=REPORT_NOTICE, profile=report.name)]
    listed = {*claims["paper"], *(read_csv(report / "runs.csv")["paper"] if (report / "runs.csv").exists() else ())}
    papers = [_paper(part, claims, manifest) for part in parts.values() if part.paper in listed]
    blocks += ["## Data and backbones", "\n".join(papers)] if papers else []
    for verdict, title in FINDINGS.items():
        if rows := claims[claims["verdict"] == verdict].to_dict("records"):
            findings = (_finding(claim, parts[claim["paper"]], evidence) for claim in rows)
            blocks += [f"## {title}", "\n".join(findings)]
    for file in manifest.query("item == 'Forest plot'")["file"]:
        blocks.append(f"![A forest plot of the claims above: each one's effect, with its interval]({file})")
    blocks.append("## Chapters, tables and figures")
    for part in parts.values():
        chapters = (_chapter(report, file, cells[file], manifest) for file in part.notebooks)
        blocks += [f"### {part.title}", "\n".join(chapters)]
    return "\n\n".join(blocks) + "\n"


def _paper(part: Part, claims: pd.DataFrame, manifest: pd.DataFrame) -> str:
    """With the settings of its claims or, if it has none, of its first table or figure."""
    notes = manifest[manifest["paper"] == part.paper].get("note", pd.Series()).dropna()
    of_items = [note[note.rindex("Measured on ") :] for note in notes if "Measured on " in note]
    of_claims = list(claims[claims["paper"] == part.paper]["setting"].dropna())
    settings = escape_markdown(" ".join(dict.fromkeys(of_claims or of_items[:1])))
    return " ".join(filter(None, [f"- **[{part.name}]({part.notebooks[0].as_posix()}).**", part.description, settings]))


def _verdicts_in(file: Path, cells: list[Any]) -> Iterator[tuple[str, str]]:
    """Each claim that a notebook says something of, with a link to that section."""
    link = file.as_posix()
    for cell in cells:
        if cell.cell_type == "markdown":
            for heading in re.findall(r"(?m)^##+ (.*)", cell.source):
                link = f"{file.as_posix()}#{quote(heading.replace(' ', '-'), safe=';/?:@&=+$,')}"
        for output in cell.get("outputs", []):
            if quoted := re.match(r"“(.*?)”", output.get("data", {}).get("text/markdown", "")):
                yield quoted[1], link


def _finding(claim: dict, part: Part, evidence: dict[str, str]) -> str:
    words = escape_markdown(claim["claim"])
    linked = f"[{words}]({evidence[words]})" if words in evidence else words
    text, unit = f"- {part.name}: {linked}.", "%" * (claim["unit"] == "percent")
    if pd.notna(claim["measured"]):
        span = f"{claim['low']:+.1f} to {claim['high']:+.1f}" if pd.notna(claim["low"]) else "no interval"
        seeds = f"{claim['seeds']} seed{'s' * (claim['seeds'] != 1)}"
        text += f" {claim['metric']} {claim['measured']:+.1f}{unit} ({span}; {seeds})."
    if claim["covers_reported"] == "no":
        text += f" The reported {claim['reported']:+g}{unit} is **outside** the interval."
    return text


def _chapter(report: Path, file: Path, cells: list[Any], manifest: pd.DataFrame) -> str:
    heading = re.match(r"# (.*)", cells[0].source) if cells else None
    links = []
    for row in manifest[manifest["notebook"] == file.as_posix()].to_dict("records"):
        vector = row["file"].replace(".png", ".svg")
        also = f" ([SVG]({vector}))" if vector != row["file"] and (report / vector).exists() else ""
        links.append(f"[{escape_markdown(row['item'])}]({row['file'].replace('.csv', '.md')}){also}")
    title = heading[1] if heading else file.stem
    return f"- **[{title}]({file.as_posix()})**{': ' * bool(links)}{', '.join(links)}"
