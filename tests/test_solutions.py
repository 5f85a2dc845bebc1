"""Each exercise has a solution, and its check passes that alone. A withheld folder is passed over."""

import re
from numbers import Number

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch

from captionlab.experiments.notebooks import NOTEBOOKS, find_notebooks, paper_of, papers_of
from captionlab.paths import PROJECT
from captionlab.report import exercises

SOLUTIONS = PROJECT / "solutions"
SOLVED = [notebook for notebook in find_notebooks("smoke") if (SOLUTIONS / notebook.parent.name).is_dir()]
CHECK = exercises.check


def solution_of(notebook):
    return SOLUTIONS / notebook.relative_to(NOTEBOOKS).with_suffix(".py")


def answers(notebook):
    """Each exercise's section of the solution, by its number."""
    text = solution_of(notebook).read_text(encoding="utf-8")
    return {int(n): code for n, code in re.findall(r"(?ms)^# %% Exercise (\d+)\n(.*?)(?=^# %%|\Z)", text)}


def tags(cell):
    return cell.metadata.get("tags", [])


def exercises_of(notebook):
    """Each exercise's check cell, by its number. One to discuss has None, and so has one in a plain numbered list."""
    cells = nbformat.read(notebook, 4).cells
    checks = dict.fromkeys(map(int, re.findall(r"(?m)^(\d+)\. ", cells[-1].source.partition("## Exercises")[2])))
    for index, cell in enumerate(cells):
        for number, to_discuss in re.findall(r"(?m)^### Exercise (\d+)( \(to discuss\))?", cell.source):
            if not to_discuss:
                following = [tags(cell) for cell in cells[index + 1 : index + 3]]
                assert following == [["exercise"], ["check"]], f"exercise {number} needs a starter cell and a check"
            checks[int(number)] = None if to_discuss else cells[index + 2].source
    return checks


def run_cells(notebook):
    """The variables that a notebook leaves under the smoke profile."""
    variables = {}
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "code" and "interactive" not in tags(cell):
            exec(compile(cell.source, f"a cell of {notebook.name}", "exec"), variables)
        if "parameters" in tags(cell):
            variables["profile"] = "smoke"
    return variables


def spoiled(answer, shift):
    """A wrong answer of the same form."""
    match answer:
        case bool() | np.bool_():
            return not answer
        case torch.Tensor() | np.ndarray() if answer.dtype in (torch.bool, bool):
            return ~answer
        case torch.Tensor() | Number():
            return answer + shift
        case np.ndarray():
            return np.array(spoiled(answer.tolist(), shift))
        case pd.DataFrame() | pd.Series():
            return answer.map(lambda item: spoiled(item, shift))
        case dict():
            return {key: spoiled(item, shift) for key, item in answer.items()}
        case list() | tuple() | set() if answer and type(answer) in (list, tuple, set):
            return type(answer)(spoiled(item, shift) for item in answer)
    return "something else"


@pytest.fixture
def checked(monkeypatch):
    """The latest call of `check` for each exercise: what it said, and whether it would refuse a wrong answer."""
    calls = {}

    def spy(exercise, answer, *arguments, **options):
        feedback = CHECK(exercise, answer, *arguments, **options)
        wrong = (CHECK(exercise, spoiled(answer, shift), *arguments, **options).state for shift in (1000, -1000))
        calls[exercise] = feedback.state, feedback.state == "right" and "wrong" in wrong
        return feedback

    monkeypatch.setattr(exercises, "check", spy)
    return calls


@pytest.mark.parametrize("notebook", SOLVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_exercise_has_a_solution_that_opens_with_its_answer(notebook):
    assert list(answers(notebook)) == list(exercises_of(notebook))
    assert all(text.startswith("# ") for text in answers(notebook).values())


def test_no_solution_has_lost_its_notebook():
    assert set(SOLUTIONS.glob("*/*.py")) <= set(map(solution_of, SOLVED))


@pytest.mark.slow
@pytest.mark.parametrize("paper", papers_of(SOLVED))  # a paper's notebooks share their runs
def test_a_check_passes_the_solution_but_no_starter_and_no_wrong_answer(paper, checked, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    for notebook in SOLVED:
        if paper_of(notebook) == paper:
            checked.clear()
            run_with_solutions(notebook, checked)


def run_with_solutions(notebook, checked):
    variables = run_cells(notebook)
    for number, check_cell in exercises_of(notebook).items():
        name = f"exercise {number} of {notebook.name}"
        if check_cell:
            assert checked[number] == ("unanswered", False), f"the starter of {name} counts as an answer"
        exec(compile(answers(notebook)[number], f"the solution of {name}", "exec"), variables)
        if check_cell:
            exec(compile(check_cell, f"the check of {name}", "exec"), variables)
            state, refuses_a_wrong_answer = checked[number]
            assert state == "right", f"the solution of {name} is {state}"
            assert refuses_a_wrong_answer, f"the check of {name} passes anything"
