"""Carry out a run: records -> features -> batches -> model -> captions -> scores. Each step is cached."""

from collections.abc import Sequence
from dataclasses import replace

from captionlab import metrics
from captionlab.cache import cached_json
from captionlab.data.datasets.catalogue import Published, entry_of, load_dataset
from captionlab.data.digests import digests
from captionlab.data.records import Dataset, Photo
from captionlab.data.text.wording import is_struck
from captionlab.engine import decode
from captionlab.errors import CaptionlabError, check_choice
from captionlab.experiments.features import caption_split
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Run
from captionlab.experiments.weights import Weights, prepared
from captionlab.inference import Pipeline
from captionlab.storage import plain


def perform(run: Run, wanted: Sequence[str] = metrics.DEFAULT_METRICS) -> Record:
    """Train, caption and score, doing only what the cache lacks."""
    data = scored_dataset(run)
    photos = data.splits[run.split]
    weights = [Weights.of(member) for member in run.members()]
    predictions = cached_json(
        "predictions",
        [[one.name for one in weights], _request(run, data, photos)],
        lambda: caption_split(_in_scored_voice(_model(run, weights), run, data), photos, run.seed),
    )
    evaluation = evaluate(predictions, photos, data.language, wanted)
    return Record(
        system=run.system,
        dataset=data.name,
        split=run.split,
        seed=run.seed,
        settings=run.as_json(),
        predictions=predictions,
        scores=evaluation.scores,
        reasons=evaluation.reasons,
        statistics=evaluation.statistics,
        **Weights.facts(weights),
    )


def trained(run: Run) -> Pipeline:
    """The run's model: from the cache, else trained now, from its last finished epoch."""
    return _model(run, [Weights.of(member) for member in run.members()])


def speaking(run: Run) -> Pipeline:
    """The run's model, set to the voice that it is scored in."""
    return _in_scored_voice(trained(run), run, scored_dataset(run))


def scored_dataset(run: Run) -> Dataset:
    """The data that is captioned and scored. It is never preprocessed, so that all scores follow one protocol."""
    learned = load_dataset(run.data.name, run.data.photos)
    data = load_dataset(run.scored_on, run.data.photos) if run.scored_on else learned
    in_other_splits = {photo.name for split, photos in learned.splits.items() if split != run.split for photo in photos}
    if seen := [photo.name for photo in data.splits[run.split] if photo.name in in_other_splits]:
        raise CaptionlabError(
            f"{seen[0]} is in the {run.split} split of {data.name}, and in another of {learned.name}."
        )
    if len({caption.voice for caption in data.test[0].captions}) > 1:
        raise CaptionlabError(f"{data.name} mixes voices, so run {run.name} must be `scored_on` a data set of one.")
    return prepared(data, run) if data.test[0].oracle else data


def evaluate(
    predictions: dict[str, str], photos: Sequence[Photo], language: str, wanted: Sequence[str]
) -> metrics.Evaluation:
    """The default metrics, and any others. Those need Java, and are slow enough to cache unless they fail."""
    references = {photo.name: photo.references for photo in photos}
    evaluation = metrics.evaluate(predictions, references, language)
    for metric in (metric for metric in wanted if metric not in metrics.DEFAULT_METRICS):

        def scores(metric: str = metric) -> dict[str, float | None]:
            slow = metrics.evaluate(predictions, references, language, [metric])
            if slow.reasons:
                raise CaptionlabError(next(iter(slow.reasons.values())))
            return slow.scores

        try:
            evaluation.scores.update(cached_json("scores", [metric, predictions, references, language], scores))
        except CaptionlabError as reason:
            evaluation.scores.update(dict.fromkeys(metrics.METRICS[metric]))
            evaluation.reasons.update(dict.fromkeys(metrics.METRICS[metric], str(reason)))
    return evaluation


def _model(run: Run, weights: Sequence[Weights]) -> Pipeline:
    model, *others = (Pipeline.open(one.folder) for one in weights)
    model = replace(model.ensemble(*others) if others else model, decoding=run.decoding)
    if isinstance(entry_of(run.data.name), Published):
        return replace(model, vocabulary=model.vocabulary.striking(is_struck))
    return model


def _in_scored_voice(model: Pipeline, run: Run, data: Dataset) -> Pipeline:
    voice = run.voice or ("arabic" if data.language != model.language else data.test[0].captions[0].voice)
    check_choice(f"voice of {run.system}", voice, model.voices)
    return model.in_voice(voice)


def _request(run: Run, data: Dataset, photos: Sequence[Photo]) -> dict[str, object]:
    """All that decides the predictions, beside the weights. A reference counts only in an oracle setting."""
    return {
        "photos": digests([photo.path for photo in photos]),
        "examples": [repr((photo.name, photo.pair, photo.oracle and photo.captions[0])) for photo in photos],
        "voice": [run.voice, data.language, data.test[0].captions[0].voice],
        "decoding": [plain(run.decoding), decode.VERSION],
    }
