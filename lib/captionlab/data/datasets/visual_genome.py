"""Visual Genome (Krishna et al., IJCV 2017): the named boxes that an attribute detector learns from."""

import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from captionlab.data.datasets.downloads import Download
from captionlab.data.datasets.karpathy import held_out_coco_ids
from captionlab.data.datasets.listings import read_listing
from captionlab.data.records import Box, Caption, Dataset, Photo, Phrase

_ANNOTATIONS = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset"
_PHOTOS = "https://cs.stanford.edu/people/rak248/VG_100K_2"
IMAGE_DATA = Download(
    f"{_ANNOTATIONS}/image_data.json.zip",
    "b87a94918cb2ff4d952cf1dfeca0b9cf6cd6fd204c2f8704645653be1163681a",
    "image_data.json",
    unpack=True,
    size=1_780_854,
)
OBJECTS = Download(
    f"{_ANNOTATIONS}/objects.json.zip",
    "efa456069aedb420b7dabf54f4608c89c78a00de550f1433066e9b6f84fb629c",
    "objects.json",
    unpack=True,
    size=55_323_929,
)
PHOTOS = (
    Download(f"{_PHOTOS}/images.zip", None, "VG_100K", unpack=True, size=9_731_705_982),
    Download(f"{_PHOTOS}/images2.zip", None, "VG_100K_2", unpack=True, size=5_471_658_058),
)

_CORRUPT = {1592, 1722, 4616, 4617}
"""Photos that scene-graph code bases skip as corrupt."""


class _Image(NamedTuple):
    number: int
    folder: str
    file: str
    width: int
    height: int
    coco_id: int | None


def load_visual_genome(root: Path) -> Dataset:
    """A photo has one caption, which lists its objects' names, each a phrase with its boxes.

    There is no official split, so a seeded twentieth validates and another tests. About half of the photos are
    COCO's. Those that Karpathy holds out are dropped, or a captioner's detector would have seen its test photos.
    """
    folder = root / "visual_genome"
    held_out = held_out_coco_ids(root)
    images = {
        image.number: image
        for image in read_listing(IMAGE_DATA.ensure(folder), _image)
        if image.coco_id not in held_out and image.number not in _CORRUPT
    }
    captions = _read_objects(OBJECTS.ensure(folder), images)
    folders = {photos.gives: photos.ensure(folder) for photos in PHOTOS}

    copies: dict[int | str, list[Photo]] = defaultdict(list)  # some COCO photos are here twice, and share a split
    for number in sorted(captions):
        image = images[number]
        copies[image.coco_id or image.file].append(Photo(folders[image.folder] / image.file, (captions[number],)))
    groups = list(copies.values())
    Random(0).shuffle(groups)
    few = max(1, len(groups) // 20)
    splits = groups[2 * few :], groups[:few], groups[few : 2 * few]
    return Dataset("visual_genome", "en", *(tuple(photo for group in split for photo in group) for split in splits))


def _image(entry: dict[str, Any]) -> _Image:
    *_, folder, file = entry["url"].split("/")  # VG_100K/2.jpg
    return _Image(entry["image_id"], folder, file, entry["width"], entry["height"], entry["coco_id"])


def _read_objects(file: Path, images: dict[int, _Image]) -> dict[int, Caption]:
    """Boxes are cut to the photo. An object without a name or an area is dropped, and so is a photo left with none."""

    @cache  # millions of boxes then share their numbers
    def fraction(pixels: int, side: int) -> float:
        return min(max(pixels / side, 0.0), 1.0)

    def shrink(entry: dict[str, Any]) -> tuple[Any, ...] | None:
        if "objects" not in entry:
            return entry["names"], entry["x"], entry["y"], entry["w"], entry["h"]
        if (image := images.get(entry["image_id"])) is None:
            return None
        boxes: dict[str, list[Box]] = defaultdict(list)
        for names, x, y, w, h in entry["objects"]:
            left, right = fraction(x, image.width), fraction(x + w, image.width)
            top, bottom = fraction(y, image.height), fraction(y + h, image.height)
            if names and (name := names[0].strip()) and left < right and top < bottom:
                boxes[sys.intern(name)].append((left, top, right, bottom))
        phrases = tuple(Phrase(name, tuple(own)) for name, own in boxes.items())
        return (image.number, Caption(", ".join(boxes), phrases)) if phrases else None

    return dict(filter(None, read_listing(file, shrink)))
