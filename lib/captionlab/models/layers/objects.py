"""A few objects as a model's rows: found by a detector, or given with the example."""

import torch
from torch import Tensor


def best_objects(boxes: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Up to `count` boxes an image, and which of them are real: [images, count, 4] and [images, count].

    Boxes under a confidence of 0.2 are dropped, and so are those that overlap a better one by more than 0.7.
    An image with no detection gets one box over the whole of it.
    """
    left = scores * (scores >= 0.2)
    areas = (boxes[..., 2:] - boxes[..., :2]).prod(-1)
    kept, real = [], []
    for _ in range(count):
        score, index = left.max(1, keepdim=True)
        box = boxes.take_along_dim(index[..., None], 1)  # [images, 1, 4]
        shared = (box[..., 2:].minimum(boxes[..., 2:]) - box[..., :2].maximum(boxes[..., :2])).clamp(min=0).prod(-1)
        left = (left * (shared <= 0.7 * (areas + areas.gather(1, index) - shared))).scatter(1, index, 0)
        kept.append(box.where(score[..., None] > 0, boxes.new_tensor([0, 0, 1, 1])))
        real.append(score > 0)
    real[0] = torch.ones_like(real[0])
    return torch.cat(kept, 1), torch.cat(real, 1)


def by_role(rows: Tensor) -> Tensor:
    """From [images, 2, n] to [images, 2, 2n]: the subject's numbers in one half, the object's in the other.

    Attention does not see the rows' order, so without this "A left of B" and "B right of A" would both be right.
    """
    return (torch.eye(2, device=rows.device)[..., None] * rows[:, :, None]).flatten(2)
