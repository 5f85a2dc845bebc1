"""The part that trains an SSD before the captioner, and gives it each photo's attribute vector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file

from captionlab import hardware
from captionlab.cache import cached, cached_json
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.datasets.mixing import recaption
from captionlab.data.digests import digest, digests
from captionlab.data.records import Caption, Dataset, Photo, Phrase
from captionlab.engine import train
from captionlab.engine.parts import Fitted, Part
from captionlab.engine.provenance import training_facts
from captionlab.engine.settings import Training
from captionlab.errors import CaptionlabError, check_choice
from captionlab.models import fingerprint
from captionlab.papers.attribute_bilstm.boxes import commonest_labels, labelled_boxes
from captionlab.papers.attribute_bilstm.detection import Detection
from captionlab.papers.attribute_bilstm.detector import LAYOUTS, SIZE, Ssd
from captionlab.papers.attribute_bilstm.ssd import POOLINGS, AttributeExtractor, frozen_backbone
from captionlab.storage import plain, read_json, write_json, write_tensors
from captionlab.vision.detections import stored_detections
from captionlab.vision.detectors import DETECTORS, Detector
from captionlab.vision.extractor import Extractor


@dataclass(frozen=True)
class Attributes(Part):
    data: str  # a data set whose phrases have boxes
    backbone: str  # a frozen timm encoder, or "none" to train a small one
    width: int
    training: Training
    photos: int | None = None  # all of them
    classes: int = 300
    layout: str = "3,5/6"
    pooling: str = "max"
    detector: str | None = None  # for data without boxes: the SSD learns this detector's instead

    def __post_init__(self) -> None:
        check_choice("anchor layout", self.layout, LAYOUTS)
        check_choice("pooling", self.pooling, POOLINGS)

    def sized_for(self, data: Dataset) -> Self:
        return replace(self, data=data.name)

    def datasets(self) -> list[str]:
        return [self.data]

    def fit(self, data: Dataset, extractors: Mapping[str, Extractor]) -> Fitted:
        ssd = TrainedSsd(self)
        return Fitted(options={"attributes": len(ssd.labels)}, extractors={"ssd": ssd.extractor()})


class TrainedSsd:
    """Every anchor layout is trained, side by side. `settings.layout` picks the one that gives attributes."""

    def __init__(self, settings: Attributes) -> None:
        self.settings = settings
        self.data = load_dataset(settings.data, settings.photos)
        if settings.detector:
            self.data = _with_detected_boxes(self.data, DETECTORS[settings.detector])
        self.labels = commonest_labels(self.data.train, settings.classes)
        if not self.labels:
            raise CaptionlabError(f"The SSD learns from labelled or detected boxes, and {settings.data} has none.")
        self.backbone = frozen_backbone(settings.backbone)
        decided_by = {
            "examples": _examples(self.data.train + self.data.val),
            "labels": self.labels,
            "backbone": self.backbone and self.backbone.recipe(),
            "width": settings.width,
            "training": plain(settings.training),
            "code": [fingerprint(Detection.__module__), fingerprint(AttributeExtractor.__module__), train.VERSION],
        }
        self.folder = cached("detectors", decided_by, self._train)

    def _untrained(self) -> Ssd:
        _ = self.backbone and self.backbone.network  # loading it draws random numbers, so that comes before the seed
        torch.manual_seed(0)
        return Ssd(self.backbone, len(self.labels), self.settings.width, list(LAYOUTS)).to(hardware.device())

    def _train(self, folder: Path) -> None:
        ssd, checkpoint = self._untrained(), folder / "checkpoint.safetensors"
        curve = train.train(ssd, Detection(self.data, self.labels), self.settings.training, 0, checkpoint, "the SSD")
        write_tensors(folder / "weights.safetensors", {name: one.half() for name, one in ssd.state_dict().items()})
        write_json(folder / "training.json", training_facts(ssd, curve))
        checkpoint.unlink()

    def network(self) -> Ssd:
        ssd = self._untrained()
        ssd.load_state_dict(load_file(self.folder / "weights.safetensors"))
        return ssd.eval()

    def summary(self) -> dict[str, Any]:
        """How it was trained, and each layout's mAP on the test photos."""
        precision = cached_json(
            "detector_precision",
            [digest(self.folder / "weights.safetensors"), _examples(self.data.test)],
            lambda: Detection(self.data, self.labels).precision(self.network(), self.data.test),
        )
        return {"settings": plain(self.settings), **read_json(self.folder / "training.json"), "precision": precision}

    def extractor(self) -> AttributeExtractor:
        settings, file = self.settings, self.folder / "weights.safetensors"
        other_heads = tuple(f"heads.{layout}." for layout in LAYOUTS if layout != settings.layout)
        return AttributeExtractor(
            title="SSD attributes",
            weights=f"{digest(file)} {self.folder.name}",  # the folder's name follows the SSD's code
            size=SIZE,
            tensors={name: one.clone() for name, one in load_file(file).items() if not name.startswith(other_heads)},
            backbone=settings.backbone,
            width=settings.width,
            layout=settings.layout,
            pooling=settings.pooling,
            labels=tuple(self.labels),
        )


def _examples(photos: Sequence[Photo]) -> list[list[Any]]:
    """All that the SSD is shown of these photos, for a cache key."""
    names = digests([photo.path for photo in photos])
    return [[name, *labelled_boxes(photo).items()] for name, photo in zip(names, photos, strict=True)]


def _with_detected_boxes(data: Dataset, detector: Detector) -> Dataset:
    objects = dict(zip((photo.name for photo in data.photos), stored_detections(data.photos, detector), strict=True))

    def captions(photo: Photo) -> list[Caption]:
        return [Caption("", tuple(Phrase(detector.label(label), (box,)) for label, box in objects[photo.name]))]

    return recaption(data, data.name, captions)
