"""Flickr30k (Young, Lai, Hodosh and Hockenmaier, TACL 2014)."""

from pathlib import Path

from captionlab.data.datasets import karpathy
from captionlab.data.datasets.downloads import Download
from captionlab.data.records import Dataset

_PAGE = "https://shannon.cs.illinois.edu/DenotationGraph/"
PHOTOS = Download(
    _PAGE,
    None,
    "flickr30k-images",
    unpack=True,
    saved_as="flickr30k-images.tar.gz",
    on_request=(
        f"Flickr30k's photos are given on request: ask for them at {_PAGE} "
        "and then run `captionlab data flickr30k --from ARCHIVE_OR_FOLDER`."
    ),
)


def load_flickr30k(root: Path) -> Dataset:
    """Karpathy's 29,000, 1,014 and 1,000 photos."""
    photos = PHOTOS.ensure(root / "flickr30k")
    return karpathy.read_karpathy("flickr30k", karpathy.FLICKR30K.ensure(root / karpathy.FOLDER), photos)
