"""Captions to words and back: the COCO tool's tokens for English, one normalisation for Arabic, one for the rest."""

import string
import unicodedata
from collections.abc import Iterable
from functools import cache

from captionlab.data.text.english import belong_together, english_words, with_brackets
from captionlab.data.text.languages import by_character, check_language
from captionlab.data.text.scripts import UNSPACED_LETTER, general_words, is_elided
from captionlab.errors import CaptionlabError

MAX_CAPTION = 10_000  # characters, or about 1,800 English words


def tokenize(text: str, language: str = "en") -> list[str]:
    """The tokens that a caption is scored on.

    >>> tokenize("A man's dog doesn't run.")
    ['a', 'man', "'s", 'dog', 'does', "n't", 'run']
    """
    words = spelled_words(text, language)
    return [word.translate(_ARABIC_LETTERS) for word in words] if language == "ar" else words


def spelled_words(text: str, language: str = "en") -> list[str]:
    """The words that a model learns and prints: `tokenize`, but Arabic letters keep their spelling."""
    if language == "en":
        return english_words(text)
    if language == "ar":
        return "".join(map(_arabic_character, unicodedata.normalize("NFKC", text))).split()
    check_language(language)
    return general_words(text, language)


def join_words(words: Iterable[str], language: str = "en") -> str:
    """Readable text that splits into `words` again.

    >>> join_words(["it", "does", "n't", "-lrb-", "yet", "-rrb-"])
    "it doesn't (yet)"
    """
    pieces: list[str] = []
    previous = ""
    for word in words:
        written = with_brackets(word) if language == "en" else word
        if pieces and (
            _close_up(previous, word, language) or (language == "en" and belong_together(pieces[-1], written))
        ):
            pieces[-1] += written
        else:
            pieces.append(written)
        previous = word
    return " ".join(pieces)


def _close_up(left: str, right: str, language: str) -> bool:
    unspaced = [UNSPACED_LETTER.match(word) is not None for word in (left, right)]
    if language in ("en", "ar"):
        return all(unspaced)
    if by_character(language) and any(unspaced):  # a number or a Latin word needs no spaces there either
        return not is_elided(right)
    return all(unspaced) or (is_elided(left) and not is_elided(right))


def check_length(image: object, caption: str) -> None:
    if len(caption) > MAX_CAPTION:
        raise CaptionlabError(
            f"Image {image!r} has a caption of {len(caption):,} characters, and the limit is {MAX_CAPTION:,}."
        )


# Arabic

_ARABIC_LETTERS = str.maketrans("أإآىة", "ااايه")
_TATWEEL = "\u0640"


@cache
def _arabic_character(character: str) -> str:
    category = unicodedata.category(character)
    if character == _TATWEEL or category in ("Mn", "Cf"):  # diacritics and invisible direction marks
        return ""
    return " " if category.startswith("P") or character in string.punctuation else character
