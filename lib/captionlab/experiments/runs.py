"""Carry out a run. Weights, predictions and scores are cached apart, each under what decides it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from captionlab import metrics
from captionlab.data.arabic import strip_affixes
from captionlab.data.catalogue import load_dataset
from captionlab.data.images import digest
from captionlab.data.records import Caption, Dataset, Photo
from captionlab.data.text import spelled_words
from captionlab.data.vocabulary import Vocabulary
from captionlab.engine import decode, train
from captionlab.engine.task import Captioning, decode_all
from captionlab.errors import CaptionlabError
from captionlab.experiments.concepts import training_concepts
from captionlab.experiments.detector import TrainedSsd
from captionlab.experiments.pipeline import Pipeline, build, find_extractors
from captionlab.experiments.provenance import training_facts
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Attributes, Run, plain
from captionlab.metrics.meteor import stop_meteor
from captionlab.models import fingerprint, model_class
from captionlab.paths import cache_root
from captionlab.storage import key, read_json, write_json
from captionlab.vision.attributes import AttributeExtractor
from captionlab.vision.concepts import Found
from captionlab.vision.extractor import Extractor
from captionlab.vision.inputs import Inputs


def dataset(run: Run) -> Dataset:
    """The data as the model learns it."""
    data = load_dataset(run.data.name, run.data.photos)
    return _without_affixes(data) if run.data.preprocessing else data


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
    return [[spelled_words(text, data.language) for text in photo.references] for photo in data.train + data.val]


def _identity(photo: Photo) -> str:
    """Changes with anything that a model is shown of an example."""
    return digest(photo.path) + "".join(map(repr, photo.pair))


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
        [list(map(_identity, split)) for split in (data.train, data.val)],
        _words(data),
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
    encoder = sources.get("encoder")
    channels = Inputs(paths(data.train[:1]), {"pooled": encoder})[:]["pooled"].shape[1] if encoder else 0
    fitted = {"centres": torch.from_numpy(concepts(run).centres)} if run.concepts else {}
    model = run.model
    if isinstance(ssd := sources.get("ssd"), AttributeExtractor):
        model = replace(model, options={**model.options, "attributes": len(ssd.labels)})
    torch.manual_seed(run.seed)
    network = build(model, len(vocabulary), channels, fitted)
    return Pipeline(network, model, channels, fitted, run.features, sources, vocabulary, data.language, run.decoding)


def _train(run: Run, folder: Path) -> None:
    stop_meteor()  # its Java process would sit on over a gigabyte all through training
    data = dataset(run)
    pipeline = trained(run.start_from) if run.start_from else _untrained(run)
    inputs = {split: pipeline.stored_inputs(data.splits[split]) for split in ("train", "val")}
    task = Captioning(pipeline.network, data, pipeline.vocabulary, inputs, run.training)
    checkpoint = folder / "checkpoint.safetensors"
    curve = train.train(pipeline.network, task, run.training, run.seed, checkpoint, run.name)

    earlier = read_json(weights_folder(run.start_from) / "training.json")["minutes"] if run.start_from else 0
    write_json(folder / "training.json", training_facts(pipeline.network, curve, earlier))
    pipeline.save(folder)
    checkpoint.unlink()


def caption_split(pipeline: Pipeline, photos: Sequence[Photo], seed: int = 0) -> dict[str, str]:
    """Each photo's caption under its name, from stored features."""
    found = decode_all(pipeline.network, pipeline.stored_inputs(photos), pipeline.decoding, seed)
    return {photo.name: pipeline.text(one) for photo, one in zip(photos, found, strict=True)}


def _predictions(run: Run, folder: Path) -> dict[str, str]:
    photos = dataset(run).splits[run.split]
    decisive = [[photo.name, _identity(photo)] for photo in photos], plain(run.decoding), decode.VERSION
    file = folder / "predictions" / f"{key(decisive)}.json"
    if not file.exists():
        write_json(file, caption_split(trained(run), photos, run.seed))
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


def perform(run: Run, wanted: Sequence[str] = metrics.DEFAULT_METRICS) -> Record:
    """Train, caption and score, doing only what the cache lacks."""
    data = load_dataset(run.data.name, run.data.photos)  # never preprocessed, so all scores follow one protocol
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
