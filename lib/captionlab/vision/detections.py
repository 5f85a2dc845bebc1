"""A detector's arrays as a short list of objects for each photo."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from captionlab.data.records import Box, Photo
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs

DETECTED = ("boxes", "labels", "scores")

Detections = list[tuple[int, Box]]
"""A photo's objects, each a label and a box, the most prominent first."""


def prominent(boxes: np.ndarray, labels: np.ndarray, scores: np.ndarray, threshold: float = 0.6) -> Detections:
    """One photo's confident detections, by confidence times area."""
    extents = (boxes[:, 2:] - boxes[:, :2]).astype(float)
    kept = np.flatnonzero((scores >= threshold) & (extents > 0).all(1))
    ranked = kept[np.argsort(-scores[kept] * extents[kept].prod(1), kind="stable")]
    return [(int(labels[index]), tuple(boxes[index].tolist())) for index in ranked]


def detections(images: Mapping[str, Any]) -> list[Detections]:
    """From arrays or tensors of boxes, labels and scores, with one row a photo."""
    arrays = [torch.as_tensor(images[name]).float().cpu().numpy() for name in DETECTED]
    return [prominent(*photo) for photo in zip(*arrays, strict=True)]


def stored_detections(photos: Sequence[Photo], detector: Extractor) -> list[Detections]:
    inputs = Inputs([photo.path for photo in photos], dict.fromkeys(DETECTED, detector))
    return [objects for images in inputs.chunks() for objects in detections(images)]
