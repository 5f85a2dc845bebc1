"""What notebooks teach with: the library's lines, the exercises' checks, and links that lead somewhere."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch

from captionlab.errors import CaptionlabError
from captionlab.experiments.notebooks import NOTEBOOKS
from captionlab.report.exercises import check
from captionlab.report.source import source_markdown


class Toy:
    @torch.no_grad()
    def forward(self, x):
        y = x + 1  # (1)
        z = y * 2  # (2)
        return z - y


def test_a_range_of_lines_is_read_from_the_file_through_a_decorator():
    assert source_markdown(Toy.forward, "(1)", "(2)").endswith("python\ny = x + 1  # (1)\nz = y * 2  # (2)\n````")
    assert "python\n@torch.no_grad()\ndef forward" in source_markdown(Toy.forward)
    assert "`lib/captionlab/report/exercises.py`" in source_markdown(check)


@pytest.mark.parametrize(("first", "last"), [("(3)", None), ("y", None), ("(2)", "(1)")])
def test_a_mark_that_is_missing_or_in_several_lines_is_refused(first, last):
    with pytest.raises(CaptionlabError, match=r"lines of Toy\.forward"):
        source_markdown(Toy.forward, first, last)


@pytest.mark.parametrize(
    ("answer", "expected", "state"),
    [
        (..., 1, "unanswered"),
        ({"a": [1, None]}, lambda answer: 1 / 0, "unanswered"),
        (torch.tensor([1 / 3, 2]), [1 / 3, 2.0], "right"),
        (np.float32(0.1), 0.1, "right"),
        (pd.Series([1, 2]), (1, 2), "right"),
        (torch.ones(2, 1), torch.ones(2), "wrong"),  # no broadcasting
        ([1], [1, 2], "wrong"),
        (100_001, 100_000, "wrong"),
        (float("nan"), 1.0, "wrong"),
        ("1.0", 1.0, "wrong"),
        ({"a": 1}, {"a": 1, "b": 2}, "wrong"),
        (3, lambda answer: answer > 2, "right"),
        (0, lambda answer: answer > 2, "wrong"),
    ],
)
def test_a_check_tells_right_from_wrong_from_blank(answer, expected, state):
    assert check(1, answer, expected).state == state


def test_a_wrong_answer_is_told_its_shape_and_the_hint():
    sentence = repr(check(2, torch.ones(3), torch.ones(1, 3), hint="Keep the batch."))
    assert sentence == "✗ Exercise 2 is not right yet. Its shape is `[3]`, and should be `[1, 3]`. Keep the batch."


def prose(notebook):
    return "\n".join(cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "markdown")


def test_every_link_between_notebooks_finds_its_heading():
    texts = {notebook.resolve(): prose(notebook) for notebook in NOTEBOOKS.glob("**/[!.]*.ipynb")}
    for notebook, text in texts.items():
        for file, heading in re.findall(r"\]\(([^)#:]+\.ipynb)#?([^)]*)\)", text):
            if notebook.parent.name != ".ipynb_checkpoints":
                target = texts.get((notebook.parent / file).resolve())
                assert target, (notebook, file)
                headings = [title.replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", target)]
                assert heading in ["", *headings], (notebook, heading)
