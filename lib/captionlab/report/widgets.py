"""Notebook widgets that caption a reader's own photo."""

from collections.abc import Callable, Mapping
from html import escape
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets
from matplotlib.figure import Figure
from PIL.Image import Image

from captionlab.data.graphs import WHOLE, Graph
from captionlab.data.images import Source, load_image
from captionlab.data.records import Box
from captionlab.data.voices import STYLES
from captionlab.engine.given import detections
from captionlab.errors import CaptionlabError
from captionlab.experiments.pipeline import Pipeline
from captionlab.report.attention import attention_picture
from captionlab.report.figures import to_png
from captionlab.report.graphs import graph_picture
from captionlab.report.pictures import draw_boxes


class _PhotoWidget(widgets.VBox):
    """An upload button over a result. A mistake is shown in place of the result."""

    def __init__(self) -> None:
        super().__init__()
        self.upload = widgets.FileUpload(accept="image/*", description="Your photo")
        self.message, self.result = widgets.HTML(), widgets.VBox()
        self.upload.observe(self._guarded(self._uploaded), "value")

    def use(self, photo: Image) -> None:
        raise NotImplementedError

    def _uploaded(self) -> None:
        with TemporaryDirectory() as folder:
            for one in self.upload.value:
                file = Path(folder) / Path(one["name"]).name
                file.write_bytes(one["content"])
                self.use(load_image(file))

    def _guarded(self, action: Callable[[], None]) -> Callable[[Any], None]:
        def run(_change: Any) -> None:
            try:
                action()
            except CaptionlabError as error:
                self.message.value, self.result.children = _text(str(error)), []

        return run


class GraphWidget(_PhotoWidget):
    """Pick boxes, give them attributes and relations, choose a style, and see the caption and its attention."""

    def __init__(self, model: Pipeline, photo: Source) -> None:
        super().__init__()
        self.model, self.controls = model, widgets.VBox()
        self.style = widgets.ToggleButtons(options=[style for style in STYLES if style in model.voices])
        self.style.observe(self._guarded(self.refresh), "value")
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
            control.observe(self._guarded(self.refresh), "value")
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
        self.message.value = f"<h3>{_text(self.model.joined(words))}</h3>"
        figure = graph_picture(self.photo, graph, words, weights)
        offered = {name: box for name, box in self.boxes.items() if name not in (*graph.objects, "scene", "my box")}
        draw_boxes(figure.axes[0], offered.values(), offered, "0.45")
        self.result.children = [_picture(figure)]


class Playground(_PhotoWidget):
    """Every model's caption of one photo, each with its attention."""

    def __init__(self, models: Mapping[str, Pipeline], photo: Source) -> None:
        super().__init__()
        self.models, self.children = models, [self.upload, self.message, self.result]
        self.use(load_image(photo))

    def use(self, photo: Image) -> None:
        self.message.value, rows, pictures = "Captioning…", [], []
        for name, model in self.models.items():
            caption, figure = attention_picture(model, photo)
            rows.append(f"<tr><th style='text-align:left'>{_text(name)}&emsp;</th><td>{_text(caption)}</td></tr>")
            shown = (
                _picture(figure) if figure else widgets.HTML("It sees the photo as one vector, with nowhere to look.")
            )
            pictures += [widgets.HTML(f"<h4>{_text(name)}</h4>"), shown]
        self.message.value, self.result.children = f"<table>{''.join(rows)}</table>", pictures


def _text(text: str) -> str:
    return f"<span dir='auto' class='mathjax_ignore tex2jax_ignore'>{escape(text)}</span>"


def _picture(figure: Figure) -> widgets.Image:
    return widgets.Image(value=to_png(figure), layout={"align_self": "flex-start", "max_width": "100%"})
