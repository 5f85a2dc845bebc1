"""Language codes, and which one a set of captions is scored and trained in."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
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
# Words that fill English captions, and that no other language uses much, as Dutch does `is` and Italian `a`.
_ENGLISH_WORDS = re.compile(
    r"\b(?:the|and|with|from|this|that|their|his|while|some|two|three|above|below|under a|next to|[oi]n an?|of an?"
    r"|woman|people|child|young|small|large|white|black|brown|blue|green|yellow|runs|sits|[a-z]{3,}ing (?:in|on|a))\b"
)
_SAMPLE = 100  # captions that the language identifier reads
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
    """The likeliest language whose tokenizer suits the texts.

    >>> [guess_language([text]) for text in ("A dog in a café", "一只狗", "Собака бежит", "Twee honden in het gras")]
    ['en', 'zh', 'other', 'other']
    """
    return _candidates(list(texts))[0]


def only_language(texts: Sequence[str]) -> str:
    """The guess, unless two languages fit."""
    language, *others = _candidates(texts)
    if others:
        raise CaptionlabError(
            f"Captions such as {texts[0]!r:.60} may be in {language!r} or in {others[0]!r}. "
            "Name their language with --language, or `language=` in Python."
        )
    return language


def describe_language(language: str, is_guess: bool) -> str:
    unit = "characters" if by_character(language) else "words"
    return f"Language: {language}, in {unit}{' (guessed; --language names it)' if is_guess else ''}."


def choose_language(language: str | None, texts: Sequence[str]) -> str:
    """The language that was given or else a guess, but never one that silently makes a sentence one token."""
    language = only_language(texts) if language is None else language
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
        text
        for text in texts
        if not text.isascii() and UNSPACED_LETTER.search(text) and by_character(script_language(text))
    ]


def _candidates(texts: Sequence[str]) -> list[str]:
    script = script_language(" ".join(texts))
    if script in ("latin", "ar") and len(unspaced(texts)) > _STRAYS * len(texts):
        return ["other"]
    return _latin_candidates(texts) if script == "latin" else [script]


def _latin_candidates(texts: Sequence[str]) -> list[str]:
    """English, unless the words tell otherwise: brand names and a few short captions tell nothing."""
    distinct = sorted(set(texts))
    sample = [text.lower()[:500] for text in distinct[:: len(distinct) // _SAMPLE + 1]]
    if sum(_ENGLISH_WORDS.search(text) is not None for text in sample) >= 0.75 * len(sample):
        return ["en"]

    import py3langid  # takes a second

    phrases = [phrase for text in sample if (phrase := " ".join(re.findall(r"\b[^\W\d_]{2,}\b", text)))]
    rankings = [dict(py3langid.rank(phrase)) for phrase in phrases]  # log-likelihoods, the likeliest language first
    # Each brand name looks like some language or other, but a language's own captions agree on it or a neighbour.
    leads = defaultdict(list)  # over English, in each caption that votes for the language
    for ranking in rankings:
        for language in list(ranking)[:3]:
            if language != "la" and (lead := ranking[language] - ranking["en"]) > 5:
                leads[language].append(lead)
    if not leads:
        return ["en"]
    rival = max(leads, key=lambda language: sum(leads[language]))
    share, evidence = len(leads[rival]) / len(rankings), sum(leads[rival])
    if (share > 2 / 3 and evidence > 10) or (share > 1 / 2 and not "".join(phrases).isascii()):
        return ["other"]
    return ["en", rival] if share > 1 / 4 and evidence > 60 else ["en"]


def script_language(text: str) -> str:
    """The language that a script implies, or "latin"."""
    if text.isascii():
        return "latin"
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
    if letters["ı"] + letters["İ"] > 0.01 * total:
        return "tr"
    return "latin" if scripts["ascii"] + scripts["latin"] >= 0.9 * total else "other"
