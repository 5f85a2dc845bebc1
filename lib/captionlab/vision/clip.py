"""CLIP's image side and its multilingual text side, through sentence-transformers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from captionlab import hardware
from captionlab.vision.extractor import Extractor, freeze, normalise
from captionlab.vision.hub import asking_the_hub, refuse_damaged

_OTHER_FORMATS = ["onnx/*", "openvino/*", "*.h5", "pytorch_model.bin"]
"""Further copies of the weights, which are not downloaded."""


@dataclass(frozen=True)
class ClipEncoder(Extractor):
    """`pooled` is CLIP's image embedding; `grid` is its patch tokens, put through the same last two layers."""

    text_weights: str  # a second model, since the multilingual one reads only text
    crop: ClassVar[bool] = True

    def _open(self, weights: str) -> Any:
        from sentence_transformers import SentenceTransformer

        folder = weights if Path(weights).is_dir() else self._download(weights)
        return SentenceTransformer(folder, device=str(hardware.device()))

    def _download(self, repository: str) -> str:
        """Its folder. Once it is wholly in the cache, no server is asked."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.errors import LocalEntryNotFoundError

        with asking_the_hub(repository, self.title):
            try:
                folder = snapshot_download(repository, ignore_patterns=_OTHER_FORMATS, local_files_only=True)
            except LocalEntryNotFoundError:
                folder = snapshot_download(repository, ignore_patterns=_OTHER_FORMATS)
        refuse_damaged(repository, self.title, Path(folder).rglob("*"))
        return folder

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        module = self._open(self.weights)[0]
        return freeze(module.model), module.processor.image_processor

    def extract(self, pixels: Tensor) -> dict[str, Tensor]:
        network, processor = self.loaded
        tokens = network.vision_model(normalise(pixels, processor.image_mean, processor.image_std)).last_hidden_state
        tokens = network.visual_projection(network.vision_model.post_layernorm(tokens)).float()
        return {"grid": tokens[:, 1:], "pooled": tokens[:, 0]}

    def nearest_words(self, embeddings: np.ndarray, words: Sequence[str], count: int = 5) -> list[list[str]]:
        """For each image embedding, the words whose text embeddings have the highest cosine with it."""
        texts = self._open(self.text_weights).encode(list(words), normalize_embeddings=True)
        return [[words[index] for index in np.argsort(-cosines)[:count]] for cosines in embeddings @ texts.T]
