"""Frozen object detectors.

Each gives `boxes` [slots, 4] (left, top, right, bottom, as fractions of the photo), `labels` [slots] and
`scores` [slots], the most confident first. An empty slot scores 0. Each model applies its paper's threshold.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from captionlab.vision.extractor import Extractor, freeze, from_transformers, normalise


@dataclass(frozen=True)
class Detector(Extractor):
    @abstractmethod
    def label(self, index: int) -> str:
        """The name of a class."""

    @abstractmethod
    def detect(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Boxes, labels and scores, in any order."""

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        boxes, labels, scores = self.detect(pixels)
        scores, order = scores.sort(descending=True, stable=True)
        boxes = boxes.take_along_dim(order[..., None], 1).clamp(0, 1)
        return {"boxes": boxes, "labels": labels.gather(1, order), "scores": scores}


@dataclass(frozen=True)
class Detr(Detector):
    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        network, processor = from_transformers(self, "AutoModelForObjectDetection")
        freeze(network).class_labels_classifier.float()
        network.bbox_predictor.float()  # bfloat16 would round a box to 1/256 of the photo
        return network, processor

    def label(self, index: int) -> str:
        return self.loaded[0].config.id2label[index]

    def detect(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        network, processor = self.loaded
        queries = network.model(normalise(pixels, processor.image_mean, processor.image_std))[0].float()
        scores, labels = network.class_labels_classifier(queries).softmax(-1)[..., :-1].max(-1)
        centre, extent = network.bbox_predictor(queries).sigmoid().chunk(2, -1)
        return torch.cat([centre - extent / 2, centre + extent / 2], -1), labels, scores


@dataclass(frozen=True)
class Blobs(Detector):
    """Finds the drawn scenes' shapes as connected patches of colour."""

    slots: int

    def label(self, index: int) -> str:
        from captionlab.vision.blobs import LABELS

        return LABELS[index]

    def detect(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        from captionlab.vision.blobs import find_blobs

        rows = torch.zeros(len(pixels), self.slots, 6)
        for row, picture in zip(rows, pixels.permute(0, 2, 3, 1).cpu().numpy(), strict=True):
            found = torch.column_stack([torch.as_tensor(part).float() for part in find_blobs(picture)])
            row[: len(found)] = found[: self.slots]
        return rows[..., :4], rows[..., 4], rows[..., 5]


DETECTORS: dict[str, Detector] = {
    "blobs": Blobs("connected patches of colour", "", 128, slots=6),
    "detr": Detr("DETR", "facebook/detr-resnet-50", 320),
}
