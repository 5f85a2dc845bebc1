"""Two faults that scores overlook, and that self-critical training tends to bring."""

from collections.abc import Sequence
from itertools import pairwise

from captionlab.data.text.tokens import tokenize

_SMALL_WORDS = {
    "en": "a an the his her its their and or but as while that which who is are of to in on at with for from by into "
    "onto like 's wearing holding",
    "ar": "أن في على من إلى مع عن و أو بينما التي الذي أمام فوق تحت عبر خلال بجانب بالقرب يرتدي ترتدي",
}
SMALL_WORDS = frozenset(word for language, words in _SMALL_WORDS.items() for word in tokenize(words, language))
"""Words that need another after them, in English and Arabic."""


def is_small(word: str) -> bool:
    """For a word as a model spells it."""
    return (word if word.isascii() else "".join(tokenize(word, "ar"))) in SMALL_WORDS


def dangles(words: Sequence[str]) -> bool:
    """Whether a caption stops in mid-phrase, as in "a dog with a". "With a hat on" counts too."""
    return not words or words[-1] in SMALL_WORDS


def repeats(words: Sequence[str]) -> bool:
    """Whether a word follows itself, or a pair of words comes twice, other than a small pair such as "in a"."""
    pairs = [pair for pair in pairwise(words) if not SMALL_WORDS.issuperset(pair)]
    return len(set(pairs)) < len(pairs) or any(first == second for first, second in pairwise(words))


def fault_rates(captions: Sequence[str], language: str) -> dict[str, float]:
    found = [(dangles(words), repeats(words)) for words in (tokenize(text, language) for text in captions)]
    dangling, repeating = (100 * sum(column) / len(found) for column in zip(*found, strict=True))
    return {"dangling, %": dangling, "repeating, %": repeating}
