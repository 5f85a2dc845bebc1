"""The COCO evaluation tool's tokens for English.

That tool runs Stanford's Penn Treebank (PTB) tokenizer in Java, lowers the case and drops most
punctuation. The rules here give the same tokens, oddities included, so that scores stay comparable.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_BRACKET_BY_NAME = {name: bracket for bracket, name in _BRACKETS.items()}
_BRACKET_NAME = re.compile("|".join(_BRACKET_BY_NAME))

# The COCO tool means to drop brackets too, but looks for their names in capitals after lowering the case.
_DROPPED = re.compile(r"""['`"‘’‛“”«»‹›]{1,2}|[?!,:;…–—―‐‑]|\.+|-{1,4}|&(?:quot|apos|nbsp|[mn]dash);""")
_RESPELLED = {
    **_BRACKETS,
    **{"&amp;": "&", "&lt;": "<", "&gt;": ">", "£": "#", "€": "$", "¤": "$", "₠": "$", "¢": "cents"},
    **{"¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"},
}
_TWO_WORDS = ("cannot", "gonna", "wanna", "gotta", "lemme", "gimme")  # each splits after three letters

# The Java tokenizer knows ASCII, letters, digits and these. It deletes every other character, such as ₹ or an emoji.
_NUMERALS = "²³¹¼-¾⁰⁴-⁹₀-₉⅓-⅞①-⒛⓪-⓿❶-➓"  # `re` takes them for letters
_MARKS = (  # these count as letters
    "\u02c2-\u036f\u0375\u0384\u0385\u03f6\u0483-\u0487\u055a-\u055f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0615-\u061a\u064b-\u065e\u0670\u06d6-\u06ff\u070f\u0711\u0730-\u074c\u07a6-\u07b0\u07eb-\u07f3\u0900-\u0903"
    "\u093c-\u094e\u0951-\u0955\u0962\u0963\u0981-\u09e3\u0a01-\u0a4f\u0a81-\u0acf\u0b82-\u0bcd\u0c01-\u0c03"
    "\u0c3d-\u0c56\u0d3e-\u0d48\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd"
)
_SYMBOLS = (
    "!-~¡-ÿ\u037e\u0387\u0589\u05be\u05c0\u05c3\u05c6\u05f3\u05f4\u0600-\u0603\u0606-\u060c\u0614\u061b\u061e\u061f"
    "\u066a\u066d\u06d4\u0700-\u070d\u07f6-\u07f8\u0964\u0965\u0e3f\u0e4f\u1fbd‐‑–-‣…‰-※‾-⁂⁄⁺-⁾₊-₎₠₤€\u2100-\u214f"
    "\u2190-\u2bff、。〒・\uff01-\uff65￠￡￥￦"
)
_KNOWN = re.compile(f"[{_NUMERALS}{_MARKS}{_SYMBOLS}]")

_LETTER = rf"(?:[^\W\d_{_NUMERALS}]|[{_MARKS}])"
_ALPHANUMERIC = rf"[^\W_{_NUMERALS}]"
_APOSTROPHE = "['’]"
_ANY_APOSTROPHE = "['’`‘]"
_CLITIC = rf"{_APOSTROPHE}(?i:[smd]|re|ve|ll)"
_NEGATION = rf"[nN]{_ANY_APOSTROPHE}[tT]"
_WORD = rf"{_LETTER}(?:{_LETTER}|\d)*(?:[.!?]{_LETTER}(?:{_LETTER}|\d)*)*"
_PART = rf"(?:[dDoOlL]{_ANY_APOSTROPHE}{_ALPHANUMERIC})?{_ALPHANUMERIC}+"
_COMPOUND = rf"{_PART}(?:[-_‐‑]{_PART})*"
_SLASH_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"

# Abbreviations keep their full stop. Those that are also ordinary words need their capital.
_FINAL_ABBREVIATIONS = (
    "(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|ala|ariz|calif|colo|conn"
    "|ct|dak|fla|ga|ind|kans?|ky|md|mich|minn|mo|mont|neb|nev|okla|penn|tenn|va|vt|wisc?|wyo|inc|cos?|corp"
    r"|pp?t[ye]s?|ltd|plc|rt|bancorp|bhd|assn|univ|intl|sys|tel|est|ext|sq|jr|sr|bros|(?:ed|ph)\.d|blvd|rd"
    "|esq|etc|al|seq|bldg)|Az|Ark|Del|Ill|La|Mass|Miss|Ore|Pa|Tex|Wash|AZ|ARK|DEL|ILL|LA|MASS|MISS|ORE|PA"
    "|TEX|WASH"
)
_TITLES = (
    "(?i:mrs?|ms|drs?|profs?|sens?|reps?|attys?|lt|col|gen|messrs|govs?|adm|rev|maj|sgt|cpl|pvt|capt|ste?"
    "|ave|pres|lieut|hon|brig|co?mdr|pfc|spc|supts?|det|mt|ft|adj|adv|asst|assoc|ens|insp|mlle|mme|msgr|sfc"
    "|vs|alex|wm|jos|cie|cf|treas|dept|invt|elec|natl|m[ft]g|ph)"
)

# At each position the longest match wins, and the earlier rule wins a tie. A rule with a group gives that
# group as its token: the rest of its match is context, and is read again.
_RULES = [
    re.compile(rule)
    for rule in (
        r"</?[A-Za-z!?][A-Za-z0-9_:.-]*/?>",  # <b>
        r"&(?i:amp|lt|gt|quot|apos|nbsp|[mn]dash|#\d+);",
        r"(?i:(can)not)",
        r"(?i:(gon|wan)na)",
        r"(?i:(got)ta)",
        r"(?i:(lem|gim)me)",
        r"(?i:('t)(?:is|was))",
        rf"({_WORD}){_CLITIC}",  # man|'s
        rf"([A-Za-z]*[A-MO-Za-mo-z]){_NEGATION}",  # does|n't
        _WORD,
        rf"{_APOSTROPHE}(?i:n{_APOSTROPHE}|n$|em|till?|cause|[2-9]0s|\d\d$)",  # rock 'n' roll, the '90s
        rf"(?i:[ldj]|dunkin|somethin|ol){_APOSTROPHE}",
        rf"([yY]{_APOSTROPHE}){_LETTER}",  # y'|all
        rf"[A-HJ-XZn]{_ANY_APOSTROPHE}{_LETTER}{{2,}}",  # M'Baku
        rf"{_LETTER}+[aeiouyAEIOUY]{_ANY_APOSTROPHE}[aeiouA-Z]{_LETTER}*",  # ma'am
        r"(?i:nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l|o'o|cont'd\.|c\+\+|[cf]#)",
        r"""https?://[^"<>|(){}]+[^"<>|.!?(){},-]""",
        r"""(?:www\.(?:[\w-]+\.)+[A-Za-z]{2,4}|(?:[a-z#%&*+~]+\.)+(?:com|net|org|edu))"""
        r"""(?:/[^"<>|()]+[^"<>|.!?(){},-])?""",
        r"""[A-Za-z0-9][^"<>|(){}]*@(?:[^"<>|(){}.]+\.)*[^"<>|(){}.]+""",  # an e-mail address
        rf"@[A-Za-z_]\w*|#{_LETTER}+",
        rf"({_CLITIC}|{_NEGATION})(?![A-Za-z])",
        r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}",  # a date
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)",  # a number or a time
        r"[⁺⁻₊₋]?(?:[⁰¹²³⁴-⁹]+|[₀-₉]+)",  # the 2 of CO₂ or m²
        r"(?:\d{1,4}-)?\d{1,4}/\d{1,4}",  # a fraction
        r"(?i:-[lr][rsc]b-|pro-|anti-)",
        rf"{_SLASH_PART}(?:/{_SLASH_PART}){{1,2}}",  # black/white
        r"[A-Z]*\$",
        rf"((?:{_FINAL_ABBREVIATIONS})\.).{{0,2}}",
        rf"(?:{_TITLES}|{_INITIALS}|[A-Za-z])\.",
        rf"((?:{_WORD}|{_COMPOUND})\.)[,;:]",  # a full stop before a comma ends no sentence
        rf"[A-Za-z0-9][A-Za-z0-9.,]*(?:-(?:{_INITIALS}\.|[A-Za-z0-9]+))+",  # 3.5-inch
        _COMPOUND,
        r"[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+",  # B&W
        r"([<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])(?![A-Za-z0-9])",  # a smiley
        r"\.{3,}|-+|[?!]+|\*+|_+|@+|#+|<<|>>|''|``",
        r".",
    )
]

# Two rules look past a space: "no. 5" keeps its full stop, and "plan B. The" loses it.
_NUMBERED = re.compile(r"(?i:(?<![^\s(\"])((?:ca|figs?|prop|nos?|art|pp|op)\.)(?=\s?\d))")
_LETTER_ENDING_SENTENCE = re.compile(
    r"(?<![^\s(\"])([A-Za-z])\.(?=\s+(?=[A-Z])(?i:a|about|according|additionally|after|an|as|at|but|earlier"
    r"|he|her|here|however|if|in|it|last|many|more|mr\.|ms\.|now|once|one|other|our|she|since|so|some|such"
    r"|that|the|their|then|there|these|they|this|we|what|when|while|yet|you)(?!\S))"
)
_INNER_FULL_STOP = re.compile(r"\.\s*\S")


def english_words(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text)  # or café would be two words, by how its accent was saved
    text = text.replace("|||", " ")  # METEOR's field separator
    if not _INNER_FULL_STOP.search(text):
        return list(chain.from_iterable(map(_split_piece, text.split())))
    words: list[str] = []
    for index, part in enumerate(_NUMBERED.split(_LETTER_ENDING_SENTENCE.sub(r"\1", text))):
        if index % 2:
            words.append(part.lower())
        else:
            words.extend(word for piece in part.split() for word in _split_piece(piece))
    return words


@lru_cache(maxsize=100_000)
def _split_piece(piece: str) -> tuple[str, ...]:
    """The tokens of a run of characters without a space. Captions repeat their words, hence the cache."""
    if piece.isascii() and piece.isalpha() and piece.lower() not in _TWO_WORDS:
        return (piece.lower(),)
    if piece.isascii() and piece[:-1].isalpha() and piece[-1] in ".,":
        plain = piece[-1] == "," or not _ABBREVIATION.fullmatch(piece[:-1])
        return _split_piece(piece[:-1]) if plain else (piece.lower(),)
    piece = piece.replace("\u00ad", "")  # a soft hyphen
    if not all(map(_is_known, piece)):
        parts = "".join(character if _is_known(character) else " " for character in piece).split()
        return tuple(token for part in parts for token in _split_piece(part))
    tokens, position = [], 0
    while position < len(piece):
        matches = (match for rule in _RULES if (match := rule.match(piece, position)))
        longest = max(matches, key=re.Match.end)
        token = longest[longest.lastindex or 0].lower()
        position = longest.end(longest.lastindex or 0)
        if not _DROPPED.fullmatch(token):
            tokens.append(_respell(token))
    return tuple(tokens)


_ABBREVIATION = re.compile(f"{_FINAL_ABBREVIATIONS}|{_TITLES}|[A-Za-z]")


def _is_known(character: str) -> bool:
    return character <= "\uffff" and (character.isalpha() or character.isdecimal() or bool(_KNOWN.match(character)))


def _respell(token: str) -> str:
    if token in _RESPELLED:
        return _RESPELLED[token]
    if re.fullmatch(f"{_CLITIC}|{_NEGATION}", token):
        return token.replace("’", "'").replace("‘", "`")
    return token.replace("(", "-lrb-").replace(")", "-rrb-").replace("&amp;", "&")


def with_brackets(word: str) -> str:
    """A token as it is written: `-lrb-` is an opening bracket."""
    return _BRACKET_NAME.sub(lambda name: _BRACKET_BY_NAME[name[0]], word)


def belong_together(left: str, right: str) -> bool:
    """Whether English writes two tokens without a space, and they would split apart again."""
    customary = (
        left[-1] in "([{$#"
        or right in (")", "]", "}", "%")
        or re.fullmatch(f"{_CLITIC}|n't", right) is not None
        or (left + right in _TWO_WORDS and left != "can")
    )
    return customary and _split_piece(left + right) == _split_piece(left) + _split_piece(right)
