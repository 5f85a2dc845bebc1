"""Data sets by name. A paper adds its own in a `datasets.py`, whose `DATASETS` is like the one here."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from captionlab.cache import cached_json
from captionlab.data.custom.own import is_own, load_own
from captionlab.data.datasets import sources
from captionlab.data.datasets.coco import load_coco
from captionlab.data.datasets.entities import load_flickr8k_entities
from captionlab.data.datasets.flickr8k import load_flickr8k
from captionlab.data.datasets.flickr30k import load_flickr30k
from captionlab.data.datasets.flickrstyle import load_flickrstyle
from captionlab.data.datasets.mixing import as_oracle, mix, start_of, withhold
from captionlab.data.datasets.visual_genome import load_visual_genome
from captionlab.data.images import load_image
from captionlab.data.records import Dataset
from captionlab.data.scenes import load_scenes
from captionlab.discovery import modules_named
from captionlab.errors import CaptionlabError, check_choice
from captionlab.paths import cache_root, data_root
from captionlab.progress import progress


@dataclass(frozen=True)
class Published:
    load: Callable[[Path], Dataset]  # from the data root
    sources: tuple[str, ...]  # what it is read from, by the names of `captionlab data`
    has_photos: bool = True


@dataclass(frozen=True)
class Drawn:
    load: Callable[[Path, int], Dataset]  # that many scenes, drawn into a folder


def _flickr8k_voices(name: str, root: Path, **voices: Callable[[Path], Dataset]) -> Dataset:
    """Both styles and the other voices, on FlickrStyle's splits."""
    by_voice = {voice: load(root) for voice, load in voices.items()}
    by_voice |= {style: load_flickrstyle(root, style) for style in ("romantic", "humorous")}
    return mix(name, by_voice["romantic"], **by_voice)


def _scenes_voices(name: str, voices: list[str], folder: Path, photos: int) -> Dataset:
    by_voice = {voice: load_scenes(folder, photos, voice) for voice in voices}
    return mix(name, by_voice[voices[0]], **by_voice)


_load_arabic = partial(load_flickr8k, arabic=True)
DATASETS: dict[str, Published | Drawn] = {
    "flickr8k": Published(load_flickr8k, ("flickr8k",)),
    "flickr8k_arabic": Published(_load_arabic, ("flickr8k", "flickr8k_arabic")),
    "flickr8k_entities": Published(load_flickr8k_entities, ("flickr8k", "flickr30k_entities")),
    "flickr8k_withheld": Published(lambda root: withhold(load_flickr8k(root)), ("flickr8k",)),
    "flickr8k_arabic_withheld": Published(lambda root: withhold(_load_arabic(root)), ("flickr8k", "flickr8k_arabic")),
    "flickrstyle_romantic": Published(partial(load_flickrstyle, style="romantic"), ("flickr8k", "flickrstyle")),
    "flickrstyle_humorous": Published(partial(load_flickrstyle, style="humorous"), ("flickr8k", "flickrstyle")),
    "flickr8k_styles": Published(
        partial(_flickr8k_voices, "flickr8k_styles", factual=load_flickr8k_entities),
        ("flickr8k", "flickr30k_entities", "flickrstyle"),
    ),
    "flickr8k_voices": Published(
        partial(_flickr8k_voices, "flickr8k_voices", factual=load_flickr8k, arabic=_load_arabic),
        ("flickr8k", "flickr8k_arabic", "flickrstyle"),
    ),
    "flickr30k": Published(load_flickr30k, ("flickr30k",)),
    "coco": Published(load_coco, ("coco",)),
    "visual_genome": Published(load_visual_genome, ("visual_genome",)),
    "scenes": Drawn(load_scenes),
    "scenes_arabic": Drawn(partial(load_scenes, variant="arabic")),
    "scenes_romantic": Drawn(partial(_scenes_voices, "scenes_romantic", ["romantic"])),
    "scenes_humorous": Drawn(partial(_scenes_voices, "scenes_humorous", ["humorous"])),
    "scenes_styles": Drawn(partial(_scenes_voices, "scenes_styles", ["factual", "romantic", "humorous"])),
    "scenes_voices": Drawn(partial(_scenes_voices, "scenes_voices", ["factual", "arabic", "romantic", "humorous"])),
}


@cache
def all_datasets() -> dict[str, Published | Drawn]:
    return DATASETS | {name: entry for module in modules_named("datasets") for name, entry in module.DATASETS.items()}


def entry_of(name: str) -> Published | Drawn | None:
    """None for a user's own data set. An unknown name is refused."""
    name = name.removesuffix("_oracle")
    if is_own(name):
        return None
    check_choice("data set", name, all_datasets())
    return all_datasets()[name]


def missing_downloads(name: str) -> list[tuple[str, int | None]]:
    """The address and bytes of each download that a data set still needs."""
    entry = entry_of(name)
    return sources.missing(entry.sources, data_root()) if isinstance(entry, Published) else []


def load_dataset(name: str, photos: int | None = None) -> Dataset:
    """A data set, downloaded or drawn if need be. `photos` keeps about that many, from the start of each split.

    `_oracle` after a name gives that data set as an oracle setting.
    """
    entry = entry_of(name)
    if name.endswith("_oracle"):
        return as_oracle(load_dataset(name.removesuffix("_oracle"), photos))
    if isinstance(entry, Drawn):
        return _drawn(entry, cache_root() / "scenes", photos or 1000)
    if isinstance(entry, Published):
        return _published(entry, data_root(), photos)
    return start_of(load_own(name), photos)  # read afresh, since its photos may have been moved


@cache
def _drawn(entry: Drawn, folder: Path, photos: int) -> Dataset:
    return entry.load(folder, photos)


@cache
def _published(entry: Published, root: Path, photos: int | None) -> Dataset:
    sources.fetch(entry.sources, root)
    data = start_of(entry.load(root), photos)
    return _without_corrupt_photos(data) if entry.has_photos else data


def _without_corrupt_photos(data: Dataset) -> Dataset:
    """Large sets hold a few. Each is named and left out, where it would stop a run hours in."""
    paths = sorted({str(photo.path) for photo in data.photos})
    versions = [(path, (status := Path(path).stat()).st_size, status.st_mtime_ns) for path in paths]
    faults = cached_json("corrupt_photos", versions, lambda: _faults(paths))
    if len(faults) > max(1, len(paths) // 100):
        raise CaptionlabError(f"{len(faults):,} photos of {data.name} are corrupt. {next(iter(faults.values()))}")
    for fault in faults.values():
        warnings.warn(f"A photo is left out of {data.name}. {fault}", stacklevel=2)
    train, val, test = (
        tuple(photo for photo in split if str(photo.path) not in faults) for split in data.splits.values()
    )
    return replace(data, train=train, val=val, test=test) if faults else data


def _faults(paths: list[str]) -> dict[str, str]:
    faults = {}
    for path in progress(paths, desc="Checking photos", unit="photo"):
        try:
            load_image(path, 8)  # the whole file is decoded, but a JPEG at an eighth of its size
        except CaptionlabError as error:
            faults[path] = str(error)
    return faults
