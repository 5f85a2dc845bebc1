"""Every notebook runs, through papermill and the command that users call."""

import json
import os
import re
import shutil
import sys

import nbformat
import pandas as pd
import pytest
from waiting import HANG

from captionlab.cli import main
from captionlab.errors import CaptionlabError
from captionlab.experiments import notebooks
from captionlab.experiments.lab import RECORDED, Lab
from captionlab.paths import PROJECT, reports_root

ALL = notebooks.find_notebooks("smoke")
NUMBERED = {
    "object_features": (4, 4),
    "vimeta": (2, 4),
    "attribute_bilstm": (3, 7),
    "picfcs": (5, 5),
    "geometric": (4, 5),
}


@pytest.fixture(autouse=True)
def _keep_environment(monkeypatch):
    for name in ("CAPTIONLAB_DATA", "CAPTIONLAB_REPORTS"):
        monkeypatch.setenv(name, os.environ.get(name, ""))


@pytest.mark.parametrize("notebook", ALL, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_notebook_has_no_outputs_and_ends_with_exercises(notebook):
    cells = nbformat.read(notebook, 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert "parameters" in cells[1].metadata["tags"]
    headings = re.findall(r"(?m)^## (.*)", "\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))
    assert headings[-1] == "Exercises"


@pytest.mark.parametrize("paper", dict.fromkeys(map(notebooks.paper_of, ALL)))
def test_smoke_makes_every_numbered_item_and_every_claim(paper):
    assert main(["reproduce", "--profile", "smoke", "--paper", paper]) == 0
    report = reports_root() / "smoke"
    manifest = pd.read_csv(report / "manifest.csv").query("paper == @paper")
    for kind, count in zip(("Table", "Figure"), NUMBERED.get(paper, (0, 0)), strict=True):
        assert {f"{kind} {number + 1}" for number in range(count)} <= set(manifest["item"])
    assert all((report / file).is_file() for file in [*manifest["file"], *manifest["notebook"]])
    if expected := set(pd.read_csv(PROJECT / "data/claims.csv").query("paper == @paper")["claim"]):
        claims = pd.read_csv(report / "claims.csv").query("paper == @paper")
        assert set(claims["claim"]) == expected
        assert set(claims["verdict"]) <= {"inconclusive", "not tested"}  # one seed can settle nothing


@pytest.mark.slow
def test_the_committed_tables_are_rebuilt_from_the_records_alone(tmp_path, monkeypatch, empty_cache):
    monkeypatch.setenv("CAPTIONLAB_DATA", str(tmp_path / "no data"))
    assert main(["reproduce", "--profile", "recorded"]) == 0
    committed = [*RECORDED.glob("tables/*.md"), RECORDED / "README.md", RECORDED / "runs.csv"]
    for file in committed:
        assert (reports_root() / "recorded" / file.relative_to(RECORDED)).read_text() == file.read_text(), file.name
    assert not (tmp_path / "no data").exists()
    assert not (empty_cache / "weights").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--profile", "flikr8k"], "Did you mean 'flickr8k'"),
        (["--paper", "object_feature"], "Did you mean 'object_features'"),
        (["--set", "encodr=dinov2"], "Did you mean 'encoder'"),
        (["--set", "encoder=dinov3"], "Did you mean 'dinov2'"),
        (["--set", "dataset=scene"], "Did you mean 'scenes'"),
        (["--set", "seeds=false"], "whole number"),
        (["--set", "seeds=0"], "above 0"),
        (["--set", "seeds"], "needs a value"),
        (["--set", "detector=none"], "Unknown detector"),
        (["--profile", "own"], "needs --captions"),
        (["--captions", "mine.csv"], "needs both"),
    ],
)
def test_a_mistake_stops_before_any_kernel_starts(words, message, capsys, monkeypatch):
    monkeypatch.setattr(notebooks, "execute", lambda *_: pytest.fail("a kernel was started"))
    assert main(["reproduce", *words]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_dry_run_lists_downloads_and_runs_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path / "reports"))
    assert main(["reproduce", "--profile", "paper", "--data", str(tmp_path / "data"), "--dry-run"]) == 0
    plan = capsys.readouterr().out
    for expected in ("train2014.zip", "yolov4.weights", "xception  123,287 photos", "cnn_only on coco, seed2", " GB."):
        assert expected in plan
    assert not any(tmp_path.iterdir())


def test_a_report_never_takes_a_folder_of_other_work(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "README.md").write_text("mine")
    assert main(["reproduce"]) == 1
    assert "holds other work" in capsys.readouterr().err and (tmp_path / "demo" / "README.md").read_text() == "mine"
    with pytest.raises(CaptionlabError, match="holds other work"):
        Lab("demo", "foundations").measure("first", lambda: 1)


def test_a_report_begun_in_jupyter_is_not_taken_for_other_work(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    monkeypatch.setattr(notebooks, "execute", lambda *_: None)
    Lab("smoke", "foundations").measure("first", lambda: 1)
    assert main(["reproduce", "--profile", "smoke", "--paper", "foundations"]) == 0


def test_a_failure_names_the_notebook_and_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path)
    notebook = nbformat.read(ALL[0], 4)
    notebook.cells[2:] = [nbformat.v4.new_code_cell("raise MemoryError('too wide')")]
    nbformat.write(notebook, tmp_path / "1_broken.ipynb")
    with pytest.raises(CaptionlabError, match=re.escape("1_broken.ipynb failed: MemoryError: too wide")):
        notebooks.execute(tmp_path / "1_broken.ipynb", "smoke", {})


@pytest.fixture
def add_notebook(tmp_path, monkeypatch):
    """Writes a notebook, whose first cell holds its parameters, into an empty folder of notebooks."""
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(notebooks, "_START", "pass")  # these notebooks need no PyTorch
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path / "reports"))

    def add(parameters, *code, name="7_mine/1_first.ipynb", **metadata):
        cells = [nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})]
        cells += map(nbformat.v4.new_code_cell, code)
        path = tmp_path / "notebooks" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)
        return path

    return add


@pytest.mark.parametrize(
    ("declaration", "text", "value"),
    [
        ("x: float = 0.1", "0.5", 0.5),
        ("x: float = 1", "2", 2.0),
        ("x=1e-3  # a = b", "5e-4", 0.0005),
        ("x: bool = True", "false", False),
        ("x = False", "True", True),
        ("%matplotlib inline\nx = 3", "0", 0),
        ("x: int | None = None", "-2", -2),
        ("x: Optional[float] = 0.3", "None", None),
        ("x: 'bool | None' = None", "no", False),
        ("x: str = 'a'", "007", "007"),
        ("x = 'a'", "none", "none"),
        ("x: str | None = None", "a=b,c", "a=b,c"),
        ("x: Literal['mean', 'max'] = 'max'", "mean", "mean"),
        ("x: list[int] = []", "1, 2", [1, 2]),
        ("x: list[int] | None = None", "3", [3]),
        ("x = [\n    0.1,\n    0.2,\n]", "[1, 0.5]", [1.0, 0.5]),
        ("x = ['a']", "1,b", ["1", "b"]),
        ("x: list[str] = []", '["a,b", "c"]', ["a,b", "c"]),
        ("x: list[bool] = [True]", "", []),
        ("x = None", "false", False),
        ("x = 1 / 3", "0.5", 0.5),
        ("x = None", "plain words", "plain words"),
    ],
)
def test_a_parameter_gets_the_type_that_its_notebook_declares(add_notebook, declaration, text, value):
    assert repr(notebooks.parse_parameters([add_notebook(declaration)], [f"x={text}"])) == repr({"x": value})


@pytest.mark.parametrize(
    ("declaration", "text", "message"),
    [
        ("x: float = 0.1", "0,5", "x takes a number, not '0,5'"),
        ("x = 3", "0.5", "x takes a whole number"),
        ("x = 3", "true", "x takes a whole number"),
        ("x = 3", "none", "x takes a whole number"),
        ("x = True", "flase", "x takes true or false"),
        ("x: list[int] = []", "1,b", "list[int]"),
        ("x: Path = Path()", "here", "cannot give x its type, Path"),
        ("x = (", "1", "line 1 of the parameters cell"),
    ],
)
def test_a_value_of_another_type_is_refused(add_notebook, declaration, text, message):
    with pytest.raises(CaptionlabError, match=re.escape(message)):
        notebooks.parse_parameters([add_notebook(declaration)], [f"x={text}"])


def test_a_value_that_two_notebooks_would_read_differently_is_refused(add_notebook):
    both = [add_notebook("x = 1"), add_notebook("x = 'a'", name="8_other/1_first.ipynb")]
    with pytest.raises(CaptionlabError, match="declare x as int and as str"):
        notebooks.parse_parameters(both, ["x=2"])


@pytest.mark.parametrize("metadata", [{}, {"kernelspec": {"name": "conda-env-mine-py", "display_name": "Mine"}}])
def test_an_added_notebook_runs_with_any_kernels_name_and_with_no_table(add_notebook, metadata):
    add_notebook("rate: float = 0.1\nflag = True", "print(repr(rate), repr(flag))", **metadata)
    assert main(["reproduce", "--profile", "smoke", "--set", "rate=0.5", "--set", "flag=false"]) == 0
    executed = nbformat.read(reports_root() / "smoke/notebooks/7_mine/1_first.ipynb", 4)
    assert executed.cells[-1].outputs[0].text == "0.5 False\n"
    assert "(notebooks/7_mine/1_first.ipynb)" in (reports_root() / "smoke/README.md").read_text()


def test_a_kernel_that_dies_in_a_cell_is_reported_in_a_line(add_notebook, capfd):
    add_notebook("", "import os; os._exit(1)")
    assert main(["reproduce", "--profile", "smoke"]) == 1
    errors = capfd.readouterr().err
    assert "1_first.ipynb failed: its kernel died" in errors.splitlines()[-1] and "Traceback" not in errors


@pytest.mark.parametrize(
    ("program", "seconds", "message"),
    [("import signal; signal.pause()", 1, "didn't respond in 1 seconds"), ("pass", HANG, "died before replying")],
)
def test_a_kernel_that_never_answers_is_reported_in_a_line(
    add_notebook, tmp_path, monkeypatch, capfd, program, seconds, message
):
    kernel = tmp_path / "jupyter/kernels/python3"
    kernel.mkdir(parents=True)
    silent = [sys.executable, "-c", f"import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); {program}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": silent, "display_name": "", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setattr(notebooks, "KERNEL_SECONDS", seconds)
    add_notebook("")
    assert main(["reproduce", "--profile", "smoke"]) == 1
    errors = capfd.readouterr().err
    assert message in errors.splitlines()[-1] and "Traceback" not in errors


@pytest.mark.parametrize("paper", NUMBERED)
def test_the_others_are_run_and_summarised_when_a_papers_notebooks_are_deleted(paper, tmp_path, monkeypatch):
    """The runner's part of it, with no kernel."""
    shutil.copytree(notebooks.NOTEBOOKS, tmp_path / "notebooks", ignore=shutil.ignore_patterns(f"?_{paper}"))
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path / "reports"))
    started = []

    def execute(notebook, profile, parameters):
        started.append(notebook.name)
        copy = reports_root() / profile / notebook.relative_to(tmp_path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(notebook, copy)

    monkeypatch.setattr(notebooks, "execute", execute)
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert main(["reproduce", "--profile", "smoke"]) == 0
    assert sorted(started) == sorted(notebook.name for notebook in ALL if notebooks.paper_of(notebook) != paper)
    summary = (reports_root() / "smoke/README.md").read_text()
    assert {name for name in NUMBERED if f"_{name}/" in summary} == set(NUMBERED) - {paper}
