"""Words in any writing system, for every language but English and Arabic, which have protocols of their own."""

import re
import unicodedata
from functools import cache

# Scripts that put no spaces between words, each under the code of its commonest language.
UNSPACED = {
    "zh": "\u3005-\u3007\u3100-\u312f\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff",
    "ja": "\u3041-\u30ff\u31f0-\u31ff\uff66-\uff9f",
    "th": "\u0e01-\u0e7f",
    "lo": "\u0e81-\u0eff",
    "km": "\u1780-\u17ff",
    "my": "\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f",
}
UNSPACED_LETTER = re.compile(f"[{''.join(UNSPACED.values())}]")

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and the Indic scripts
_RESPELLED = {"’": "'", "‘": "'", "´": "'", "ʼ": "'", "‐": "-", "‑": "-", "İ": "i", "\u0640": "", "\u200b": " "}
_DOTLESS = ("tr", "tur", "az", "aze")  # where the capital I belongs to ı
_ELIDED = r"(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|un|(?:a|da|de|ne|su|que)ll|quest)'"  # French, Italian, Catalan
_ELISION = re.compile(rf"(?<![^\W_])(?<![-'·])({_ELIDED})")

# A text is matched as a string of its characters' kinds, because `re` has no class for combining marks.
_WORD = re.compile(r"U[M]*|[LD](?:[LDM]|J+(?=[LDM])|-(?=[LD])|(?<=D)\.(?=D))*")


def general_words(text: str, language: str) -> list[str]:
    """Lower-case words without punctuation. In a script without spaces, each character with its marks is one.

    >>> general_words("L'homme a 2,5 chats. 两只猫", "fr")
    ["l'", 'homme', 'a', '2,5', 'chats', '两', '只', '猫']
    """
    text = _normalise(text, language)
    words = []
    for index, part in enumerate(_ELISION.split(text)):
        if index % 2:
            words.append(part)
        else:
            words += [part[word.start() : word.end()] for word in _WORD.finditer("".join(map(_kind, part)))]
    return words


def is_elided(word: str) -> bool:
    """Whether a word is written against the next one, as in l'homme."""
    return re.fullmatch(_ELIDED, word) is not None


def _normalise(text: str, language: str) -> str:
    # Respelled on both sides of NFKC, which would split an acute accent and can compose an İ.
    text = "".join(map(_respell, unicodedata.normalize("NFKC", "".join(map(_respell, text)))))
    text = unicodedata.normalize("NFC", (text.replace("I", "ı") if language in _DOTLESS else text).lower())
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")  # vowels that NFKC takes apart


@cache
def _respell(character: str) -> str:
    invisible = unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f"
    return _RESPELLED.get(character, "" if invisible and character not in _JOINERS else character)


@cache
def _kind(character: str) -> str:
    """Letter, Digit, Mark, Unspaced letter, Joiner, `-` inside a word, `.` inside a number, or a space."""
    category = unicodedata.category(character)[0]
    if category in "LN":
        return "U" if UNSPACED_LETTER.match(character) else {"L": "L", "N": "D"}[category]
    for kind, members in {"J": _JOINERS, "-": "-'·׳״", ".": ".,:٫⁄"}.items():
        if character in members:
            return kind
    return "M" if category == "M" else " "
