"""True spatial relations between two boxes, from SpatialSense or VRD."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from captionlab.data.datasets.downloads import Download
from captionlab.data.datasets.links import follow
from captionlab.data.records import Box, Phrase
from captionlab.storage import read_json

_ZENODO = "https://zenodo.org/api/records/8104370/files"
SPATIALSENSE_ANNOTATIONS = Download(
    f"{_ZENODO}/annotations.json/content", None, "annotations.json", saved_as="annotations.json"
)
SPATIALSENSE_PHOTOS = Download(
    f"{_ZENODO}/images.tar.gz/content",
    None,
    "images/flickr",
    unpack=True,
    beside=("nyu",),
    size=1_800_000_000,  # roughly
    saved_as="images.tar.gz",
)
VRD_ANNOTATIONS = Download(
    "https://cs.stanford.edu/people/ranjaykrishna/vrd/dataset.zip",
    None,
    "annotation_train.mat",
    unpack=True,
    beside=("annotation_test.mat",),
)

PREDICATES = [
    "above",
    "behind",
    "in",
    "in front of",
    "next to",
    "on",
    "to the left of",
    "to the right of",
    "under",
]
"""SpatialSense's nine. Other sources' wordings are mapped to them."""

SYNONYMS = {
    "left of": "to the left of",
    "on the left of": "to the left of",
    "right of": "to the right of",
    "on the right of": "to the right of",
    "in the front of": "in front of",
    "below": "under",
}


@dataclass(frozen=True)
class Relation:
    image: str
    path: Path  # the photo; for a source without photos, the file that describes it
    split: str
    subject: Phrase
    predicate: str
    object: Phrase


def _box(top_bottom_left_right: Any, width: float, height: float) -> tuple[Box]:
    """Both real sources order a box this way."""
    top, bottom, left, right = map(float, top_bottom_left_right)
    return ((left / width, top / height, right / width, bottom / height),)


def spatialsense(root: Path) -> Iterator[Relation]:
    """Yang, Russakovsky and Deng, ICCV 2019. It also lists relations that do not hold, which are left out."""
    folder = root / "spatialsense"
    for image in read_json(SPATIALSENSE_ANNOTATIONS.ensure(folder)):
        name = image["url"].rsplit("/", 1)[-1]
        path = follow(folder / "images" / ("flickr" if image["url"].startswith("http") else "nyu")) / name
        for one in (one for one in image["annotations"] if one["label"]):
            first, second = (
                Phrase(one[role]["name"], _box(one[role]["bbox"], image["width"], image["height"]))
                for role in ("subject", "object")
            )
            yield Relation(name, path, image["split"].replace("valid", "val"), first, one["predicate"], second)


def vrd(root: Path) -> Iterator[Relation]:
    """Lu, Krishna, Bernstein and Fei-Fei, ECCV 2016, without its photos.

    It has no validation split, so every eighth training photo is one. Nor does it state a photo's size, so
    both axes are divided by the furthest edge of the photo's boxes.
    """
    from scipy.io import loadmat

    for part in ("train", "test"):
        file = VRD_ANNOTATIONS.ensure(root / "vrd").with_name(f"annotation_{part}.mat")
        for index, image in enumerate(loadmat(file, squeeze_me=True, struct_as_record=False)[f"annotation_{part}"]):
            split = "val" if part == "train" and index % 8 == 0 else part
            relations = np.atleast_1d(getattr(image, "relationship", []))
            extent = max((float(max(*one.subBox, *one.objBox)) for one in relations), default=0)
            for one in relations:
                subject, predicate, thing = one.phrase
                if (predicate := SYNONYMS.get(predicate, predicate)) in PREDICATES:
                    first, second = (
                        Phrase(subject, _box(one.subBox, extent, extent)),
                        Phrase(thing, _box(one.objBox, extent, extent)),
                    )
                    yield Relation(image.filename, file, split, first, predicate, second)
