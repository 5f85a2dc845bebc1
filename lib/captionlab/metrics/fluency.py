"""Two faults that scores overlook, and that self-critical training tends to bring."""

from collections.abc import Sequence
from itertools import pairwise

from captionlab.data.text.small_words import SMALL_WORDS
from captionlab.data.text.tokens import tokenize


def dangles(words: Sequence[str], language: str) -> bool:
    """Whether a caption stops in mid-phrase, as in "a dog with a". "With a hat on" counts too."""
    return not words or words[-1] in SMALL_WORDS.get(language, ())


def repeats(words: Sequence[str], language: str) -> bool:
    """Whether a word follows itself, or a pair of words comes twice, other than a small pair such as "in a"."""
    small_words = SMALL_WORDS.get(language, frozenset())
    pairs = [pair for pair in pairwise(words) if not small_words.issuperset(pair)]
    return len(set(pairs)) < len(pairs) or any(first == second for first, second in pairwise(words))


def fault_rates(captions: Sequence[str], language: str) -> dict[str, float]:
    faults = [
        (dangles(words, language), repeats(words, language))
        for words in (tokenize(text, language) for text in captions)
    ]
    dangling, repeating = (100 * sum(column) / len(faults) for column in zip(*faults, strict=True))
    return {"dangling, %": dangling, "repeating, %": repeating}
