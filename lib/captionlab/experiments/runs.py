"""Carry out a run. Weights, predictions and scores are cached apart, each under what decides it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from captionlab import metrics
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.digests import digests
from captionlab.data.graphs import Graph
from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.text.tokens import spelled_words
from captionlab.data.text.vocabulary import Vocabulary
from captionlab.data.voices import VOICES, language_of
from captionlab.engine import decode, train
from captionlab.engine.given import caption_controls
from captionlab.engine.task import Captioning, decode_all
from captionlab.errors import CaptionlabError, check_choice
from captionlab.executor import executor
from captionlab.experiments.provenance import training_facts
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Attributes, Run, plain
from captionlab.inference import Pipeline, stored_detections
from captionlab.metrics.meteor import stop_meteor
from captionlab.model_folder import build, find_extractors
from captionlab.models import fingerprint, model_class
from captionlab.papers.attribute_bilstm.attributes import TrainedSsd
from captionlab.papers.attribute_bilstm.ssd import AttributeExtractor
from captionlab.papers.picfcs.grounding import ground
from captionlab.papers.vimeta.affixes import strip_affixes
from captionlab.papers.vimeta.clustering import Found
from captionlab.papers.vimeta.concepts import training_concepts
from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs
from captionlab.vision.store import Store


def dataset(run: Run) -> Dataset:
    """The data as the model learns it."""
    data = _with_phrases(load_dataset(run.data.name, run.data.photos), run)
    return _without_affixes(data) if run.data.preprocessing else data


def scored_dataset(run: Run) -> Dataset:
    """The data that is captioned and scored. It is never preprocessed, so that all scores follow one protocol."""
    learned = load_dataset(run.data.name, run.data.photos)
    data = load_dataset(run.scored_on, run.data.photos) if run.scored_on else learned
    others = {photo.name for split, own in learned.splits.items() if split != run.split for photo in own}
    if seen := [photo.name for photo in data.splits[run.split] if photo.name in others]:
        raise CaptionlabError(
            f"{seen[0]} is in the {run.split} split of {data.name}, and in another of {learned.name}."
        )
    if len({caption.voice for caption in data.test[0].captions}) > 1:
        raise CaptionlabError(f"{data.name} mixes voices, so run {run.name} must be `scored_on` a data set of one.")
    return _with_phrases(data, run) if data.test[0].oracle else data


def _with_phrases(data: Dataset, run: Run) -> Dataset:
    """A model that learns from graphs needs every caption's words tied to boxes."""
    detector = find_extractors(run.features).get("detector")
    wanted = detector and "graph" in model_class(run.model.name).controls
    return _grounded(data, detector) if wanted else data


@cache
def _grounded(data: Dataset, detector: Extractor) -> Dataset:
    return ground(data, stored_detections(data.photos, detector))


@cache
def _without_affixes(data: Dataset) -> Dataset:
    def stripped(photos: Sequence[Photo]) -> tuple[Photo, ...]:
        return tuple(Photo(one.path, tuple(Caption(strip_affixes(text)) for text in one.references)) for one in photos)

    return replace(data, train=stripped(data.train), val=stripped(data.val))


def paths(photos: Sequence[Photo]) -> list[Path]:
    return [photo.path for photo in photos]


@cache
def _words(data: Dataset) -> list[list[list[str]]]:
    """By photo and caption, for the training photos and then the validation ones."""
    return [
        [spelled_words(one.text, language_of(one.voice, data.language)) for one in photo.captions]
        for photo in data.train + data.val
    ]


def _identities(photos: Sequence[Photo]) -> list[str]:
    """Each changes with anything that a model is shown of an example."""
    return [name + "".join(map(repr, one.pair)) for name, one in zip(digests(paths(photos)), photos, strict=True)]


@cache
def _learned(data: Dataset, controls: tuple[str, ...], voices: tuple[str, ...]) -> str:
    """A key for the captions that a model learns, with their voices and graphs."""
    captions = [caption for photo in data.train + data.val for caption in photo.captions if caption.voice in voices]
    return key(_words(data), _digest(caption_controls(captions, ("voice", *controls), data.language)))


def _digest(arrays: Mapping[str, np.ndarray]) -> dict[str, str]:
    return {name: sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}


def concepts(run: Run) -> Found:
    if run.concepts is None:
        raise CaptionlabError(f"Run {run.name} has no concepts.")
    data = load_dataset(run.data.name, run.data.photos)
    return training_concepts(data, find_extractors(run.features)["encoder"], run.concepts)


@cache
def _attribute_extractor(how: Attributes, _cache: Path) -> Extractor:
    return TrainedSsd(how).extractor()


def extractors(run: Run) -> dict[str, Extractor]:
    trained_here = {"ssd": _attribute_extractor(run.attributes, cache_root())} if run.attributes else {}
    return find_extractors(run.features) | trained_here


def weights_folder(run: Run) -> Path:
    data = dataset(run)
    decisive: list[Any] = [
        [_identities(split) for split in (data.train, data.val)],
        _learned(data, model_class(run.model.name).controls, tuple(run.training.voices or data.voices)),
        plain(run.data),
        plain(run.features),
        {role: extractor.recipe() for role, extractor in extractors(run).items()},
        plain(run.model),
        fingerprint(model_class(run.model.name).__module__),
        plain(run.training),
        train.VERSION,
        run.seed,
        run.start_from and weights_folder(run.start_from).name,
    ]
    if run.concepts:
        decisive.append(concepts(run).centres.tolist())
    return cache_root() / "weights" / key(decisive)


def trained(run: Run) -> Pipeline:
    """The run's model: from the cache, else trained now, from its last finished epoch."""
    return replace(Pipeline.open(_ensure_weights(run)), decoding=run.decoding)


def speaking(run: Run) -> Pipeline:
    """The run's model, set to the voice that it is scored in."""
    pipeline, data = trained(run), scored_dataset(run)
    voice = run.voice or ("arabic" if data.language != pipeline.language else data.test[0].captions[0].voice)
    check_choice(f"voice of {run.system}", voice, pipeline.voices)
    return pipeline.in_voice(voice)


def _ensure_weights(run: Run) -> Path:
    folder = weights_folder(run)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "model.json").exists():
            _train(run, folder)
    return folder


def _untrained(run: Run) -> Pipeline:
    data, sources = dataset(run), extractors(run)
    captions = (caption for photo in _words(data)[: len(data.train)] for caption in photo)
    vocabulary = Vocabulary.fit(captions, run.data.min_count, run.data.max_vocabulary)
    channels, second = (
        Inputs(paths(data.train[:1]), {"pooled": sources[role]})[:]["pooled"].shape[1] if role in sources else 0
        for role in ("encoder", "second")
    )
    fitted = {"centres": torch.from_numpy(concepts(run).centres)} if run.concepts else {}
    model = run.model
    if isinstance(ssd := sources.get("ssd"), AttributeExtractor):
        model = replace(model, options={**model.options, "attributes": len(ssd.labels)})
    if second:
        model = replace(model, options={**model.options, "second": second})
    torch.manual_seed(run.seed)
    network = build(model, len(vocabulary), channels, fitted)
    return Pipeline(network, model, channels, fitted, run.features, sources, vocabulary, data.language, run.decoding)


def _train(run: Run, folder: Path) -> None:
    stop_meteor()  # its Java process would sit on over a gigabyte all through training
    data = dataset(run)
    pipeline = trained(run.start_from) if run.start_from else _untrained(run)
    inputs = {split: pipeline.stored_inputs(data.splits[split]) for split in ("train", "val")}
    task = Captioning(pipeline.network, data, pipeline.vocabulary, inputs, run.training)
    learned = {*task.voices, *(pipeline.voices if run.start_from else ())}
    pipeline.voices = tuple(voice for voice in VOICES if voice in learned)
    checkpoint = folder / "checkpoint.safetensors"
    curve = train.train(pipeline.network, task, run.training, run.seed, checkpoint, run.name)

    earlier = read_json(weights_folder(run.start_from) / "training.json")["minutes"] if run.start_from else 0
    write_json(folder / "training.json", training_facts(pipeline.network, curve, earlier))
    pipeline.save(folder)
    checkpoint.unlink()


def caption_split(
    pipeline: Pipeline, photos: Sequence[Photo], seed: int = 0, graphs: Sequence[Graph] | None = None
) -> dict[str, str]:
    """Each photo's caption under its name, from stored features."""
    return _captions(pipeline, photos, pipeline.stored_inputs(photos, graphs), seed)


def _captions(pipeline: Pipeline, photos: Sequence[Photo], inputs: Inputs, seed: int) -> dict[str, str]:
    found = decode_all(pipeline.network, inputs, pipeline.how, seed)
    return {photo.name: pipeline.text(one) for photo, one in zip(photos, found, strict=True)}


def _predictions(run: Run, folder: Path) -> dict[str, str]:
    photos, pipeline = scored_dataset(run).splits[run.split], speaking(run)
    inputs = pipeline.stored_inputs(photos)
    asked = pipeline.voices[0], _digest(inputs.given)
    decisive = [photo.name for photo in photos], _identities(photos), asked, plain(run.decoding), decode.VERSION
    file = folder / "predictions" / f"{key(decisive)}.json"
    if not file.exists():
        write_json(file, _captions(pipeline, photos, inputs, run.seed))
    return read_json(file)


def _java_score(metric: str, predictions: dict[str, str], references: dict[str, list[str]], language: str) -> Any:
    """METEOR and SPICE are slow enough to cache. A failure is not cached, so that it is tried again."""
    file = cache_root() / "scores" / f"{key(metric, predictions, references, language)}.json"
    if file.exists():
        return read_json(file), {}
    found = metrics.evaluate(predictions, references, language, [metric])
    if not found.reasons:
        write_json(file, found.scores)
    return found.scores, found.reasons


def submit(run: Run, wanted: Sequence[str]) -> Future[Record]:
    """Start `perform` as a task. Its features come first, so that their shards spread over the workers too."""
    photos = paths(
        load_dataset(run.data.name, run.data.photos).photos
        + load_dataset(run.scored_on or run.data.name, run.data.photos).splits[run.split]
    )
    for extractor in find_extractors(run.features).values():
        Store(extractor).rows(photos)
    return executor().submit(perform, run, wanted)


def perform(run: Run, wanted: Sequence[str] = metrics.DEFAULT_METRICS) -> Record:
    """Train, caption and score, doing only what the cache lacks."""
    data = scored_dataset(run)
    folder = _ensure_weights(run)
    predictions = _predictions(run, folder)
    references = {photo.name: photo.references for photo in data.splits[run.split]}
    found = metrics.evaluate(predictions, references, data.language)
    scores, reasons = dict(found.scores), dict(found.reasons)
    for metric in (metric for metric in wanted if metric not in metrics.DEFAULT_METRICS):
        more, why = _java_score(metric, predictions, references, data.language)
        scores, reasons = scores | more, reasons | why
    return Record(
        system=run.system,
        dataset=data.name,
        split=run.split,
        seed=run.seed,
        scores=scores,
        reasons=reasons,
        settings=plain(run),
        **read_json(folder / "training.json"),
        predictions=predictions,
        statistics=found.statistics,
    )
