"""CLIPScore (Hessel et al., EMNLP 2021): how near a caption lies to its photo, for a model that embeds both.

    CLIPScore    = 2.5 * max(cos(caption, photo), 0)
    RefCLIPScore = the harmonic mean of that and max(cos(caption, nearest reference), 0)

This is the one metric that imports PyTorch. Each model has its own range of cosines, so scores compare only within one.
"""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import batched, chain
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from huggingface_hub.utils import disable_progress_bars
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, MODEL_MAPPING, AutoModel, AutoProcessor, logging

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
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # what matters of its reports is checked here
    try:
        with disable_progress_bars():
            folder = _folder(name, ["*.json", "*.txt", "*.model"])
        _check_two_towers(name, folder)  # before any weights are downloaded
        if not any(_folder(name, ["model*.safetensors"]).glob("model*.safetensors")):
            _folder(name, ["pytorch_model*.bin"])  # transformers reads only tensors from these
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        model, loading = AutoModel.from_pretrained(
            folder, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    except CaptionlabError:
        raise
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise CaptionlabError(f"{name} is damaged or incomplete ({_cause(error)}). Get it again.") from error
    finally:
        logging.set_verbosity(verbosity)
    # transformers fills in what a folder lacks: random weights, or a tokeniser that knows no word.
    if missing := sorted(loading["missing_keys"]):
        raise CaptionlabError(f"{name} has no weights for {missing[0]}, so its CLIPScore would be random.")
    if len(processor.tokenizer) < model.config.text_config.vocab_size / 2:
        raise CaptionlabError(f"{name} lacks its tokeniser's files, so it cannot read the captions.")
    return model.to(hardware.device()).eval(), processor


def _folder(name: str, patterns: list[str]) -> Path:
    """The folder that `name` is, or the hub's cached one with these files. Without a network, the cache serves."""
    if Path(name).is_dir():
        return Path(name)
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:  # the hub's, its HTTP client's and its Xet client's errors share no class
        raise CaptionlabError(
            f"Cannot get the model {name} for CLIPScore ({_cause(error)}). Check its id and the connection to "
            "huggingface.co, or give a folder that holds a copy of it."
        ) from error


def _check_two_towers(name: str, folder: Path) -> None:
    file = folder / "config.json"
    kind = json.loads(file.read_bytes()).get("model_type") if file.is_file() else None
    model_class = MODEL_MAPPING.get(CONFIG_MAPPING[kind], None) if kind in CONFIG_MAPPING else None
    if not (hasattr(model_class, "get_image_features") and hasattr(model_class, "get_text_features")):
        raise CaptionlabError(
            f"{name} is not a CLIP-like model that transformers can run by itself: CLIPScore needs an image tower and "
            "a text tower, as in openai/clip-vit-base-patch32 or google/siglip2-base-patch16-224."
        )


def _cause(error: Exception) -> str:
    return shorten(f"{type(error).__name__}: {error}", 120, placeholder="...")
