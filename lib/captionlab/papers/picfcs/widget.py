"""A widget that steers the caption of a reader's own photo."""

from itertools import permutations
from typing import Any

import ipywidgets as widgets

from captionlab.data.graphs import MAX_NODES, WHOLE, Graph
from captionlab.data.images import Source
from captionlab.data.records import Box
from captionlab.data.voices import STYLES
from captionlab.errors import CaptionlabError
from captionlab.inference import Pipeline
from captionlab.papers.picfcs.pictures import graph_picture
from captionlab.report.pictures import draw_boxes
from captionlab.report.widgets import PhotoWidget, as_html, as_widget
from captionlab.vision.detections import detections


class GraphWidget(PhotoWidget):
    """Pick boxes, give them attributes and relations, choose a style, and see the caption and its attention."""

    def __init__(self, model: Pipeline, photo: Source) -> None:
        super().__init__()
        self.model, self._updating = model, False
        self.style = widgets.ToggleButtons(options=[style for style in STYLES if style in model.voices])
        self.style.observe(self._changed, "value")
        self.children = [self.upload, self.controls, self.message, self.result]
        self.show(photo)

    def use(self, photo: Source) -> None:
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
        self.start = widgets.Dropdown(description="start at")
        self.relations = widgets.SelectMultiple(description="relations", rows=4)
        rows = [widgets.HBox([self.picked[name], self.attributes[name]]) for name in self.boxes]
        self.controls.children = [*rows, widgets.HBox(self.sides), self.start, self.relations, self.style]
        for control in (*self.picked.values(), *self.attributes.values(), *self.sides, self.start, self.relations):
            control.observe(self._changed, "value")
        self._changed()

    def _changed(self, _change: Any = None) -> None:
        if self._updating:  # `_offer_controls` changes some controls itself
            return
        self._updating = True
        try:
            with self.showing_mistakes():
                self._offer_controls()
                self.refresh()
        finally:
            self._updating = False

    def _ticked(self) -> list[str]:
        return [name for name, checkbox in self.picked.items() if checkbox.value]

    def _offer_controls(self) -> None:
        """Only ticked boxes have attributes or relations, or start the caption. The other controls are grey."""
        ticked = self._ticked()
        for name, slider in self.attributes.items():
            slider.disabled = name not in ticked
        for side in self.sides:
            side.disabled = "my box" not in ticked
        self.start.disabled, self.relations.disabled = not ticked, len(ticked) < 2
        self._pairs = {f"{subject} → {thing}": (subject, thing) for subject, thing in permutations(ticked, 2)}
        if list(self.start.options) != ticked:
            start, chosen = self.start.value, self.relations.value
            self.start.options, self.relations.options = ticked, list(self._pairs)
            self.start.value = start if start in ticked else next(iter(ticked), None)
            self.relations.value = [label for label in chosen if label in self._pairs]

    def graph(self) -> Graph:
        if not self._ticked():
            raise CaptionlabError("Tick at least one box, to choose what the caption is about.")
        names = list(dict.fromkeys([self.start.value, *self._ticked()]))
        (left, right), (top, bottom) = (side.value for side in self.sides)
        if "my box" in names and (left == right or top == bottom):
            raise CaptionlabError("Your box is empty. Pull apart the two handles of “across” and of “down”.")
        boxes = {**self.boxes, "my box": (left, top, right, bottom)}
        counts = {name: self.attributes[name].value for name in names}
        relations = [self._pairs[label] for label in self.relations.value]
        if len(names) + sum(counts.values()) + len(relations) > MAX_NODES:
            raise CaptionlabError(f"Choose at most {MAX_NODES} boxes, attributes and relations in all.")
        return Graph({name: boxes[name] for name in names}, counts, relations)

    def refresh(self) -> None:
        graph = self.graph()
        words, weights = self.model.speaking(style=self.style.value).explain(self.images, graph)
        self.message.value = f"<h3>{as_html(self.model.joined(words))}</h3>"
        figure = graph_picture(self.photo, graph, words, weights)
        offered = {name: box for name, box in self.boxes.items() if name not in (*graph.objects, "scene", "my box")}
        draw_boxes(figure.axes[0], offered.values(), offered, "0.45")
        self.result.children = [as_widget(figure)]
