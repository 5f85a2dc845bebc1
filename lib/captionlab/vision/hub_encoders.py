"""Any timm or transformers image model as an encoder, by its id on the hub."""

import math
import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from captionlab import hardware
from captionlab.errors import CaptionlabError
from captionlab.vision.extractor import IMAGE_TEXT, Extractor, normalise
from captionlab.vision.hub import Repository

_IMAGE_TEXT_NAMES = re.compile(r"clip|siglip|blip|aimv2|vitamin|vit_pe_|openai|laion|webli|datacomp|dfn\d", re.I)
"""In the names of the architectures, and of timm's weights, that were trained on image-text pairs."""

_VISION_TOWERS = {"clip_vision_model", "siglip_vision_model", "siglip2_vision_model"}  # published without their text


@dataclass(frozen=True)
class TimmHubEncoder(Extractor):
    """Its last map or its patch tokens, and what its own head would give a classifier."""

    @cached_property
    def network(self) -> Any:
        import timm

        repository = Repository(self.weights)
        with repository.running():
            return _frozen(timm.create_model(f"local-dir:{repository.folder()}", pretrained=True, num_classes=0))

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        network, settings = self.network, self.network.pretrained_cfg
        with Repository(self.weights).running(), hardware.minding_memory(), hardware.mixed_precision():
            features = network.forward_features(normalise(pixels, settings["mean"], settings["std"]).float())
            pooled = network.forward_head(features, pre_logits=True)
            if features.ndim == 3:
                return _outputs(_maps_of(features, getattr(network, "num_prefix_tokens", 0)), pooled)
            channels_last = getattr(network, "output_fmt", "") == "NHWC" or features.shape[2] != features.shape[3]
            return _outputs(features.permute(0, 3, 1, 2) if channels_last else features, pooled)


@dataclass(frozen=True)
class TransformersHubEncoder(Extractor):
    """The same from transformers. Of a model of images and text, only the vision tower is kept."""

    @cached_property
    def loaded(self) -> tuple[Any, Any, Any]:
        """The image processor, the tower, and any projection of the tower's outputs into the text's space."""
        repository = Repository(self.weights)
        repository.image_settings()
        folder = repository.folder()
        model, loading = repository.open("AutoModel", folder, use_safetensors=True, output_loading_info=True)
        tower = getattr(model, "vision_model", model)
        missing = {name for name in loading["missing_keys"] if tower is model or name.startswith("vision_model")}
        untrained_pooler = {name for name in missing if "pooler." in name}
        repository.refuse_missing(missing - untrained_pooler)
        if untrained_pooler or hasattr(getattr(tower, "pooler", None), "dense"):  # no part of a ViT's classifier
            tower.pooler = None
        projects = hasattr(model, "visual_projection") and "visual_projection.weight" not in loading["missing_keys"]
        projection = _frozen(model.visual_projection) if projects and hasattr(tower, "post_layernorm") else None
        return repository.open("AutoImageProcessor", folder), _frozen(tower), projection

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        _, tower, projection = self.loaded
        with Repository(self.weights).running(), hardware.minding_memory(), hardware.mixed_precision():
            outputs = tower(**self._inputs(pixels))
            features, pooled = outputs.last_hidden_state, getattr(outputs, "pooler_output", None)
            if features.ndim == 4:
                return _outputs(features, pooled)
            if projection is not None:  # the patches go through the same last two layers as the class token
                features, pooled = projection(tower.post_layernorm(features)), projection(pooled)
            maps = _maps_of(features, getattr(tower.config, "num_register_tokens", 0))
            has_class_token = features.shape[1] > maps.shape[2] * maps.shape[3]
            return _outputs(maps, features[:, 0] if pooled is None and has_class_token else pooled)

    def _inputs(self, pixels: Tensor) -> dict[str, Tensor]:
        """The model's own processor does all but the resizing."""
        processor, tower, _ = self.loaded
        prepared = processor(list(pixels.cpu()), do_resize=False, do_center_crop=False, return_tensors="pt")
        inputs = dict(prepared.to(hardware.device()))
        if tower.config.model_type == "vit_mae":  # it would shuffle the patches, and drop most of them
            tower.config.mask_ratio = 0.0
            in_order = torch.arange((self.size // tower.config.patch_size) ** 2, device=pixels.device)
            inputs["noise"] = in_order.expand(len(pixels), -1)
        return inputs


def _frozen(network: Any) -> Any:
    """Unlike `freeze`, it keeps float32 and folds no batch norm: not every network bears either change."""
    return network.eval().requires_grad_(False).to(hardware.device(), torch.float32)


def _maps_of(tokens: Tensor, known_prefix: int) -> Tensor:
    """From [photos, tokens, channels] to [photos, channels, side, side], without the class and register tokens."""
    side = math.isqrt(tokens.shape[1] - known_prefix)
    if side < 2:
        raise ValueError("it gives no grid of patches")
    return tokens[:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))


def _outputs(maps: Tensor, pooled: Tensor | None) -> dict[str, Tensor]:
    """A captioner takes one number of channels, so a head of another width gives way to the maps' mean."""
    maps = maps.float()
    _, channels, side, _ = maps.shape
    if pooled is None or pooled[0].numel() != channels:
        pooled = maps.mean((2, 3))
    grid = F.adaptive_avg_pool2d(maps, 8 if side % 8 == 0 else min(side, 7))
    return {"grid": grid.flatten(2).transpose(1, 2), "pooled": pooled.float().flatten(1)}


@cache
def hub_encoder(name: str) -> Extractor:
    """The encoder with this id, or the reason why it is none. Only its settings are downloaded."""
    repository = Repository(name)
    is_timm = "architecture" in repository.config
    size, architecture = _from_timm(repository) if is_timm else _from_transformers(repository)
    repository.weights_files()
    saw_text = "text_config" in repository.config or _IMAGE_TEXT_NAMES.search(f"{name} {architecture}")
    title = f"{name} {IMAGE_TEXT}" if saw_text else name
    return TimmHubEncoder(title, name, size) if is_timm else TransformersHubEncoder(title, name, size)


def _from_timm(repository: Repository) -> tuple[int, str]:
    import timm

    architecture = repository.config["architecture"]
    if not timm.is_model(architecture):
        raise CaptionlabError(f"{repository.id} is a {architecture}, which this release of timm does not know.")
    settings = repository.config.get("pretrained_cfg", repository.config)
    colours, height, width = settings.get("input_size", (3, 224, 224))
    if colours != 3:
        raise CaptionlabError(f"{repository.id} reads {colours} channel(s), and a photo has 3. Choose another model.")
    return _square(repository, height, width), f"{architecture}.{settings.get('tag')}"


def _from_transformers(repository: Repository) -> tuple[int, str]:
    from transformers.models.auto import modeling_auto as auto

    architecture = repository.model_type()
    image_models = {
        *auto.MODEL_FOR_IMAGE_MAPPING_NAMES,
        *auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES,
        *auto.MODEL_FOR_ZERO_SHOT_IMAGE_CLASSIFICATION_MAPPING_NAMES,
        *_VISION_TOWERS,
    } - {*auto.MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES, *auto.MODEL_FOR_VIDEO_CLASSIFICATION_MAPPING_NAMES}
    if architecture not in image_models:
        raise CaptionlabError(
            f"{repository.id} is not an image encoder: it is a {architecture} model. "
            "Choose one such as facebook/dinov2-small or timm/resnet50.a1_in1k."
        )
    settings = repository.image_settings()
    if "max_num_patches" in settings:  # SigLIP2's NaFlex, which takes any shape
        return math.isqrt(settings["max_num_patches"]) * settings["patch_size"], architecture
    size = (settings.get("do_center_crop", True) and settings.get("crop_size")) or settings.get("size", 224)
    if isinstance(size, dict):
        size = [size["height"], size["width"]] if size.get("height") else size.get("shortest_edge", 224)
    return _square(repository, *(size if isinstance(size, list) else (size, size))), architecture


def _square(repository: Repository, height: int, width: int) -> int:
    if height != width:
        raise CaptionlabError(f"{repository.id} reads {width}x{height} pixels, and an encoder must read a square.")
    return height
