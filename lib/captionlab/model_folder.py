"""A trained model with all that it needs to caption a photo, and the folder that stores it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from captionlab import hardware
from captionlab.data.text.vocabulary import Vocabulary
from captionlab.engine.settings import Decoding
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments.settings import Features, Model, plain
from captionlab.models import model_class
from captionlab.models.captioner import Captioner, Tensors
from captionlab.papers.attribute_bilstm.ssd import AttributeExtractor
from captionlab.storage import read_versioned, write_json, write_tensors
from captionlab.vision.detectors import DETECTORS
from captionlab.vision.encoders import ENCODERS
from captionlab.vision.extractor import Extractor
from captionlab.vision.weights_file import WeightsFileExtractor

FORMAT = 1


def find_extractors(features: Features) -> dict[str, Extractor]:
    known: dict[str, Mapping[str, Extractor]] = {"encoder": ENCODERS, "detector": DETECTORS, "second": ENCODERS}
    for role, name in plain(features).items():
        check_choice(role, name, known[role])
    return {role: known[role][name] for role, name in plain(features).items()}


def build(model: Model, words: int, channels: int, fitted: Tensors) -> Captioner:
    constructor = model_class(model.name)
    for option in model.options:
        check_choice(f"option of {model.name}", option, list(inspect.signature(constructor).parameters)[2:])
    return constructor(words, channels, **model.options, **fitted).to(hardware.device()).eval()


@dataclass(repr=False)
class TrainedModel:
    network: Captioner
    model: Model
    channels: int
    fitted: Tensors  # constructor arguments that were learned before training, such as concept centres
    features: Features
    extractors: dict[str, Extractor]
    vocabulary: Vocabulary
    language: str
    decoding: Decoding
    voices: tuple[str, ...] = ("factual",)  # those that it has learned; it writes in the first

    def save(self, folder: str | Path, half: bool = False) -> None:
        """Write `weights.safetensors`, then `model.json`, whose presence says that the folder is whole."""
        folder = Path(folder)
        weights = {
            name: w.half() if half and w.is_floating_point() else w for name, w in self.network.state_dict().items()
        }
        tensors = {**weights, **{f"fitted/{name}": tensor.clone() for name, tensor in self.fitted.items()}}
        if isinstance(ssd := self.extractors.get("ssd"), AttributeExtractor):
            tensors |= {f"ssd/{name}": tensor for name, tensor in ssd.tensors.items()}
        write_tensors(folder / "weights.safetensors", tensors)
        description = {
            "format": FORMAT,
            "language": self.language,
            "voices": self.voices,
            "model": plain(self.model),
            "channels": self.channels,
            "features": plain(self.features),
            "extractors": {role: extractor.settings() for role, extractor in self.extractors.items()},
            "decoding": plain(self.decoding),
            "vocabulary": self.vocabulary.words,
        }
        write_json(folder / "model.json", description)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read a model folder. It holds only numbers and JSON, so no code from it is run."""
        try:
            return cls._from(read_versioned(folder / "model.json", FORMAT), folder)
        except (KeyError, TypeError, AttributeError) as error:
            raise CaptionlabError(f"{folder / 'model.json'} is damaged ({error!r}). Copy the folder again.") from error

    @classmethod
    def _from(cls, stored: dict[str, Any], folder: Path) -> Self:
        model, vocabulary, features = (
            Model(**stored["model"]),
            Vocabulary(stored["vocabulary"]),
            Features(**stored["features"]),
        )
        try:
            tensors = load_file(folder / "weights.safetensors")
            fitted, ssd = _take(tensors, "fitted/"), _take(tensors, "ssd/")
            with torch.random.fork_rng(devices=[]):
                network = build(model, len(vocabulary), stored["channels"], fitted)
            network.load_state_dict(tensors)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise CaptionlabError(
                f"The weights in {folder} are missing, damaged, or do not fit the code of {model.name} "
                f"({str(error).splitlines()[0]}). Copy the folder again, or train the model anew."
            ) from error
        extractors = {}
        for role, current in find_extractors(features).items():
            saved = replace(current, **stored["extractors"][role])
            if isinstance(current, WeightsFileExtractor) and saved.weights != current.weights:
                raise CaptionlabError(
                    f"{folder} names other weights for {current.title} than its makers'. It is refused."
                )
            extractors[role] = current if saved == current else saved  # the shared one may have its weights loaded
        if recipe := stored["extractors"].get("ssd"):
            extractors["ssd"] = AttributeExtractor(**{**recipe, "labels": tuple(recipe["labels"])}, tensors=ssd)
        decoding = Decoding(**stored["decoding"])
        return cls(
            network,
            model,
            stored["channels"],
            fitted,
            features,
            extractors,
            vocabulary,
            stored["language"],
            decoding,
            tuple(stored.get("voices", ["factual"])),
        )


def _take(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensors.pop(name) for name in list(tensors) if name.startswith(prefix)}
