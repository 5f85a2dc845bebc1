"""FlickrStyle (Gan, Gan, He, Gao and Deng, CVPR 2017): a romantic and a humorous caption for 7,000 Flickr8k photos."""

from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from captionlab.data.datasets.downloads import Download
from captionlab.data.datasets.flickr8k import load_flickr8k
from captionlab.data.datasets.mixing import recaption, withhold
from captionlab.data.records import Caption, Dataset
from captionlab.errors import CaptionlabError

ARCHIVE = Download(
    "https://zhegan27.github.io/Papers/FlickrStyle_v0.9.zip",
    "388f9ece7bbcb3f078a8512034cf9b8d6ab468cedc57787b954134c8aca0d781",
    "FlickrStyle_v0.9.zip",
    size=550_592,
)
FILES = {
    "romantic": "FlickrStyle_v0.9/romantic/romantic_train.txt",
    "humorous": "FlickrStyle_v0.9/humor/funny_train.txt",
}


def load_flickrstyle(root: Path, style: str) -> Dataset:
    """Its test photos are Flickr8k's dev list, since Flickr8k's own test photos have no public styled caption."""
    plain, file = load_flickr8k(root), ARCHIVE.ensure(root / "flickrstyle")
    with ZipFile(file) as archive:
        content = archive.read(FILES[style])
    lines = content.replace(b"\xa3\xac", b", ").decode().strip().split("\n")  # one comma was typed in GBK
    if len(lines) != len(plain.train + plain.val):
        raise CaptionlabError(f"{file} has {len(lines)} {style} captions, not one for each training and dev photo.")
    text = dict(zip((photo.path for photo in plain.train + plain.val), map(str.strip, lines), strict=True))
    splits = replace(withhold(plain), test=plain.val)
    return recaption(splits, f"flickrstyle_{style}", lambda photo: [Caption(text[photo.path], voice=style)])
