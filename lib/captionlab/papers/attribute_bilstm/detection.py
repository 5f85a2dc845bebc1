"""Detection as the trainer sees it, and its score."""

from collections.abc import Iterator, Sequence
from itertools import batched

import torch
from PIL import Image
from torch import Tensor

from captionlab import hardware
from captionlab.data.images import load_image
from captionlab.data.records import Dataset, Photo
from captionlab.papers.attribute_bilstm.boxes import labelled_boxes
from captionlab.papers.attribute_bilstm.detector import SIZE, Ssd, Target
from captionlab.papers.attribute_bilstm.precision import mean_average_precision
from captionlab.progress import progress
from captionlab.vision.extractor import BATCH, stack_pixels

_VALIDATED = 200
"""Photos whose loss is measured after each epoch. Each costs a pass of the backbone."""


class Detection:
    def __init__(self, data: Dataset, labels: Sequence[str]) -> None:
        self.numbers = {label: number for number, label in enumerate(labels)}
        self.train = [photo for photo in data.train if len(self._target(photo)[0])]
        self.val = [photo for photo in data.val[:_VALIDATED] if len(self._target(photo)[0])]
        self.size = len(self.train)

    def read(self, examples: list[int]) -> list[Image.Image]:
        return _pictures([self.train[example] for example in examples])

    def batches(self, examples: list[int], loaded: list[Image.Image]) -> Iterator[tuple[Tensor, list[Target]]]:
        yield self._batch([self.train[example] for example in examples], loaded)

    def validate(self, model: Ssd) -> dict[str, float]:
        losses = [model.loss(self._batch(some, _pictures(some))) for some in batched(self.val, BATCH, strict=False)]
        return {"negative validation loss": -float(torch.stack(losses).mean())}

    @torch.no_grad()
    def precision(self, model: Ssd, photos: Sequence[Photo]) -> dict[str, dict[str, float]]:
        """Each layout's mAP on these photos."""
        by_layout: dict[str, list[list]] = {layout: [] for layout in model.heads}
        for some in progress(list(batched(photos, BATCH, strict=False)), desc="SSD detections"):
            with hardware.minding_memory(), hardware.mixed_precision():
                stages = model(stack_pixels(_pictures(some)))
                for layout, detected in by_layout.items():
                    detected += [[column.tolist() for column in one] for one in model.head(layout).detect(stages)]
        truth = [[column.tolist() for column in self._target(photo)] for photo in photos]
        return {layout: mean_average_precision(detected, truth) for layout, detected in by_layout.items()}

    def _target(self, photo: Photo) -> Target:
        known = {box: self.numbers[label] for box, label in labelled_boxes(photo).items() if label in self.numbers}
        return torch.tensor(list(known)).view(-1, 4), torch.tensor(list(known.values()), dtype=torch.long)

    def _batch(self, photos: Sequence[Photo], pictures: list[Image.Image]) -> tuple[Tensor, list[Target]]:
        pixels = stack_pixels(pictures)
        targets = [(boxes.to(pixels.device), labels.to(pixels.device)) for boxes, labels in map(self._target, photos)]
        return pixels, targets


def _pictures(photos: Sequence[Photo]) -> list[Image.Image]:
    return [load_image(photo.path, SIZE) for photo in photos]
