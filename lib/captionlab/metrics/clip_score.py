"""CLIPScore (Hessel et al., EMNLP 2021): how near a caption lies to its photo, for a model that embeds both.

    CLIPScore    = 2.5 * max(cos(caption, photo), 0)
    RefCLIPScore = the harmonic mean of that and max(cos(caption, nearest reference), 0)

This is the one metric that imports PyTorch. Each model has its own range of cosines, so scores compare only within one.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import batched, chain
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, AutoProcessor, logging

from captionlab import hardware
from captionlab.data.images import load_image
from captionlab.errors import CaptionlabError
from captionlab.progress import progress

WEIGHT = 2.5  # stretches CLIP's cosines over 0 to 1
PROMPT = "A photo depicts "  # the paper puts this before each English caption and reference
BATCH_SIZE = 32


class ClipScorer:
    """A CLIP-like model from the hub or a folder. It embeds each photo and each text once, however many systems ask."""

    def __init__(self, name: str, language: str = "en") -> None:
        self.model, self.processor = _load(name)
        self.prompt = PROMPT if language == "en" else ""
        self._photos: dict[Hashable, np.ndarray] = {}
        self._texts: dict[Hashable, np.ndarray] = {}

    def scores(
        self, captions: Sequence[str], photos: Sequence[Any], references: Sequence[Sequence[str]] | None = None
    ) -> dict[str, np.ndarray]:
        """Each image's CLIPScore and, given references, RefCLIPScore, times 100. An empty caption scores 0."""
        _embed_new(photos, self._photos, self._embed_photos, "photos")
        _embed_new(captions, self._texts, self._embed_texts, "captions")
        has_text = np.array([bool(caption.strip()) for caption in captions])
        caption_vectors = np.stack([self._texts[caption] for caption in captions])  # [images, dim]
        photo_vectors = np.stack([self._photos[photo] for photo in photos])  # [images, dim]
        clip_score = WEIGHT * np.maximum(np.vecdot(caption_vectors, photo_vectors), 0) * has_text
        if references is None:
            return {"CLIPScore": 100 * clip_score}
        _embed_new(chain.from_iterable(references), self._texts, self._embed_texts, "references")
        nearest = [
            max(0, *(vector @ self._texts[reference] for reference in group if reference.strip()))
            for vector, group in zip(caption_vectors, references, strict=True)
        ]
        harmonic_mean = 2 * clip_score * nearest / np.maximum(clip_score + nearest, 1e-12)
        return {"CLIPScore": 100 * clip_score, "RefCLIPScore": 100 * harmonic_mean}

    def _embed_photos(self, photos: Sequence[Any]) -> np.ndarray:
        # One at a time, so that only one photo is ever held at its full size.
        prepared = [self.processor.image_processor([load_image(photo)], return_tensors="pt") for photo in photos]
        inputs = {name: torch.cat([one[name] for one in prepared]) for name in prepared[0]}
        return _unit_vectors(self.model.get_image_features, inputs)

    def _embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        texts = [self.prompt + " ".join(text.split()) for text in texts]
        is_siglip = self.model.config.model_type.startswith("siglip")  # trained on lower case, padded to full length
        inputs = self.processor.tokenizer(
            [text.lower() for text in texts] if is_siglip else texts,
            padding="max_length" if is_siglip else "longest",
            truncation=True,
            max_length=min(
                self.model.config.text_config.max_position_embeddings, self.processor.tokenizer.model_max_length
            ),
            return_tensors="pt",
        )
        return _unit_vectors(self.model.get_text_features, inputs)


def _embed_new(items: Iterable[Any], vectors: dict[Hashable, np.ndarray], embed: Callable, kind: str) -> None:
    new = [item for item in dict.fromkeys(items) if item not in vectors]
    with progress(total=len(new), desc=f"CLIPScore: {kind}", disable=None) as bar:
        for batch in batched(new, BATCH_SIZE, strict=False):
            vectors.update(zip(batch, embed(batch), strict=True))
            bar.update(len(batch))


def _unit_vectors(tower: Callable, inputs: Any) -> np.ndarray:
    with torch.no_grad(), hardware.mixed_precision():
        output = tower(**{name: tensor.to(hardware.device()) for name, tensor in inputs.items()})
    return torch.nn.functional.normalize(output.pooler_output.cpu().double(), dim=-1).numpy()


def _load(name: str) -> tuple[Any, Any]:
    """The model and its processor. Only transformers' own classes are used: a model's own code never runs."""
    wrong_kind = CaptionlabError(
        f"{name} is not a CLIP-like model that transformers can run by itself: CLIPScore needs an image tower and a "
        "text tower, as in openai/clip-vit-base-patch32 or google/siglip2-base-patch16-224."
    )
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # what matters of its reports is checked below
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)  # before any weights are downloaded
        model_class = MODEL_MAPPING.get(type(config), None)
        if not (hasattr(model_class, "get_image_features") and hasattr(model_class, "get_text_features")):
            raise wrong_kind
        processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        model, loading = AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    except OSError as error:
        raise CaptionlabError(
            f"Cannot get the model {name} for CLIPScore. Check its id and the connection to huggingface.co, "
            "or give a folder that holds a copy of it."
        ) from error
    except SafetensorError as error:
        raise CaptionlabError(f"The weights of {name} are damaged. Delete that copy and get it again.") from error
    except (ValueError, ImportError) as error:
        raise wrong_kind from error
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(loading["missing_keys"]):
        raise CaptionlabError(f"{name} has no weights for {missing[0]}, so its CLIPScore would be random.")
    return model.to(hardware.device()).eval(), processor
