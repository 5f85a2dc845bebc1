"""Data sets by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from captionlab.data.custom.own import is_own, load_own
from captionlab.data.datasets import relations, sources
from captionlab.data.datasets.coco import load_coco
from captionlab.data.datasets.entities import load_flickr8k_entities
from captionlab.data.datasets.flickr8k import load_flickr8k
from captionlab.data.datasets.flickr30k import load_flickr30k
from captionlab.data.datasets.flickrstyle import load_flickrstyle
from captionlab.data.datasets.visual_genome import load_visual_genome
from captionlab.data.records import Dataset
from captionlab.data.scenes import load_scenes
from captionlab.data.voices import mix, withhold
from captionlab.errors import check_choice
from captionlab.papers.geometric.reposition import build_reposition
from captionlab.papers.picfcs.parsing import with_reference_graphs
from captionlab.paths import cache_root, data_root


def _flickr8k_mix(name: str, root: Path, **voices: str) -> Dataset:
    """Both styles and the other voices, on FlickrStyle's splits."""
    voices |= {"romantic": "flickrstyle_romantic", "humorous": "flickrstyle_humorous"}
    parts = {voice: _load(source, None, root) for voice, source in voices.items()}
    return mix(name, parts["romantic"], **parts)


def _scenes_mix(name: str, voices: list[str], root: Path, photos: int) -> Dataset:
    parts = {voice: load_scenes(root, photos, voice) for voice in voices}
    return mix(name, parts[voices[0]], **parts)


REAL: dict[str, Callable[[Path], Dataset]] = {
    "flickr8k": load_flickr8k,
    "flickr8k_arabic": partial(load_flickr8k, arabic=True),
    "flickr8k_entities": load_flickr8k_entities,
    "flickr8k_withheld": lambda root: withhold(load_flickr8k(root)),
    "flickr8k_arabic_withheld": lambda root: withhold(load_flickr8k(root, arabic=True)),
    "flickrstyle_romantic": partial(load_flickrstyle, style="romantic"),
    "flickrstyle_humorous": partial(load_flickrstyle, style="humorous"),
    "flickr8k_styles": partial(_flickr8k_mix, "flickr8k_styles", factual="flickr8k_entities"),
    "flickr8k_voices": partial(_flickr8k_mix, "flickr8k_voices", factual="flickr8k", arabic="flickr8k_arabic"),
    "flickr30k": load_flickr30k,
    "coco": load_coco,
    "visual_genome": load_visual_genome,
    "reposition_spatialsense": lambda root: build_reposition("reposition_spatialsense", relations.spatialsense(root)),
    "reposition_vrd": lambda root: build_reposition("reposition_vrd", relations.vrd(root)),
}
DRAWN: dict[str, Callable[[Path, int], Dataset]] = {
    "scenes": load_scenes,
    "scenes_arabic": partial(load_scenes, variant="arabic"),
    "scenes_romantic": partial(_scenes_mix, "scenes_romantic", ["romantic"]),
    "scenes_humorous": partial(_scenes_mix, "scenes_humorous", ["humorous"]),
    "scenes_styles": partial(_scenes_mix, "scenes_styles", ["factual", "romantic", "humorous"]),
    "scenes_voices": partial(_scenes_mix, "scenes_voices", ["factual", "arabic", "romantic", "humorous"]),
    "reposition_scenes": lambda root, photos: build_reposition("reposition_scenes", relations.drawn(root, photos)),
}
NAMES = [*REAL, *DRAWN]


def check_name(name: str) -> None:
    if not is_own(plain := name.removesuffix("_oracle")):
        check_choice("data set", plain, NAMES)


def load_dataset(name: str, photos: int | None = None) -> Dataset:
    """A data set, downloaded or drawn if need be. `photos` keeps about that many, from the start of each split.

    `_oracle` after a name gives that data set with graphs from its references.
    """
    check_name(name)
    if name.endswith("_oracle"):
        return with_reference_graphs(load_dataset(name.removesuffix("_oracle"), photos))
    if is_own(name):
        return _start_of(load_own(name), photos)  # read afresh, since its photos may have been moved
    return _load(name, photos, data_root() if name in REAL else cache_root() / "scenes")


@cache
def _load(name: str, photos: int | None, root: Path) -> Dataset:
    if name in DRAWN:
        return DRAWN[name](root, photos or 1000)
    if photos is None:
        sources.fetch(name, root)
        return REAL[name](root)
    return _start_of(_load(name, None, root), photos)


def _start_of(whole: Dataset, photos: int | None) -> Dataset:
    if photos is None or photos >= len(whole.photos):
        return whole
    train, val, test = (split[: max(2, len(split) * photos // len(whole.photos))] for split in whole.splits.values())
    return replace(whole, name=f"{whole.name}_{photos}", train=train, val=val, test=test)
