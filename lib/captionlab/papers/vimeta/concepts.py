"""Find a data set's concepts once, and keep them under what decides them."""

from pathlib import Path

import numpy as np
from filelock import FileLock

from captionlab.data.digests import digests
from captionlab.data.records import Dataset
from captionlab.data.text.tokens import spelled_words
from captionlab.papers.vimeta import clustering
from captionlab.papers.vimeta.clustering import Concepts, Found
from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json
from captionlab.vision.clip import ClipEncoder
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs


def training_concepts(data: Dataset, encoder: Extractor, how: Concepts) -> Found:
    photos: list[Path] = [photo.path for photo in data.train]
    words = [spelled_words(" ".join(photo.references), data.language) for photo in data.train]
    name = key(digests(photos), words, encoder.recipe(), vars(how), clustering.VERSION)
    file = cache_root() / "concepts" / f"{name}.json"
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            embeddings = Inputs(photos, {"pooled": encoder})[:]["pooled"].cpu().numpy()
            found = clustering.find_concepts(embeddings, words, how)
            names = found.names
            if isinstance(encoder, ClipEncoder):  # the paper's way, which needs a text encoder
                names = encoder.nearest_words(found.centres, sorted({word for own in words for word in own}))
            write_json(file, [found.centres.tolist(), names, found.members.tolist()], indent=None)
    centres, names, members = read_json(file)
    return Found(np.array(centres, np.float32), names, np.array(members))
