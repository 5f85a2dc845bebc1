"""A figure as bytes: sharp, small, the same each time, and described for those who cannot see it."""

import sys
import textwrap
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython import display
from matplotlib.figure import Figure
from PIL import Image

from captionlab.paths import replacing
from captionlab.report.fonts import choose_fonts

_SCREEN_DPI = 100


class Rendered:
    """A figure, laid out once and closed. It is drawn finer than it is shown, to be sharp on any screen."""

    def __init__(self, figure: Figure, alt: str = "") -> None:
        self.figure, self.alt = figure, " ".join((alt or describe(figure)).split())
        if advice := choose_fonts(figure):
            print(f"captionlab: {advice}", file=sys.stderr)
            figure.text(0, 1.02, textwrap.fill(advice, int(12 * figure.get_figwidth())), va="bottom", color="#b00020")
        images = [image.get_array() for axes in figure.axes for image in axes.images]
        self.has_photos = any(image is not None and image.ndim == 3 for image in images)
        dpi = 150 if self.has_photos else 200
        figure.set_dpi(dpi)  # a line of text that is measured at another resolution may be cut off
        with _without_glyph_warnings():
            figure.draw_without_rendering()
            figure.set_layout_engine("none")
            self.bounds = figure.get_tightbbox().padded(0.08)
        self.pixels = Image.open(BytesIO(self._saved("png", dpi=dpi, pil_kwargs={"compress_level": 0}))).convert("RGB")
        plt.close(figure)

    def png(self) -> bytes:
        if self.has_photos:
            return _encoded(self.pixels, "png")
        palette = self.pixels.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        return _encoded(palette, "png")  # a third of the size

    def svg(self) -> bytes:
        with plt.rc_context({"svg.hashsalt": "captionlab"}):  # or its ids are random
            return self._saved("svg", dpi=_SCREEN_DPI, metadata={"Date": None, "Creator": None})

    def save(self, file: Path) -> None:
        """Write the PNG to `file`, and the vector drawing beside it."""
        for path, content in ((file, self.png()), (file.with_suffix(".svg"), self.svg())):
            with replacing(path) as temporary:
                temporary.write_bytes(content)

    def show(self) -> None:
        """Photos go into the notebook as JPEG, which keeps it small."""
        content = _encoded(self.pixels, "jpeg", quality=85) if self.has_photos else self.png()
        display.display(display.Image(content, width=round(self.bounds.width * _SCREEN_DPI), alt=self.alt))

    def _saved(self, format: str, **options: Any) -> bytes:
        file = BytesIO()
        with _without_glyph_warnings():
            self.figure.savefig(file, format=format, bbox_inches=self.bounds, **options)
        return file.getvalue()


def describe(figure: Figure) -> str:
    """The figure's label, which our pictures and diagrams set. For a chart, what its panels plot."""
    if label := figure.get_label():
        return str(label)
    sentences = []
    for axes in figure.axes:
        if axes.get_label() != "<colorbar>":
            plotted = " against ".join(filter(None, [axes.get_ylabel(), axes.get_xlabel()]))
            series = ", ".join(axes.get_legend_handles_labels()[1])
            sentences.append(": ".join(filter(None, [axes.get_title(), plotted])) + (series and f" ({series})"))
    return "; ".join(dict.fromkeys(filter(None, sentences)))


def _encoded(pixels: Image.Image, format: str, **options: int) -> bytes:
    file = BytesIO()
    pixels.save(file, format, **options)
    return file.getvalue()


def _without_glyph_warnings() -> warnings.catch_warnings:
    """Matplotlib warns once for each missing letter, and names no font that has it."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
