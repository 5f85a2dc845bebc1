"""Detection as the trainer sees it, and its score."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from tqdm import tqdm

from captionlab import hardware
from captionlab.data.images import load_image
from captionlab.data.records import Dataset, Photo
from captionlab.engine.prefetch import ReadAhead
from captionlab.papers.attribute_bilstm.boxes import labelled_boxes
from captionlab.papers.attribute_bilstm.detector import SIZE, Ssd, Target
from captionlab.papers.attribute_bilstm.precision import mean_average_precision
from captionlab.vision.extractor import BATCH, stack_pixels

_VALIDATED = 200
"""Photos whose loss is measured after each epoch. Each costs a pass of the backbone."""


class Detection:
    def __init__(self, model: Ssd, data: Dataset, labels: Sequence[str]) -> None:
        self.model, self.data = model, data
        self.numbers = {label: number for number, label in enumerate(labels)}
        self.train = [photo for photo in data.train if len(self._target(photo)[0])]
        self.size = len(self.train)
        self.read = ReadAhead(lambda examples: self._batch([self.train[example] for example in examples]))

    def _target(self, photo: Photo) -> Target:
        known = {box: self.numbers[label] for box, label in labelled_boxes(photo).items() if label in self.numbers}
        return torch.tensor(list(known)).view(-1, 4), torch.tensor(list(known.values()), dtype=torch.long)

    def _batch(self, photos: Sequence[Photo]) -> tuple[Tensor, list[Target]]:
        pixels = stack_pixels([load_image(photo.path, SIZE) for photo in photos])
        return pixels, [
            (boxes.to(pixels.device), labels.to(pixels.device)) for boxes, labels in map(self._target, photos)
        ]

    def batches(self, examples: list[int]) -> Iterator[tuple[Tensor, list[Target]]]:
        yield self.read(examples)

    def validate(self) -> dict[str, float]:
        photos = [photo for photo in self.data.val[:_VALIDATED] if len(self._target(photo)[0])]
        losses = [self.model.loss(self._batch(photos[first : first + BATCH])) for first in range(0, len(photos), BATCH)]
        return {"negative validation loss": -float(torch.stack(losses).mean())}

    @torch.no_grad()
    def precision(self, photos: Sequence[Photo]) -> dict[str, dict[str, float]]:
        """Each layout's mAP on these photos."""
        found: dict[str, list[list]] = {layout: [] for layout in self.model.heads}
        for first in tqdm(range(0, len(photos), BATCH), desc="SSD detections", leave=False):
            with hardware.mixed_precision():
                stages = self.model(self._batch(photos[first : first + BATCH])[0])
                for layout, own in found.items():
                    own += [[part.tolist() for part in one] for one in self.model.head(layout).detect(stages)]
        truth = [[part.tolist() for part in self._target(photo)] for photo in photos]
        return {layout: mean_average_precision(own, truth) for layout, own in found.items()}
