"""Language codes, and which one a set of captions is scored and trained in."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence

from captionlab.data.text.scripts import UNSPACED, UNSPACED_LETTER
from captionlab.errors import CaptionlabError

_BY_CHARACTER = {*UNSPACED, "zho", "chi", "cmn", "yue", "wuu", "jpn", "tha", "lao", "khm", "mya", "bur"}
_OTHER_NAMES = {"eng": "en", "english": "en", "ara": "ar", "arb": "ar", "arabic": "ar"}
_SCRIPTS = {
    "ascii": "A-Za-z",
    "latin": "\u00c0-\u024f\u1e00-\u1eff",
    "arabic": "\u0600-\u06ff\u0750-\u077f\ufb50-\ufdff\ufe70-\ufeff",
    **UNSPACED,
}
_ENGLISH_WORDS = {"a", "an", "and", "are", "at", "in", "is", "of", "on", "the", "with"}  # a third of a caption
_STRAYS = 0.05  # the share of captions that may be in a script without spaces among English or Arabic ones


def check_language(language: str) -> None:
    """Refuse what is not shaped like an ISO 639 code, and English or Arabic under a name without their protocol."""
    if language == "other" or (re.fullmatch("[a-z]{2,3}", str(language)) and language not in _OTHER_NAMES):
        return
    start = re.split("[-_]", str(language).strip().lower())[0]
    nearest = _OTHER_NAMES.get(start, start)
    hint = f" Did you mean {nearest!r}?" if len(nearest) == 2 else ""
    raise CaptionlabError(
        f"Unknown language {language!r}.{hint} Give an ISO 639 code, such as en, ar, fr or zh, or 'other'."
    )


def by_character(language: str) -> bool:
    """Whether the language is written without spaces, so that its tokens are characters."""
    return language in _BY_CHARACTER


def guess_language(texts: Iterable[str]) -> str:
    """A language whose tokenizer suits the texts, from their script. Dutch, being all but ASCII, passes for English.

    >>> [guess_language([text]) for text in ("A dog in a café", "一只狗", "Собака бежит")]
    ['en', 'zh', 'other']
    """
    texts = list(texts)
    guess = _by_script(" ".join(texts))
    return "other" if guess in ("en", "ar") and len(unspaced(texts)) > _STRAYS * len(texts) else guess


def choose_language(language: str | None, texts: Sequence[str]) -> str:
    """The language that was given or else a guess, but never one that silently makes a sentence one token."""
    language = guess_language(texts) if language is None else language
    check_language(language)
    if language in ("en", "ar") and (strays := unspaced(texts)):
        problem = (
            f"{len(strays)} of {len(texts)} captions, such as {strays[0][:20]!r}, are in a script without spaces, "
            f"and {language!r} takes such a sentence for one word. Set the language to "
        )
        if len(strays) > _STRAYS * len(texts):
            raise CaptionlabError(f"{problem}{guess_language(texts)!r}, which splits it into characters.")
        warnings.warn(f"{problem}'other' to split it into characters.", stacklevel=2)
    return language


def unspaced(texts: Iterable[str]) -> list[str]:
    """The texts that are mainly in a script without spaces."""
    return [
        text for text in texts if not text.isascii() and UNSPACED_LETTER.search(text) and by_character(_by_script(text))
    ]


def _by_script(text: str) -> str:
    if text.isascii():
        return "en"
    text = unicodedata.normalize("NFC", text)
    letters = Counter({letter: count for letter, count in Counter(text).items() if letter.isalpha()})
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[next((name for name, span in _SCRIPTS.items() if re.match(f"[{span}]", letter)), "other")] += count
    total = letters.total()
    if sum(scripts[name] for name in UNSPACED) > total / 3:
        commonest = max(UNSPACED, key=scripts.__getitem__)
        return "ja" if commonest == "zh" and scripts["ja"] > scripts["zh"] / 10 else commonest
    if scripts["arabic"] > total / 2:  # Persian and Urdu add these letters
        return "other" if sum(letters[letter] for letter in "پچژگکیےہ") > 0.03 * total else "ar"
    if scripts["ascii"] >= 0.995 * total:
        return "en"
    if letters["ı"] + letters["İ"] > 0.01 * total:
        return "tr"
    words = text.lower().split()
    is_latin = scripts["ascii"] + scripts["latin"] > 0.9 * total
    return "en" if is_latin and sum(word in _ENGLISH_WORDS for word in words) >= len(words) / 5 else "other"
