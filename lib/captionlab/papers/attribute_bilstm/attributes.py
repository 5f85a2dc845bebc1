"""Train the attribute detector once, and keep it under what decides it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from safetensors.torch import load_file

from captionlab import hardware
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.digests import digest, digests
from captionlab.data.records import Caption, Dataset, Photo, Phrase
from captionlab.data.voices import recaption
from captionlab.engine import train
from captionlab.errors import CaptionlabError
from captionlab.experiments.provenance import training_facts
from captionlab.experiments.settings import Attributes, plain
from captionlab.inference import stored_detections
from captionlab.models import fingerprint
from captionlab.papers.attribute_bilstm.boxes import commonest_labels, labelled_boxes
from captionlab.papers.attribute_bilstm.detection import Detection
from captionlab.papers.attribute_bilstm.detector import LAYOUTS, SIZE, Ssd
from captionlab.papers.attribute_bilstm.ssd import AttributeExtractor, frozen_backbone
from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json, write_tensors
from captionlab.vision.detectors import DETECTORS, Detector


def _examples(photos: Sequence[Photo]) -> list[list[Any]]:
    """All that the SSD is shown of these photos, for a cache key."""
    names = digests([photo.path for photo in photos])
    return [[name, *labelled_boxes(photo).items()] for name, photo in zip(names, photos, strict=True)]


def _with_detected_boxes(data: Dataset, detector: Detector) -> Dataset:
    found = dict(zip((photo.name for photo in data.photos), stored_detections(data.photos, detector), strict=True))

    def captions(photo: Photo) -> list[Caption]:
        return [Caption("", tuple(Phrase(detector.label(label), (box,)) for label, box in found[photo.name]))]

    return recaption(data, data.name, captions)


class TrainedSsd:
    """Every anchor layout is trained, side by side. `how.layout` picks the one that gives attributes."""

    def __init__(self, how: Attributes) -> None:
        self.how, self.data = how, load_dataset(how.data, how.photos)
        if how.detector:
            self.data = _with_detected_boxes(self.data, DETECTORS[how.detector])
        self.labels = commonest_labels(self.data.train, how.classes)
        if not self.labels:
            raise CaptionlabError(f"The SSD learns from labelled or detected boxes, and {how.data} has none.")
        backbone = frozen_backbone(how.backbone)
        examples = _examples(self.data.train + self.data.val)
        decisive = examples, self.labels, backbone and backbone.recipe(), how.width, plain(how.training)
        self.folder: Path = cache_root() / "detectors" / key(decisive, fingerprint(Ssd.__module__), train.VERSION)
        with FileLock(self.folder / "lock"):
            if not (self.folder / "training.json").exists():
                self._train()

    def _untrained(self) -> Ssd:
        backbone = frozen_backbone(self.how.backbone)
        _ = backbone and backbone.network  # loading it draws random numbers, so that comes before the seed
        torch.manual_seed(0)
        return Ssd(backbone, len(self.labels), self.how.width, list(LAYOUTS)).to(hardware.device())

    def _train(self) -> None:
        ssd, checkpoint = self._untrained(), self.folder / "checkpoint.safetensors"
        curve = train.train(ssd, Detection(ssd, self.data, self.labels), self.how.training, 0, checkpoint, "SSD")
        write_tensors(self.folder / "weights.safetensors", {name: one.half() for name, one in ssd.state_dict().items()})
        write_json(self.folder / "training.json", training_facts(ssd, curve))
        checkpoint.unlink()

    def network(self) -> Ssd:
        ssd = self._untrained()
        ssd.load_state_dict(load_file(self.folder / "weights.safetensors"))
        return ssd.eval()

    def summary(self) -> dict[str, Any]:
        """How it was trained, and each layout's mAP on the test photos."""
        file = self.folder / f"{key(_examples(self.data.test))}.json"
        if not file.exists():
            write_json(file, Detection(self.network(), self.data, self.labels).precision(self.data.test))
        return {
            "settings": plain(self.how),
            **read_json(self.folder / "training.json"),
            "precision": read_json(file),
        }

    def extractor(self) -> AttributeExtractor:
        how, file = self.how, self.folder / "weights.safetensors"
        others = tuple(f"heads.{layout}." for layout in LAYOUTS if layout != how.layout)
        tensors = {name: tensor for name, tensor in load_file(file).items() if not name.startswith(others)}
        recipe = how.backbone, how.width, how.layout, how.pooling, tuple(self.labels)
        return AttributeExtractor("SSD attributes", digest(file), SIZE, *recipe, tensors)
