"""A captioner from the Hugging Face hub, behind the same methods as our own models."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from PIL import Image
from safetensors import safe_open

from captionlab import hardware
from captionlab.data.images import Source, load_image
from captionlab.errors import CaptionlabError
from captionlab.vision.hub import Repository

VERSION = 1
"""Raise this when the same model would write other captions, so that cached ones are made anew."""

PROMPT = "Describe this image in one short sentence."  # for a model that takes instructions
MAX_TOKENS = 60
_MAX_SIDE = 2048  # a larger photo is reduced before the model's processor copies it


class HubCaptioner:
    """Naming one downloads only its settings. The weights are read for the first photo."""

    def __init__(self, name: str) -> None:
        from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

        self.repository = Repository(name)
        architecture = self.repository.config.get("architecture") or self.repository.model_type()
        if architecture not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
            raise CaptionlabError(
                f"{name} is not a captioner: it is a {architecture} model. "
                "Choose one such as hf:HuggingFaceTB/SmolVLM-256M-Instruct."
            )
        self.repository.weights_files()
        self.repository.image_settings()

    def caption(self, photos: Iterable[Source], language: str | None = None, style: str | None = None) -> list[str]:
        """One caption for each file or Pillow image."""
        if isinstance(photos, Source):
            raise CaptionlabError("caption() takes a list of photos. For one, write caption([photo]).")
        self.speaking(language, style)
        return [self._write(load_image(photo)) for photo in photos]

    def caption_each(self, photos: Iterable[Source]) -> Iterator[str | CaptionlabError]:
        """Like `caption`, but a photo that cannot be read yields its error, and the others go on."""
        for photo in photos:
            try:
                picture = load_image(photo)
            except CaptionlabError as error:
                yield error
            else:
                yield self._write(picture)

    def speaking(self, language: str | None = None, style: str | None = None) -> Self:
        if language not in (None, "en") or style not in (None, "factual"):
            asked = " ".join(filter(None, [style, language]))
            raise CaptionlabError(f"hf:{self.repository.id} is only asked for factual en; not {asked}.")
        return self

    @cached_property
    def folder(self) -> Path:
        """Its files. The folder's name is their commit on the hub."""
        return self.repository.folder("tokenizer_config.json")

    def count_parameters(self) -> int:
        files = [safe_open(self.folder / name, "numpy") for name in self.repository.weights_files()]
        return sum(math.prod(file.get_slice(name).get_shape()) for file in files for name in file.offset_keys())

    @cached_property
    def _loaded(self) -> tuple[Any, Any, Any]:
        """The network, what prepares its inputs, and its tokenizer."""
        network, loading = self.repository.open(
            "AutoModelForImageTextToText",
            self.folder,
            use_safetensors=True,
            dtype=hardware.precision(),
            output_loading_info=True,
        )
        self.repository.refuse_missing(name for name in loading["missing_keys"] if "pooler." not in name)
        processor = self.repository.open("AutoProcessor", self.folder)
        if not hasattr(processor, "tokenizer"):  # an encoder and a decoder that were joined have no common processor
            images, tokenizer = (
                self.repository.open(kind, self.folder) for kind in ("AutoImageProcessor", "AutoTokenizer")
            )
            return network.to(hardware.device()), images, tokenizer
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = False  # SmolVLM would also read up to 16 enlarged tiles
        return network.to(hardware.device()), processor, processor.tokenizer

    @torch.inference_mode()
    def _write(self, picture: Image.Image) -> str:
        if max(picture.size) > _MAX_SIDE:
            picture = picture.copy()
            picture.thumbnail((_MAX_SIDE, _MAX_SIDE))
        with self.repository.running(), hardware.minding_memory():
            network, processor, tokenizer = self._loaded
            if getattr(processor, "chat_template", None):
                request = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}]
                text = processor.apply_chat_template(request, add_generation_prompt=True)
                has_start = bool(tokenizer.bos_token) and text.startswith(tokenizer.bos_token)
                inputs = processor(images=[picture], text=text, add_special_tokens=not has_start, return_tensors="pt")
            else:
                inputs = processor(images=[picture], return_tensors="pt")
            inputs = inputs.to(hardware.device(), dtype=hardware.precision())
            [tokens] = network.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
            if "input_ids" in inputs and not network.config.is_encoder_decoder:  # it repeats what it was asked
                tokens = tokens[inputs["input_ids"].shape[1] :]
            return " ".join(tokenizer.decode(tokens, skip_special_tokens=True).split())
