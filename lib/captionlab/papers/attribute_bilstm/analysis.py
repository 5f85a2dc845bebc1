"""What each direction of a trained model writes, over a whole split."""

from collections.abc import Sequence

from captionlab.data.records import Photo
from captionlab.engine.decode import candidates
from captionlab.engine.search import Hypothesis
from captionlab.experiments.features import stored_inputs
from captionlab.inference import Pipeline


def rival_captions(model: Pipeline, photos: Sequence[Photo]) -> list[tuple[Hypothesis, ...]]:
    """For each photo, every direction's caption, before one is chosen."""
    rivals: list[tuple[Hypothesis, ...]] = []
    for images in stored_inputs(model, photos).chunks():
        rivals += zip(*candidates(model.network, images, model.search), strict=True)
    return rivals
