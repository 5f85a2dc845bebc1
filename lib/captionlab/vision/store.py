"""An extractor's outputs in the cache, memory-mapped and looked up by each photo's content.

Each cache entry is a shard of photos. So a killed extraction resumes, and data sets that share photos share rows.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import batched
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from captionlab.cache import cached, whole_entries
from captionlab.data.digests import digests
from captionlab.executor import executor
from captionlab.progress import progress
from captionlab.storage import key, read_json, write_json, write_tensors
from captionlab.vision.extractor import BATCH, Extractor

SHARD = 16 * BATCH  # photos in one task, which is also the most that a killed process loses


class Shard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """Mapped, so that only the rows that are used are read."""
        return {name: tensor.numpy() for name, tensor in load_file(self.folder / "features.safetensors").items()}


def stored_rows(extractor: Extractor, photos: Sequence[Path]) -> list[tuple[Shard, int]]:
    """Each photo's shard and its row there, after extracting the photos that no shard has."""
    kind, names = f"features/{key(extractor.recipe())}", digests(photos)
    index = _index(kind)
    if missing := {name: photo for name, photo in zip(names, photos, strict=True) if name not in index}:
        shards = [dict(shard) for shard in batched(missing.items(), SHARD, strict=False)]
        with progress(total=len(missing), desc=extractor.title, unit="photo") as bar:
            for count in executor().map(partial(_extract, kind, extractor), shards):
                bar.update(count)
        index = _index(kind)
    return [index[name] for name in names]


def _index(kind: str) -> dict[str, tuple[Shard, int]]:
    shards = map(Shard, whole_entries(kind))
    return {name: (shard, row) for shard in shards for row, name in enumerate(read_json(shard.folder / "photos.json"))}


def _extract(kind: str, extractor: Extractor, photos: dict[str, Path]) -> int:
    def make(folder: Path) -> None:
        write_tensors(folder / "features.safetensors", _first_copy(extractor)(list(photos.values())))
        write_json(folder / "photos.json", list(photos), indent=None)

    cached(kind, list(photos), make)
    return len(photos)


@lru_cache(maxsize=4)
def _first_copy(extractor: Extractor) -> Extractor:
    """A cluster's worker is sent a new copy of the extractor with each shard. The first copy has read the weights."""
    return extractor
