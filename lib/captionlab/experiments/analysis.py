"""Look inside a trained model, over a whole split."""

from collections.abc import Sequence

import numpy as np

from captionlab.data.records import Photo
from captionlab.engine.decode import Hypothesis, attention_behind, candidates, decode
from captionlab.engine.task import chunks
from captionlab.inference import Pipeline


def attention_weights(model: Pipeline, photos: Sequence[Photo]) -> np.ndarray:
    """[words, rows] The attention behind every word of every photo's caption."""
    weights = []
    for images in chunks(model.stored_inputs(photos)):
        weights += attention_behind(model.network, images, decode(model.network, images, model.how))
    return np.concatenate(weights)


def rival_captions(model: Pipeline, photos: Sequence[Photo]) -> list[tuple[Hypothesis, ...]]:
    """For each photo, every direction's caption, before one is chosen."""
    found = (candidates(model.network, images, model.how) for images in chunks(model.stored_inputs(photos)))
    return [rivals for directions in found for rivals in zip(*directions, strict=True)]
