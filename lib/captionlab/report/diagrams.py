"""Box-and-arrow diagrams of a model."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

_WIDTH, _HEIGHT = 0.76, 0.6


def diagram(
    boxes: Mapping[str, tuple[float, float, str]], paths: Sequence[str], trained: Collection[str] = ()
) -> Figure:
    """`boxes` gives each box's column, row and text. A path is box names with spaces between, joined by arrows.

    Boxes in `trained` are blue; inputs, outputs and frozen parts are grey.
    """
    columns, rows = max(x for x, _, _ in boxes.values()) + 1, max(y for _, y, _ in boxes.values()) + 1
    figure, axes = plt.subplots(figsize=(1.85 * columns, 1.05 * rows))
    patches = {}
    for name, (x, y, text) in boxes.items():
        corner, fill = (x - _WIDTH / 2, y - _HEIGHT / 2), "#cfe5f5" if name in trained else "#eeeeee"
        patches[name] = FancyBboxPatch(corner, _WIDTH, _HEIGHT, boxstyle="round,pad=0.02", fc=fill, ec="0.4")
        axes.add_patch(patches[name])
        axes.text(x, y, text, ha="center", va="center", fontsize=9)
    for start, end in (pair for path in paths for pair in pairwise(path.split())):
        ends: dict[str, Any] = {"patchA": patches[start], "patchB": patches[end]}
        axes.add_patch(
            FancyArrowPatch(boxes[start][:2], boxes[end][:2], **ends, arrowstyle="-|>", mutation_scale=12, color="0.25")
        )
    axes.set(xlim=(-0.45, columns - 0.55), ylim=(rows - 0.6, -0.4))
    axes.set_axis_off()
    return figure
