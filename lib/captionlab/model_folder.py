"""A trained model with all that it needs to caption a photo, and the folder that stores it."""

import inspect
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from captionlab import hardware
from captionlab.data.text.vocabulary import Vocabulary
from captionlab.discovery import find_class
from captionlab.engine.settings import Decoding
from captionlab.engine.speed import accelerate
from captionlab.errors import CaptionlabError, check_choice
from captionlab.models import NAMES, model_class
from captionlab.models.captioner import Captioner, Tensors
from captionlab.storage import plain, read_versioned, write_json, write_tensors
from captionlab.vision.detectors import DETECTORS
from captionlab.vision.encoders import encoder_named
from captionlab.vision.extractor import Extractor, TrainedExtractor
from captionlab.vision.weights_file import WeightsFileExtractor

FORMAT = 2
_RENAMED_SINCE_FORMAT_1 = {"captionlab": {"hidden_cells": "cell_dropout", "hidden_words": "word_dropout"}}


@dataclass(frozen=True)
class Features:
    """A model's frozen backbones, by name. An encoder may also be named by its id on the hub."""

    encoder: str | None = None  # a data set without photos has none
    detector: str | None = None
    second: str | None = None  # another encoder, for a model that reads two

    def extractors(self) -> dict[str, Extractor]:
        """No weights are read. An id's settings are, from the hub the first time."""
        if self.detector is not None:
            check_choice("detector", self.detector, DETECTORS)
        return {
            role: DETECTORS[name] if role == "detector" else encoder_named(name) for role, name in plain(self).items()
        }


@dataclass(frozen=True)
class Model:
    name: str
    options: dict[str, Any] = field(default_factory=dict)  # its constructor's arguments

    def __post_init__(self) -> None:
        check_choice("model", self.name, NAMES)

    def build(self, words: int, channels: int, fitted: Tensors) -> Captioner:
        """The network with new weights, on the CPU."""
        constructor = model_class(self.name)
        for option in self.options:
            check_choice(f"option of {self.name}", option, list(inspect.signature(constructor).parameters)[2:])
        return accelerate(constructor(words, channels, **self.options, **fitted)).eval()


@dataclass(repr=False)
class TrainedModel:
    network: Captioner
    model: Model
    channels: int
    fitted: Tensors  # constructor arguments that were learned before training, such as concept centres
    features: Features
    extractors: dict[str, Extractor]  # by role: those of `features`, and any that were trained with the model
    vocabulary: Vocabulary
    language: str
    decoding: Decoding
    voices: tuple[str, ...] = ("factual",)  # those that it has learned; it writes in the first
    taught: tuple[tuple[int, int], ...] = ()  # what its training captions do that a tidy search would bar

    def __post_init__(self) -> None:
        with hardware.minding_memory():
            self.network.to(hardware.device())

    def save(self, folder: str | Path, half: bool = False) -> None:
        """Write `weights.safetensors`, then `model.json`, whose presence says that the folder is whole."""
        if type(self.network) is not model_class(self.model.name):
            raise CaptionlabError("An ensemble has no folder of its own. Save each of its models.")
        tensors = {
            name: weight.half() if half and weight.is_floating_point() else weight
            for name, weight in self.network.state_dict().items()
        }
        tensors |= {f"fitted/{name}": tensor.clone() for name, tensor in self.fitted.items()}
        for role, extractor in self.extractors.items():
            if isinstance(extractor, TrainedExtractor):
                tensors |= {f"{role}/{name}": tensor for name, tensor in extractor.tensors.items()}
        write_tensors(Path(folder) / "weights.safetensors", tensors)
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
            "taught": self.taught,
        }
        write_json(Path(folder) / "model.json", description)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read a model folder. It holds only numbers and JSON, so no code from it is run."""
        stored = read_versioned(folder / "model.json", FORMAT)
        try:
            return cls._from(_from_format_1(stored) if stored["format"] == 1 else stored, folder)
        except (KeyError, TypeError, AttributeError) as error:
            raise CaptionlabError(f"{folder / 'model.json'} is damaged ({error!r}). Copy the folder again.") from error

    @classmethod
    def _from(cls, stored: dict[str, Any], folder: Path) -> Self:
        model = Model(**stored["model"])
        features = Features(**stored["features"])
        vocabulary = Vocabulary(stored["vocabulary"])
        try:
            tensors = load_file(folder / "weights.safetensors")
            fitted = _take(tensors, "fitted/")
            extractors = _open_extractors(features, stored["extractors"], tensors, folder)
            with torch.random.fork_rng(devices=[]):
                network = model.build(len(vocabulary), stored["channels"], fitted)
            network.load_state_dict(tensors)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise CaptionlabError(
                f"The weights in {folder} are missing, damaged, or do not fit the code of {model.name} "
                f"({str(error).splitlines()[0]}). Copy the folder again, or train the model anew."
            ) from error
        return cls(
            network=network,
            model=model,
            channels=stored["channels"],
            fitted=fitted,
            features=features,
            extractors=extractors,
            vocabulary=vocabulary,
            language=stored["language"],
            decoding=Decoding(**stored["decoding"]),
            voices=tuple(stored["voices"]),
            taught=tuple((first, second) for first, second in stored["taught"]),
        )


def _open_extractors(
    features: Features, settings: dict[str, dict[str, Any]], tensors: Tensors, folder: Path
) -> dict[str, Extractor]:
    extractors = {}
    for role, current in features.extractors().items():
        saved = replace(current, **settings[role])
        if isinstance(current, WeightsFileExtractor) and saved.weights != current.weights:
            raise CaptionlabError(f"{folder} names other weights for {current.title} than its makers'. It is refused.")
        extractors[role] = current if saved == current else saved  # the shared one may have its weights loaded
    for role in settings.keys() - extractors.keys():
        trained_class = find_class(role, TrainedExtractor)  # type: ignore[type-abstract]
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in settings[role].items()}
        extractors[role] = trained_class(**fields, tensors=_take(tensors, f"{role}/"))  # type: ignore[arg-type]
    return extractors


def _take(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensors.pop(name) for name in list(tensors) if name.startswith(prefix)}


def with_current_options(model: dict[str, Any]) -> dict[str, Any]:
    """A stored model's name and options, under the names that its constructor has today."""
    renamed = _RENAMED_SINCE_FORMAT_1.get(model["name"], {})
    return {**model, "options": {renamed.get(name, name): value for name, value in model["options"].items()}}


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It does not say what the training captions do, so a tidy search is kept only in the languages that it suits."""
    decoding = stored["decoding"] if stored["language"] in ("en", "ar") else {**stored["decoding"], "tidy": None}
    model = with_current_options(stored["model"])
    return {"voices": ["factual"], **stored, "model": model, "decoding": decoding, "taught": []}
