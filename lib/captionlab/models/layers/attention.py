"""Bahdanau's additive attention over an image's rows."""

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Groups


class AdditiveAttention(nn.Module):
    """e_i = v . tanh(W1 a_i + W2 h),  alpha = softmax(e),  z = sum_i alpha_i a_i."""

    def __init__(self, row_width: int, query_width: int, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(row_width, width)  # W1
        self.query = nn.Linear(query_width, width)  # W2
        self.v = nn.Linear(width, 1, bias=False)

    def remember(self, rows: Tensor, mask: Tensor | None = None) -> Tensors:
        """W1 a_i is the same for every word, so it is computed once an image."""
        return attention_memory(rows, self.key(rows), mask)

    def energy(self, keys: Tensor, h: Tensor) -> Tensor:
        """e, from the keys W1 a_i [captions, rows, width] and the state h [captions, query_width]."""
        return self.v(torch.tanh(keys + self.query(h)[:, None]))[..., 0]  # [captions, rows]

    def scores(self, h: Tensor, memory: Tensors, captions: Groups) -> Tensor:
        """e for each caption and each row of its image. A row of padding gets minus infinity."""
        e = self.energy(captions.of_owner(memory["keys"]), h).float()
        return e + captions.of_owner(memory["padding"]) if "padding" in memory else e

    def forward(self, h: Tensor, memory: Tensors, captions: Groups) -> tuple[Tensor, Tensor]:
        alpha = self.scores(h, memory, captions).softmax(1)  # [captions, rows]
        z = weighted_rows(alpha, memory["rows"], captions)  # [captions, row_width]
        return z, alpha


def attention_memory(rows: Tensor, keys: Tensor, mask: Tensor | None) -> Tensors:
    """What attention needs of an image. `mask` [images, rows] is False where a row is padding."""
    memory = {"rows": rows.to(keys.dtype), "keys": keys}
    return memory if mask is None else {**memory, "padding": padding_bias(mask)}


def weighted_rows(alpha: Tensor, rows: Tensor, captions: Groups) -> Tensor:
    """sum_i alpha_i a_i for each caption, from [captions, rows] and [images, rows, width]."""
    return captions.collect(torch.bmm(captions.spread(alpha.to(rows.dtype)), rows))


def padding_bias(mask: Tensor) -> Tensor:
    """What to add before a softmax: 0 where `mask` is True, and minus infinity where it is False."""
    return torch.where(mask, 0.0, -torch.inf)
