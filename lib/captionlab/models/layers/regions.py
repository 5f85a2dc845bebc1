"""Features for any box, pooled from an encoder's grid."""

import math

import torch
from torch import Tensor


def pool_regions(grid: Tensor, boxes: Tensor) -> Tensor:
    """[images, boxes, channels] The mean of the cells under each box, weighted by how much of each it covers."""
    side = math.isqrt(grid.shape[1])
    edges = torch.linspace(0, 1, side + 1, device=grid.device)
    low = boxes[..., :2, None].float().clamp(0, 1 - 1e-3)  # [images, boxes, x or y, 1]
    high = boxes[..., 2:, None].float().maximum(low + 1e-3)  # so that a point still takes its cell
    across, down = (high.minimum(edges[1:]) - low.maximum(edges[:-1])).clamp(min=0).unbind(2)
    cover = (down[..., :, None] * across[..., None, :]).flatten(2)  # [images, boxes, cells]
    return (cover / cover.sum(2, keepdim=True)).to(grid.dtype) @ grid
