"""The one interface through which a paper adds to a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from torch import Tensor

from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.text.vocabulary import Vocabulary
from captionlab.discovery import find_class
from captionlab.engine.settings import Decoding
from captionlab.errors import CaptionlabError
from captionlab.vision.extractor import Extractor

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Fitted:
    """What a part has learned from the training split. It travels in the model's folder."""

    options: dict[str, Any] = field(default_factory=dict)  # more arguments for the model's constructor
    tensors: dict[str, Tensor] = field(default_factory=dict)  # the same, for those that are tensors
    extractors: dict[str, Extractor] = field(default_factory=dict)  # each under the name of the file of its class


@dataclass(frozen=True)
class Request:
    """Photos that are about to be captioned."""

    features: Arrays  # those in `Part.features`, with one row a photo
    examples: Sequence[Photo] | None  # their records, if they are a data set's
    vocabulary: Vocabulary
    language: str
    decoding: Decoding


@dataclass(frozen=True)
class Part:
    """The part NAME is the subclass in `papers/*/NAME.py`. Its fields are its settings, and it overrides what it needs.

    A run has the parts that it names ("concepts"), its data's preprocessing ("affixes"), and one for each input
    of its model that no extractor gives ("graph"; "pair" for `pair_boxes`).
    """

    features: ClassVar[tuple[str, ...]] = ()
    """The extracted inputs that `for_photos` reads."""

    def sized_for(self, data: Dataset) -> Self:
        """Its settings for a user's own data."""
        return self

    def datasets(self) -> list[str]:
        """Any other data sets that `fit` reads."""
        return []

    def prepare(self, data: Dataset, extractors: Mapping[str, Extractor]) -> Dataset:
        """The captions as the model should learn them."""
        return data

    def fit(self, data: Dataset, extractors: Mapping[str, Extractor]) -> Fitted:
        return Fitted()

    def for_captions(self, captions: Sequence[Caption], language: str) -> Arrays:
        """The controls that would ask for each of these training captions."""
        return {}

    def for_photos(self, request: Request) -> Arrays:
        """The model's inputs that this part gives, with one row a photo."""
        return {}


def part_class(name: str) -> type[Part]:
    return find_class(name, Part)


def parts_for_inputs(inputs: Sequence[str]) -> list[Part]:
    """The parts that give these inputs. Each input's name begins with its part's."""
    parts = []
    for name in dict.fromkeys(name.partition("_")[0] for name in inputs):
        kind = part_class(name)
        if kind.for_photos is Part.for_photos:
            raise CaptionlabError(f"The model reads {name}, so its run must name that part.")
        parts.append(kind())
    return parts
