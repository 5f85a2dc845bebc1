"""A trained model with all that it needs to caption a photo, and the folder that stores it."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from captionlab import hardware
from captionlab.data.images import Source
from captionlab.data.records import Photo
from captionlab.data.text import join_words
from captionlab.data.vocabulary import Vocabulary
from captionlab.engine.decode import Hypothesis, attention_behind, decode
from captionlab.engine.given import GIVEN, given_inputs
from captionlab.engine.settings import Decoding
from captionlab.engine.task import CHUNK
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments.settings import Features, Model, plain
from captionlab.models import model_class
from captionlab.models.captioner import Captioner, Tensors
from captionlab.paths import replacing
from captionlab.storage import read_versioned, write_json
from captionlab.vision.attributes import AttributeExtractor
from captionlab.vision.detectors import DETECTORS
from captionlab.vision.encoders import ENCODERS
from captionlab.vision.extractor import BATCH, Extractor
from captionlab.vision.inputs import Inputs, to_tensor

FORMAT = 1

Pictures = dict[Extractor, Image.Image]
"""One photo, at the size of each extractor."""

_GIVEN_BY = {
    "grid": "encoder",
    "pooled": "encoder",
    "boxes": "detector",
    "labels": "detector",
    "scores": "detector",
    "attributes": "ssd",
}


def find_extractors(features: Features) -> dict[str, Extractor]:
    known: dict[str, Mapping[str, Extractor]] = {"encoder": ENCODERS, "detector": DETECTORS}
    for role, name in plain(features).items():
        check_choice(role, name, known[role])
    return {role: known[role][name] for role, name in plain(features).items()}


def build(model: Model, words: int, channels: int, fitted: Tensors) -> Captioner:
    constructor = model_class(model.name)
    for option in model.options:
        check_choice(f"option of {model.name}", option, list(inspect.signature(constructor).parameters)[2:])
    return constructor(words, channels, **model.options, **fitted).to(hardware.device()).eval()


@dataclass(repr=False)
class Pipeline:
    network: Captioner
    model: Model
    channels: int
    fitted: Tensors  # constructor arguments that were learned before training, such as concept centres
    features: Features
    extractors: dict[str, Extractor]
    vocabulary: Vocabulary
    language: str
    decoding: Decoding

    @property
    def sources(self) -> dict[str, Extractor]:
        """The extractor behind each input that the network reads."""
        extracted = [name for name in self.network.inputs if name not in GIVEN]
        for name in extracted:
            if _GIVEN_BY[name] not in self.extractors:
                raise CaptionlabError(
                    f"The model {self.model.name} reads {name}, so its run must name a {_GIVEN_BY[name]}."
                )
        return {name: self.extractors[_GIVEN_BY[name]] for name in extracted}

    def stored_inputs(self, photos: Sequence[Photo]) -> Inputs:
        """What the network reads for a data set's examples, through the feature stores."""
        given = given_inputs(photos, self.network.inputs, self.vocabulary)
        return Inputs([photo.path for photo in photos], self.sources, given)

    def caption(self, photos: Iterable[Source]) -> list[str]:
        """One caption for each file or Pillow image."""
        if isinstance(photos, Source):
            raise CaptionlabError("caption() takes a list of photos. For one, write caption([photo]).")
        captions = []
        for outcome in self.caption_each(photos):
            if isinstance(outcome, CaptionlabError):
                raise outcome
            captions.append(outcome)
        return captions

    def caption_each(self, photos: Iterable[Source]) -> Iterator[str | CaptionlabError]:
        """Like `caption`, but a photo that cannot be read yields its error, and the others go on."""
        loaded = map(self._load, photos)
        while chunk := list(islice(loaded, CHUNK)):
            readable = [photo for photo in chunk if isinstance(photo, dict)]
            found = iter(decode(self.network, self._extract(readable), self.decoding) if readable else [])
            yield from (self.text(next(found)) if isinstance(photo, dict) else photo for photo in chunk)

    def inputs(self, photos: Sequence[Source]) -> Tensors:
        """What the network reads for these photos."""
        return self._extract([self._resized(photo) for photo in photos])

    def explain(self, photo: Source) -> tuple[list[str], list[list[float]]]:
        """A photo's caption word by word, and the attention over the model's rows behind each word."""
        images = self.inputs([photo])
        [found] = decode(self.network, images, self.decoding)
        [weights] = attention_behind(self.network, images, [found])
        return self.vocabulary.decode(found.words), weights.double().numpy().round(4).tolist()

    def text(self, found: Hypothesis) -> str:
        return join_words(self.vocabulary.decode(found.words))

    def _resized(self, photo: Source) -> Pictures:
        return {extractor: extractor.load(photo) for extractor in dict.fromkeys(self.sources.values())}

    def _load(self, photo: Source) -> Pictures | CaptionlabError:
        try:
            return self._resized(photo)
        except CaptionlabError as error:
            return error

    def _extract(self, photos: list[Pictures]) -> Tensors:
        images, sources = {}, self.sources
        if len(sources) < len(self.network.inputs):
            raise CaptionlabError("This model describes two given boxes, and cannot caption a plain photo.")
        for extractor in dict.fromkeys(sources.values()):
            pictures = [photo[extractor] for photo in photos]
            batches = [extractor(pictures[first : first + BATCH]) for first in range(0, len(pictures), BATCH)]
            for name in (name for name in sources if sources[name] == extractor):
                images[name] = to_tensor(np.concatenate([batch[name] for batch in batches]))
        return images

    def save(self, folder: str | Path, half: bool = False) -> None:
        """Write `weights.safetensors`, then `model.json`, whose presence says that the folder is whole."""
        folder = Path(folder)
        weights = {
            name: w.half() if half and w.is_floating_point() else w for name, w in self.network.state_dict().items()
        }
        tensors = {**weights, **{f"fitted/{name}": tensor.clone() for name, tensor in self.fitted.items()}}
        if isinstance(ssd := self.extractors.get("ssd"), AttributeExtractor):
            tensors |= {f"ssd/{name}": tensor for name, tensor in ssd.tensors.items()}
        with replacing(folder / "weights.safetensors") as temporary:
            # `save_file` would make a file that only its owner can read
            temporary.write_bytes(save({name: tensor.contiguous() for name, tensor in tensors.items()}))
        description = {
            "format": FORMAT,
            "language": self.language,
            "model": plain(self.model),
            "channels": self.channels,
            "features": plain(self.features),
            "extractors": {role: extractor.settings() for role, extractor in self.extractors.items()},
            "decoding": plain(self.decoding),
            "vocabulary": self.vocabulary.words,
        }
        write_json(folder / "model.json", description)

    @classmethod
    def open(cls, folder: Path) -> "Pipeline":
        """Read a model folder. It holds only numbers and JSON, so no code from it is run."""
        stored: dict[str, Any] = read_versioned(folder / "model.json", FORMAT)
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
        )


def _take(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensors.pop(name) for name in list(tensors) if name.startswith(prefix)}
