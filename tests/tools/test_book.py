"""The book is whole, and needs no network."""

import re
from urllib.parse import urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from fontTools.ttLib import TTFont

from book import build
from captionlab.errors import CaptionlabError
from captionlab.experiments.lab import RECORDED
from captionlab.report.tables import escape_markdown


def read(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    site = build(RECORDED, tmp_path_factory.mktemp("book")).parent
    return {page.resolve(): read(page) for page in site.rglob("*.html")}


def test_every_link_and_picture_is_in_the_book(pages):
    for page, soup in pages.items():
        assert not soup.find("script"), page
        for tag in soup.select("[href], [src]"):
            address = urlsplit(tag.get("href") or tag["src"])
            assert address.scheme in ("", "data") and not address.netloc, page
            if not address.scheme:
                target = (page.parent / address.path).resolve() if address.path else page
                assert target.is_file(), (page, address)
                assert not address.fragment or pages[target].find(id=address.fragment), (page, address)


def test_the_font_that_draws_root_signs_travels_with_the_book(pages):
    [site] = [page.parent for page in pages if page.name == "index.html"]
    [font] = re.findall(r"url\((.*?)\)", (site / "book.css").read_text())
    assert "MATH" in TTFont(site / font, lazy=False)


def test_next_leads_through_every_notebook_in_order_and_previous_leads_back(pages):
    walk = [page for page in pages if page.name == "index.html"]
    while link := pages[walk[-1]].find(rel="next"):
        walk.append((walk[-1].parent / link["href"]).resolve())
        assert (walk[-1].parent / pages[walk[-1]].find(rel="prev")["href"]).resolve() == walk[-2]
    notebooks = sorted(RECORDED.glob("notebooks/*/*.ipynb"))
    assert [(page.parent.name, page.stem) for page in walk[1:]] == [(one.parent.name, one.stem) for one in notebooks]


def test_no_equation_is_left_as_latex(pages):
    equations = [math.text for soup in pages.values() for math in soup.find_all("math")]
    assert equations
    assert not [text for text in equations if "\\" in text]
    assert not [cell.text for soup in pages.values() for cell in soup.select(".text_cell") if "$" in cell.text]


def test_an_equation_becomes_mathml_and_a_caption_stays_text(tmp_path):
    caption = "a $5 or $6 <b>كلب</b>"
    said = nbformat.v4.new_output("display_data", {"text/markdown": escape_markdown(caption)})
    cells = [nbformat.v4.new_markdown_cell("# Sums\n\n$$\\frac{a}{b}$$"), nbformat.v4.new_code_cell(outputs=[said])]
    (tmp_path / "notebooks/1_paper").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "notebooks/1_paper/1_sums.ipynb")
    (tmp_path / "README.md").write_text("# Results")
    soup = read(build(tmp_path, tmp_path / "site").parent / "notebooks/1_paper/1_sums.html")
    assert soup.title.text == "Sums"
    assert [letter.text for letter in soup.select("math[display=block] mfrac mi")] == ["a", "b"]
    assert soup.select_one(".output_markdown").text.strip() == caption


def test_a_missing_report_says_how_to_make_it(tmp_path):
    with pytest.raises(CaptionlabError, match="make reproduce PROFILE=demo"):
        build(tmp_path / "demo", tmp_path / "site")
