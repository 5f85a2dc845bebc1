"""Pictures of the attention on a photo's objects, and of the geometric weights between them."""

import math
from collections.abc import Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.figure import Figure

from captionlab.data.images import Source
from captionlab.inference import Pipeline
from captionlab.models.captioner import Tensors
from captionlab.papers.geometric.model import Geometric
from captionlab.report.heatmaps import draw_matrix
from captionlab.report.pictures import draw_boxes, draw_photo

Matrix = Sequence[Sequence[float]]

_BOX_COLOURS = ("#c44e00", "#0060a0", "#007a59", "#aa3377")


@torch.no_grad()
def attention_figure(
    model: Pipeline, photo: Source, images: Tensors, words: list[str], weights: list[list[float]]
) -> Figure:
    assert isinstance(model.network, Geometric)
    _, [boxes], [mask] = model.network.find_objects(images)
    return _on_boxes(photo, boxes[mask].tolist(), words, np.array(weights)[:, mask.cpu()])


def _on_boxes(photo: Source, boxes: list[list[float]], words: list[str], weights: np.ndarray) -> Figure:
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, max(3.2, 1 + 0.2 * len(boxes))), width_ratios=[1, 1.5])
    names = [f"box {number + 1}" for number in range(len(boxes))]
    draw_photo(left, photo)
    draw_boxes(left, boxes, names)
    figure.colorbar(right.imshow(weights.T, cmap="Blues", vmin=0, vmax=1, aspect="auto"), label="attention")
    right.set_xticks(range(len(words)), words, rotation=45, ha="right")
    right.set_yticks(range(len(names)), names)
    figure.set_label(f"The picture's boxes, and the attention on each for each word of “{' '.join(words)}”.")
    return figure


def weights_figure(photos: Sequence[Source], links: Sequence[tuple[Matrix, Matrix]]) -> Figure:
    """Each photo with its numbered boxes, above its matrix G. `links` has each photo's boxes and G.

    A photo with one box has no pairs, and is left out unless they all are.
    """
    shown = list(zip(photos, links, strict=True))
    shown = [(photo, (boxes, g)) for photo, (boxes, g) in shown if len(boxes) > 1] or shown
    bands = math.ceil(len(shown) / 3)
    figure, panels = plt.subplots(2 * bands, 3, figsize=(8, 4.3 * bands), height_ratios=[1.6, 1] * bands)
    for axes in panels.flat:
        axes.set_axis_off()
    limit = max(np.max(g) for _, g in links) or 1
    for above, below, (photo, (boxes, g)) in zip(panels[::2].flat, panels[1::2].flat, shown, strict=False):
        numbers = [str(number + 1) for number in range(len(boxes))]
        draw_photo(above, photo)
        for box, number, colour in zip(boxes, numbers, cycle(_BOX_COLOURS), strict=False):
            draw_boxes(above, [box], [number], colour)
        draw_matrix(below, np.array(g), limit)
        below.set_axis_on()
        below.set_xticks(range(len(boxes)), numbers)
        below.set_yticks(range(len(boxes)), numbers)
        below.set(xlabel="box j", ylabel="box i")
    figure.set_label("Pictures with numbered boxes, each above the matrix of geometric weights from box i to box j.")
    return figure
