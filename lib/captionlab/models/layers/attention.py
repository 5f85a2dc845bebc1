"""Bahdanau's additive attention over an image's rows."""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.linear import Linear
from captionlab.models.layers.packing import Groups


class AdditiveAttention(nn.Module):
    """e_i = v . tanh(W1 a_i + W2 h),  alpha = softmax(e),  z = sum_i alpha_i a_i."""

    def __init__(self, row_width: int, query_width: int, width: int) -> None:
        super().__init__()
        self.key = Linear(row_width, width)
        self.query = Linear(query_width, width)
        self.v = nn.Linear(width, 1, bias=False)

    def remember(self, rows: Tensor, real: Tensor | None = None) -> Tensors:
        """Project the keys once an image. `real` [images, rows] is False where a row is padding."""
        keys = 2 * self.key(rows)  # doubled for the identity in `scores`
        memory = {"rows": rows.to(keys.dtype), "keys": keys}
        return memory if real is None else {**memory, "padding": real.float().log()}

    def scores(self, h: Tensor, memory: Tensors, captions: Groups) -> Tensor:
        """[captions, rows] e, plus a constant: tanh(x) = 2 sigmoid(2x) - 1, and sigmoid is much the cheaper."""
        hidden = memory["keys"].index_select(0, captions.owner)  # [captions, rows, width]
        hidden = hidden.add_(self.query(h)[:, None], alpha=2).sigmoid_()
        e = self.v(hidden)[..., 0].float() * 2
        return e + memory["padding"][captions.owner] if "padding" in memory else e

    def forward(self, h: Tensor, memory: Tensors, captions: Groups) -> tuple[Tensor, Tensor]:
        alpha = self.scores(h, memory, captions).softmax(1)
        return weighted_rows(alpha, memory["rows"], captions), alpha


def weighted_rows(alpha: Tensor, rows: Tensor, captions: Groups) -> Tensor:
    """sum_i alpha_i a_i for each caption, from [captions, rows] and [images, rows, width]."""
    return captions.collect(torch.bmm(captions.spread(alpha.to(rows.dtype)), rows))
