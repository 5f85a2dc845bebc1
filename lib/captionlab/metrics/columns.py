"""Per-image columns that know their images, so that two runs are paired by image and never by position."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from captionlab.errors import CaptionlabError

Statistics = Mapping[str, np.ndarray]  # one run's per-image columns: `ImageColumns`, or a plain dictionary


class ImageColumns(dict[str, np.ndarray]):
    """A dictionary of columns, each with one value for each of `images`."""

    def __init__(self, columns: Any = (), images: Sequence[Any] = ()) -> None:
        super().__init__(columns)
        self.images = list(images)

    def copy(self) -> ImageColumns:
        return ImageColumns(self, self.images)

    def __or__(self, more: Any) -> Any:
        return ImageColumns({**self, **more}, self.images)

    def in_order(self, images: Sequence[Any]) -> ImageColumns:
        """The same rows in the order of `images`, which must be the same images."""
        check_same_images({"one run": images, "another": self.images})
        row_of = {image: row for row, image in enumerate(self.images)}
        rows = [row_of[image] for image in images]
        for name, column in self.items():
            if len(column) != len(rows):
                raise CaptionlabError(f"The column {name!r} has {len(column)} values for {len(rows)} images.")
        return ImageColumns({name: np.asarray(column)[rows] for name, column in self.items()}, images)


def check_same_images(images_of: Mapping[str, Sequence[Any]]) -> None:
    """Refuse runs, given by name, that were not all scored on the same images."""
    first, *others = images_of
    for other in others:
        for has, lacks in ((first, other), (other, first)):
            present = set(images_of[lacks])
            if missing := [image for image in images_of[has] if image not in present]:
                raise CaptionlabError(
                    f"Only the same images can be compared, but {has} has {len(missing)} that {lacks} lacks, "
                    f"such as {missing[0]!r}."
                )


def pair_by_image(runs: Sequence[Statistics]) -> list[Statistics]:
    """The runs with their rows in one order. Plain dictionaries name no images, so they must be in order already."""
    named = [run for run in runs if isinstance(run, ImageColumns) and run.images]
    if all(run.images == named[0].images for run in named):
        return list(runs)
    if len(named) < len(runs):
        raise CaptionlabError(
            "Some runs list other images, or list them in another order, so a plain dictionary cannot be paired with "
            "them. Name its images with ImageColumns(columns, images)."
        )
    return [run.in_order(named[0].images) for run in named]
