"""A run's trained weights: what decides them, and training them when the cache lacks them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from captionlab.cache import cached
from captionlab.data.custom.own import is_own
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.digests import digest, digests
from captionlab.data.records import Dataset
from captionlab.data.text.small_words import untidy_pairs
from captionlab.data.text.tokens import spelled_words
from captionlab.data.text.vocabulary import Vocabulary
from captionlab.data.voices import VOICES, language_of
from captionlab.engine import train
from captionlab.engine.captioning import Captioning
from captionlab.engine.parts import Fitted, Part, part_class, parts_for_inputs
from captionlab.engine.provenance import training_facts
from captionlab.experiments.features import stored_inputs
from captionlab.experiments.settings import Run
from captionlab.inference import Pipeline
from captionlab.metrics.meteor import stop_meteor
from captionlab.models import fingerprint, model_class
from captionlab.storage import key, plain, read_json, write_json
from captionlab.vision.inputs import Inputs


@dataclass(frozen=True)
class Weights:
    """A model folder in the cache, with a `training.json` that says how it was trained."""

    folder: Path

    @classmethod
    def of(cls, run: Run) -> Weights:
        data = load_dataset(run.data.name, run.data.photos)
        fitted = _fit_parts(run, data)
        data = prepared(data, run)
        if run.data.preprocessing:
            data = part_class(run.data.preprocessing)().prepare(data, fitted.extractors)
        start = cls.of(run.start_from) if run.start_from else None
        decided_by = {
            "photos": [digests([photo.path for photo in split]) for split in (data.train, data.val)],
            "captions": _captions_key(data, tuple(_control_parts(run))),
            "settings": [plain(settings) for settings in (run.data, run.features, run.model, run.training)],
            "extractors": {role: extractor.recipe() for role, extractor in fitted.extractors.items()},
            "fitted": [fitted.options, {name: tensor.tolist() for name, tensor in fitted.tensors.items()}],
            "code": [fingerprint(model_class(run.model.name).__module__), train.VERSION],
            "seed": run.seed,
            "start": start and start.name,
        }
        return cls(cached("weights", decided_by, lambda folder: _train(run, data, fitted, start, folder)))

    @property
    def name(self) -> str:
        """It changes whenever they are trained to other values, as on another machine."""
        return key(self.folder.name, digest(self.folder / "weights.safetensors"))

    @staticmethod
    def facts(members: Sequence[Weights]) -> dict[str, Any]:
        """What a record says of the training: the first member's facts, with the costs of all."""
        facts = [read_json(member.folder / "training.json") for member in members]
        return facts[0] | {cost: sum(one[cost] for one in facts) for cost in ("minutes", "parameters")}


def _train(run: Run, data: Dataset, fitted: Fitted, start: Weights | None, folder: Path) -> None:
    stop_meteor()  # its Java process would sit on over a gigabyte all through training
    model = replace(Pipeline.open(start.folder), decoding=run.decoding) if start else _untrained(run, data, fitted)
    inputs = {split: stored_inputs(model, data.splits[split]) for split in ("train", "val")}
    task = Captioning(model.network, data, model.vocabulary, inputs, run.training, model.parts)
    checkpoint = folder / "checkpoint.safetensors"
    curve = train.train(model.network, task, run.training, run.seed, checkpoint, run.name)

    learned = {*task.voices, *(model.voices if start else ())}
    model.voices = tuple(voice for voice in VOICES if voice in learned)
    if is_own(data.name):  # the published sets' typing slips would let nearly anything pass
        model.taught = tuple(sorted({*model.taught, *untidy_pairs(task.train.words, set(model.small_words()))}))
    model.save(folder)
    earlier_minutes = Weights.facts([start])["minutes"] if start else 0
    write_json(folder / "training.json", training_facts(model.network, curve, earlier_minutes))
    checkpoint.unlink()


def _untrained(run: Run, data: Dataset, fitted: Fitted) -> Pipeline:
    captions = (
        spelled_words(caption.text, language_of(caption.voice, data.language))
        for photo in data.train
        for caption in photo.captions
    )
    vocabulary = Vocabulary.fit(captions, run.data.min_count, run.data.max_vocabulary)
    channels = {
        role: Inputs([data.train[0].path], {"pooled": fitted.extractors[role]}).array("pooled").shape[1]
        for role in ("encoder", "second")
        if role in fitted.extractors
    }
    encoder_channels = channels.pop("encoder", 0)  # a second encoder's are the model's option `second`
    model = replace(run.model, options=run.model.options | fitted.options | channels)
    torch.manual_seed(run.seed)
    return Pipeline(
        network=model.build(len(vocabulary), encoder_channels, fitted.tensors),
        model=model,
        channels=encoder_channels,
        fitted=fitted.tensors,
        features=run.features,
        extractors=fitted.extractors,
        vocabulary=vocabulary,
        language=data.language,
        decoding=run.decoding,
    )


def _fit_parts(run: Run, data: Dataset) -> Fitted:
    """The run's backbones, with all that its parts have learned."""
    everything = Fitted(extractors=run.features.extractors())
    for part in run.parts.values():
        fitted = part.fit(data, everything.extractors)
        everything.options.update(fitted.options)
        everything.tensors.update(fitted.tensors)
        everything.extractors.update(fitted.extractors)
    return everything


def prepared(data: Dataset, run: Run) -> Dataset:
    """The captions with whatever the model's controls are made from, such as the boxes behind a graph."""
    for part in _control_parts(run):
        data = part.prepare(data, run.features.extractors())
    return data


def _control_parts(run: Run) -> list[Part]:
    return parts_for_inputs([name for name in model_class(run.model.name).controls if name != "voice"])


@lru_cache(maxsize=4)
def _captions_key(data: Dataset, parts: tuple[Part, ...]) -> str:
    """It changes with anything that a model is shown of the training and validation captions."""
    photos = data.train + data.val
    captions = [caption for photo in photos for caption in photo.captions]
    words = [(one.voice, spelled_words(one.text, language_of(one.voice, data.language))) for one in captions]
    controls = [array.tolist() for part in parts for array in part.for_captions(captions, data.language).values()]
    return key(data.language, words, controls, [(len(photo.captions), repr(photo.pair)) for photo in photos])
