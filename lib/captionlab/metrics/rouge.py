"""ROUGE-L (Lin, 2004): the longest sequence of words that a caption and a reference share, gaps allowed."""

from collections.abc import Hashable, Sequence

BETA = 1.2  # the COCO tool's weight of recall against precision


def rouge_l(caption: Sequence[Hashable], references: Sequence[Sequence[Hashable]]) -> float:
    """The F-score (0-100) of the best precision and the best recall, which two references may give."""
    common = common_lengths(caption, references)
    if not any(common):
        return 0.0
    precision = max(common) / len(caption)
    recall = max([size / len(words) for size, words in zip(common, references, strict=True) if size])
    return 100 * (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def common_lengths(caption: Sequence[Hashable], references: Sequence[Sequence[Hashable]]) -> list[int]:
    """The length of the longest common subsequence with each reference.

    Along a row of the textbook table, the length either stays or rises by one. So one integer holds a
    whole row, with a zero bit at each rise, and one addition gives the next row.
    """
    places: dict[Hashable, int] = {}
    for index, word in enumerate(caption):
        places[word] = places.get(word, 0) | 1 << index
    ones = (1 << len(caption)) - 1
    lengths = []
    for reference in references:
        row = ones
        for word in reference:
            if word in places:
                matched = row & places[word]
                row = (row + matched) | (row - matched)
        lengths.append(len(caption) - (row & ones).bit_count())
    return lengths
