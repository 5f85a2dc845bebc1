import math

import pytest
import torch
from torchvision.ops import nms

from captionlab.models.layers.geometry import GeometricLayer, relative_geometry
from captionlab.models.layers.regions import best_objects


def random_boxes(*shape):
    corner = torch.rand(*shape, 2) / 2
    return torch.cat([corner, corner + 0.1 + torch.rand(*shape, 2) / 3], -1)


def from_the_equations(layer, x, boxes):
    """One image, one pair of objects and one head at a time."""
    block, heads = layer.block, layer.block.attention.heads
    normal = block.residual.norm(x)
    q, k, v = (
        part(normal).view(len(x), heads, -1)
        for part in (block.attention.query, block.attention.key, block.attention.value)
    )
    geometry = [
        ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
        for left, top, right, bottom in boxes.tolist()
    ]
    mixed = torch.zeros_like(v)
    for i, (xi, yi, wi, hi) in enumerate(geometry):
        for head in range(heads):
            omega = []
            for j, (xj, yj, wj, hj) in enumerate(geometry):
                lam = map(math.log, [max(abs(xi - xj) / wi, 1e-3), max(abs(yi - yj) / hi, 1e-3), wi / wj, hi / hj])
                angles = torch.tensor([100 * value / 1000 ** (n / 8) for value in lam for n in range(8)])
                g = layer.w_g(torch.cat([angles.sin(), angles.cos()]))[head].clamp(min=1e-6)
                omega.append(g * torch.exp(q[i, head] @ k[j, head] / math.sqrt(q.shape[2])))
            mixed[i, head] = sum(weight * v[j, head] for j, weight in enumerate(omega)) / sum(omega)
    return block.feed_forward(x + block.attention.out(mixed.flatten(1)))


@torch.no_grad()
def test_geometric_attention_is_equations_4_to_7_and_ignores_padding():
    layer, x, boxes = GeometricLayer(8, 2, 12, 0.0, "unsigned"), torch.randn(2, 4, 8), random_boxes(2, 4)
    mask = torch.arange(4) < torch.tensor([[4], [2]])
    for fast, own, rows, where in zip(layer(x, boxes, mask), mask, x, boxes, strict=True):
        torch.testing.assert_close(fast[own], from_the_equations(layer, rows[own], where[own]), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("geometry", ["unsigned", "signed"])
def test_shifting_and_scaling_all_boxes_changes_nothing(geometry):
    layer, x, boxes = GeometricLayer(8, 2, 12, 0.0, geometry), torch.randn(2, 4, 8), random_boxes(2, 4)
    mask = torch.ones(2, 4, dtype=torch.bool)
    moved = boxes * torch.tensor([3, 0.5] * 2) + torch.tensor([0.2, -0.1] * 2)
    torch.testing.assert_close(layer(x, moved, mask), layer(x, boxes, mask), atol=5e-3, rtol=0)
    assert not torch.allclose(layer(x, random_boxes(2, 4), mask), layer(x, boxes, mask), atol=0.05)


def test_only_the_signed_form_tells_left_from_right():
    boxes = random_boxes(1, 3)
    mirrored = torch.stack([1 - boxes[..., 2], boxes[..., 1], 1 - boxes[..., 0], boxes[..., 3]], -1)
    torch.testing.assert_close(relative_geometry(mirrored), relative_geometry(boxes), atol=1e-3, rtol=0)
    flipped = relative_geometry(boxes, signed=True) * torch.tensor([-1, 1, 1, 1])
    torch.testing.assert_close(relative_geometry(mirrored, signed=True), flipped)


def test_objects_are_filtered_as_torchvision_would():
    boxes = random_boxes(20, 3).repeat(1, 3, 1) + torch.rand(20, 9, 4) / 25  # near copies, so that some are dropped
    scores = torch.rand(20, 9) / 2
    for kept, mask, own, confidence in zip(*best_objects(boxes, scores, 4), boxes, scores, strict=True):
        expected = [index for index in nms(own, confidence, 0.7).tolist() if confidence[index] >= 0.2][:4]
        torch.testing.assert_close(kept[mask], own[expected])


def test_an_image_without_detections_is_one_whole_object():
    boxes, mask = best_objects(random_boxes(1, 3), torch.full((1, 3), 0.1), 2)
    assert boxes[mask].tolist() == [[0, 0, 1, 1]]
