"""Which photos train, validate and test: the names of splits, a seeded split, and the file that keeps one."""

import csv
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from captionlab.data.custom.tables import column_name, read_table
from captionlab.data.records import Dataset
from captionlab.errors import CaptionlabError
from captionlab.paths import replacing

SPLITS = ("train", "val", "test")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "restval"), "train"),  # Karpathy's restval is trained on
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LEAST = 2  # pictures in each split, because CIDEr-D needs two
_SEED = "0"
_FORMULA_START = "[=+@'-]"  # with the quote itself, so that a name that begins with one survives


def split_name(written: str, place: str) -> str:
    if (name := column_name(written)) not in SPLIT_NAMES:
        raise CaptionlabError(f"{place} has the split {written!r:.40}. Write train, val or test.")
    return SPLIT_NAMES[name]


def shuffled_place(name: str) -> bytes:
    """A sort key that shuffles names the same way on every machine, whatever order they come in."""
    return hashlib.sha256(f"{_SEED}:{name}".encode()).digest()


def complete(given: Mapping[str, str]) -> dict[str, str]:
    """Each picture's split. If val or test has no picture, it takes a tenth of them all from train."""
    splits = dict(given)
    train = sorted((name for name, split in given.items() if split == "train"), key=shuffled_place)
    for split in ("test", "val"):
        if split not in given.values():
            count = max(LEAST, round(len(given) / 10))
            splits.update(dict.fromkeys(train[:count], split))
            del train[:count]
    return splits


def write_split(data: Dataset, path: Path) -> None:
    """An image,split table, with a quote before any name that a spreadsheet would run as a formula."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "split"])
        for split, photos in data.splits.items():
            writer.writerows([re.sub(rf"^(?=\s*{_FORMULA_START})", "'", photo.name), split] for photo in photos)


def read_split(path: Path) -> list[tuple[str, str, str]]:
    """The place, the image and the split of each row of such a table."""
    return [
        (place, re.sub(rf"^'(?=\s*{_FORMULA_START})", "", row["image"]), split_name(row["split"], f"{path}: {place}"))
        for place, row in read_table(path, ["image", "split"])
    ]
