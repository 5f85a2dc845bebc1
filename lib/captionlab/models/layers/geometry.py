"""Attention between boxes that their relative geometry scales (Hu et al., CVPR 2018; Wan et al., 2021).

The equations' numbers are those of Wan et al., whose model is in `papers/geometric/`. Our own model uses it too.
"""

import torch
from torch import Tensor, nn

from captionlab.models.layers.attention import padding_bias
from captionlab.models.layers.transformer import EncoderLayer


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """(x, y) and (w, h), from (left, top, right, bottom)."""
    centre = (boxes[..., :2] + boxes[..., 2:]) / 2
    size = (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-4)
    return centre, size


def relative_geometry(boxes: Tensor, signed: bool = False) -> Tensor:
    """lambda_ij, equation 4. Its absolute values make left and right alike; `signed` is our extension."""
    centre, size = centre_and_size(boxes)  # [images, boxes, 2]
    offset = (centre[:, :, None] - centre[:, None]) / size[:, :, None]  # (x_i - x_j) / w_i, (y_i - y_j) / h_i
    distance = offset.sign() * offset.abs().log1p() if signed else offset.abs().clamp(min=1e-3).log()
    scale = (size[:, :, None] / size[:, None]).log()  # ln(w_i / w_j), ln(h_i / h_j)
    return torch.cat([distance, scale], -1)  # [images, i, j, 4]


class GeometricLayer(nn.Module):
    """An encoder layer whose attention is G_ij exp(A_ij), normalised over j. With `geometry="none"`, G is 1."""

    def __init__(self, width: int, heads: int, inner: int, dropout: float, geometry: str) -> None:
        super().__init__()
        self.geometry = geometry
        self.block = EncoderLayer(width, heads, inner, dropout)  # its attention scores are A, equations 1 to 3
        if geometry != "none":
            self.w_g = nn.Linear(64, heads)

    def weights(self, boxes: Tensor) -> Tensor:
        """G, equation 5."""
        if self.geometry == "none":
            return boxes.new_ones(len(boxes), 1, boxes.shape[1], boxes.shape[1])
        frequencies = 100 / 1000 ** (torch.arange(8, device=boxes.device) / 8)
        angles = (relative_geometry(boxes, self.geometry == "signed")[..., None] * frequencies).flatten(3)
        embedding = torch.cat([angles.sin(), angles.cos()], -1)  # [images, i, j, 64]
        return self.w_g(embedding).relu().permute(0, 3, 1, 2)  # [images, heads, i, j]

    def forward(self, x: Tensor, boxes: Tensor, mask: Tensor) -> Tensor:
        log_g = self.weights(boxes).clamp(min=1e-6).log()  # softmax(A + ln G) is G exp(A), normalised
        return self.block(x, log_g + padding_bias(mask)[:, None, None])  # equations 6 and 7
