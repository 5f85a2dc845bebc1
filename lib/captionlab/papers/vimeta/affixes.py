"""The Arabic preprocessing of Osman et al. (2024), which goes further than the scoring protocol's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.text.tokens import spelled_words
from captionlab.engine.parts import Part
from captionlab.vision.extractor import Extractor


def strip_affixes(text: str) -> str:
    """Drop punctuation, each word's leading waw ("and") and then al ("the"), and words of one letter.

    The rules know no grammar: a word whose root starts with waw, such as ولد ("boy"), loses it too.
    """
    stripped = (word.removeprefix("و").removeprefix("ال") for word in spelled_words(text, "ar"))
    return " ".join(word for word in stripped if len(word) > 1)


@dataclass(frozen=True)
class Affixes(Part):
    """`Data(preprocessing="affixes")` trains and validates on stripped captions."""

    def prepare(self, data: Dataset, extractors: Mapping[str, Extractor]) -> Dataset:
        return replace(data, train=_stripped(data.train), val=_stripped(data.val))


def _stripped(photos: Sequence[Photo]) -> tuple[Photo, ...]:
    return tuple(
        replace(photo, captions=tuple(Caption(strip_affixes(text)) for text in photo.references)) for photo in photos
    )
