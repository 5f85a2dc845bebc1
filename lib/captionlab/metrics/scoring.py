"""From raw captions to scores: check the input, tokenise it once and run each metric that was asked for."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from captionlab.data.text.languages import check_language, choose_language, guess_language, unspaced
from captionlab.data.text.tokens import check_length, tokenize
from captionlab.errors import CaptionlabError, check_choice
from captionlab.metrics.bleu import BLEU_ORDERS, bleu, bleu_statistics
from captionlab.metrics.cider import Cider
from captionlab.metrics.columns import ImageColumns
from captionlab.metrics.meteor import meteor
from captionlab.metrics.ngrams import Corpus, Overlap, number_words
from captionlab.metrics.rouge import rouge_l
from captionlab.metrics.spice import spice

# What a user asks for, and the scores that it gives.
METRICS = {
    "bleu": tuple(BLEU_ORDERS),
    "rouge": ("ROUGE-L",),
    "cider": ("CIDEr-D",),
    "meteor": ("METEOR",),
    "spice": ("SPICE",),
}
DEFAULT_METRICS = ("bleu", "rouge", "cider")


class ScoreWarning(UserWarning):
    """A score is missing, or may not mean what its reader expects."""


@dataclass(frozen=True)
class Evaluation:
    """Scores with what lies behind them."""

    scores: dict[str, float | None]  # on the 0-100 scale
    reasons: dict[str, str]  # why a score is None
    images: list[Any]  # in the order of the predictions
    statistics: ImageColumns  # columns with one value for each of `images`


def score(
    predictions: Mapping[Any, str],
    references: Mapping[Any, Sequence[str]],
    language: str | None = None,
    metrics: Sequence[str] = DEFAULT_METRICS,
    *,
    tokenized: bool = False,
) -> dict[str, float | None]:
    """Score one raw caption an image against its raw references, on the 0-100 scale.

    A metric that cannot be computed is None, and a warning says why. As in the COCO tool, only images
    that have a prediction are scored; a warning counts the others. With `tokenized`, the text is only
    split at spaces: tokenising twice can change a token. `language` is an ISO 639 code; without one, it is
    guessed from the references' script.
    """
    evaluation = _evaluate(predictions, references, language, metrics, tokenized)
    for key, reason in evaluation.reasons.items():
        warnings.warn(f"No {key} score. {reason}", ScoreWarning, stacklevel=2)
    return evaluation.scores


def evaluate(
    predictions: Mapping[Any, str],
    references: Mapping[Any, Sequence[str]],
    language: str | None = None,
    metrics: Sequence[str] = DEFAULT_METRICS,
    *,
    tokenized: bool = False,
) -> Evaluation:
    """Like `score`, with per-image statistics. Reasons for missing scores are returned, not warned of."""
    return _evaluate(predictions, references, language, metrics, tokenized)


def _evaluate(
    predictions: Mapping[Any, str],
    references: Mapping[Any, Sequence[str]],
    language: str | None,
    metrics: Sequence[str],
    tokenized: bool,
) -> Evaluation:
    names = _metric_names(metrics)
    texts = _Texts(predictions, references, language, tokenized)
    for doubt in _doubts(predictions, references, texts):
        warnings.warn(doubt, ScoreWarning, stacklevel=3)
    evaluation = Evaluation({}, {}, list(predictions), ImageColumns(images=list(predictions)))
    for name in names:
        try:
            scores, statistics = _measure(name, texts)
        except CaptionlabError as error:
            evaluation.scores.update(dict.fromkeys(METRICS[name]))
            evaluation.reasons.update(dict.fromkeys(METRICS[name], str(error)))
        else:
            evaluation.scores.update(zip(METRICS[name], map(float, scores), strict=True))
            evaluation.statistics.update(statistics)
    return evaluation


class _Texts:
    """The scored images' tokens, in each form that a metric wants."""

    def __init__(
        self,
        predictions: Mapping[Any, str],
        references: Mapping[Any, Sequence[str]],
        language: str | None,
        tokenized: bool,
    ) -> None:
        if not isinstance(predictions, Mapping) or not isinstance(references, Mapping):
            raise CaptionlabError("Give {image: caption} and {image: [reference, ...]} as dictionaries.")
        if not predictions:
            raise CaptionlabError("There are no predictions to score.")
        raw = {}
        for image in predictions:
            if image not in references:
                example = f" They name images like {next(iter(references))!r}." if references else ""
                raise CaptionlabError(f"Image {image!r} has a caption but is not in the references.{example}")
            raw[image] = _checked(image, references[image])
        self.raw_references = [text for group in raw.values() for text in group]
        self.language = _language(language, self.raw_references, tokenized)
        self.captions: list[list[str]] = []
        self.references: list[list[list[str]]] = []
        for image, prediction in predictions.items():
            captions = tokenize_all(image, prediction, self.language, tokenized)
            if len(captions) != 1:
                raise CaptionlabError(f"Image {image!r} has {len(captions)} predicted captions; give one.")
            group = [_tokens(text, self.language, tokenized) for text in raw[image]]
            if not any(group):
                raise CaptionlabError(f"Image {image!r} has no reference with a word in it.")
            self.captions.append(captions[0])
            self.references.append(group)

    @cached_property
    def ngrams(self) -> tuple[Corpus, Overlap]:
        (captions,), references = number_words([self.captions], self.references)
        corpus = Corpus(references)
        return corpus, corpus.overlap(captions, range(len(captions)))

    def english_lines(self) -> tuple[list[str], list[list[str]]]:
        if self.language != "en":
            raise CaptionlabError(
                f"This metric's word lists and parsers are for English only, and the language is {self.language!r}."
            )
        return list(map(" ".join, self.captions)), [list(map(" ".join, group)) for group in self.references]


def tokenize_all(image: Any, texts: str | Sequence[str], language: str, tokenized: bool = False) -> list[list[str]]:
    """The tokens of one image's caption or captions."""
    return [_tokens(text, language, tokenized) for text in _checked(image, texts)]


def _tokens(text: str, language: str, tokenized: bool) -> list[str]:
    return text.replace("|||", " ").split() if tokenized else tokenize(text, language)


def _checked(image: Any, texts: str | Sequence[str]) -> Sequence[str]:
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, Sequence | np.ndarray) or not all(isinstance(text, str) for text in texts):
        raise CaptionlabError(f"Image {image!r} has a caption that is not text: {texts!r:.60}.")
    for text in texts:
        check_length(image, text)
    return texts


def _language(language: str | None, references: list[str], tokenized: bool) -> str:
    if not tokenized:
        return choose_language(language, references)
    whole = [text for text in unspaced(references) if len(text.split()) == 1]
    if len(whole) > len(references) / 2:
        raise CaptionlabError(
            f"References such as {whole[0][:20]!r} have no spaces to split at. Score them as raw, not tokenized, text."
        )
    language = guess_language(references) if language is None else language
    check_language(language)
    return language


def _measure(name: str, texts: _Texts) -> tuple[list[Any], dict[str, np.ndarray]]:
    """One metric's scores and its per-image columns."""
    if name == "bleu":
        statistics = bleu_statistics(*texts.ngrams)
        totals = {column: values.sum() for column, values in statistics.items()}
        return [bleu(totals, order) for order in BLEU_ORDERS.values()], statistics
    if name == "meteor":  # the column has its own name, because its mean is not the METEOR score
        whole, each = meteor(*texts.english_lines())
        return [whole], {"sentence_meteor": each}
    if name == "rouge":
        each = np.array(list(map(rouge_l, texts.captions, texts.references, strict=False)))
    elif name == "cider":
        corpus, overlap = texts.ngrams
        each = Cider(corpus).scores(overlap)
    else:
        each = spice(*texts.english_lines())
    return [each.mean()], {METRICS[name][0]: each}


def _metric_names(metrics: Sequence[str]) -> list[str]:
    asked = metrics.split(",") if isinstance(metrics, str) else metrics
    names = [name.strip().lower() for name in asked]
    if not names:
        raise CaptionlabError(f"Name at least one metric. Choose from: {', '.join(METRICS)}.")
    for name in names:
        check_choice("metric", name, METRICS)
    return [name for name in METRICS if name in names]


def _doubts(predictions: Mapping[Any, str], references: Mapping[Any, Any], texts: _Texts) -> list[str]:
    doubts = []
    if left_out := [image for image in references if image not in predictions]:
        doubts.append(
            f"Scoring {len(predictions)} of the references' {len(references)} images: "
            f"the rest, such as {left_out[0]!r}, have no prediction."
        )
    if texts.language == "en" and guess_language(texts.raw_references[:100]) == "ar":
        doubts.append("The references look Arabic but are scored as English: set the language to 'ar'.")
    return doubts
