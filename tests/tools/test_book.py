"""The book is whole, needs no network, and can be read on a phone."""

import contextlib
import io
from base64 import b64encode
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from fontTools.ttLib import TTFont
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from book import build
from captionlab.errors import CaptionlabError
from captionlab.experiments.lab import RECORDED
from captionlab.report.tables import escape_markdown

pytestmark = pytest.mark.filterwarnings("ignore:.myst_parser.* is deprecated")

RESULTS = "notebooks/1_object_features/2_results.html"


def read(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with contextlib.redirect_stderr(io.StringIO()) as warnings:
        first_page = build(RECORDED, tmp_path_factory.mktemp("book"))
    assert "WARNING" not in warnings.getvalue()
    return first_page.parent.resolve()


def opened(browser, site, width):
    """A page that can load only files, and that fails its test if it asks for anything else or has an error."""
    page, faults = browser.new_page(viewport={"width": width, "height": 700}, offline=True), []
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert not faults


@pytest.fixture
def phone(browser, site):
    yield from opened(browser, site, 390)


@pytest.fixture
def laptop(browser, site):
    yield from opened(browser, site, 1280)


def check_links_and_order(pages, site):
    ids = {page: {tag["id"] for tag in soup.select("[id]")} for page, soup in pages.items()}
    for page, soup in pages.items():
        for address in {tag.get("href") or tag["src"] for tag in soup.select("[href], [src]")}:
            if not (parts := urlsplit(address)).netloc:
                target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
                assert target.is_file() and (not parts.fragment or parts.fragment in ids[target]), (page, address)
        assert not soup.select("[src*='//'], link[href*='//']"), page
    walk = [site / "index.html"]
    while link := pages[walk[-1]].find(rel="next"):
        walk.append((walk[-1].parent / link["href"]).resolve())
    notebooks = [file.relative_to(RECORDED) for file in sorted(RECORDED.glob("notebooks/*/*.ipynb"))]
    assert walk[1:] == [site / "notebooks/start.html", *(site / file.with_suffix(".html") for file in notebooks)]


def check_equations(pages, site):
    equations = [math.text for soup in pages.values() for math in soup.find_all("math")]
    assert equations and not [text for text in equations if "\\" in text]
    assert not [text for soup in pages.values() for text in soup.select("section > p") if "$" in text.text]
    assert "MATH" in TTFont(site / "_static/math.ttf", lazy=False)


def check_evidence(pages, site):
    for claim in pd.read_csv(RECORDED / "claims.csv")["claim"]:
        address = urlsplit(pages[site / "index.html"].find("a", string=claim)["href"])
        assert f"“{claim}”" in pages[site / address.path].find(id=address.fragment).text


def check_layout(page, site):
    """No page scrolls sideways, and on a laptop neither does any code, equation or table."""
    wide = """() => [...document.querySelectorAll(innerWidth > 1000 ? "html, pre, .equation, .scrolls" : "html")]
        .filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.textContent.slice(0, 80))
        .concat([...document.querySelectorAll("article img")].filter(img => img.x + img.width > innerWidth))"""
    for file in [site / "index.html", *site.glob("notebooks/**/*.html"), site / "tables/synthesis_leaderboard.html"]:
        page.goto(file.as_uri())
        assert not page.evaluate(wide), file


def check_table_on_a_phone(page, site, name):
    page.goto((site / name).as_uri())
    frame = page.locator(".scrolls", has=page.locator("th", has_text="CIDEr-D")).first
    frame.evaluate("frame => { frame.scrollIntoView({behavior: 'instant'}); frame.scrollTo(9999, 9999) }")
    assert frame.evaluate("frame => frame.scrollLeft") > 100
    box, header = frame.bounding_box(), frame.locator("thead").bounding_box()
    assert frame.locator("tbody .name").last.bounding_box()["x"] == pytest.approx(box["x"], abs=1)
    assert header["y"] == pytest.approx(box["y"], abs=1)


@pytest.mark.slow
def test_the_recorded_book_is_whole(site):
    pages = {page: read(page) for page in site.rglob("*.html")}
    check_links_and_order(pages, site)
    check_equations(pages, site)
    check_evidence(pages, site)


@pytest.mark.slow
def test_on_a_laptop_nothing_clips_and_search_leads_to_the_glossary(laptop, site):
    laptop.fill(".sidebar-search", "teacher forcing")
    laptop.keyboard.press("Enter")
    laptop.locator("#search-results a", has_text="Start here > Teacher forcing").click()
    laptop.wait_for_url("**/start.html#teacher-forcing")
    check_layout(laptop, site)


@pytest.mark.slow
def test_on_a_phone_pages_fit_and_tables_keep_their_names_and_a_figure_opens(phone, site):
    check_layout(phone, site)
    for name in (RESULTS, "tables/synthesis_leaderboard.html"):
        check_table_on_a_phone(phone, site, name)
    phone.goto((site / RESULTS).as_uri())
    phone.locator("article img").first.click()
    phone.wait_for_url("**/*.png")
    assert phone.evaluate("document.images[0].naturalWidth") > 2 * 390


@pytest.mark.slow
def test_a_chapter_keeps_its_equations_and_alt_text_and_a_caption_stays_text(tmp_path):
    caption, picture = "a $5 or $6 <b>كلب</b>", io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "png")
    outputs = [
        new_output("display_data", {"text/markdown": escape_markdown(caption)}),
        new_output(
            "display_data",
            {"image/png": b64encode(picture.getvalue()).decode()},
            metadata={"image/png": {"alt": f'"{caption}'}},
        ),
    ]
    cells = [
        new_markdown_cell("# Sums\n\nA [beam](../start.ipynb#Beam-search), [gone](2_gone.ipynb):\n$$\\frac{a}{b}$$"),
        new_code_cell("profile = 1", metadata={"tags": ["parameters"]}),
        new_code_cell("import this"),
        new_code_cell("show()", outputs=outputs),
    ]
    (tmp_path / "notebooks/7_paper").mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells), tmp_path / "notebooks/7_paper/1_sums.ipynb")
    (tmp_path / "README.md").touch()
    soup = read(build(tmp_path, tmp_path / "site").parent / "notebooks/7_paper/1_sums.html")
    assert [link.text for link in soup.select(".sidebar-tree a")] == ["Start here", "Sums"]
    assert [link["href"] for link in soup.select("section > p a")] == ["../start.html#beam-search"]
    assert [letter.text for letter in soup.select("math[display=block] mfrac mi")] == ["a", "b"]
    assert [code.text.strip() for code in soup.select("details pre")] == ["profile = 1", "import this"]
    assert soup.select_one(".cell_output p").text == caption
    assert soup.select_one("article a img")["alt"] == f'"{caption}'


def test_a_missing_report_says_how_to_make_it(tmp_path):
    with pytest.raises(CaptionlabError, match="make reproduce PROFILE=demo"):
        build(tmp_path / "demo", tmp_path / "site")
