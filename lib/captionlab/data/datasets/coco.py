"""COCO (Lin et al., ECCV 2014) and its captions (Chen et al., 2015)."""

from pathlib import Path

from captionlab.data.datasets import karpathy
from captionlab.data.datasets.downloads import Download
from captionlab.data.records import Dataset

PHOTOS = (
    Download(
        "http://images.cocodataset.org/zips/train2014.zip",
        "ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775",
        "train2014",
        unpack=True,
        size=13_510_573_713,
    ),
    Download(
        "http://images.cocodataset.org/zips/val2014.zip",
        "fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0",
        "val2014",
        unpack=True,
        size=6_645_013_297,
    ),
)


def load_coco(root: Path) -> Dataset:
    """Karpathy's 113,287, 5,000 and 5,000 photos of the 2014 release."""
    captions = karpathy.COCO.ensure(root / karpathy.FOLDER)
    for photos in PHOTOS:
        photos.ensure(root / "coco")
    return karpathy.read_karpathy("coco", captions, root / "coco")
