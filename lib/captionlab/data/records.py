"""What every data set is read into: photos with captions, in three splits."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from captionlab.errors import CaptionlabError

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the photo's width and height."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words of a caption ("a small red circle") and the boxes that they point at. A scene ("a park") has none."""

    text: str
    boxes: tuple[Box, ...]


@dataclass(frozen=True, slots=True)
class Caption:
    """A caption as it was written. Its phrases are in reading order, where the data set has them."""

    text: str
    phrases: tuple[Phrase, ...] = ()
    voice: str = "factual"  # tells apart a photo's captions, in a data set that mixes styles or languages


@dataclass(frozen=True, slots=True)
class Photo:
    path: Path
    captions: tuple[Caption, ...]
    pair: tuple[Phrase, ...] = ()  # the two objects to describe, in a data set that gives them
    label: str = ""  # tells apart examples that share a file
    oracle: bool = False  # a model that takes a graph is given that of the first caption

    @property
    def name(self) -> str:
        return self.label or self.path.name

    @property
    def references(self) -> list[str]:
        return [caption.text for caption in self.captions]


@dataclass(frozen=True, repr=False)
class Dataset:
    name: str
    language: str
    train: tuple[Photo, ...]
    val: tuple[Photo, ...]
    test: tuple[Photo, ...]

    def __post_init__(self) -> None:
        problems = {
            "listed twice, or in two splits": [
                name for name, count in Counter(photo.name for photo in self.photos).items() if count > 1
            ],
            "missing from the disk": [str(photo.path) for photo in self.photos if not photo.path.is_file()],
            "without a caption": [photo.name for photo in self.photos if not photo.captions],
        }
        for problem, names in problems.items():
            if names:
                raise CaptionlabError(
                    f"{self.name} has {len(names)} photo(s) {problem}: {', '.join(names[:3])}. "
                    "Mend the data set and run again."
                )

    @property
    def splits(self) -> dict[str, tuple[Photo, ...]]:
        return {"train": self.train, "val": self.val, "test": self.test}

    @property
    def voices(self) -> tuple[str, ...]:
        """Every photo has a caption in each."""
        return tuple(dict.fromkeys(caption.voice for caption in self.train[0].captions))

    @property
    def photos(self) -> tuple[Photo, ...]:
        return self.train + self.val + self.test
