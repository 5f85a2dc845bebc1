"""A model's inputs for a list of photos, read from the stores a batch at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from captionlab import hardware
from captionlab.vision.extractor import Extractor
from captionlab.vision.store import Store


def output_of(name: str) -> str:
    """What an extractor calls the array behind a model's input."""
    return "pooled" if name == "second" else name


def to_tensor(array: np.ndarray | Tensor) -> Tensor:
    """On the device, in float32. Half-precision features cross to a GPU as they are, and are widened there."""
    return torch.as_tensor(array).to(hardware.device(), non_blocking=hardware.device().type == "cuda").float()


class Inputs:
    """`sources` says which extractor gives each input. Photos that a store lacks are extracted here.

    `given` holds any inputs that are not extracted, with one row a photo.
    """

    def __init__(
        self,
        photos: Sequence[Path],
        sources: dict[str, Extractor],
        given: dict[str, np.ndarray] | None = None,
    ) -> None:
        self.size, self.given = len(photos), given or {}
        self.columns = {name: (array, np.arange(self.size)) for name, array in self.given.items()}
        for extractor in dict.fromkeys(sources.values()):
            store = Store(extractor)
            rows, arrays = store.rows(photos), store.arrays()
            self.columns |= {name: (arrays[output_of(name)], rows) for name in sources if sources[name] == extractor}

    def __len__(self) -> int:
        return self.size

    def read(self, photos: list[int] | slice) -> dict[str, Tensor]:
        """As they are stored, in memory that a GPU can copy from while it computes."""
        found = {name: torch.from_numpy(array[rows[photos]]) for name, (array, rows) in self.columns.items()}
        return {name: one.pin_memory() for name, one in found.items()} if hardware.device().type == "cuda" else found

    def __getitem__(self, photos: list[int] | slice) -> dict[str, Tensor]:
        return {name: to_tensor(rows) for name, rows in self.read(photos).items()}
