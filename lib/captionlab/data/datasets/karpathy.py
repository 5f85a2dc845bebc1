"""The captions and splits of COCO and Flickr30k that Karpathy and Fei-Fei published (CVPR 2015)."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from captionlab.data.datasets.downloads import Download
from captionlab.data.datasets.links import follow
from captionlab.data.datasets.listings import read_listing
from captionlab.data.records import Caption, Dataset, Photo

FOLDER = "karpathy"
COCO = Download(
    "https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip",
    "4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817",
    "dataset_coco.json",
    unpack=True,
    size=36_745_453,
)
FLICKR30K = replace(COCO, gives="dataset_flickr30k.json")

_SPLITS = {"train": "train", "restval": "train", "val": "val", "test": "test"}


def read_karpathy(name: str, file: Path, photos: Path) -> Dataset:
    """The raw captions, without his tokens. `restval`, the rest of COCO's 2014 validation photos, is trained on."""
    splits: dict[str, list[Photo]] = {"train": [], "val": [], "test": []}
    folder = cache(lambda name: follow(photos / name))

    def shrink(entry: dict[str, Any]) -> Any:
        if "raw" in entry:
            return Caption(" ".join(entry["raw"].split()))  # a few hold a line break
        if "filename" in entry:
            path = folder(entry.get("filepath", "")) / entry["filename"]
            return splits[_SPLITS[entry["split"]]], Photo(path, tuple(entry["sentences"]))
        return entry["images"]

    for split, photo in read_listing(file, shrink):
        split.append(photo)
    return Dataset(name, "en", *map(tuple, splits.values()))


def held_out_coco_ids(root: Path) -> set[int]:
    """COCO's ids of the validation and test photos."""

    def shrink(entry: dict[str, Any]) -> Any:
        if "raw" in entry:
            return None
        return (entry["cocoid"], _SPLITS[entry["split"]]) if "filename" in entry else entry["images"]

    return {number for number, split in read_listing(COCO.ensure(root / FOLDER), shrink) if split != "train"}
