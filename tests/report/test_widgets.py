"""The widgets, driven as their front end would drive them."""

import pytest

import captionlab
from captionlab import pretrained
from captionlab.data.graphs import Graph
from captionlab.data.samples import open_photos
from captionlab.experiments.lab import Lab
from captionlab.papers.picfcs.widget import GraphWidget
from captionlab.report.widgets import Playground


def upload(widget, name, content):
    for offset in range(0, len(content) or 1, 100):
        piece = {"name": name, "size": len(content), "offset": offset}
        widget.upload.receive(widget.upload, piece, [memoryview(content[offset : offset + 100])])


@pytest.fixture
def lab():
    return Lab("smoke", "picfcs")


@pytest.fixture
def model(lab):
    return lab.trained(lab.stage(lab.full("picfcs"), "picfcs", "styling"))


def test_the_graph_widget_captions_the_graph_that_is_picked(lab, model):
    first, photo = lab.showcase()[:2]
    widget = GraphWidget(model, first)
    upload(widget, "mine.png", photo.read_bytes())
    name = next(iter(widget.boxes))
    widget.picked["my box"].value, widget.sides[0].value, widget.style.value = True, (0.0, 0.5), "humorous"
    widget.relations.value = [f"{name} → my box"]
    graph = Graph(
        {name: widget.boxes[name], "my box": (0.0, 0.25, 0.5, 0.75)}, {name: 1, "my box": 0}, [(name, "my box")]
    )
    assert widget.graph() == graph
    assert model.describe(photo, graph, "humorous") in widget.message.value
    assert widget.result.children[0].value[:4] == b"\x89PNG"

    widget.sides[1].value = (0.5, 0.5)
    assert "Your box is empty" in widget.message.value
    widget.picked["my box"].value = widget.picked[name].value = False
    assert "Tick at least one box" in widget.message.value and not widget.result.children


def test_the_controls_of_an_unticked_box_are_grey(lab, model):
    widget = GraphWidget(model, lab.showcase()[0])
    first = next(iter(widget.boxes))
    assert [name for name, slider in widget.attributes.items() if not slider.disabled] == [first]
    assert all(control.disabled for control in [*widget.sides, widget.relations])
    widget.picked["my box"].value = True
    assert not any(control.disabled for control in [*widget.sides, widget.relations, widget.attributes["my box"]])
    widget.picked[first].value = False
    assert widget.attributes[first].disabled and widget.start.options == ("my box",)
    assert list(widget.graph().objects) == ["my box"]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("<b>.jpg", b"no picture", ">&lt;b&gt;.jpg is empty or not a readable picture"),
        ("nothing.png", b"", ">nothing.png is empty"),
        ("IMG_1.CR2", b"II*", ">Cannot read IMG_1.CR2: it is a camera"),
        ("film.tif", bytes(10**6 + 1), ">film.tif is over 1 MB"),
    ],
    ids=["damaged", "empty", "raw", "large"],
)
def test_a_bad_upload_is_named_and_leaves_nothing_of_the_last_photo(lab, model, name, content, line):
    photo = lab.showcase()[0]
    widget = GraphWidget(model, photo)
    widget.upload.max_bytes, caption = 10**6, widget.message.value
    upload(widget, name, content)
    assert line in widget.message.value
    assert not widget.result.children and not widget.controls.children
    upload(widget, photo.name, photo.read_bytes())
    assert widget.message.value == caption


@pytest.mark.slow
def test_the_shipped_models_caption_an_uploaded_photo():
    models = {name: captionlab.load(name) for name in pretrained.NAMES}
    playground, photo = Playground(models, open_photos()[0]), open_photos()[1]
    upload(playground, photo.name, photo.read_bytes())
    assert len(models) == 6
    assert all(model.caption([photo])[0] in playground.message.value for model in models.values())

    widget = GraphWidget(models["picfcs"], open_photos()[2])
    upload(widget, photo.name, photo.read_bytes())
    short = widget.message.value
    widget.attributes["person 1"].value = 3
    assert len(widget.message.value.split()) > len(short.split())
