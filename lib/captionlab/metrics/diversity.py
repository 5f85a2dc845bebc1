"""How much several captions of one image differ from one another. Scores are means over images, 0-100."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from captionlab.errors import CaptionlabError
from captionlab.metrics.cider import Cider
from captionlab.metrics.ngrams import Corpus, Sentence, number_words
from captionlab.metrics.texts import tokenize_all

Captions = Mapping[Any, Sequence[str]]  # several raw captions for each image


def div_n(captions: Captions, n: int, language: str = "en") -> float:
    """Div-n: an image's distinct n-grams for every hundred words of its captions."""
    return float(div_n_by_image(captions, n, language).mean())


def self_cider(captions: Captions, references: Captions, language: str = "en") -> float:
    """Self-CIDEr (Wang and Chan, CVPR 2019), cosine version: 0 for equal captions, 100 for unrelated ones.

    The references only give the n-gram weights, so pass those of a whole split.
    """
    return float(self_cider_by_image(captions, references, language).mean())


def div_n_by_image(captions: Captions, n: int, language: str = "en") -> np.ndarray:
    """Each image's Div-n, as a column for `compare`."""
    if n < 1:
        raise CaptionlabError(f"Div-n needs n of at least 1, not {n}.")
    scores = []
    for group in _tokenized(captions, language):
        distinct = {tuple(words[start : start + n]) for words in group for start in range(len(words) - n + 1)}
        scores.append(100 * len(distinct) / max(1, sum(map(len, group))))
    return np.array(scores)


def self_cider_by_image(captions: Captions, references: Captions, language: str = "en") -> np.ndarray:
    """Each image's Self-CIDEr, as a column for `compare`."""
    groups, corpus = number_words(_tokenized(captions, language), _tokenized(references, language))
    cider = Cider(Corpus(corpus))
    scores = []
    for image, group in zip(captions, groups, strict=True):
        if len(group) < 2:
            raise CaptionlabError(f"Self-CIDEr needs at least two captions, but image {image!r} has fewer.")
        eigenvalues = np.linalg.eigvalsh(_similarities(cider, group))
        roots = np.sqrt(eigenvalues[eigenvalues > 1e-12])  # a root would magnify the rounding error of a zero
        scores.append(100 * np.log(roots.sum() / roots.max()) / np.log(len(group)) if len(roots) else 0.0)
    return np.array(scores)


def _similarities(cider: Cider, group: Sequence[Sentence]) -> np.ndarray:
    """The cosine of each pair of captions, summed over the orders of n-gram."""
    _, counts = cider.corpus.count(group)
    kernel = np.zeros((len(group), len(group)))
    for rows, (weights, norms) in zip(counts, cider.vectors(counts, len(group)), strict=True):
        ngrams, column = np.unique(rows.ngram, return_inverse=True)
        unit_vectors = np.zeros((len(group), len(ngrams)))
        unit_vectors[rows.sentence, column] = weights / norms[rows.sentence]
        kernel += unit_vectors @ unit_vectors.T
    return kernel


def _tokenized(captions: Captions, language: str) -> list[list[list[str]]]:
    if not isinstance(captions, Mapping) or not captions:
        raise CaptionlabError("Give {image: [caption, ...]} for at least one image.")
    return [tokenize_all(image, texts, language) for image, texts in captions.items()]
