"""A picture of the attention on a photo's objects."""

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.figure import Figure

from captionlab.data.images import Source
from captionlab.inference import Pipeline
from captionlab.models.captioner import Tensors
from captionlab.papers.geometric.model import Geometric
from captionlab.report.pictures import draw_boxes, draw_photo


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
