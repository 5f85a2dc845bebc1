"""Inputs that come with an example or a request, where others are extracted from the photo."""

from collections.abc import Sequence

import numpy as np

from captionlab.data.graphs import graph_array
from captionlab.data.records import Caption, Photo
from captionlab.data.text.tokens import spelled_words
from captionlab.data.text.vocabulary import START, Vocabulary
from captionlab.data.voices import VOICES
from captionlab.errors import CaptionlabError
from captionlab.models.captioner import Tensors
from captionlab.papers.picfcs.grounding import Detections, prominent
from captionlab.papers.picfcs.parsing import caption_graph

PAIR = ("pair_boxes", "pair_names")
DETECTED = ("boxes", "labels", "scores")
_NAME_WORDS = 4


def pair_inputs(photos: Sequence[Photo], wanted: Sequence[str], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """`pair_boxes` [examples, 2, 4] and `pair_names` [examples, 2, words], where a model reads them."""
    if not set(wanted) & set(PAIR):
        return {}
    if not all(photo.pair for photo in photos):
        raise CaptionlabError("This model describes two given boxes. Run it on a Re-position data set.")

    def numbers(name: str) -> list[int]:
        return [*vocabulary.encode(spelled_words(name)), *[START] * _NAME_WORDS][:_NAME_WORDS]

    arrays = {
        "pair_boxes": np.array([[thing.boxes[0] for thing in photo.pair] for photo in photos], np.float32),
        "pair_names": np.array([[numbers(thing.text) for thing in photo.pair] for photo in photos]),
    }
    return {name: array for name, array in arrays.items() if name in wanted}


def caption_controls(captions: Sequence[Caption], wanted: Sequence[str], language: str) -> dict[str, np.ndarray]:
    """The `voice` and the `graph` that would ask for each of these captions, where a model takes them."""
    controls = {}
    if "voice" in wanted:
        controls["voice"] = np.array([VOICES.index(caption.voice) for caption in captions])
    if "graph" in wanted:
        controls["graph"] = graph_array([caption_graph(caption, language) for caption in captions])
    return controls


def detections(images: Tensors) -> list[Detections]:
    return list(map(prominent, *(images[name].cpu().numpy() for name in DETECTED), strict=False))
