"""What encoders and detectors have in common: a frozen function from pixels to named arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from captionlab import hardware
from captionlab.data.images import Source, load_image
from captionlab.vision.hub import asking_the_hub, refuse_damaged

VERSION = 2
"""Raise this when the image loader or an extractor gives other numbers, so that stores are made anew."""

BATCH = 8
"""Photos in one pass. More is slower on a CPU, whose cache they outgrow."""

CHUNK = 64
"""Photos that are decoded or validated at once."""

IMAGE_TEXT = "(trained on image-text pairs)"
"""Ends the title of such a backbone, so that it stands beside every number that the backbone helped to make."""

ROLES = {
    "grid": "encoder",
    "pooled": "encoder",
    "second": "second",
    "boxes": "detector",
    "labels": "detector",
    "scores": "detector",
}
"""Which of a model's backbones gives each of its inputs."""


def output_of(name: str) -> str:
    """What an extractor calls the array behind a model's input."""
    return "pooled" if name == "second" else name


@dataclass(frozen=True)
class Extractor(ABC):
    """The fields are the recipe. Weights are read on first use, so naming an extractor costs nothing."""

    title: str
    weights: str
    size: int
    crop: ClassVar[bool] = False  # squashing keeps the whole photo, so that cells and boxes line up

    @abstractmethod
    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        """From [photos, 3, size, size] bytes to arrays with one row a photo."""

    def load(self, photo: Source) -> Image.Image:
        return load_image(photo, self.size, self.crop)

    @torch.inference_mode()
    @hardware.minding_memory()
    def __call__(self, photos: Sequence[Source]) -> dict[str, np.ndarray]:
        batches = [
            self.extract(stack_pixels([self.load(photo) for photo in photos[first : first + BATCH]]))
            for first in range(0, len(photos), BATCH)
        ]
        return {name: torch.cat([batch[name] for batch in batches]).half().cpu().numpy() for name in batches[0]}

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent the recipe, and reads the weights itself."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def settings(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.compare}

    def recipe(self) -> dict[str, Any]:
        return {**self.settings(), "precision": str(hardware.precision()), "version": VERSION}

    def from_hub(self, *others: str) -> Path:
        """The folder of the weights, their settings and any other files. Once they are there, no server is asked."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        names = "config.json", "model.safetensors", *others
        with asking_the_hub(self.weights, self.title):
            files = [try_to_load_from_cache(self.weights, name) for name in names]
            if not all(isinstance(file, str) for file in files):
                files = [hf_hub_download(self.weights, name) for name in names]
        folder = Path(str(files[0])).parent
        refuse_damaged(self.weights, self.title, [folder / name for name in names])
        return folder


@dataclass(frozen=True)
class TrainedExtractor(Extractor):
    """One that was trained for a captioner, and travels in its folder. `weights` only tells it from others."""

    tensors: dict[str, Tensor] = field(compare=False, repr=False)
    outputs: ClassVar[tuple[str, ...]]


def stack_pixels(pictures: Sequence[Image.Image]) -> Tensor:
    """[photos, 3, height, width] bytes, on the device."""
    pixels = torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures]))
    return pixels.to(hardware.device()).permute(0, 3, 1, 2)


def normalise(pixels: Tensor, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    centre, spread = torch.tensor([mean, std], device=pixels.device)[..., None, None]
    return ((pixels / 255 - centre) / spread).to(hardware.precision())


def freeze(network: nn.Module) -> nn.Module:
    """Make a network ready for inference, with each batch norm folded into the convolution before it."""
    for parent in list(network.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__ in (
                "BatchNorm2d",
                "DetrFrozenBatchNorm2d",
            ):
                statistics: Any = norm
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                    conv.weight,
                    conv.bias,
                    statistics.running_mean,
                    statistics.running_var,
                    getattr(norm, "eps", 1e-5),
                    statistics.weight,
                    statistics.bias,
                )
                setattr(parent, name, nn.Identity())
    network.eval().requires_grad_(False)
    return network.to(hardware.device(), hardware.precision(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def from_transformers(extractor: Extractor, kind: str) -> tuple[Any, Any]:
    """A transformers network and its own preprocessing settings."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = extractor.from_hub("preprocessor_config.json")
    network = getattr(transformers, kind).from_pretrained(folder, use_safetensors=True)
    return network, transformers.AutoImageProcessor.from_pretrained(folder)
