"""A model's inputs for a list of photos, read from the feature store a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from captionlab import hardware
from captionlab.vision.extractor import CHUNK, Extractor, output_of
from captionlab.vision.store import stored_rows


class Inputs:
    """`sources` says which extractor gives each input. Photos that the store lacks are extracted here.

    `extras` holds any inputs that are not extracted, with one row a photo.
    """

    def __init__(self, photos: Sequence[Path], sources: Mapping[str, Extractor]) -> None:
        self.size = len(photos)
        self.extras: dict[str, np.ndarray] = {}
        stored = {extractor: stored_rows(extractor, photos) for extractor in dict.fromkeys(sources.values())}
        self.rows = {name: stored[extractor] for name, extractor in sources.items()}

    def __len__(self) -> int:
        return self.size

    def array(self, name: str, photos: Sequence[int] | None = None) -> np.ndarray:
        """One extracted input as it is stored, for these photos or for all."""
        rows = self.rows[name] if photos is None else [self.rows[name][photo] for photo in photos]
        return np.stack([shard.arrays[output_of(name)][row] for shard, row in rows])

    def read(self, photos: Sequence[int]) -> dict[str, Tensor]:
        """On the CPU, in memory that a GPU can copy from while it computes."""
        arrays = {name: self.array(name, photos) for name in self.rows}
        arrays |= {name: array[list(photos)] for name, array in self.extras.items()}
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if hardware.device().type == "cuda":
            return {name: tensor.pin_memory() for name, tensor in tensors.items()}
        return tensors

    def __getitem__(self, photos: Sequence[int] | slice) -> dict[str, Tensor]:
        numbers = range(self.size)[photos] if isinstance(photos, slice) else photos
        return {name: hardware.to_device(rows) for name, rows in self.read(numbers).items()}

    def chunks(self) -> Iterator[dict[str, Tensor]]:
        return (self[first : first + CHUNK] for first in range(0, self.size, CHUNK))
