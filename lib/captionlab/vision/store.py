"""Extractor outputs on disk, memory-mapped and looked up by each photo's content.

A store is a folder named after its extractor's recipe. It holds `store.json` (that recipe and the arrays'
shapes), one raw float16 file an array, and `photos.txt`, one digest a row. Rows are only appended, and a row
counts once its digest is written, so a killed extraction resumes and data sets that share photos share rows.
"""

import math
import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from captionlab.data.digests import digests
from captionlab.executor import executor
from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json
from captionlab.vision.extractor import BATCH, Extractor

_LINE = 33  # bytes of a digest and its line feed
SHARD = 16 * BATCH  # photos in one task, which is also the most that a killed process loses


class Store:
    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        self.folder = cache_root() / "features" / key(extractor.recipe())
        self.folder.mkdir(parents=True, exist_ok=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker is sent a new copy of the extractor with each shard. The first copy has read the weights."""
        self.extractor, self.folder = _first_copy(state["extractor"]), state["folder"]

    def rows(self, photos: Sequence[Path]) -> np.ndarray:
        """Each photo's row in `arrays()`, after extracting those that are not there yet."""
        names = digests(photos)
        index = self._index()
        if missing := list(
            {name: photo for name, photo in zip(names, photos, strict=True) if name not in index}.items()
        ):
            shards = [dict(missing[first : first + SHARD]) for first in range(0, len(missing), SHARD)]
            with tqdm(total=len(missing), desc=self.extractor.title, unit="photo", leave=False) as progress:
                for count in executor().map(self._extract, shards):
                    progress.update(count)
            index = self._index()
        return np.array([index[name] for name in names])

    def arrays(self) -> dict[str, np.ndarray]:
        shapes, count = read_json(self.folder / "store.json")["shapes"], self._count()
        return {
            name: np.memmap(self.folder / f"{name}.f16", np.float16, "r", shape=(count, *shape))
            for name, shape in shapes.items()
        }

    def _count(self) -> int:
        listing = self.folder / "photos.txt"
        return listing.stat().st_size // _LINE if listing.exists() else 0

    def _index(self) -> dict[str, int]:
        count = self._count()
        names = (self.folder / "photos.txt").read_text().split()[:count] if count else []
        return {name: row for row, name in enumerate(names)}

    def _extract(self, shard: dict[str, Path]) -> int:
        """One task. Another process that wants the same shard waits here, and then finds it done."""
        with FileLock(self.folder / "locks" / key(list(shard))):
            if shard.keys() - self._index().keys():
                arrays = self.extractor(list(shard.values()))
                with FileLock(self.folder / "lock"):
                    index = self._index()
                    new = [name not in index for name in shard]
                    self._append(list(compress(shard, new)), {name: array[new] for name, array in arrays.items()})
        return len(shard)

    def _append(self, names: list[str], arrays: dict[str, np.ndarray]) -> None:
        count = self._count()
        shapes = {name: array.shape[1:] for name, array in arrays.items()}
        if count == 0:
            write_json(self.folder / "store.json", {"made_by": self.extractor.recipe(), "shapes": shapes})
        for name, array in arrays.items():
            _write_at(self.folder / f"{name}.f16", count * math.prod(shapes[name]) * 2, array.tobytes())
        _write_at(self.folder / "photos.txt", count * _LINE, "".join(f"{name}\n" for name in names).encode())


@lru_cache(maxsize=4)
def _first_copy(extractor: Extractor) -> Extractor:
    return extractor


def _write_at(path: Path, offset: int, content: bytes) -> None:
    with path.open("ab") as file:
        file.truncate(offset)  # drops what a killed extraction left past the last whole row
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
