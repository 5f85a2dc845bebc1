"""Tell a student whether an exercise's answer is right."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from torch import Tensor


@dataclass(frozen=True)
class Feedback:
    """What a check found. As a cell's last value, it shows as a sentence."""

    exercise: int
    state: Literal["right", "wrong", "unanswered"]
    hint: str = ""

    def __repr__(self) -> str:
        return {
            "right": f"✓ Exercise {self.exercise} is right.",
            "wrong": f"✗ Exercise {self.exercise} is not right yet. {self.hint}".strip(),
            "unanswered": f"Exercise {self.exercise} has no answer yet. Replace the `...` above, and run both cells.",
        }[self.state]

    def _repr_markdown_(self) -> str:
        return repr(self)


def check(exercise: int, answer: Any, expected: Any, hint: str = "", tolerance: float = 1e-4) -> Feedback:
    """Compare an answer with the `expected` value, or give it to `expected` if that is a function that says yes or no.

    An answer that is or holds `...` or None is not an answer yet. Numbers may differ by `tolerance`, absolute plus
    relative, and shapes must be equal. A wrong answer gets the `hint`, and raises no error.
    """
    if _is_blank(answer):
        return Feedback(exercise, "unanswered")
    if callable(expected):
        return Feedback(exercise, "right" if expected(answer) else "wrong", hint)
    if _equal(_plain(answer), _plain(expected), tolerance):
        return Feedback(exercise, "right")
    if hasattr(answer, "shape") and hasattr(expected, "shape") and tuple(answer.shape) != tuple(expected.shape):
        hint = f"Its shape is `{list(answer.shape)}`, and should be `{list(expected.shape)}`. {hint}"
    return Feedback(exercise, "wrong", hint)


def _is_blank(answer: Any) -> bool:
    if isinstance(answer, Mapping):
        return any(map(_is_blank, answer.values()))
    if isinstance(answer, list | tuple | set):
        return any(map(_is_blank, answer))
    return answer is ... or answer is None


def _plain(value: Any) -> Any:
    """Tensors, arrays and tables as Python's own numbers, lists and dicts."""
    match value:
        case Tensor() | np.ndarray() | np.generic():
            return value.tolist()
        case pd.DataFrame() | pd.Series():
            return value.to_numpy().tolist()
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return value


def _equal(answer: Any, expected: Any, tolerance: float) -> bool:
    match answer, expected:
        case dict(), dict():
            return answer.keys() == expected.keys() and all(_equal(answer[k], expected[k], tolerance) for k in answer)
        case list(), list():
            pairs = zip(answer, expected, strict=False)
            return len(answer) == len(expected) and all(_equal(a, b, tolerance) for a, b in pairs)
        case int() | float(), float():
            return bool(np.isclose(answer, expected, rtol=tolerance, atol=tolerance))
    return answer == expected
