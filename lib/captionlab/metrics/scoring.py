"""From raw captions to scores: check the input, tokenise it once and run each metric that was asked for."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from captionlab.data.text.languages import choose_language, script_language
from captionlab.data.text.leftovers import leftover_doubts
from captionlab.errors import CaptionlabError, check_choice
from captionlab.metrics.bleu import BLEU_ORDERS, bleu_statistics
from captionlab.metrics.columns import ImageColumns
from captionlab.metrics.intervals import intervals
from captionlab.metrics.meteor import meteor
from captionlab.metrics.rouge import rouge_l
from captionlab.metrics.spice import spice
from captionlab.metrics.texts import Captions, References, one_caption
from captionlab.metrics.totals import from_totals

# What a user asks for, and the scores that it gives.
METRICS = {
    "bleu": tuple(BLEU_ORDERS),
    "rouge": ("ROUGE-L",),
    "cider": ("CIDEr-D",),
    "meteor": ("METEOR",),
    "spice": ("SPICE",),
    "chair": ("CHAIRs", "CHAIRi"),
    "clip": ("CLIPScore", "RefCLIPScore"),
}
DEFAULT_METRICS = ("bleu", "rouge", "cider")
LOWER_IS_BETTER = METRICS["chair"]
PUBLISHED_CLIP = "openai/clip-vit-base-patch32"

_OUR_FILES = (str(Path(__file__).parent),)  # a warning points at the first caller outside them


class ScoreWarning(UserWarning):
    """A score is missing, or may not mean what its reader expects."""


def warn(message: str) -> None:
    warnings.warn(message, ScoreWarning, skip_file_prefixes=_OUR_FILES)


@dataclass(frozen=True)
class Evaluation:
    """Scores with what lies behind them."""

    scores: dict[str, float | None]  # on the 0-100 scale
    reasons: dict[str, str]  # why a score is None
    images: list[Any]  # in the order of the predictions
    statistics: ImageColumns  # columns with one value for each of `images`
    invented: dict[Any, list[str]] = field(default_factory=dict)  # with CHAIR: each image's words for absent objects
    clip_model: str | None = None  # the model behind CLIPScore

    def warn_of_missing_scores(self) -> None:
        for key, reason in self.reasons.items():
            warn(f"No {key} score. {reason}")

    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each score's 95% bootstrap interval over images. METEOR has none, since no column gives it."""
        metrics = [key for key in self.per_image_metrics() if key in self.scores]
        if len(self.images) < 2 or not metrics:
            return {}
        statistics = self.statistics.in_order(sorted(self.images, key=str))  # so that a file's order changes nothing
        return {key: (low, high) for key, (_, low, high) in intervals([statistics], metrics).items()}

    def by_image(self) -> dict[str, np.ndarray]:
        """Each image's own scores, as if it were the whole test set but for CIDEr-D's weights."""
        return {column: from_totals(column, self.statistics, 1) for column in self.per_image_metrics()}

    def per_image_metrics(self) -> list[str]:
        """The computed scores, by the names that `interval` and `compare` know."""
        return ["sentence_meteor" if key == "METEOR" else key for key in self.scores if key not in self.reasons]


def score(
    predictions: Mapping[Any, str],
    references: Mapping[Any, Sequence[str]] | None,
    language: str | None = None,
    metrics: Sequence[str] = DEFAULT_METRICS,
    **options: Any,
) -> dict[str, float | None]:
    """Score one raw caption an image against its raw references, on the 0-100 scale.

    A metric that cannot be computed is None, and a warning says why. As in the COCO tool, only images
    that have a prediction are scored; a warning counts the others. `language` is an ISO 639 code; without
    one, it is guessed from the references' script. The options:

    tokenized: only split the text at spaces, since tokenising twice can change a token.
    objects: for "chair", {image: the labels of the objects that are annotated in it}.
    photos: for "clip", {image: its photo's file}. That metric alone also works with None for the references.
    clip_model: the hub id or the folder of a CLIP-like model.
    """
    evaluation = evaluate(predictions, references, language, metrics, **options)
    evaluation.warn_of_missing_scores()
    return evaluation.scores


def evaluate(
    predictions: Mapping[Any, str],
    references: Mapping[Any, Sequence[str]] | None,
    language: str | None = None,
    metrics: Sequence[str] = DEFAULT_METRICS,
    **options: Any,
) -> Evaluation:
    """Like `score`, with per-image statistics. Reasons for missing scores are returned, not warned of."""
    return Scorer(predictions, references, language, metrics, **options).evaluate(predictions)


class Scorer:
    """Scores any run on the images of `predictions`. All that does not depend on the run is done once."""

    def __init__(
        self,
        predictions: Mapping[Any, str],
        references: Mapping[Any, Sequence[str]] | None,
        language: str | None,
        metrics: Sequence[str],
        *,
        tokenized: bool = False,
        objects: Mapping[Any, Collection[str]] | None = None,
        photos: Mapping[Any, str | Path] | None = None,
        clip_model: str = PUBLISHED_CLIP,
    ) -> None:
        self.metrics = metric_names(metrics)
        if not isinstance(predictions, Mapping) or not isinstance(references, Mapping | None):
            raise CaptionlabError("Give {image: caption} and {image: [reference, ...]} as dictionaries.")
        if not predictions:
            raise CaptionlabError("There are no predictions to score.")
        self.images, self.tokenized, self.clip_model = list(predictions), tokenized, str(clip_model)
        captions = self._captions(predictions)
        self.references = None
        if references is not None:
            self.references = References(references, self.images, language, tokenized)
            self.language = self.references.language
            _warn_of_doubts(predictions, references, self.references)
        elif self.metrics == ["clip"]:
            self.language = choose_language(language, captions)
        else:
            raise CaptionlabError(f"The metric {self.metrics[0]!r} needs references. Only 'clip' works without them.")
        self.labels = self._for_each_image(objects, "objects", "chair")
        self.photos = self._for_each_image(photos, "photos", "clip")

    def evaluate(self, predictions: Mapping[Any, str]) -> Evaluation:
        raw = self._captions(predictions)
        clip_model = self.clip_model if "clip" in self.metrics else None
        evaluation = Evaluation({}, {}, self.images, ImageColumns(images=self.images), clip_model=clip_model)
        # First, and outside the `try`: a photo or a model that cannot be had is a mistake to mend, not a dash.
        clip_columns = self._clip_columns(raw) if clip_model else {}
        if self.references:
            captions = Captions(raw, self.references, self.tokenized)
            for name in (name for name in self.metrics if name != "clip"):
                try:
                    self._measure(name, captions, evaluation)
                except CaptionlabError as error:
                    missing = [key for key in METRICS[name] if key not in evaluation.scores]
                    evaluation.scores.update(dict.fromkeys(missing))
                    evaluation.reasons.update(dict.fromkeys(missing, str(error)))
        _add_scores(evaluation, list(clip_columns), clip_columns)
        return evaluation

    def _captions(self, predictions: Mapping[Any, str]) -> list[str]:
        return [one_caption(image, predictions[image]) for image in self.images]

    def _for_each_image(self, by_image: Mapping[Any, Any] | None, option: str, metric: str) -> list[Any]:
        if metric not in self.metrics:
            return []
        if by_image is None:
            raise CaptionlabError(f"The metric {metric!r} needs `{option}`, with an entry for each image.")
        for image in self.images:
            if image not in by_image:
                raise CaptionlabError(f"Image {image!r} has a caption but is not in the {option}.")
        return [by_image[image] for image in self.images]

    def _measure(self, name: str, captions: Captions, evaluation: Evaluation) -> None:
        """Add one metric's scores and per-image columns to the evaluation."""
        references = captions.references
        match name:
            case "bleu":
                _add_scores(evaluation, METRICS[name], bleu_statistics(references.corpus, captions.overlap))
            case "rouge":
                each = np.array(list(map(rouge_l, captions.tokens, references.tokens, strict=True)))
                _add_scores(evaluation, METRICS[name], {"ROUGE-L": each})
            case "cider":
                _add_scores(evaluation, METRICS[name], {"CIDEr-D": references.cider.scores(captions.overlap)})
            case "meteor":  # the column has its own name, because its mean is not the METEOR score
                evaluation.scores["METEOR"], evaluation.statistics["sentence_meteor"] = meteor(
                    *captions.english_lines()
                )
            case "spice":
                _add_scores(evaluation, METRICS[name], {"SPICE": spice(*captions.english_lines())})
            case "chair":
                self._measure_chair(captions, evaluation)

    def _measure_chair(self, captions: Captions, evaluation: Evaluation) -> None:
        from captionlab.metrics.chair import chair_statistics

        captions.check_english()
        columns, invented = chair_statistics(captions.tokens, self._present_kinds)
        evaluation.invented.update(zip(self.images, invented, strict=True))
        _add_scores(evaluation, ["CHAIRs"], columns)
        if not columns["mentioned_objects"].any():
            raise CaptionlabError("No caption names any of COCO's 80 kinds of object.")
        _add_scores(evaluation, ["CHAIRi"], columns)

    @cached_property
    def _present_kinds(self) -> list[set[str | None]]:
        from captionlab.metrics.chair import kind_named, present_kinds

        assert self.references
        labels = {str(label) for group in self.labels for label in group}
        if unknown := sorted(label for label in labels if not kind_named(label)):
            if len(unknown) == len(labels):
                raise CaptionlabError(f"Labels such as {unknown[0]!r} name none of COCO's 80 kinds of object.")
            warn(f"CHAIR counts COCO's 80 kinds of object, and leaves out {len(unknown)} such as {unknown[0]!r}.")
        return list(map(present_kinds, self.labels, self.references.tokens, strict=True))

    def _clip_columns(self, captions: list[str]) -> dict[str, np.ndarray]:
        return self._clip_scorer.scores(captions, self.photos, self.references.raw if self.references else None)

    @cached_property
    def _clip_scorer(self) -> Any:
        if self.clip_model == PUBLISHED_CLIP and self.language != "en":
            raise CaptionlabError(
                f"{PUBLISHED_CLIP} reads English only, and the language is {self.language!r}. "
                "Name a multilingual model for CLIPScore, such as google/siglip2-base-patch16-224."
            )
        from captionlab.metrics.clip_score import ClipScorer

        return ClipScorer(self.clip_model, self.language)


def _add_scores(evaluation: Evaluation, keys: Sequence[str], columns: Mapping[str, np.ndarray]) -> None:
    evaluation.statistics.update(columns)
    totals = {name: column.sum() for name, column in columns.items()}
    evaluation.scores.update({key: float(from_totals(key, totals, len(evaluation.images))) for key in keys})


def metric_names(metrics: str | Sequence[str]) -> list[str]:
    asked = metrics.split(",") if isinstance(metrics, str) else metrics
    names = [name.strip().lower() for name in asked]
    if not names:
        raise CaptionlabError(f"Name at least one metric. Choose from: {', '.join(METRICS)}.")
    for name in names:
        check_choice("metric", name, METRICS)
    return [name for name in METRICS if name in names]


def _warn_of_doubts(predictions: Mapping[Any, str], all_references: Mapping[Any, Any], scored: References) -> None:
    if left_out := [image for image in all_references if image not in predictions]:
        warn(
            f"Scoring {len(predictions)} of the references' {len(all_references)} images: "
            f"the rest, such as {left_out[0]!r}, have no prediction."
        )
    if scored.language == "en" and script_language(" ".join(map(" ".join, scored.raw[:20]))) == "ar":
        warn("The references look Arabic but are scored as English: set the language to 'ar'.")
    for doubt in leftover_doubts(predictions, (text for group in scored.raw for text in group)):
        warn(doubt)
