import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
MARKUP = '</script><img src=x onerror="document.title=1"> <!-- $x$ كَلْب'


@pytest.fixture
def page(files, command, browser):
    Path("<b>odd.json").write_text(json.dumps(files["poor"] | {"3.jpg": MARKUP}))
    words = ["compare", "good.json", "<b>odd.json", "--references", "references.json"]
    assert command(*words, "--html", "page.html", "--images", "photos")[0] == 0
    page, problems = browser.new_page(offline=True), []
    address = Path("page.html").resolve().as_uri()
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not problems


def shown(page):
    return [int(name.removesuffix(".jpg")) for name in page.locator("article .name").all_inner_texts()]


def test_it_shows_the_table_photos_references_and_captions(page):
    assert page.title() == "good against <b>odd"
    assert page.locator("table").nth(1).locator("tr").last.locator("td").last.inner_text() == "good"
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [48] * 30
    text = page.locator("article", has_text="29.jpg").inner_text()
    assert all(line in text for line in ("a pizza", "there is a boat near the lake"))


def test_sorting_by_gain_and_by_loss(page):
    assert set(shown(page)[-6:]) == set(range(24, 30))
    page.select_option("#sort", "loss")
    assert set(shown(page)[:6]) == set(range(24, 30))
    page.select_option("#sort", "file")
    assert shown(page) == list(range(30))
    assert "good is better on 24 and worse on 6" in page.inner_text("#count")


def test_searching_and_text_stays_text(page):
    page.fill("#search", "Lake  DOG")
    page.press("#search", "Enter")
    assert shown(page) == [24]
    page.fill("#search", "كلب")
    assert shown(page) == [3]
    assert MARKUP in page.inner_text("article")
    page.fill("#search", "zebra")
    assert page.inner_text("#count").startswith("0 of 30")


def test_a_long_list_comes_in_parts_and_fits_a_phone(tmp_path, browser):
    from captionlab.metrics import compare_systems
    from captionlab.report.comparison_page import write_page

    references = {n: [f"dog number {n}"] for n in range(150)}
    systems = {name: dict.fromkeys(references, caption) for name, caption in (("a", "dog"), ("b", "x" * 300))}
    write_page(tmp_path / "page.html", compare_systems(systems, references), references)
    with browser.new_page(viewport={"width": 360, "height": 700}) as page:
        page.goto((tmp_path / "page.html").as_uri())
        assert page.locator("article").count() == 100
        page.click("#more")
        assert (page.locator("article").count(), page.is_visible("#more")) == (150, False)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
