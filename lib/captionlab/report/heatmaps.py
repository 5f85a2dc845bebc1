"""Tiny matrices as pictures, for a notebook's worked examples."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from captionlab.report.lettering import text_width

_PAGE, _CELL, _POINTS = 8.0, 0.55, 9  # inches, inches, and the size of text


def heatmaps(
    matrices: Mapping[str, Any], rows: Sequence[Any], columns: Sequence[Any], ylabel: str, xlabel: str
) -> Figure:
    """Matrices of one shape side by side, each under its title, on one scale: blue above zero and red below.

    Each cell holds its number if there is room. Otherwise a colour bar gives the scale.
    """
    values = np.stack([torch.as_tensor(matrix).detach().float().numpy() for matrix in matrices.values()])
    row_names, column_names = list(map(str, rows)), list(map(str, columns))
    margin = 0.6 + max(text_width(name, _POINTS) for name in row_names)
    cell = min(_CELL, ((_PAGE - margin) / len(values) - 0.15) / len(columns))
    panel = max(cell * len(columns), *(text_width(title, 10) for title in matrices)) + 0.15
    longest = max(text_width(name, _POINTS) for name in column_names)
    slanted, numbered = longest > cell - 0.05, cell >= 0.4
    size = margin + panel * len(values), 1.1 + 0.3 * len(rows) + 0.6 * longest * slanted
    figure, [panels] = plt.subplots(1, len(values), figsize=size, sharey=True, squeeze=False)

    limit = np.abs(values).max() or 1
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    for axes, title, matrix in zip(panels, matrices, values, strict=True):
        image = draw_matrix(axes, matrix, limit, numbered)
        axes.set_title(title, fontsize=10)
        axes.set_xticks(range(len(columns)), column_names, fontsize=_POINTS, **slant)
        axes.set_xlabel(xlabel)
    panels[0].set_yticks(range(len(rows)), row_names, fontsize=_POINTS)
    panels[0].set_ylabel(ylabel)
    if not numbered:
        figure.colorbar(image, ax=panels).ax.set_ylim(min(values.min(), 0), limit)
    figure.set_label(f"Matrices with a row for each {ylabel} and a column for each {xlabel}: {'; '.join(matrices)}.")
    return figure


def draw_matrix(axes: Axes, matrix: np.ndarray, limit: float, numbered: bool = True) -> AxesImage:
    """`limit` is the size of the darkest colour."""
    for row, column in np.ndindex(matrix.shape) if numbered else ():
        value = round(float(matrix[row, column]), 2 if limit < 10 else 1)
        shade = "white" if abs(value) > 0.6 * limit else "0.1" if value else "0.55"
        axes.text(column, row, f"{value:zg}", ha="center", va="center", fontsize=_POINTS, color=shade)
    return axes.imshow(matrix, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
