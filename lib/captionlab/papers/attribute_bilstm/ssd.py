"""A trained SSD as an extractor: it gives each photo's attribute vector, V_att."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from captionlab import hardware
from captionlab.errors import check_choice
from captionlab.papers.attribute_bilstm.detector import Ssd
from captionlab.vision.encoders import ENCODERS, TimmEncoder
from captionlab.vision.extractor import TrainedExtractor

POOLINGS = {  # equation 2, whose operator is not in our copy of the paper
    "max": lambda p: p.amax(0),
    "mean": lambda p: p.float().mean(0),
    "noisy_or": lambda p: 1 - (1 - p.float()).prod(0),
}


def frozen_backbone(name: str) -> TimmEncoder | None:
    """The encoder of that name, or None for "none": the SSD then trains a small backbone of its own."""
    usable = {name: encoder for name, encoder in ENCODERS.items() if isinstance(encoder, TimmEncoder)}
    check_choice("SSD backbone", name, [*usable, "none"])
    return usable.get(name)


@dataclass(frozen=True)
class AttributeExtractor(TrainedExtractor):
    outputs = ("attributes",)

    backbone: str
    width: int
    layout: str
    pooling: str
    labels: tuple[str, ...]

    @cached_property
    def network(self) -> Any:
        ssd = Ssd(frozen_backbone(self.backbone), len(self.labels), self.width, [self.layout])
        ssd.load_state_dict(self.tensors)
        return ssd.to(hardware.device()).eval()

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        head, pool = self.network.head(self.layout), POOLINGS[self.pooling]
        with hardware.mixed_precision():
            cells, objectness, _ = head(self.network(pixels))
            v_att = [pool(head.probabilities(*photo)) for photo in zip(cells, objectness, strict=True)]  # equation 2
            return {"attributes": torch.stack(v_att)}
