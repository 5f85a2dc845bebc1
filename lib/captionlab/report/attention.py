"""Any model's caption with a picture of its attention, whatever it attends to."""

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.figure import Figure

from captionlab.data.images import Source
from captionlab.engine.given import detections
from captionlab.inference import Pipeline
from captionlab.papers.geometric.model import Geometric
from captionlab.papers.picfcs.pictures import graph_picture
from captionlab.report.pictures import attention_maps, draw_boxes, draw_photo


def attention_picture(model: Pipeline, photo: Source) -> tuple[str, Figure | None]:
    """There is no picture for a model that sees the photo as one vector, and so has nowhere to look."""
    if "grid" not in model.network.inputs:
        return model.caption([photo])[0], None
    images = model.inputs([photo])
    words, weights = model.explain(images)
    if "graph" in model.network.controls:
        figure = graph_picture(photo, model.automatic_graph(detections(images)[0]), words, weights)
    elif isinstance(model.network, Geometric):
        with torch.no_grad():
            _, [boxes], [real] = model.network.find_objects(images)
        figure = _on_boxes(photo, boxes[real].tolist(), words, np.array(weights)[:, real.cpu()])
    else:
        figure = attention_maps(photo, words, weights, "other rows")
    return model.joined(words), figure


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
