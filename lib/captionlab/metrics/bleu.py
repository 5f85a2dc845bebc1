"""BLEU (Papineni et al., ACL 2002): the share of a caption's n-grams that its references hold.

It is a score of the whole corpus, not a mean over images: counts are summed first and divided afterwards.
"""

from collections.abc import Mapping

import numpy as np

from captionlab.metrics.ngrams import ORDERS, Corpus, Overlap

BLEU_ORDERS = {f"BLEU-{order}": order for order in range(1, ORDERS + 1)}


def bleu_columns(order: int) -> list[str]:
    """The statistics that BLEU of this order is computed from."""
    counts = [f"{kind}_{n}" for n in range(1, order + 1) for kind in ("matches", "ngrams")]
    return ["length", "reference_length", *counts]


def bleu_statistics(corpus: Corpus, overlap: Overlap) -> dict[str, np.ndarray]:
    """Lengths and n-gram counts for one caption an image, in the corpus's order."""
    statistics = {"length": overlap.lengths, "reference_length": _closest_lengths(corpus, overlap.lengths)}
    for index, (own, theirs) in enumerate(zip(overlap.counts, corpus.counts, strict=True)):
        own_rows, their_rows = overlap.shared[index]
        allowed = np.zeros_like(own.count)  # an n-gram counts as often as any one reference has it
        np.maximum.at(allowed, own_rows, theirs.count[their_rows])
        matches = np.bincount(own.sentence, np.minimum(own.count, allowed), minlength=len(corpus))
        statistics[f"matches_{index + 1}"] = matches.astype(np.int64)
        statistics[f"ngrams_{index + 1}"] = np.maximum(overlap.lengths - index, 0)
    return statistics


def bleu(totals: Mapping[str, np.ndarray], order: int) -> np.ndarray:
    """BLEU (0-100) from summed statistics. Unsummed ones give each image's own BLEU."""
    precisions = [_ratio(totals[f"matches_{n}"], totals[f"ngrams_{n}"]) for n in range(1, order + 1)]
    brevity = np.exp(np.minimum(0, 1 - 1 / _ratio(totals["length"], totals["reference_length"])))
    return 100 * brevity * np.prod(precisions, axis=0) ** (1 / order)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return (part + 1e-15) / (whole + 1e-9)  # the COCO tool's guards against 0/0


def _closest_lengths(corpus: Corpus, lengths: np.ndarray) -> np.ndarray:
    """For each image, the reference length nearest to the caption's; the shorter one wins a tie."""
    gaps = np.abs(corpus.lengths - lengths[corpus.image_of])
    ranking = np.lexsort((corpus.lengths, gaps, corpus.image_of))
    firsts = np.cumsum(corpus.reference_counts) - corpus.reference_counts
    return corpus.lengths[ranking[firsts]]
