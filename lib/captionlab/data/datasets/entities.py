"""Flickr30k Entities (Plummer et al., IJCV 2017): captions whose phrases are tied to boxes that people drew."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from captionlab.data.datasets.downloads import Download
from captionlab.data.datasets.flickr8k import load_flickr8k
from captionlab.data.records import Box, Caption, Dataset, Photo, Phrase

ANNOTATIONS = Download(
    "https://github.com/BryanPlummer/flickr30k_entities/raw/master/annotations.zip", None, "annotations.zip"
)
_PHRASE = re.compile(r"\[/EN#(\d+)/\S+ ([^\]]*)\]")


def load_flickr8k_entities(root: Path) -> Dataset:
    """Flickr8k's photos and splits, with the boxed captions. A few percent of their texts differ from its own."""
    plain = load_flickr8k(root)
    with ZipFile(ANNOTATIONS.ensure(root / "flickr30k_entities")) as archive:
        train, val, test = (tuple(_boxed(photo, archive) for photo in split) for split in plain.splits.values())
    return replace(plain, name="flickr8k_entities", train=train, val=val, test=test)


def _boxed(photo: Photo, archive: ZipFile) -> Photo:
    number = photo.name.split("_")[0]
    boxes = _chains(archive.read(f"Annotations/{number}.xml"))
    captions = []
    for line in archive.read(f"Sentences/{number}.txt").decode().splitlines():
        visual = ((chain, text) for chain, text in _PHRASE.findall(line) if chain != "0")
        phrases = tuple(Phrase(text, tuple(boxes.get(chain, ()))) for chain, text in visual)
        captions.append(Caption(_PHRASE.sub(r"\2", line), phrases))
    return Photo(photo.path, tuple(captions))


def _chains(xml: bytes) -> dict[str, list[Box]]:
    """Each chain's boxes. They count pixels from 1, in a photo of the file's own stated size."""
    annotation = ElementTree.fromstring(xml)
    width, height = (float(annotation.findtext(f"size/{side}", "")) for side in ("width", "height"))
    chains = defaultdict(list)
    for thing in annotation.iterfind("object[bndbox]"):
        left, top, right, bottom = (
            float(thing.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        for chain in thing.iterfind("name"):
            chains[str(chain.text)].append(((left - 1) / width, (top - 1) / height, right / width, bottom / height))
    return dict(chains)
