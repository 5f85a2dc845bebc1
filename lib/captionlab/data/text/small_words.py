"""Words that need another after them, and the slips that a tidy caption does not make."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from captionlab.data.text.tokens import tokenize
from captionlab.data.text.vocabulary import END

_SPELLED = {
    "en": "a an the his her its their and or but as while that which who is are of to in on at with for from by into "
    "onto like 's wearing holding",
    "ar": "أن في على من إلى مع عن و أو بينما التي الذي أمام فوق تحت عبر خلال بجانب بالقرب يرتدي ترتدي",
}
SMALL_WORDS = {language: frozenset(tokenize(words, language)) for language, words in _SPELLED.items()}
"""As tokens, by language. Other languages have none: "an" may end a German sentence."""


def is_small(word: str, language: str) -> bool:
    """For a word as a model spells it."""
    token = "".join(tokenize(word, "ar")) if language == "ar" and not word.isascii() else word
    return token in SMALL_WORDS.get(language, ())


def untidy_pairs(captions: Iterable[Sequence[int]], small_words: Collection[int]) -> list[tuple[int, int]]:
    """What these captions do that a tidy search would bar: each doubled word, repeated pair and small last word."""
    pairs = set()
    for caption in captions:
        for (first, second), count in Counter(pairwise([*caption, END])).items():
            if first == second or count > 1 or (second == END and first in small_words):
                pairs.add((first, second))
    return sorted(pairs)
