import pytest
import torch
import torch.nn.functional as F
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from torchvision.ops import box_convert, box_iou

from captionlab.papers.attribute_bilstm.detector import MAPS, Ssd, anchors
from captionlab.papers.attribute_bilstm.precision import mean_average_precision
from captionlab.papers.attribute_bilstm.ssd import AttributeExtractor

TARGET = torch.tensor([[0.1, 0.1, 0.4, 0.4], [0.5, 0.3, 0.9, 0.95]]), torch.tensor([2, 0])


def test_the_papers_box_counts():
    assert len(anchors("3,5/6")[0]) == 14_658
    assert len(anchors("5/7")[0]) == 14_658 + 6_272
    assert len(anchors("3/7")[0]) == 12_558


def test_anchors_are_torchvisions_without_its_extra_square():
    generator = DefaultBoxGenerator([[2, 3]] * 7, 0.2, 0.9, clip=False)
    theirs = generator._grid_default_boxes([[side, side] for side in MAPS.values()], [224, 224]).view(-1, 6, 4)
    torch.testing.assert_close(
        box_convert(anchors("5/7")[0], "xyxy", "cxcywh"), theirs[:, [0, 2, 3, 4, 5]].flatten(0, 1)
    )


@torch.no_grad()
def test_the_loss_is_ssds_cross_entropy_over_all_classes_and_the_background():
    ssd = Ssd(None, classes=3, width=8, layouts=["3,5/6"])
    head, stages = ssd.head("3,5/6"), ssd(torch.rand(1, 3, 224, 224) * 255)
    cells, objectness, offsets = (part[0] for part in head(stages))
    p = head.probabilities(cells, objectness)
    overlap, nearest = box_iou(TARGET[0], head.anchors).max(0)
    positive = overlap >= 0.5
    anchor, box = (
        box_convert(boxes, "xyxy", "cxcywh") for boxes in (head.anchors[positive], TARGET[0][nearest[positive]])
    )
    wanted = torch.cat([10 * (box[:, :2] - anchor[:, :2]) / anchor[:, 2:], 5 * (box[:, 2:] / anchor[:, 2:]).log()], 1)
    hardest = (1 - p[~positive].sum(1)).log().neg().topk(3 * len(anchor)).values
    right = p[positive].gather(1, TARGET[1][nearest[positive], None]).log().neg()
    expected = (F.smooth_l1_loss(offsets[positive], wanted, reduction="sum") + right.sum() + hardest.sum()) / len(
        anchor
    )
    torch.testing.assert_close(head.loss(stages, [TARGET]), expected)


def test_it_learns_to_find_two_patches_and_pools_them_to_attributes():
    pixels = torch.zeros(1, 3, 224, 224)
    for (left, top, right, bottom), label in zip((TARGET[0] * 224).long(), TARGET[1], strict=True):
        # Textured, since the finest map cannot tell where it is inside a flat patch.
        pixels[0, label, top:bottom, left:right] = 255 * torch.rand(bottom - top, right - left)
    ssd = Ssd(None, classes=3, width=8, layouts=["3,5/6"])
    optimiser = torch.optim.Adam(ssd.parameters(), 0.02)
    for _ in range(250):
        optimiser.zero_grad()
        ssd.loss((pixels, [TARGET])).backward()
        optimiser.step()
    [found] = ssd.head("3,5/6").detect(ssd(pixels))
    found, truth = ([[part.tolist() for part in parts]] for parts in (found, TARGET))
    assert mean_average_precision(found, truth)["mAP at 0.5"] == pytest.approx(100)

    extractor = AttributeExtractor("", "", 224, ssd.state_dict(), "none", 8, "3,5/6", "max", ("red", "green", "blue"))
    assert (extractor.extract(pixels)["attributes"][0] > 0.5).tolist() == [True, False, True]


def test_mean_average_precision_by_hand():
    box, elsewhere = [0.1, 0.1, 0.5, 0.5], [0.6, 0.6, 0.9, 0.9]
    truth = [[[box, elsewhere], [0, 1]]]
    found = [[[elsewhere, box, box], [0, 0, 5], [0.9, 0.8, 0.7]]]  # label 0 is found second, and label 1 never
    assert mean_average_precision(found, truth)["mAP at 0.5"] == pytest.approx((50 + 0) / 2)
