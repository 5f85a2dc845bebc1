"""A run: everything that decides a result, as one frozen value."""

from dataclasses import asdict, dataclass, field
from typing import Any

from captionlab.data.datasets import catalogue
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError, check_choice
from captionlab.models import NAMES
from captionlab.papers.attribute_bilstm.detector import LAYOUTS
from captionlab.papers.attribute_bilstm.ssd import POOLINGS
from captionlab.papers.vimeta.clustering import Concepts


@dataclass(frozen=True)
class Data:
    name: str
    photos: int | None = None  # all of them
    min_count: int = 5  # a rarer training word is unknown
    max_vocabulary: int = 15_000
    preprocessing: str | None = None  # "affixes" trains on Arabic words without their leading waw and al

    def __post_init__(self) -> None:
        catalogue.check_name(self.name)
        check_choice("preprocessing", self.preprocessing or "affixes", ["affixes"])


@dataclass(frozen=True)
class Features:
    encoder: str | None = None  # a data set without photos has none
    detector: str | None = None
    second: str | None = None  # another encoder, for a model that reads two


@dataclass(frozen=True)
class Attributes:
    """An SSD that is trained before the captioner, and gives it an attribute vector."""

    data: str  # a data set whose phrases have boxes
    photos: int | None
    backbone: str  # a frozen timm encoder, or "none" to train a small one
    width: int
    training: Training
    classes: int = 300
    layout: str = "3,5/6"
    pooling: str = "max"
    detector: str | None = None  # for data without boxes: the SSD learns this detector's instead

    def __post_init__(self) -> None:
        check_choice("anchor layout", self.layout, LAYOUTS)
        check_choice("pooling", self.pooling, POOLINGS)


@dataclass(frozen=True)
class Model:
    name: str
    options: dict[str, Any] = field(default_factory=dict)  # its constructor's arguments

    def __post_init__(self) -> None:
        check_choice("model", self.name, NAMES)


@dataclass(frozen=True)
class Run:
    system: str  # its name in records; runs that differ only in this share their weights
    data: Data
    features: Features
    model: Model
    training: Training
    decoding: Decoding
    seed: int = 0
    split: str = "test"  # the one that is captioned and scored; "val" while choosing anything
    concepts: Concepts | None = None  # found on the training photos; the model is given their `centres`
    attributes: Attributes | None = None
    start_from: Run | None = None  # whose weights training starts with
    scored_on: str | None = None  # the data set that is captioned and scored, if not the one that is learned
    voice: str | None = None  # the one asked for, if not that of the scored captions

    def __post_init__(self) -> None:
        check_choice("split", self.split, ["val", "test"])
        if (first := self.start_from) and (first.model, first.features) != (self.model, self.features):
            raise CaptionlabError(f"{self.system} starts from {first.system}, so it needs the same model and features.")

    @property
    def name(self) -> str:
        return f"{self.system}.{self.scored_on or self.data.name}.seed{self.seed}" + (
            ".val" if self.split == "val" else ""
        )


def plain(settings: Any) -> dict[str, Any]:
    """Settings as JSON. What is None is left out, so a new optional setting changes no key and no record."""
    return asdict(settings, dict_factory=lambda pairs: {name: value for name, value in pairs if value is not None})
