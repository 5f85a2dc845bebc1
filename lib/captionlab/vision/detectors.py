"""Frozen object detectors.

Each gives `boxes` [slots, 4] (left, top, right, bottom, as fractions of the photo), `labels` [slots] and
`scores` [slots], the most confident first. An empty slot scores 0. Each model applies its paper's threshold.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pickle import UnpicklingError
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from captionlab import hardware
from captionlab.data.images import Source, load_image
from captionlab.errors import CaptionlabError
from captionlab.vision.extractor import Extractor, freeze, from_transformers, normalise
from captionlab.vision.weights_file import Network, WeightsFileExtractor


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


@dataclass(frozen=True)
class UnsquashedDetector(Detector, WeightsFileExtractor):
    """Takes a photo in its own proportions and scales it as its library does, so photos go through one at a time."""

    slots: int
    threshold: float  # the lowest score that is kept

    @abstractmethod
    def find(self, pixels: Tensor) -> Tensor:
        """From [height, width, 3] bytes to a row for each object: its box, label and score."""

    def load(self, photo: Source) -> Image.Image:
        picture = load_image(photo)
        picture.thumbnail((2 * self.size, 2 * self.size))  # bounds the memory; COCO's and Flickr's photos are smaller
        return picture

    def __call__(self, photos: Sequence[Source]) -> dict[str, np.ndarray]:
        outputs = [Extractor.__call__(self, [photo]) for photo in photos]
        return {name: np.concatenate([output[name] for output in outputs]) for name in outputs[0]}

    def detect(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows = torch.zeros(len(pixels), self.slots, 6)
        for row, found in zip(rows, map(self.find, pixels.permute(0, 2, 3, 1)), strict=True):
            left, top, right, bottom = found[:, :4].clamp(0, 1).T
            found = found[(left < right) & (top < bottom)]  # a box may lie wholly in the padding around the photo
            row[: len(found)] = found[found[:, 5].argsort(descending=True, stable=True)[: self.slots]]
        return rows[..., :4], rows[..., 4], rows[..., 5]


def _coco_names() -> list[str]:
    """By COCO's category numbers, of which 0 is the background and ten are unused."""
    from torchvision.models.detection import FasterRCNN_ResNet50_FPN_V2_Weights

    return FasterRCNN_ResNet50_FPN_V2_Weights.COCO_V1.meta["categories"]


@dataclass(frozen=True)
class FasterRcnn(UnsquashedDetector):
    """torchvision's Faster R-CNN, in float32. `size` is the photo's shorter side."""

    origin: ClassVar[str] = "https://download.pytorch.org/models"

    @cached_property
    def network(self) -> Any:
        from torchvision.models.detection import fasterrcnn_resnet50_fpn_v2

        file = self.ensure()
        with torch.random.fork_rng(devices=[]):
            network = fasterrcnn_resnet50_fpn_v2(
                min_size=self.size,
                max_size=self.size * 5 // 3,
                box_score_thresh=self.threshold,
                box_detections_per_img=self.slots,
            )
        try:
            network.load_state_dict(torch.load(file, "cpu", weights_only=True))
        except (EOFError, OSError, RuntimeError, UnpicklingError) as error:
            raise CaptionlabError(
                f"{file} does not hold the weights of {self.title}. Delete it to download it anew."
            ) from error
        return network.eval().to(hardware.device())

    def label(self, index: int) -> str:
        return _coco_names()[index]

    def find(self, pixels: Tensor) -> Tensor:
        height, width, _ = pixels.shape
        [found] = self.network([pixels.permute(2, 0, 1) / 255])  # it normalises the colours itself
        boxes = found["boxes"] / found["boxes"].new_tensor([width, height, width, height])
        return torch.column_stack([boxes, found["labels"], found["scores"]])


@dataclass(frozen=True)
class _Yolo(UnsquashedDetector):
    """`size` is the photo's longer side. The labels count COCO's 80 classes from 0."""

    @property
    @abstractmethod
    def network(self) -> Network: ...

    def label(self, index: int) -> str:
        return [name for name in _coco_names()[1:] if name != "N/A"][index]

    def find(self, pixels: Tensor) -> Tensor:
        return torch.from_numpy(self.network(pixels.cpu().numpy()))


@dataclass(frozen=True)
class Yolov4(_Yolo):
    upsampling: str  # "nearest" is what the weights were trained with; the yolov4 package has "bilinear"
    origin: ClassVar[str] = "https://github.com/AlexeyAB/darknet/releases/download/darknet_yolo_v3_optimal"
    extra: ClassVar[str] = "tensorflow"

    @cached_property
    def network(self) -> Network:
        return self.in_child("yolov4", self.size, self.threshold, self.upsampling)


@dataclass(frozen=True)
class Ultralytics(_Yolo):
    origin: ClassVar[str] = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
    extra: ClassVar[str] = "ultralytics"

    @cached_property
    def network(self) -> Network:
        return self.in_child("yolo", self.size, self.threshold, self.slots, str(hardware.device()))


DETECTORS: dict[str, Detector] = {
    "blobs": Blobs("connected patches of colour", "", 128, slots=6),
    "detr": Detr("DETR", "facebook/detr-resnet-50", 320),
    "faster_rcnn": FasterRcnn(
        "Faster R-CNN",
        "fasterrcnn_resnet50_fpn_v2_coco-dd69338a.pth",
        800,
        sha256="dd69338a24b8d7381807e247652bdc356325bcbaf1cd3e092e00e0a1a58706bf",
        slots=100,
        threshold=0.05,
    ),
    "yolov4": Yolov4(
        "YOLOv4",
        "yolov4.weights",
        512,
        sha256="e8a4f6c62188738d86dc6898d82724ec0964d0eb9d2ae0f0a9d53d65d108d562",
        slots=292,  # as many as Al-Malla et al. keep
        threshold=0.25,
        upsampling="nearest",
    ),
    "yolo": Ultralytics(
        "YOLO26-medium",
        "yolo26m.pt",
        640,
        sha256="401cea9ab23ad19246ff7744859816bc599f350e93c9dd30367b6f0a0745d0b7",
        slots=100,
        threshold=0.05,
    ),
}
