"""A model's inputs and captions for a data set's photos, through the feature store."""

from collections.abc import Sequence

import torch

from captionlab.data.graphs import Graph
from captionlab.data.records import Photo
from captionlab.engine.decode import decode
from captionlab.inference import Pipeline
from captionlab.vision.inputs import Inputs


def stored_inputs(model: Pipeline, photos: Sequence[Photo], graphs: Sequence[Graph] | None = None) -> Inputs:
    """What `model.inputs` gives, but extracted once and read a batch at a time."""
    inputs = Inputs([photo.path for photo in photos], model.sources)
    features = {name: inputs.array(name) for part in model.parts for name in part.features}
    inputs.extras = model.from_parts(features, photos) | model.controls(len(photos), graphs)
    return inputs


def caption_split(
    model: Pipeline, photos: Sequence[Photo], seed: int = 0, graphs: Sequence[Graph] | None = None
) -> dict[str, str]:
    """Each photo's caption under its name."""
    generator = torch.Generator().manual_seed(seed)
    chunks = stored_inputs(model, photos, graphs).chunks()
    captions = (caption for images in chunks for caption in decode(model.network, images, model.search, generator))
    return {photo.name: model.text(caption) for photo, caption in zip(photos, captions, strict=True)}
