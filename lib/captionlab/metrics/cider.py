"""CIDEr-D (Vedantam, Zitnick and Parikh, CVPR 2015): agreement with the references on telling n-grams.

A sentence is a vector of n-gram counts, each weighted by how few images have that n-gram. A caption's
score is its clipped cosine with a reference, lowered if their lengths differ, and averaged over the
references and the four orders of n-gram.
"""

from collections.abc import Sequence

import numpy as np

from captionlab.errors import CaptionlabError
from captionlab.metrics.ngrams import ORDERS, Corpus, Counts, Overlap, Sentence

SIGMA = 6.0  # the width of the length penalty, in words
SCALE = 10 * 100  # the metric's own factor of ten, on the 0-100 scale of the other scores


class Cider:
    """The n-gram weights of one corpus of references, and the score that they define."""

    def __init__(self, corpus: Corpus) -> None:
        frequencies = corpus.document_frequencies()
        if not any((frequency < len(corpus)).any() for frequency in frequencies):
            raise CaptionlabError(
                "CIDEr's n-gram weights need a corpus: give at least two images with different references."
            )
        self.corpus = corpus
        # The extra last entry serves n-grams that no reference has. They count as seen in one image.
        self._rarities = [np.log(len(corpus) / np.append(frequency, 1)) for frequency in frequencies]
        self._references = self.vectors(corpus.counts, len(corpus.lengths))

    def vectors(self, counts: list[Counts], sentences: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each order, the weight of each row of the counts and the norm of each sentence (1 for 0)."""
        vectors = []
        for rows, rarity in zip(counts, self._rarities, strict=True):
            weights = rows.count * rarity.take(rows.ngram, mode="clip")
            norms = np.sqrt(np.bincount(rows.sentence, weights**2, minlength=sentences))
            vectors.append((weights, np.where(norms > 0, norms, 1)))
        return vectors

    def scores(self, overlap: Overlap) -> np.ndarray:
        """The CIDEr-D of each caption."""
        total = np.zeros(len(overlap.lengths))
        for index, (own_weights, own_norms) in enumerate(self.vectors(overlap.counts, len(total))):
            their_weights, their_norms = self._references[index]
            own_rows, their_rows = overlap.shared[index]
            caption = overlap.counts[index].sentence[own_rows]
            reference = self.corpus.counts[index].sentence[their_rows]
            own, theirs = own_weights[own_rows], their_weights[their_rows]
            cosine_terms = np.minimum(own, theirs) * theirs / (own_norms[caption] * their_norms[reference])
            gap = overlap.lengths[caption] - self.corpus.lengths[reference]
            total += np.bincount(caption, cosine_terms * np.exp(-(gap**2) / (2 * SIGMA**2)), len(total))
        return SCALE * total / (ORDERS * self.corpus.reference_counts[overlap.images])


class CiderReward:
    """CIDEr-D on word ids, on the scale of `score`, as the reward of self-critical training.

    `references[image]` lists that image's references, and all of them together give the n-gram weights.
    Every id counts as a word: strip padding first, and give the end token to both sides or to neither.
    """

    def __init__(self, references: Sequence[Sequence[Sentence]]) -> None:
        for image, group in enumerate(references):
            if len(group) == 0:
                raise CaptionlabError(f"Image {image} has no references.")
        self._cider = Cider(Corpus(references))

    def __call__(self, captions: Sequence[Sentence], images: Sequence[int]) -> np.ndarray:
        """The reward of each caption; `images[i]` is the position of caption i's image in the references."""
        corpus = self._cider.corpus
        if len(captions) != len(images) or not all(0 <= image < len(corpus) for image in images):
            raise CaptionlabError(f"Give each caption one image number, from 0 to {len(corpus) - 1}.")
        return self._cider.scores(corpus.overlap(captions, images))
