"""Notebook widgets that caption a reader's own photo."""

from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets
from matplotlib.figure import Figure
from PIL.Image import Image

from captionlab.data.images import Source, load_image
from captionlab.errors import CaptionlabError
from captionlab.inference import Pipeline
from captionlab.report.attention import attention_picture
from captionlab.report.figures import to_png


class PhotoWidget(widgets.VBox):
    """An upload button over a result. A mistake is shown in place of the result."""

    def __init__(self) -> None:
        super().__init__()
        self.upload = widgets.FileUpload(accept="image/*", description="Your photo")
        self.message, self.result = widgets.HTML(), widgets.VBox()
        self.upload.observe(self.guarded(self._uploaded), "value")

    def use(self, photo: Image) -> None:
        raise NotImplementedError

    def _uploaded(self) -> None:
        with TemporaryDirectory() as folder:
            for one in self.upload.value:
                file = Path(folder) / Path(one["name"]).name
                file.write_bytes(one["content"])
                self.use(load_image(file))

    def guarded(self, action: Callable[[], None]) -> Callable[[Any], None]:
        def run(_change: Any) -> None:
            try:
                action()
            except CaptionlabError as error:
                self.message.value, self.result.children = as_html(str(error)), []

        return run


class Playground(PhotoWidget):
    """Every model's caption of one photo, each with its attention."""

    def __init__(self, models: Mapping[str, Pipeline], photo: Source) -> None:
        super().__init__()
        self.models, self.children = models, [self.upload, self.message, self.result]
        self.use(load_image(photo))

    def use(self, photo: Image) -> None:
        self.message.value, rows, pictures = "Captioning…", [], []
        for name, model in self.models.items():
            caption, figure = attention_picture(model, photo)
            rows.append(f"<tr><th style='text-align:left'>{as_html(name)}&emsp;</th><td>{as_html(caption)}</td></tr>")
            shown = (
                as_widget(figure) if figure else widgets.HTML("It sees the photo as one vector, with nowhere to look.")
            )
            pictures += [widgets.HTML(f"<h4>{as_html(name)}</h4>"), shown]
        self.message.value, self.result.children = f"<table>{''.join(rows)}</table>", pictures


def as_html(text: str) -> str:
    return f"<span dir='auto' class='mathjax_ignore tex2jax_ignore'>{escape(text)}</span>"


def as_widget(figure: Figure) -> widgets.Image:
    return widgets.Image(value=to_png(figure), layout={"align_self": "flex-start", "max_width": "100%"})
