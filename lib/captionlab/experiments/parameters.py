"""A notebook's parameters: the names and types that it declares, and `--set NAME=VALUE` read as those types."""

import ast
import json
import re
import typing
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from captionlab.errors import CaptionlabError

_UNTYPED = "Any"
_IN_WORDS = {"int": "a whole number", "float": "a number", "bool": "true or false"}


def read_notebook(notebook: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.read(notebook, 4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise CaptionlabError(f"{notebook} is not a readable notebook. Open and save it in JupyterLab.") from error


def declared_types(notebook: Path) -> dict[str, str]:
    """Each name in the cell tagged `parameters`, with its annotation or else the type of its default."""
    cells = [cell for cell in read_notebook(notebook).cells if "parameters" in cell.metadata.get("tags", [])]
    without_magics = re.sub(r"(?m)^[%!].*", "", cells[0].source) if cells else ""
    try:
        statements = ast.parse(without_magics).body
    except SyntaxError as error:
        raise CaptionlabError(f"{notebook}: line {error.lineno} of the parameters cell: {error.msg}.") from None
    types = {}
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=ast.Name(name), annotation=annotation):
                types[name] = ast.unparse(annotation)
            case ast.Assign(targets=[ast.Name(name)], value=default):
                types[name] = _type_of(default)
    return types


def _type_of(default: ast.expr) -> str:
    if isinstance(default, ast.List | ast.Tuple):
        item_types = {_type_of(item) for item in default.elts}
        return f"list[{' | '.join(sorted(item_types)) or _UNTYPED}]"
    try:
        value = ast.literal_eval(default)
    except ValueError:  # a computed default
        return _UNTYPED
    return _UNTYPED if value is None else type(value).__name__


def parse_value(name: str, text: str, annotation: str) -> Any:
    """`text` as the annotated type.

    >>> parse_value("flag", "false", "bool"), parse_value("widths", "64,128", "list[int] | None")
    (False, [64, 128])
    """
    try:
        adapter = TypeAdapter(eval(annotation, {**vars(typing), "Sequence": Sequence}))
    except NameError, TypeError, PydanticUserError:
        advice = "Declare it as int, float, bool, str or a list of one of them."
        raise CaptionlabError(f"--set cannot give {name} its type, {annotation}. {advice}") from None
    for reading in _readings(text, untyped=annotation == _UNTYPED):
        with suppress(ValidationError):
            return adapter.validate_python(reading)
    expected = _IN_WORDS.get(annotation.removesuffix(" | None"), f"a value of the type {annotation}")
    raise CaptionlabError(f"{name} takes {expected}, not {text!r}.")


def _readings(text: str, untyped: bool) -> Iterator[Any]:
    """What the text may stand for, the likeliest first."""
    if text.lower() in ("none", "null"):
        yield None
    if not untyped:
        yield text
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError):
            literal = parse(text)
            if untyped or not isinstance(literal, bool):  # or `true` would pass for the number 1
                yield literal
    yield text
    items = text.removeprefix("[").removesuffix("]")
    yield [item.strip() for item in items.split(",")] if items else []
