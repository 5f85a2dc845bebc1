"""Notebook widgets that caption a reader's own photo."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape

import ipywidgets as widgets
from matplotlib.figure import Figure

from captionlab.data.images import Source
from captionlab.errors import CaptionlabError
from captionlab.inference import Pipeline
from captionlab.report.attention import attention_picture
from captionlab.report.figures import to_png
from captionlab.report.upload import Upload


class PhotoWidget(widgets.VBox):
    """An upload button over a result. A mistake is shown in place of the result."""

    def __init__(self) -> None:
        super().__init__()
        self.upload, self.photo_name = Upload(self._upload_started, self.show), ""
        self.message, self.controls, self.result = widgets.HTML(), widgets.VBox(), widgets.VBox()

    def use(self, photo: Source) -> None:
        """Fill in the message, the result and any controls."""
        raise NotImplementedError

    def show(self, photo: Source) -> None:
        self.say("Captioning…")
        with self.showing_mistakes():
            self.use(photo)

    def say(self, line: str) -> None:
        """Show a line in place of the result."""
        self.message.value, self.result.children = as_html(line), []

    @contextmanager
    def showing_mistakes(self) -> Iterator[None]:
        try:
            yield
        except CaptionlabError as error:
            self.say(str(error).replace(str(self.upload.file), self.photo_name))
        except Exception as error:  # Jupyter would put it in a log that nobody has open
            self.say(f"That did not work ({type(error).__name__}: {error}).")
            raise

    def _upload_started(self, name: str, size: int) -> None:
        self.photo_name, self.controls.children = name, []
        if size > self.upload.max_bytes:
            self.say(f"{name} is over {self.upload.max_bytes // 10**6} MB. Choose a smaller copy.")
        else:
            self.say(f"Receiving {name}…")


class Playground(PhotoWidget):
    """Every model's caption of one photo, each with its attention."""

    def __init__(self, models: Mapping[str, Pipeline], photo: Source) -> None:
        super().__init__()
        self.models, self.children = models, [self.upload, self.message, self.result]
        self.show(photo)

    def use(self, photo: Source) -> None:
        rows, pictures = [], []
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
