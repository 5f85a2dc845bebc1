"""A widget that steers the caption of a reader's own photo."""

from itertools import permutations
from typing import Any

import ipywidgets as widgets
from PIL.Image import Image

from captionlab.data.graphs import WHOLE, Graph
from captionlab.data.images import Source, load_image
from captionlab.data.records import Box
from captionlab.data.voices import STYLES
from captionlab.engine.given import detections
from captionlab.inference import Pipeline
from captionlab.papers.picfcs.pictures import graph_picture
from captionlab.report.pictures import draw_boxes
from captionlab.report.widgets import PhotoWidget, as_html, as_widget


class GraphWidget(PhotoWidget):
    """Pick boxes, give them attributes and relations, choose a style, and see the caption and its attention."""

    def __init__(self, model: Pipeline, photo: Source) -> None:
        super().__init__()
        self.model, self.controls = model, widgets.VBox()
        self.style = widgets.ToggleButtons(options=[style for style in STYLES if style in model.voices])
        self.style.observe(self.guarded(self.refresh), "value")
        self.children = [self.upload, self.controls, self.style, self.message, self.result]
        self.use(load_image(photo))

    def use(self, photo: Image) -> None:
        self.photo, self.images = photo, self.model.inputs([photo])
        detector: Any = self.model.sources["boxes"]
        found = detections(self.images)[0][:5]
        self.boxes: dict[str, Box] = {f"{detector.label(label)} {at}": box for at, (label, box) in enumerate(found, 1)}
        self.boxes |= {"scene": WHOLE, "my box": (0.25, 0.25, 0.75, 0.75)}
        first = next(iter(self.boxes))
        self.picked = {name: widgets.Checkbox(name == first, description=name, indent=False) for name in self.boxes}
        self.attributes = {
            name: widgets.IntSlider(int(name == first), 0, 3, description="attributes", continuous_update=False)
            for name in self.boxes
        }
        self.sides = [
            widgets.FloatRangeSlider(value=(0.25, 0.75), max=1, step=0.02, description=side, continuous_update=False)
            for side in ("across", "down")
        ]
        self.start = widgets.Dropdown(options=list(self.boxes), description="start at")
        self.relations = widgets.SelectMultiple(description="relations", rows=4)
        rows = [widgets.HBox([self.picked[name], self.attributes[name]]) for name in self.boxes]
        self.controls.children = [*rows, widgets.HBox(self.sides), self.start, self.relations]
        for control in (*self.picked.values(), *self.attributes.values(), *self.sides, self.start, self.relations):
            control.observe(self.guarded(self.refresh), "value")
        self.refresh()

    def graph(self) -> Graph:
        (left, right), (top, bottom) = (side.value for side in self.sides)
        boxes = {**self.boxes, "my box": (left, top, right, bottom)}
        names = [name for name in dict.fromkeys([self.start.value, *boxes]) if self.picked[name].value]
        offers = {f"{subject} → {thing}": (subject, thing) for subject, thing in permutations(names, 2)}
        chosen = [label for label in self.relations.value if label in offers]
        if set(offers) != set(self.relations.options):
            self.relations.options = list(offers)
            self.relations.value = chosen
        counts = {name: self.attributes[name].value for name in names}
        return Graph({name: boxes[name] for name in names}, counts, [offers[label] for label in chosen])

    def refresh(self) -> None:
        graph = self.graph()
        words, weights = self.model.speaking(style=self.style.value).explain(self.images, graph)
        self.message.value = f"<h3>{as_html(self.model.joined(words))}</h3>"
        figure = graph_picture(self.photo, graph, words, weights)
        offered = {name: box for name, box in self.boxes.items() if name not in (*graph.objects, "scene", "my box")}
        draw_boxes(figure.axes[0], offered.values(), offered, "0.45")
        self.result.children = [as_widget(figure)]
