"""Keep users' text from running as a formula when a spreadsheet opens a table that we wrote."""

import re

_FORMULA_START = r"\s*[=+@'-]"  # with the quote itself, so that a cell that begins with one survives


def as_text(cell: str) -> str:
    """The cell, behind a quote if a spreadsheet would take it for a formula.

    >>> as_text("=1+1.jpg"), as_text("dog.jpg")
    ("'=1+1.jpg", 'dog.jpg')
    """
    return f"'{cell}" if re.match(_FORMULA_START, cell) else cell


def from_text(cell: str) -> str:
    """The cell that `as_text` was given."""
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA_START, cell[1:]) else cell
