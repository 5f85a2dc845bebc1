"""Flickr8k (Hodosh, Young and Hockenmaier, JAIR 2013) and its Arabic captions (ElJundi et al., VISAPP 2020)."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from captionlab.data.datasets.downloads import Download
from captionlab.data.records import Caption, Dataset, Photo

_MIRROR = "https://github.com/jbrownlee/Datasets/releases/download/Flickr8k"
PHOTOS = Download(
    f"{_MIRROR}/Flickr8k_Dataset.zip",
    "61e4b111d32b24a55b69dafd91f4c3aec07391b7b9217face15dd35d517fe6de",
    "Flicker8k_Dataset",  # the archive's own spelling
    unpack=True,
    size=1_115_419_746,
)
TEXT = Download(
    f"{_MIRROR}/Flickr8k_text.zip",
    "4992ddc8110e9aa49da5bf698522b0c8f11c448814a488584ee6bf040e5137e7",
    "Flickr8k.token.txt",
    unpack=True,
    beside=tuple(f"Flickr_8k.{part}Images.txt" for part in ("train", "dev", "test")),
    size=2_340_801,
)
RATINGS = replace(TEXT, gives="ExpertAnnotations.txt", beside=())
ARABIC = Download(
    "https://raw.githubusercontent.com/ObeidaElJundi/Arabic-Image-Captioning/"
    "2fc6ce89dc1032c4ebb7bdcaa7ebc5a3e83cc293/data/Flickr8k_text/Flickr8k.arabic.full.txt",
    "078a5cb4a0d2e8fd0a6f11bccdbe340940a0e401b9a5d690e423309269370800",
    "Flickr8k.arabic.full.txt",
    size=2_409_601,
)


def load_flickr8k(root: Path, arabic: bool = False) -> Dataset:
    """The official 6,000, 1,000 and 1,000 photos."""
    folder = root / "flickr8k"
    english = TEXT.ensure(folder)
    captions = read_token_file(ARABIC.ensure(root / "flickr8k_arabic") if arabic else english)
    photos = PHOTOS.ensure(folder)

    def split(part: str) -> tuple[Photo, ...]:
        names = (folder / f"Flickr_8k.{part}Images.txt").read_text(encoding="utf-8").split()
        return tuple(Photo(photos / name, tuple(map(Caption, captions.get(name, [])))) for name in names)

    name, language = ("flickr8k_arabic", "ar") if arabic else ("flickr8k", "en")
    return Dataset(name, language, split("train"), split("dev"), split("test"))


def read_token_file(path: Path) -> dict[str, list[str]]:
    """Lines of `name.jpg#n<TAB>caption`. One line of the Arabic file has no key, and continues the one above."""
    captions = defaultdict(list)
    _, *parts = re.split(r"^(\S+)#\d+\t", path.read_text(encoding="utf-8-sig"), flags=re.MULTILINE)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        captions[name].append(text.replace("\n", "").strip())
    return dict(captions)


def expert_ratings(root: Path) -> list[tuple[str, str, float]]:
    """(photo, caption, mean of three people's 1-4 ratings), without pairs of a photo and its own reference."""
    captions = read_token_file(TEXT.ensure(root / "flickr8k"))
    rated = []
    for line in RATINGS.ensure(root / "flickr8k").read_text(encoding="utf-8").splitlines():
        photo, caption, *ratings = line.split("\t")
        source, index = caption.split("#")
        if source != photo:
            rated.append((photo, captions[source][int(index)], sum(map(int, ratings)) / len(ratings)))
    return rated
