"""Look inside a trained model, over a whole split."""

from collections.abc import Iterator, Sequence

import numpy as np

from captionlab.data.records import Photo
from captionlab.engine.decode import Hypothesis, attention_behind, candidates, decode
from captionlab.engine.task import chunks
from captionlab.experiments.pipeline import Pipeline
from captionlab.experiments.runs import paths
from captionlab.models.captioner import Tensors
from captionlab.vision.inputs import Inputs


def _images(model: Pipeline, photos: Sequence[Photo]) -> Iterator[Tensors]:
    return chunks(Inputs(paths(photos), model.sources))


def attention_weights(model: Pipeline, photos: Sequence[Photo]) -> np.ndarray:
    """[words, rows] The attention behind every word of every photo's caption."""
    weights = []
    for images in _images(model, photos):
        weights += attention_behind(model.network, images, decode(model.network, images, model.decoding))
    return np.concatenate(weights)


def rival_captions(model: Pipeline, photos: Sequence[Photo]) -> list[tuple[Hypothesis, ...]]:
    """For each photo, every direction's caption, before one is chosen."""
    found = (candidates(model.network, images, model.decoding) for images in _images(model, photos))
    return [rivals for directions in found for rivals in zip(*directions, strict=True)]
