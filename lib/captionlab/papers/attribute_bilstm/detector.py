"""The attribute detector of Zhao and Li (2021): an SSD (Liu et al., ECCV 2016) on seven maps of a ResNet.

Every cell of every map holds a few anchor boxes. A head says, for each anchor, whether it covers an object,
which object, and how to move the anchor onto it.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.errors import check_choice
from captionlab.models.layers.geometry import centre_and_size
from captionlab.vision.encoders import TimmEncoder
from captionlab.vision.extractor import normalise

SIZE = 224
MAPS = {"Conv2_x": 56, "Conv3_x": 28, "Conv4_x": 14, "Conv5_x": 7, "Conv7_x": 4, "Conv8_x": 2, "Conv9_x": 1}
SCALES = [0.2 + (0.9 - 0.2) * k / (len(MAPS) - 1) for k in range(len(MAPS))]  # equation 1
RATIOS = [1, 2, 1 / 2, 3, 1 / 3]
LAYOUTS = {"3/7": [3] * 7, "3,5/6": [3] + [5] * 6, "5/7": [5] * 7}
"""How many of `RATIOS` each map uses. The paper chooses "3,5/6"."""

Target = tuple[Tensor, Tensor]
"""A photo's boxes [objects, 4] and labels [objects]."""


def anchors(layout: str) -> tuple[Tensor, Tensor]:
    """The anchor boxes [anchors, 4], and each one's place in the table of all maps' cells x all five ratios."""
    check_choice("anchor layout", layout, LAYOUTS)
    boxes, used = [], []
    root = torch.tensor(RATIOS).sqrt()
    for side, scale, ratios in zip(MAPS.values(), SCALES, LAYOUTS[layout], strict=True):
        middles = (torch.arange(side) + 0.5) / side
        centres = torch.cartesian_prod(middles, middles).flip(1)  # [cells, x and y], row by row
        sizes = scale * torch.stack([root, 1 / root], 1)  # w = s sqrt(a), h = s / sqrt(a)
        boxes.append(torch.cat(torch.broadcast_tensors(centres[:, None], sizes), 2).flatten(0, 1))
        used.append((torch.arange(len(RATIOS)) < ratios).repeat(side * side))
    places = torch.cat(used).nonzero()[:, 0]
    centres, sizes = torch.cat(boxes)[places].chunk(2, 1)
    return torch.cat([centres - sizes / 2, centres + sizes / 2], 1), places


def match_anchors(boxes: Tensor, anchors: Tensor) -> Tensor:
    """[anchors] The box that each anchor overlaps by at least a half, or -1. Every box also takes its best anchor."""
    from torchvision.ops import box_iou  # torchvision takes seconds to import

    overlap = box_iou(boxes, anchors)  # [boxes, anchors]
    best, match = overlap.max(0)
    match[best < 0.5] = -1
    match[overlap.argmax(1)] = torch.arange(len(boxes), device=boxes.device)
    return match


def to_offsets(boxes: Tensor, anchors: Tensor) -> Tensor:
    """How to move and scale each anchor onto its box, in SSD's units."""
    (centre, size), (anchor_centre, anchor_size) = centre_and_size(boxes), centre_and_size(anchors)
    return torch.cat([10 * (centre - anchor_centre) / anchor_size, 5 * (size / anchor_size).log()], 1)


def from_offsets(offsets: Tensor, anchors: Tensor) -> Tensor:
    anchor_centre, anchor_size = centre_and_size(anchors)
    centre = anchor_centre + offsets[:, :2] / 10 * anchor_size
    size = anchor_size * (offsets[:, 2:] / 5).exp()
    return torch.cat([centre - size / 2, centre + size / 2], 1)


def _block(before: int, after: int, kernel: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, kernel, stride, kernel // 2), nn.GroupNorm(4, after), nn.ReLU())


class Head(nn.Module):
    """All that is trained for one anchor layout. It is narrow, and its last layers serve all seven maps.

    The c + 1 probabilities of an anchor are written as P(object) x P(class | object). So the hard negatives
    are found from one number an anchor, and the c class scores are needed only where there is an object.
    """

    anchors: Tensor
    places: Tensor

    def __init__(self, channels: Sequence[int], classes: int, width: int, layout: str) -> None:
        super().__init__()
        self.necks = nn.ModuleList(nn.Sequential(_block(c, width, 1), _block(width, width, 3)) for c in channels)
        self.extras = nn.ModuleList(_block(width, width, 3, stride=2) for _ in range(3))  # 7 -> 4 -> 2 -> 1
        self.locate = nn.Linear(width, len(RATIOS) * 5)  # an object score and four offsets
        self.classify = nn.Linear(width, len(RATIOS) * classes)
        for name, tensor in zip(("anchors", "places"), anchors(layout), strict=True):
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, stages: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        maps = [neck(stage) for neck, stage in zip(self.necks, stages, strict=True)]
        for extra in self.extras:
            maps.append(extra(maps[-1]))
        cells = torch.cat([one.flatten(2).mT for one in maps], 1)  # [photos, 4186, width]
        located = self.locate(cells).view(len(cells), -1, 5)[:, self.places].float()  # [photos, anchors, 5]
        return cells, located[..., 0], located[..., 1:]

    def class_scores(self, cells: Tensor, chosen: Tensor) -> Tensor:
        """[chosen, classes] for some anchors of one photo."""
        cell, ratio = self.places[chosen] // len(RATIOS), self.places[chosen] % len(RATIOS)
        needed, row = cell.unique(return_inverse=True)
        return self.classify(cells[needed]).unflatten(1, (len(RATIOS), -1))[row, ratio].float()

    def loss(self, stages: Sequence[Tensor], targets: Sequence[Target]) -> Tensor:
        """Smooth L1 plus cross-entropy, with three hard negatives for each matched anchor."""
        losses, matched = [], 0
        for cells, objectness, offsets, (boxes, labels) in zip(*self(stages), targets, strict=True):
            match = match_anchors(boxes, self.anchors)
            positive = (match >= 0).nonzero()[:, 0]
            true_offsets = to_offsets(boxes[match[positive]], self.anchors[positive])
            negatives = objectness[match < 0]
            losses += [
                F.smooth_l1_loss(offsets[positive], true_offsets, reduction="sum"),
                F.cross_entropy(self.class_scores(cells, positive), labels[match[positive]], reduction="sum"),
                F.softplus(-objectness[positive]).sum(),
                F.softplus(negatives.topk(min(3 * len(positive), len(negatives))).values).sum(),
            ]
            matched += len(positive)
        return torch.stack(losses).sum() / matched

    def probabilities(self, cells: Tensor, objectness: Tensor) -> Tensor:
        """[anchors, classes] M_att for one photo: each anchor's class probabilities, background left out."""
        scores = self.classify(cells).view(len(cells) * len(RATIOS), -1).index_select(0, self.places)
        return scores.log_softmax(1).add_(F.logsigmoid(objectness)[:, None].to(scores.dtype)).exp_()

    def detect(self, stages: Sequence[Tensor], keep: int = 100) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Each photo's boxes, labels and scores after non-maximum suppression, the most confident first."""
        from torchvision.ops import batched_nms

        detected = []
        for cells, objectness, offsets in zip(*self(stages), strict=True):
            likely = objectness.topk(10 * keep).indices
            p = self.class_scores(cells, likely).softmax(1) * objectness[likely, None].sigmoid()
            scores, pair = p.flatten().topk(10 * keep)
            anchor, labels = likely[pair // p.shape[1]], pair % p.shape[1]
            boxes = from_offsets(offsets[anchor], self.anchors[anchor]).clamp(0, 1)
            kept = batched_nms(boxes, scores, labels, 0.45)[:keep]
            detected.append((boxes[kept], labels[kept], scores[kept]))
        return detected


class Ssd(nn.Module):
    """One head for each of `layouts`, side by side on one pass of the backbone.

    A pretrained `backbone` is frozen. Without one, a small network with the same four strides is trained.
    """

    def __init__(self, backbone: TimmEncoder | None, classes: int, width: int, layouts: Sequence[str]) -> None:
        super().__init__()
        self.backbone = backbone
        if backbone:
            channels = [stage["num_chs"] for stage in backbone.network.feature_info[1:]]
        else:
            channels = [width, 2 * width, 2 * width, 2 * width]
            later = (_block(before, after, 3, stride=2) for before, after in pairwise(channels))
            self.own = nn.ModuleList([_block(3, width, 5, stride=4), *later])
        self.heads = nn.ModuleDict({layout: Head(channels, classes, width, layout) for layout in layouts})
        self.to(memory_format=torch.channels_last)

    def head(self, layout: str) -> Head:
        head = self.heads[layout]
        assert isinstance(head, Head)
        return head

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """The maps at strides 4, 8, 16 and 32."""
        if self.backbone:
            network = self.backbone.network
            x = normalise(pixels, network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
            return network.forward_intermediates(x, indices=[1, 2, 3, 4], intermediates_only=True)
        stages = [pixels / 127.5 - 1]
        for stage in self.own:
            stages.append(stage(stages[-1]))
        return stages[1:]

    def loss(self, batch: tuple[Tensor, Sequence[Target]]) -> Tensor:
        stages = self(batch[0])
        return torch.stack([self.head(layout).loss(stages, batch[1]) for layout in self.heads]).mean()
