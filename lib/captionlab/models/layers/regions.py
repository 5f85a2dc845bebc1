"""A photo's regions: which boxes to keep, and features for any box, pooled from an encoder's grid."""

import math

import torch
from torch import Tensor


def best_objects(boxes: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Up to `count` boxes an image [images, count, 4], and a mask [images, count] that is False for padding.

    This is non-maximum suppression. Boxes under a confidence of 0.2 are dropped, and so are those that overlap a
    better one by more than 0.7. An image with no detection gets one box over the whole of it.
    """
    remaining = scores * (scores >= 0.2)
    areas = (boxes[..., 2:] - boxes[..., :2]).prod(-1)
    whole_image = boxes.new_tensor([0, 0, 1, 1])
    kept, mask = [], []
    for _ in range(count):
        score, index = remaining.max(1, keepdim=True)
        box = boxes.take_along_dim(index[..., None], 1)  # [images, 1, 4]
        overlap = box[..., 2:].minimum(boxes[..., 2:]) - box[..., :2].maximum(boxes[..., :2])
        intersection = overlap.clamp(min=0).prod(-1)
        union = areas + areas.gather(1, index) - intersection
        remaining = (remaining * (intersection <= 0.7 * union)).scatter(1, index, 0)
        kept.append(box.where(score[..., None] > 0, whole_image))
        mask.append(score > 0)
    mask[0] = torch.ones_like(mask[0])
    return torch.cat(kept, 1), torch.cat(mask, 1)


def pool_regions(grid: Tensor, boxes: Tensor) -> Tensor:
    """[images, boxes, channels] The mean of the cells under each box, weighted by how much of each it covers."""
    side = math.isqrt(grid.shape[1])
    edges = torch.linspace(0, 1, side + 1, device=grid.device)
    low = boxes[..., :2, None].float().clamp(0, 1 - 1e-3)  # [images, boxes, x or y, 1]
    high = boxes[..., 2:, None].float().maximum(low + 1e-3)  # so that a point still takes its cell
    across, down = (high.minimum(edges[1:]) - low.maximum(edges[:-1])).clamp(min=0).unbind(2)
    cover = (down[..., :, None] * across[..., None, :]).flatten(2)  # [images, boxes, cells]
    return (cover / cover.sum(2, keepdim=True)).to(grid.dtype) @ grid
