"""The published data sets: what each is made of, and how it gets under the data root."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from captionlab.data.datasets import (
    coco,
    entities,
    flickr8k,
    flickr30k,
    flickrstyle,
    karpathy,
    relations,
    visual_genome,
)
from captionlab.data.datasets.local_copies import Part, adopt
from captionlab.data.records import Dataset
from captionlab.errors import CaptionlabError, check_choice


@dataclass(frozen=True)
class Source:
    parts: tuple[Part, ...]  # one that is given on request comes first, so that its absence stops the rest
    check: Callable[[Path], str]  # reads it from the data root, and says what it holds


def _photos(data: Dataset) -> str:
    return f"{len(data.train):,} training, {len(data.val):,} validation and {len(data.test):,} test photos"


def _relations(stream: Iterable[relations.Relation]) -> str:
    listed = list(stream)
    if lost := sorted({str(one.path) for one in listed if not one.path.is_file()}):
        raise CaptionlabError(f"{len(lost)} photo(s) are missing from the disk, such as {lost[0]}. Give another copy.")
    return f"{len(listed):,} spatial relations in {len({one.image for one in listed}):,} photos"


def _arabic(root: Path) -> str:
    captions = flickr8k.read_token_file(flickr8k.ARABIC.ensure(root / "flickr8k_arabic"))
    if not captions:
        raise ValueError("no captions")
    return f"{sum(map(len, captions.values())):,} captions of {len(captions):,} photos"


def _styles(root: Path) -> str:
    with ZipFile(flickrstyle.ARCHIVE.ensure(root / "flickrstyle")) as archive:
        romantic, humorous = (len(archive.read(name).strip().splitlines()) for name in flickrstyle.FILES.values())
    return f"{romantic:,} romantic and {humorous:,} humorous captions"


def _entities(root: Path) -> str:
    with ZipFile(entities.ANNOTATIONS.ensure(root / "flickr30k_entities")) as archive:
        count = sum(name.startswith("Sentences/") and name.endswith(".txt") for name in archive.namelist())
    if not count:
        raise ValueError("no sentences")
    return f"boxed captions of {count:,} photos"


SOURCES = {
    "flickr8k": Source(
        (
            Part("flickr8k", flickr8k.TEXT),
            Part("flickr8k", flickr8k.RATINGS),
            Part("flickr8k", flickr8k.PHOTOS, all_photos=True),
        ),
        lambda root: _photos(flickr8k.load_flickr8k(root)),
    ),
    "flickr8k_arabic": Source((Part("flickr8k_arabic", flickr8k.ARABIC),), _arabic),
    "flickrstyle": Source((Part("flickrstyle", flickrstyle.ARCHIVE),), _styles),
    "flickr30k_entities": Source((Part("flickr30k_entities", entities.ANNOTATIONS),), _entities),
    "flickr30k": Source(
        (Part("flickr30k", flickr30k.PHOTOS, all_photos=True), Part(karpathy.FOLDER, karpathy.FLICKR30K)),
        lambda root: _photos(flickr30k.load_flickr30k(root)),
    ),
    "coco": Source(
        (Part(karpathy.FOLDER, karpathy.COCO), *(Part("coco", photos) for photos in coco.PHOTOS)),
        lambda root: _photos(coco.load_coco(root)),
    ),
    "visual_genome": Source(
        (
            Part(karpathy.FOLDER, karpathy.COCO),
            Part("visual_genome", visual_genome.IMAGE_DATA),
            Part("visual_genome", visual_genome.OBJECTS),
            *(Part("visual_genome", photos) for photos in visual_genome.PHOTOS),
        ),
        lambda root: _photos(visual_genome.load_visual_genome(root)),
    ),
    "spatialsense": Source(
        (Part("spatialsense", relations.SPATIALSENSE_ANNOTATIONS), Part("spatialsense", relations.SPATIALSENSE_PHOTOS)),
        lambda root: _relations(relations.spatialsense(root)),
    ),
    "vrd": Source((Part("vrd", relations.VRD_ANNOTATIONS),), lambda root: _relations(relations.vrd(root))),
}


def missing(names: Sequence[str], root: Path) -> list[tuple[str, int | None]]:
    """The address and bytes of each download that these sources still need. Nothing is written."""
    absent = (download for folder, download, _ in _parts(names) if not download.is_at_hand(root / folder))
    return list({download.url: download.size for download in absent}.items())


def fetch(names: Sequence[str], root: Path) -> None:
    """Download what `missing` lists."""
    for folder, download, _ in _parts(names):
        download.ensure(root / folder)


def obtain(name: str, root: Path, copy: Path | None = None) -> str:
    """Take what `copy` holds of a source, download the rest, read it all, and say in a line what is there."""
    check_choice("data set", name, SOURCES)
    source = SOURCES[name]
    added = adopt(copy.expanduser().resolve(), source.parts, root) if copy else []
    for folder, download, _ in source.parts:
        download.ensure(root / folder)
    try:
        summary = source.check(root)
    except Exception as error:  # each format's parser has errors of its own
        for path in added:  # or a wrong copy would stand in the way of the right one
            shutil.rmtree(path) if path.is_dir(follow_symlinks=False) else path.unlink()
        if isinstance(error, CaptionlabError):
            raise
        raise CaptionlabError(
            f"The files for {root / name} are damaged or not in the official format ({type(error).__name__}). "
            "Remove them, or give another copy."
        ) from error
    unused = f" It was already there, so {copy} was not used." if copy and not added else ""
    return f"{name}: {summary}, in {root / name}.{unused}"


def _parts(names: Sequence[str]) -> Iterator[Part]:
    return (part for source in names for part in SOURCES[source].parts)
