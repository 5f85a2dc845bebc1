"""Where a trained model looks, over a whole split."""

from collections.abc import Sequence

import numpy as np

from captionlab.data.records import Photo
from captionlab.engine.decode import attention_behind, decode
from captionlab.experiments.features import stored_inputs
from captionlab.inference import Pipeline


def attention_weights(model: Pipeline, photos: Sequence[Photo]) -> np.ndarray:
    """[words, rows] The attention behind every word of every photo's caption."""
    weights = []
    for images in stored_inputs(model, photos).chunks():
        weights += attention_behind(model.network, images, decode(model.network, images, model.search))
    return np.concatenate(weights)
