"""The widgets, driven as their front end would drive them."""

from datetime import UTC, datetime

import pytest

import captionlab
from captionlab import pretrained
from captionlab.data.graphs import Graph
from captionlab.data.samples import open_photos
from captionlab.experiments.lab import Lab
from captionlab.papers.picfcs.widget import GraphWidget
from captionlab.report.widgets import Playground


def upload(widget, name, content):
    now = datetime.now(UTC)
    widget.upload.value = [
        {"name": name, "type": "", "size": len(content), "content": memoryview(content), "last_modified": now}
    ]


def test_the_graph_widget_captions_the_graph_that_is_picked():
    lab = Lab("smoke", "picfcs")
    model = lab.trained(lab.stage(lab.full("picfcs"), "picfcs", "styling"))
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

    widget.picked["my box"].value = widget.picked[name].value = False
    assert "at least one object" in widget.message.value
    upload(widget, "<b>.jpg", b"no picture")
    assert "&lt;b&gt;.jpg is empty or not a readable picture" in widget.message.value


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
