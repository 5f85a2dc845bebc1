"""CLIP's image side and its multilingual text side, through sentence-transformers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from captionlab import hardware
from captionlab.vision.extractor import Extractor, freeze, normalise


@dataclass(frozen=True)
class ClipEncoder(Extractor):
    """`pooled` is CLIP's image embedding; `grid` is its patch tokens, put through the same last two layers."""

    text_weights: str  # a second model, since the multilingual one reads only text
    crop: ClassVar[bool] = True

    def _open(self, weights: str) -> Any:
        from sentence_transformers import SentenceTransformer

        try:
            return SentenceTransformer(weights, device=str(hardware.device()))
        except OSError as error:
            raise replace(self, weights=weights).unreachable(error) from error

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
