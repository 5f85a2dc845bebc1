"""The two given objects of a Re-position example, as a model's inputs."""

from dataclasses import dataclass

import numpy as np

from captionlab.data.text.tokens import spelled_words
from captionlab.data.text.vocabulary import START
from captionlab.engine.parts import Arrays, Part, Request
from captionlab.errors import CaptionlabError

_NAME_WORDS = 4


@dataclass(frozen=True)
class Pair(Part):
    def for_photos(self, request: Request) -> Arrays:
        """`pair_boxes` [examples, 2, 4], and `pair_names` [examples, 2, words] padded with START."""
        if request.examples is None or not all(example.pair for example in request.examples):
            raise CaptionlabError("This model describes two given boxes. Run it on a Re-position data set.")

        def numbers(name: str) -> list[int]:
            padded = request.vocabulary.encode(spelled_words(name)) + [START] * _NAME_WORDS
            return padded[:_NAME_WORDS]

        pairs = [example.pair for example in request.examples]
        return {
            "pair_boxes": np.array([[thing.boxes[0] for thing in pair] for pair in pairs], np.float32),
            "pair_names": np.array([[numbers(thing.text) for thing in pair] for pair in pairs]),
        }
