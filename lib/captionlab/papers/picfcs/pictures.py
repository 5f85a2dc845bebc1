"""Pictures of a control graph, and of the attention on its nodes."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from captionlab.data.graphs import ATTRIBUTE, OBJECT, RELATION, Graph
from captionlab.data.images import Source
from captionlab.inference import Pipeline
from captionlab.models.captioner import Tensors
from captionlab.papers.picfcs.grounding import automatic_graph
from captionlab.report.pictures import draw_boxes, draw_photo
from captionlab.vision.detections import detections

_FILLS = {OBJECT: "#f5c9a8", ATTRIBUTE: "#cfe5f5", RELATION: "#c9e8cf"}


def draw_graph(axes: Axes, graph: Graph) -> None:
    """Objects down the middle, their attributes on the left and their relations on the right."""
    rows = graph.rows()
    roles = [int(row[0]) for row in rows]
    column = {ATTRIBUTE: 0.13, OBJECT: 0.5, RELATION: 0.87}
    places = [
        (column[role], 1 - (roles[:node].count(role) + 0.5) / roles.count(role)) for node, role in enumerate(roles)
    ]
    labels = [
        axes.text(
            *place,
            name if role == OBJECT else "attribute" if role == ATTRIBUTE else "relation",
            ha="center",
            va="center",
            fontsize=9,
            bbox={"boxstyle": "round", "fc": _FILLS[role], "ec": "0.4"},
        )
        for place, name, role in zip(places, graph.nodes, roles, strict=True)
    ]
    links = [(int(row[2]), node) for node, row in enumerate(rows) if row[0] != OBJECT]
    links += [(node, int(row[3])) for node, row in enumerate(rows) if row[0] == RELATION]
    for start, end in links:
        ends: dict[str, Any] = {"patchA": labels[start].get_bbox_patch(), "patchB": labels[end].get_bbox_patch()}
        axes.annotate("", places[end], places[start], arrowprops={"arrowstyle": "-|>", "color": "0.3", **ends})
    axes.set_axis_off()


def graph_picture(
    photo: Source, graph: Graph, words: Sequence[str] = (), weights: Sequence[Sequence[float]] = ()
) -> Figure:
    """The photo with the graph's boxes, the graph, and where attention was for each word, if words are given."""
    layout = [["photo", "graph"], ["attention", "attention"]][: 1 + bool(words)]
    heights = [2.8, 1.1 + 0.22 * len(graph.nodes)][: len(layout)]
    figure, panels = plt.subplot_mosaic(layout, figsize=(7.5, sum(heights)), height_ratios=heights)  # type: ignore[arg-type]
    draw_photo(panels["photo"], photo)
    draw_boxes(panels["photo"], graph.objects.values(), graph.objects)
    draw_graph(panels["graph"], graph)
    if words:
        axes = panels["attention"]
        cells = axes.imshow(list(zip(*weights, strict=True)), cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(words)), words, rotation=45, ha="right")
        axes.set_yticks(range(len(graph.nodes)), graph.nodes)
        figure.colorbar(cells, ax=axes, label="attention")
    attention = f" Below is the attention on each node for each word of “{' '.join(words)}”." if words else ""
    figure.set_label(f"The picture's boxes, beside a graph with these nodes: {', '.join(graph.nodes)}.{attention}")
    return figure


def attention_figure(
    model: Pipeline, photo: Source, images: Tensors, words: list[str], weights: list[list[float]]
) -> Figure:
    """The attention on the photo's automatic graph."""
    [objects] = detections(images)
    return graph_picture(photo, automatic_graph(objects, **model.decoding.graph or {}), words, weights)
