"""Every exercise has a solution, and each solution runs after its notebook. A withheld folder is passed over."""

import re

import nbformat
import pytest

from captionlab.experiments.notebooks import NOTEBOOKS, find_notebooks, paper_of, papers_of
from captionlab.paths import PROJECT

SOLUTIONS = PROJECT / "solutions"
SOLVED = [notebook for notebook in find_notebooks("smoke") if (SOLUTIONS / notebook.parent.name).is_dir()]


def solution_of(notebook):
    return SOLUTIONS / notebook.relative_to(NOTEBOOKS).with_suffix(".py")


def answers(notebook):
    """Each exercise's number, with its section of the solution."""
    text = solution_of(notebook).read_text(encoding="utf-8")
    return re.findall(r"(?ms)^# %% Exercise (\d+)\n(.*?)(?=^# %%|\Z)", text)


def run_cells(notebook):
    """The variables that a notebook leaves under the smoke profile."""
    variables = {}
    for cell in nbformat.read(notebook, 4).cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "code" and "interactive" not in tags:
            exec(compile(cell.source, f"a cell of {notebook.name}", "exec"), variables)
        if "parameters" in tags:
            variables["profile"] = "smoke"
    return variables


@pytest.mark.parametrize("notebook", SOLVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_exercise_has_a_solution_that_opens_with_its_answer(notebook):
    exercises = nbformat.read(notebook, 4).cells[-1].source.partition("## Exercises")[2]
    assert [number for number, _ in answers(notebook)] == re.findall(r"(?m)^(\d+)\. ", exercises)
    assert all(text.startswith("# ") for _, text in answers(notebook))


def test_no_solution_has_lost_its_notebook():
    assert set(SOLUTIONS.glob("*/*.py")) <= set(map(solution_of, SOLVED))


@pytest.mark.slow
@pytest.mark.parametrize("paper", papers_of(SOLVED))
def test_each_solution_runs_after_its_notebook_and_shows_something(paper, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    for notebook in (one for one in SOLVED if paper_of(one) == paper):
        variables = run_cells(notebook)
        for number, text in answers(notebook):
            name = f"exercise {number} of {notebook.name}"
            capsys.readouterr()
            exec(compile(text, name, "exec"), variables)
            has_code = re.search(r"(?m)^[^#\n]", text)
            assert capsys.readouterr().out or not has_code, f"{name} shows nothing"
