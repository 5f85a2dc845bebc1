import numpy as np
import torch

from captionlab.report.heatmaps import heatmaps
from captionlab.report.render import Rendered


def test_each_cell_holds_its_number_and_the_panels_share_a_scale():
    matrices = {"a": torch.tensor([[0.126, -1e-9], [-2, 1]], requires_grad=True), "b": np.eye(2)}
    first, second = Rendered(heatmaps(matrices, ["p", "q"], range(2), "node", "channel")).figure.axes
    assert {text.get_position(): text.get_text() for text in first.texts} == {
        (0, 0): "0.13",
        (1, 0): "0",
        (0, 1): "-2",
        (1, 1): "1",
    }
    assert first.images[0].get_clim() == second.images[0].get_clim() == (-2, 2)


def test_cells_too_small_for_numbers_get_a_colour_bar():
    matrix, bar = Rendered(heatmaps({"a": np.eye(2, 30)}, "pq", range(30), "node", "channel")).figure.axes
    assert not matrix.texts
    assert bar.get_ylim() == (0, 1)
