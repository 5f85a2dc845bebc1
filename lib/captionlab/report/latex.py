"""Tables as LaTeX, with booktabs' rules, in which any text stays text.

A table is a fragment to \\input. Its first lines are comments with what the document's preamble needs. Text outside the
Latin script needs LuaLaTeX; pdfLaTeX prints a remark in its place.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import batched

DASH = "–"
ROWS_A_PAGE = 36  # a float cannot break, so a longer table is continued in another
LONG_CELL = 30  # characters; a longer cell is wrapped

_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # or the \\ before a row would take them as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"{\char34}",
    "–": "--",
    "−": "$-$",
}
_SPECIAL = re.compile(rf"[{re.escape(''.join(_ESCAPES))}]|([-',])(?=\1)")  # doubled, those three make other signs
_MATH = {"α": "alpha", "β": "beta", "λ": "lambda", "σ": "sigma", "τ": "tau", "Δ": "Delta", "≤": "le", "≥": "ge"}

_NOT_LATIN = r"(?:[^ -ſ–—‘’“”…€−]|[ĦħĸĿŀŉŦŧſ])"  # what pdfLaTeX cannot set
_OTHER_SCRIPT = re.compile(rf"({_NOT_LATIN}(?:[^A-Za-z]*{_NOT_LATIN})?)")
_NUMBERS = re.compile(rf"(?:[-+<\d.,%{DASH}]| to )*")

# By the first word of a character's Unicode name: babel's name for a language in that script, and a free font.
_SCRIPTS = {
    "ARABIC": ("arabic", "DejaVu Sans"),
    "HEBREW": ("hebrew", "DejaVu Sans"),
    "CYRILLIC": ("russian", "DejaVu Serif"),
    "GREEK": ("greek", "DejaVu Serif"),
    "HIRAGANA": ("japanese", "Noto Sans CJK JP"),
    "KATAKANA": ("japanese", "Noto Sans CJK JP"),
    "HANGUL": ("korean", "Noto Sans CJK KR"),
    "CJK": ("chinese", "Noto Sans CJK SC"),
    "DEVANAGARI": ("hindi", "Noto Sans Devanagari"),
    **{
        name.upper(): (name.lower(), f"Noto Sans {name}")
        for name in ("Bengali", "Gujarati", "Kannada", "Khmer", "Lao", "Malayalam", "Tamil", "Telugu", "Thai")
    },
}
_ANY_OTHER = ("other", "DejaVu Sans")
# Without the box, right-to-left text would turn the rest of its cell round too.
_BABEL_INSCRIPT = r"\providecommand{\inscript}[2]{\leavevmode\ifinner\expandafter\mbox\fi{\foreignlanguage{#1}{#2}}}"
_DEFAULT_INSCRIPT = r"\providecommand{\inscript}[2]{\ifdefined\Umathchar#2\else[#1 script: use LuaLaTeX]\fi}"


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether a column holds only numbers, ranges and dashes, and so is set flush right."""
    return all(map(_NUMBERS.fullmatch, cells))


def latex_table(rows: Sequence[Sequence[str]], caption: str, notes: Sequence[str] = ()) -> str:
    """A float of `rows`, the first of which is the header, with the notes under it. It shrinks to fit the line."""
    header, *body = ["  " + " & ".join(map(_cell, row)) + r" \\" for row in rows]
    alignment = "".join("r" if is_numeric(column[1:]) else "l" for column in zip(*rows, strict=True))
    floats = []
    for page, lines in enumerate(list(batched(body, ROWS_A_PAGE, strict=False)) or [()]):
        floats += [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{escape_latex(caption)}{' (continued)' * (page > 0)}}}\smallskip",
            rf"\sbox0{{\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", header, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0\par",
            r"\smallskip\footnotesize\raggedright",
            *(rf"{escape_latex(note)}\par" for note in notes),
            r"\end{table}",
        ]
    text = "\n".join(floats) + "\n"
    return "\n".join([*_preamble(text), text])


def escape_latex(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    text = "".join(character for character in text if unicodedata.category(character) not in ("Cc", "Cs"))
    if len(text) > 1 and _OTHER_SCRIPT.search(text) and not re.search("[A-Za-z]", text):
        return _in_script(text)  # whole, so that its digits and stops run in its direction
    pieces = _OTHER_SCRIPT.split(text)
    return "".join(_in_script(piece) if index % 2 else _escaped(piece) for index, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0], match[0] + r"\kern0pt{}"), text)


def _in_script(text: str) -> str:
    if text in _MATH:
        return f"$\\{_MATH[text]}$"
    scripts = {unicodedata.name(character, "").split(" ")[0] for character in text}
    language, _ = next((choice for script, choice in _SCRIPTS.items() if script in scripts), _ANY_OTHER)
    return rf"\inscript{{{language}}}{{{_escaped(text)}}}"


def _cell(text: str) -> str:
    if is_numeric([text]):
        return re.sub(r"(?<![\d-])[-+]\d[\d.]*", r"$\g<0>$", escape_latex(text))  # a true minus sign
    if len(text) > LONG_CELL and not re.search(rf"[!-~]{{{LONG_CELL}}}", text):  # a long name cannot be broken
        return rf"\parbox[t]{{15em}}{{\raggedright {escape_latex(text)}\strut}}"
    return escape_latex(text)


def _preamble(text: str) -> list[str]:
    """Comments with the lines that a document needs for this text, and what stands in for them in one without."""
    lines = [r"\usepackage{booktabs,graphicx}"]
    font_of = dict([*_SCRIPTS.values(), _ANY_OTHER])
    fonts = {language: font for language, font in font_of.items() if rf"\inscript{{{language}}}" in text}
    if not fonts:
        lines += [] if text.isascii() else [r"\usepackage[T1]{fontenc}"]
        return ["% In the preamble:", *(f"%   {line}" for line in lines)]
    lines += [r"\usepackage[english,bidi=basic]{babel}", _BABEL_INSCRIPT]
    for language, font in fonts.items():
        source = "import=en" if (language, font) == _ANY_OTHER else "import"
        lines.append(rf"\babelprovide[{source}]{{{language}}}\babelfont[{language}]{{rm}}[Renderer=HarfBuzz]{{{font}}}")
    return ["% Compile with LuaLaTeX. In the preamble:", *(f"%   {line}" for line in lines), _DEFAULT_INSCRIPT]
