"""Data sets by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from captionlab.data import relations
from captionlab.data.entities import load_flickr8k_entities
from captionlab.data.flickr8k import load_flickr8k
from captionlab.data.records import Dataset
from captionlab.data.reposition import build_reposition
from captionlab.data.scenes import load_scenes
from captionlab.errors import check_choice
from captionlab.paths import cache_root, data_root

REAL: dict[str, Callable[[Path], Dataset]] = {
    "flickr8k": load_flickr8k,
    "flickr8k_arabic": partial(load_flickr8k, arabic=True),
    "flickr8k_entities": load_flickr8k_entities,
    "reposition_spatialsense": lambda root: build_reposition("reposition_spatialsense", relations.spatialsense(root)),
    "reposition_vrd": lambda root: build_reposition("reposition_vrd", relations.vrd(root)),
}
DRAWN = {
    "scenes": "factual",
    "scenes_arabic": "arabic",
    "scenes_romantic": "romantic",
    "scenes_humorous": "humorous",
    "reposition_scenes": "relations",
}
NAMES = [*REAL, *DRAWN]


def load_dataset(name: str, photos: int | None = None) -> Dataset:
    """A data set, downloaded or drawn if need be. `photos` keeps about that many, from the start of each split."""
    check_choice("data set", name, NAMES)
    return _load(name, photos, data_root() if name in REAL else cache_root() / "scenes")


@cache
def _load(name: str, photos: int | None, root: Path) -> Dataset:
    if name == "reposition_scenes":
        return build_reposition(name, relations.drawn(root, photos or 1000))
    if name in DRAWN:
        return load_scenes(root, photos or 1000, DRAWN[name])
    whole = REAL[name](root)
    if photos is None or photos >= len(whole.photos):
        return whole
    train, val, test = (split[: max(2, len(split) * photos // len(whole.photos))] for split in whole.splits.values())
    return replace(whole, name=f"{name}_{photos}", train=train, val=val, test=test)
