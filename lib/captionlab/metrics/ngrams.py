"""Count n-grams and find those that captions share with their references, for all sentences at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np

ORDERS = 4  # BLEU and CIDEr-D look at runs of one to four words

INDEX = np.int32  # of words, sentences and n-grams: half the memory of NumPy's default

Sentence = Sequence[int]  # word ids


@dataclass(frozen=True)
class Counts:
    """Row i: `ngram[i]` occurs `count[i]` times in `sentence[i]`. Sorted by n-gram, then sentence."""

    ngram: np.ndarray
    sentence: np.ndarray
    count: np.ndarray


@dataclass(frozen=True)
class Overlap:
    """Captions counted against their references. The lists have one entry for each order of n-gram."""

    images: np.ndarray  # the image of each caption
    lengths: np.ndarray  # the words in each caption
    counts: list[Counts]
    shared: list[tuple[np.ndarray, np.ndarray]]  # rows of the captions' and the references' counts that match


class Corpus:
    """The n-grams of every image's references, counted once. Words are ids, or what `word_id` turns into ids."""

    def __init__(self, references: Sequence[Sequence[Sequence]], word_id: Callable[[Any], int] | None = None) -> None:
        self._word_id = word_id
        self.reference_counts = np.array([len(group) for group in references], dtype=np.int64)
        self.image_of = np.repeat(np.arange(len(references)), self.reference_counts)  # for each reference
        self._known = [np.empty(0, dtype=np.int64)] * ORDERS
        self.lengths, self.counts, self._known = self._count(list(chain.from_iterable(references)))
        self._keys = [_pair(counts.ngram, self.image_of[counts.sentence]) for counts in self.counts]

    def __len__(self) -> int:
        return len(self.reference_counts)

    def document_frequencies(self) -> list[np.ndarray]:
        """For each order, the number of images whose references hold each n-gram."""
        return [
            np.bincount(counts.ngram[np.diff(keys, prepend=-1) != 0])
            for counts, keys in zip(self.counts, self._keys, strict=True)
        ]

    def count(self, sentences: Sequence[Sequence]) -> tuple[np.ndarray, list[Counts]]:
        """Lengths and counts of other sentences. N-grams that the corpus lacks get ids after its own."""
        lengths, counts, _ = self._count(sentences)
        return lengths, counts

    def overlap(self, captions: Sequence[Sequence], images: Sequence[int]) -> Overlap:
        """Match each caption with the references of its image, which is given by position in the corpus."""
        image_of = np.asarray(images, dtype=np.int64)
        lengths, counts = self.count(captions)
        shared = []
        for own, keys in zip(counts, self._keys, strict=True):
            wanted = _pair(own.ngram, image_of[own.sentence])
            shared.append(_ranges(np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, side="right")))
        return Overlap(image_of, lengths, counts, shared)

    def _count(self, sentences: Sequence[Sequence]) -> tuple[np.ndarray, list[Counts], list[np.ndarray]]:
        lengths = np.fromiter(map(len, sentences), dtype=np.int64)
        tokens = chain.from_iterable(sentences)
        words = np.fromiter(map(self._word_id, tokens) if self._word_id else tokens, INDEX, lengths.sum())
        sentence = np.repeat(np.arange(len(sentences), dtype=INDEX), lengths)
        starts = np.arange(len(words), dtype=INDEX)
        room = np.cumsum(lengths, dtype=INDEX)[sentence] - starts  # words from here to the end of the sentence
        ngram = np.zeros_like(words)
        counts, unknown = [], []
        for offset, known in enumerate(self._known):
            # An n-gram is an (n-1)-gram and one more word, so two ids name it exactly, with no hashing.
            fits = room[starts] > offset
            starts = starts[fits]
            ngram, new = _number(ngram[fits], words[starts + offset], known)
            keys, repeats = np.unique(_pair(ngram, sentence[starts]), return_counts=True)
            counts.append(Counts(*(column.astype(INDEX) for column in (keys >> 32, keys & 0xFFFFFFFF, repeats))))
            unknown.append(new)
        return lengths, counts, unknown


def number_words(*collections: Sequence[Sequence[Sequence[str]]]) -> list[list[list[list[int]]]]:
    """Replace words by ids, with one vocabulary over several collections of sentences grouped by image."""
    sentences = (sentence for groups in collections for group in groups for sentence in group)
    id_of = dict(zip(dict.fromkeys(chain.from_iterable(sentences)), count()))
    return [[[[id_of[word] for word in sentence] for sentence in group] for group in groups] for groups in collections]


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two ids as one integer that sorts by the first, then the second."""
    keys = np.left_shift(first, 32, dtype=np.int64)
    keys |= second
    return keys


def _number(prefixes: np.ndarray, words: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's position in sorted `known`, or after it if it is new; and the new pairs, sorted."""
    order = _sorting_order(prefixes, words)
    keys = _pair(prefixes[order], words[order])
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    distinct = keys[firsts]
    ids = np.searchsorted(known, distinct).astype(INDEX)
    is_new = ids == np.searchsorted(known, distinct, side="right")
    ids[is_new] = len(known) + np.arange(is_new.sum())
    numbered = np.empty_like(prefixes)
    numbered[order] = np.repeat(ids, np.diff(firsts, append=len(keys)))
    return numbered, distinct[is_new]


def _sorting_order(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The positions that sort the pairs. Sorting numbers that end in their own position is far faster than argsort."""
    width, position_bits = int(second.max(initial=0)) + 1, len(first).bit_length()
    if (int(first.max(initial=0)) + 1) * width >= 2 ** (63 - position_bits):  # no room for the position
        return np.argsort(_pair(first, second))
    packed = first * np.int64(width) + second
    packed <<= position_bits
    packed |= np.arange(len(packed))
    packed.sort()
    packed &= (1 << position_bits) - 1
    return packed


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs (i, j) with starts[i] <= j < stops[i]."""
    sizes = stops - starts
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return rows, np.arange(len(rows)) + (stops - np.cumsum(sizes))[rows]
