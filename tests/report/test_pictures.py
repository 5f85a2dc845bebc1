"""Nothing in a figure overlaps, every letter is drawn or explained, and the same figure is the same bytes."""

from io import BytesIO
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.text import Text
from PIL import Image

from captionlab.errors import CaptionlabError
from captionlab.report.diagrams import diagram
from captionlab.report.pictures import attention_maps, draw_boxes, draw_photo, gallery
from captionlab.report.render import Rendered

PHOTO = Image.new("RGB", (32, 32), (40, 40, 40))
BOXES = {"a": (0, 0, "a long name\nfor a box"), "b": (1, 0, "b"), "c": (1, 1, "c"), "d": (1, 2, "d")}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def apart(figure, texts):
    """Where the texts are drawn, once it is checked that no two overlap."""
    figure.draw_without_rendering()
    places = [Text.get_window_extent(text) for text in texts if text.get_text()]
    assert not [pair for pair in combinations(places, 2) if pair[0].overlaps(pair[1])]
    return places


def inside(place, frame):
    return frame.contains(*place.min) and frame.contains(*place.max)


def test_labels_of_crowded_boxes_keep_apart_and_inside_the_picture():
    figure, axes = plt.subplots(figsize=(3, 3))
    draw_photo(axes, PHOTO)
    labels = ["dog", "teddy bear", "a label that is a good deal wider than the whole picture"]
    draw_boxes(axes, [(0, 0, 0.5, 0.5)] * 3, labels)
    draw_boxes(axes, [(0.95, 0.95, 1, 1)] * 3, labels, "blue")
    places = apart(figure, axes.texts)
    assert len(places) == 6 and all(inside(place, axes.bbox) for place in places)


def test_long_captions_keep_apart_and_inside_the_gallery():
    captions = {f"a system with the long name number {n}": ["WWW mmm " * 30, "كلب يركض " * 20] for n in range(3)}
    figure = gallery([PHOTO] * 2, captions)
    assert all(inside(place, figure.bbox.padded(1)) for place in apart(figure, figure.texts))


def test_attention_leaves_the_photo_clear_where_it_looked_and_greys_the_rest():
    picture = attention_maps(PHOTO, ["dog"], [np.eye(16)[3]]).axes[0].images[0].get_array()
    assert picture.min() == picture[0, -1, 0] == 40 and 100 < picture[-1, 0, 0] < 200


def test_a_diagram_makes_room_for_its_shapes_and_describes_itself():
    arrows = {"a b": torch.zeros(49, 2048, 7, 7), "b a": "back", "b c": "x", "c d": "y", "b ) d": "skip", "a |- d": "z"}
    figure = diagram(BOXES, arrows, groups={"twice": ["c", "d"]})
    apart(figure, figure.axes[0].texts)
    assert "a long name for a box to b ([49, 2048, 7, 7])" in Rendered(figure).alt
    with pytest.raises(CaptionlabError, match="from b to d crosses c"):
        diagram(BOXES, {"b d": ""})


def test_a_figure_is_filed_twice_with_the_same_bytes_and_a_chart_describes_itself(tmp_path):
    for name in "ab":
        figure, axes = plt.subplots(figsize=(2, 2))
        axes.plot([1, 2], label="ours")
        axes.set(xlabel="epoch", ylabel="loss")
        rendered = Rendered(figure)
        rendered.save(tmp_path / f"{name}.png")
    assert rendered.alt == "loss against epoch (ours)"
    assert Image.open(tmp_path / "a.png").width > 380
    for suffix in ("png", "svg"):
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def drawn(caption):
    figure = plt.figure(figsize=(3, 0.5))
    figure.text(0, 0, caption, fontsize=30)
    return Rendered(figure)


@pytest.mark.parametrize(
    ("caption", "font"), [("一只狗。", "CJK"), ("いぬとネコー", "CJK"), ("สุนัข", "Thai"), ("कुत्ता", "Devanagari")]
)
def test_a_script_with_no_font_names_the_one_to_install(caption, font, monkeypatch, capsys, recwarn):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    advice = " ".join(drawn(caption).figure.texts[-1].get_text().split())
    assert advice.endswith(f": Noto Sans {font}.") and advice in capsys.readouterr().err
    assert not recwarn


def test_a_font_that_was_just_installed_draws_its_letters(tmp_path, monkeypatch, capsys):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 800), (1000, 800), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "block"])
    font.setupCharacterMap({ord("狗"): "block"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "block": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Blocks", "styleName": "Regular", "psName": "Blocks"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "blocks.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "blocks.ttf")])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    black = (np.asarray(Image.open(BytesIO(drawn("狗").png())).convert("L")) < 128).sum()
    assert black == pytest.approx(0.8 * (30 / 72 * 200) ** 2, rel=0.05)  # the font's solid block, at 200 dots an inch
    assert not capsys.readouterr().err
