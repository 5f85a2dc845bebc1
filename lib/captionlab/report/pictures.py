"""Photos with captions, boxes or attention drawn on them."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from captionlab.data.images import Source, load_image

_UNIT_SQUARE = (0, 1, 1, 0)  # so that boxes are drawn in their own units


def draw_photo(axes: Axes, photo: Source, size: int = 224) -> None:
    axes.imshow(load_image(photo, size), extent=_UNIT_SQUARE)
    axes.set(xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()


def draw_boxes(
    axes: Axes, boxes: Iterable[Sequence[float]], labels: Iterable[str] = (), colour: str = "#d55e00"
) -> None:
    names = iter(labels)
    for left, top, right, bottom in boxes:
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, edgecolor=colour, linewidth=1.5))
        if name := next(names, ""):
            axes.text(left, top, name, va="bottom", color="white", fontsize=8, bbox={"color": colour, "pad": 1})


def draw_links(axes: Axes, boxes: Sequence[Sequence[float]], weights: Sequence[Sequence[float]]) -> None:
    """Boxes, with an arrow from each to each other whose thickness is in proportion to its weight."""
    draw_boxes(axes, boxes)
    centres = [((left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in boxes]
    pairs = list(permutations(range(len(boxes)), 2))
    greatest = max([1e-6, *(weights[i][j] for i, j in pairs)])
    for i, j in pairs:
        style: dict[str, Any] = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.25", "mutation_scale": 10}
        axes.add_patch(
            FancyArrowPatch(centres[i], centres[j], lw=3 * weights[i][j] / greatest, color="#00a0ff", **style)
        )


def gallery(photos: Sequence[Source], captions: Mapping[str, Sequence[str]]) -> Figure:
    """One row a photo, and beside it each system's caption."""
    height = max(1.3, 0.3 * len(captions))
    figure, rows = plt.subplots(len(photos), 2, figsize=(10, height * len(photos)), width_ratios=[1, 6], squeeze=False)
    for index, (photo, (left, right)) in enumerate(zip(photos, rows, strict=True)):
        draw_photo(left, photo, 128)
        right.set_axis_off()
        for line, (system, own) in enumerate(captions.items()):
            down = 1 - (line + 0.5) / len(captions)
            right.text(0, down, system, va="center", color="0.4", in_layout=False)
            right.text(0.22, down, textwrap.fill(own[index], 85), va="center", in_layout=False)
    return figure


def attention_maps(
    photo: Source, words: Sequence[str], weights: Sequence[Sequence[float]], rest: str = "object row"
) -> Figure:
    """One panel a word: the photo is lit where the model looked. `rest` names the rows past the grid's."""
    table = np.array(weights)
    side = math.isqrt(table.shape[1])
    columns = min(7, len(words))
    rows = math.ceil(len(words) / columns)
    figure, panels = plt.subplots(rows, columns, figsize=(max(6, 1.4 * columns), 1.7 * rows), squeeze=False)
    for axes in panels.flat:
        axes.set_axis_off()
    for axes, word, alpha in zip(panels.flat, words, table, strict=False):
        cells = alpha[: side * side].reshape(side, side)
        shade = np.zeros((side, side, 4))
        shade[..., 3] = 0.8 * (1 - cells / max(cells.max(), 1e-6))
        draw_photo(axes, photo, 128)
        axes.imshow(shade, extent=_UNIT_SQUARE, interpolation="bilinear")
        extra = f"\n{rest} {alpha[side * side :].sum():.0%}" if len(alpha) > side * side else ""
        axes.set_title(word + extra, fontsize=9)
    return figure


def mosaics(groups: Mapping[str, Sequence[Source]], columns: int = 4) -> Figure:
    """A titled strip of four photos for each group."""
    rows = math.ceil(len(groups) / columns)
    figure, panels = plt.subplots(rows, columns, figsize=(2.8 * columns, 1.1 * rows), squeeze=False)
    for axes in panels.flat:
        axes.set_axis_off()
    for axes, (title, photos) in zip(panels.flat, groups.items(), strict=False):
        axes.imshow(np.hstack([np.asarray(load_image(photo, 96)) for photo in photos[:4]]))
        axes.set_title(title, fontsize=10)
    return figure
