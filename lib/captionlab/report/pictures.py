"""Photos with captions, boxes or attention drawn on them. Each figure's label is its alt text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D
from PIL import Image

from captionlab.data.images import Source, load_image
from captionlab.report.lettering import add_label, text_width, wrap

_UNIT_SQUARE = (0, 1, 1, 0)  # so that boxes are drawn in their own units
_VEIL_GREY = 150  # it shows on a pale scene and on a dark photo alike
_ORANGE = "#c44e00"


def draw_photo(axes: Axes, photo: Source, size: int = 320) -> None:
    axes.imshow(load_image(photo, size), extent=_UNIT_SQUARE)
    axes.set(xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()


def draw_boxes(axes: Axes, boxes: Iterable[Sequence[float]], labels: Iterable[str] = (), colour: str = _ORANGE) -> None:
    """A label sits on its box's top left corner. If that place is taken or outside, a line leads to it."""
    names = iter(labels)
    for left, top, right, bottom in boxes:
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, edgecolor=colour, linewidth=1.5))
        if name := next(names, ""):
            add_label(axes, name, (left, top), colour)


def gallery(photos: Sequence[Source], captions: Mapping[str, Sequence[str]]) -> Figure:
    """One row a photo, and beside it each system's caption. A row is as tall as its text needs."""
    width, side, line_height, gap, size = 8.0, 1.5, 0.175, 0.07, 10  # inches, and the text's points
    names = [wrap(system, 1.9, size) for system in captions]
    caption_left = side + 0.3 + max([0, *(text_width(name, size) for name in names)])
    rows = [
        [wrap(texts[index], width - caption_left, size) for texts in captions.values()] for index in range(len(photos))
    ]
    heights = [
        [
            line_height * (1 + max(name.count("\n"), text.count("\n"))) + gap
            for name, text in zip(names, row, strict=True)
        ]
        for row in rows
    ]
    height = sum(max(side, sum(row)) + 0.2 for row in heights)
    figure = plt.figure(figsize=(width, height), layout="none")
    inches = Affine2D().scale(1 / width, 1 / height) + figure.transFigure
    style: dict[str, Any] = {"va": "top", "fontsize": size, "transform": inches, "parse_math": False}
    top = height
    for photo, row, row_heights in zip(photos, rows, heights, strict=True):
        draw_photo(figure.add_axes((0, (top - side) / height, side / width, side / height)), photo, 224)
        y = top - max(0, side - sum(row_heights)) / 2
        for name, text, text_height in zip(names, row, row_heights, strict=True):
            figure.text(side + 0.15, y, name, color="0.4", **style)
            figure.text(caption_left, y, text, **style)
            y -= text_height
        top -= max(side, sum(row_heights)) + 0.2
    described = (
        f"Picture {index + 1}. " + " ".join(f"{name}: “{texts[index]}”." for name, texts in captions.items())
        for index in range(len(photos))
    )
    figure.set_label(" ".join(described))
    return figure


def draw_attention(axes: Axes, photo: Source, cells: np.ndarray) -> None:
    """The photo is clear where a cell's weight is high and grey elsewhere. A line rings half the greatest weight."""
    picture = np.asarray(load_image(photo, 160))
    share = Image.fromarray((cells / max(cells.max(), 1e-6)).astype(np.float32))
    smooth = np.asarray(share.resize((160, 160), Image.Resampling.BILINEAR))
    smooth = smooth / max(smooth.max(), 1e-6)
    veil = 0.65 * (1 - smooth[..., None])
    draw_photo(axes, Image.fromarray((picture * (1 - veil) + _VEIL_GREY * veil).astype(np.uint8)), 160)
    if smooth.min() < 0.5 < smooth.max():
        axes.contour(smooth[2::4, 2::4], [0.5], colors=_ORANGE, linewidths=1.2, extent=(0, 1, 0, 1), origin="lower")


def attention_maps(
    photo: Source, words: Sequence[str], weights: Sequence[Sequence[float]], rest: str = "object row"
) -> Figure:
    """One panel a word, as `draw_attention` draws it. `rest` names the rows past the grid's."""
    table, picture = np.asarray(weights), load_image(photo, 160)
    side = math.isqrt(table.shape[1])
    columns = min(6, len(words))
    rows = math.ceil(len(words) / columns)
    figure, panels = plt.subplots(rows, columns, figsize=(max(6, 1.35 * columns), 1.75 * rows), squeeze=False)
    for axes in panels.flat:
        axes.set_axis_off()
    for axes, word, alpha in zip(panels.flat, words, table, strict=False):
        draw_attention(axes, picture, alpha[: side * side].reshape(side, side))
        extra = f"\n{rest} {alpha[side * side :].sum():.0%}" if len(alpha) > side * side else ""
        axes.set_title(word + extra, fontsize=10)
    figure.set_label(f"The picture once for each word of “{' '.join(words)}”, clear where the model looked.")
    return figure


def mosaics(groups: Mapping[str, Sequence[Source]], columns: int = 4) -> Figure:
    """A titled strip of four photos for each group."""
    rows = math.ceil(len(groups) / columns)
    figure, panels = plt.subplots(rows, columns, figsize=(2.8 * columns, 1.1 * rows), squeeze=False)
    for axes in panels.flat:
        axes.set_axis_off()
    for axes, (title, photos) in zip(panels.flat, groups.items(), strict=False):
        axes.imshow(np.hstack([np.asarray(load_image(photo, 96)) for photo in photos[:4]]))
        axes.set_title(wrap(title, 2.7, 10), fontsize=10)
    figure.set_label(f"Up to four pictures from each of these groups: {'; '.join(groups)}.")
    return figure
