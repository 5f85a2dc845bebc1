"""A run: everything that decides a result, as one frozen value."""

from dataclasses import dataclass, field, replace
from typing import Any

from captionlab.data.datasets.catalogue import entry_of
from captionlab.engine.parts import Part, part_class
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError, check_choice
from captionlab.model_folder import Features, Model
from captionlab.storage import plain


@dataclass(frozen=True)
class Data:
    name: str
    photos: int | None = None  # all of them
    min_count: int = 5  # a rarer training word is unknown
    max_vocabulary: int = 15_000
    preprocessing: str | None = None  # a part that rewrites the training captions, such as "affixes"

    def __post_init__(self) -> None:
        entry_of(self.name)
        if self.preprocessing:
            part_class(self.preprocessing)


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
    parts: dict[str, Part] = field(default_factory=dict)  # fitted before the model is, such as "concepts"
    start_from: Run | None = None  # whose weights training starts with
    scored_on: str | None = None  # the data set that is captioned and scored, if not the one that is learned
    voice: str | None = None  # the one asked for, if not that of the scored captions
    ensemble: int | None = None  # caption with this many seeds as one model, from `seed` on

    def __post_init__(self) -> None:
        check_choice("split", self.split, ["val", "test"])
        if (first := self.start_from) and (first.model, first.features) != (self.model, self.features):
            raise CaptionlabError(f"{self.system} starts from {first.system}, so it needs the same model and features.")
        if self.ensemble is not None and self.ensemble < 1:
            raise CaptionlabError(f"An ensemble is a count of seeds of at least 1, not {self.ensemble}.")

    @property
    def name(self) -> str:
        suffix = ".val" if self.split == "val" else ""
        return f"{self.system}.{self.scored_on or self.data.name}.seed{self.seed}{suffix}"

    def reseeded(self, offset: int) -> Run:
        """The run with a later seed, in each of its stages."""
        return replace(self, seed=self.seed + offset, start_from=self.start_from and self.start_from.reseeded(offset))

    def members(self) -> list[Run]:
        """The runs whose weights write its captions: itself, or an ensemble's seeds."""
        return [replace(self.reseeded(offset), ensemble=None) for offset in range(self.ensemble or 1)]

    def as_json(self) -> dict[str, Any]:
        """As a record states it, with each part's settings under its name."""
        settings = plain(self)
        settings |= settings.pop("parts")
        return settings | ({"start_from": self.start_from.as_json()} if self.start_from else {})
