"""Frozen image encoders. Each gives `grid` [cells, channels], row by row, and `pooled` [channels]."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from captionlab.data.images import Source, load_image
from captionlab.errors import CaptionlabError, check_choice
from captionlab.vision.clip import ClipEncoder
from captionlab.vision.extractor import IMAGE_TEXT, Extractor, freeze, from_transformers, normalise
from captionlab.vision.hub import is_hub_id
from captionlab.vision.hub_encoders import TransformersHubEncoder, hub_encoder
from captionlab.vision.weights_file import Network, WeightsFileExtractor


@dataclass(frozen=True)
class TimmEncoder(Extractor):
    """A convolutional network's last map, and its mean."""

    @cached_property
    def network(self) -> Any:
        import timm

        return freeze(timm.create_model(f"local-dir:{self.from_hub()}", pretrained=True, num_classes=0))

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        settings = self.network.pretrained_cfg
        maps = self.network.forward_features(normalise(pixels, settings["mean"], settings["std"]))
        grid = maps.float().flatten(2).transpose(1, 2)  # [photos, cells, channels]
        return {"grid": grid, "pooled": grid.mean(1)}


@dataclass(frozen=True)
class TransformerEncoder(Extractor):
    """A vision transformer's patch tokens, averaged down to `side` x `side` cells, and its class token."""

    side: int

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        network, processor = from_transformers(self, "AutoModel")
        return freeze(network), processor

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        network, processor = self.loaded
        tokens = network(normalise(pixels, processor.image_mean, processor.image_std)).last_hidden_state.float()
        patches = tokens[:, 1:].transpose(1, 2)  # [photos, channels, patches]
        maps = patches.unflatten(2, (math.isqrt(patches.shape[2]), -1))
        return {
            "grid": F.adaptive_avg_pool2d(maps, self.side).flatten(2).transpose(1, 2),
            "pooled": tokens[:, 0],
        }


@dataclass(frozen=True)
class Xception(WeightsFileExtractor):
    """Keras's Xception without its classifier: the last map, and its mean."""

    origin: ClassVar[str] = "https://storage.googleapis.com/tensorflow/keras-applications/xception"
    extra: ClassVar[str] = "tensorflow"

    @cached_property
    def network(self) -> Network:
        return self.in_child("xception")

    def load(self, photo: Source) -> Image.Image:
        """Squashed as `tf.image.resize` does it for Al-Malla et al.: bilinear, and with no smoothing, unlike Pillow."""
        pixels = torch.from_numpy(np.array(load_image(photo))).permute(2, 0, 1)[None].float()
        resized = F.interpolate(pixels, (self.size, self.size), mode="bilinear")
        return Image.fromarray(resized[0].permute(1, 2, 0).round().byte().numpy())

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        maps = self.network(pixels.permute(0, 2, 3, 1).cpu().numpy())  # [photos, rows, columns, channels]
        grid = torch.from_numpy(maps).flatten(1, 2)
        return {"grid": grid, "pooled": grid.mean(1)}


@dataclass(frozen=True)
class HistogramEncoder(Extractor):
    """Each cell's histograms of colour and of edge direction: enough for drawn scenes, with no weights."""

    side: int

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        photos, _, size, _ = pixels.shape
        red, green, blue = (pixels // 64).long().unbind(1)
        down, across = torch.gradient(pixels.amin(1) / 255, dim=(1, 2))
        direction = (torch.atan2(down, across) / (2 * math.pi) * 32).round().long() % 32

        band = torch.arange(size, device=pixels.device) * self.side // size
        first_bin = (band[:, None] * self.side + band) * 96  # each cell has 64 colours, then 32 directions
        counts = torch.zeros(photos, self.side**2 * 96, device=pixels.device)
        counts.scatter_add_(1, (first_bin + 16 * red + 4 * green + blue).flatten(1), torch.ones_like(down).flatten(1))
        counts.scatter_add_(1, (first_bin + 64 + direction).flatten(1), 16 * torch.hypot(down, across).flatten(1))
        counts = counts.view(photos, -1, 96) / 16
        return {"grid": counts.log1p(), "pooled": counts.sum(1).log1p()}


ENCODERS: dict[str, Extractor] = {
    "histograms": HistogramEncoder("colour and edge histograms", "", 128, side=4),
    "resnet18": TimmEncoder("ResNet-18", "timm/resnet18.a1_in1k", 224),
    "resnet50": TimmEncoder("ResNet-50", "timm/resnet50.a1_in1k", 224),
    "resnet101": TimmEncoder("ResNet-101", "timm/resnet101.a1_in1k", 256),
    "xception": Xception("Xception", "xception_weights_tf_dim_ordering_tf_kernels_notop.h5", 299, sha256=None),
    "dinov2": TransformerEncoder("DINOv2-small", "facebook/dinov2-small", 224, side=8),
    "dinov2_base": TransformerEncoder("DINOv2-base", "facebook/dinov2-base", 224, side=8),
    "vit": TransformerEncoder("ViT-B/16", "google/vit-base-patch16-224", 224, side=7),
    "siglip2": TransformersHubEncoder(f"SigLIP2-base {IMAGE_TEXT}", "google/siglip2-base-patch16-224", 224),
    "clip": ClipEncoder(
        f"CLIP ViT-B/32 {IMAGE_TEXT}",
        "sentence-transformers/clip-ViT-B-32",
        224,
        "sentence-transformers/clip-ViT-B-32-multilingual-v1",
    ),
}


def encoder_named(name: str) -> Extractor:
    """One of `ENCODERS`, by its name or the id of its weights, or else any image model on the hub."""
    if is_hub_id(name):
        return next((encoder for encoder in ENCODERS.values() if encoder.weights == name), None) or hub_encoder(name)
    try:
        check_choice("encoder", name, ENCODERS)
    except CaptionlabError as error:
        raise CaptionlabError(f"{error} Or give a timm or transformers model's id, as ORG/NAME.") from None
    return ENCODERS[name]
