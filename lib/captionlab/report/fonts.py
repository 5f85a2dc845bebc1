"""Fonts for the scripts that Matplotlib's own font lacks."""

import unicodedata
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_DEFAULT = "DejaVu Sans"
_CJK = {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"}


def choose_fonts(figure: Figure) -> str:
    """Give the figure's text the installed fonts that have its letters. Returns what to install, if any is missing."""
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    missing = _missing_from(font_manager.get_font(font_manager.findfont(_DEFAULT)), letters)
    if not missing:
        return ""
    families = []
    # The disk is searched, since Matplotlib's list of fonts is from the day that it first ran.
    for file in sorted(font_manager.findSystemFonts(), key=_plain_sans_first):
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
            font = FT2Font(file)
            if (still_missing := _missing_from(font, missing)) != missing and "last" not in font.family_name.lower():
                font_manager.fontManager.addfont(file)
                families.append(font.family_name)
                missing = still_missing
        if not missing:
            break
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
    names = ", ".join(sorted({_font_for(letter) for letter in missing}))
    return names and f"Some letters show as boxes. Install these fonts and draw it again: {names}."


def _missing_from(font: FT2Font, letters: set[str]) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def _plain_sans_first(file: str) -> tuple[bool, bool, str]:
    return "Sans" not in file, "Regular" not in file, file


def _font_for(letter: str) -> str:
    script = unicodedata.name(letter, "CJK").split()[0]
    if script in _CJK or 0x3000 <= ord(letter) <= 0x303F:  # the range is their punctuation
        return "Noto Sans CJK"
    if unicodedata.category(letter).startswith("S") and ord(letter) >= 0x2000:
        return "Noto Emoji" if unicodedata.east_asian_width(letter) == "W" else "Noto Sans Symbols"
    return f"Noto Sans {script.title()}"
