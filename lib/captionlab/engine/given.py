"""Inputs that come with an example, where others are extracted from its photo."""

from collections.abc import Sequence

import numpy as np

from captionlab.data.records import Photo
from captionlab.data.text import spelled_words
from captionlab.data.vocabulary import START, Vocabulary
from captionlab.errors import CaptionlabError

GIVEN = ("pair_boxes", "pair_names")
_NAME_WORDS = 4


def given_inputs(photos: Sequence[Photo], wanted: Sequence[str], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """`pair_boxes` [examples, 2, 4] and `pair_names` [examples, 2, words], where a model reads them."""
    if not set(wanted) & set(GIVEN):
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
