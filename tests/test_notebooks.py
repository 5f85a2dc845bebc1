"""Every notebook runs, through papermill and the command that users call."""

import os
import re

import nbformat
import pandas as pd
import pytest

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
    assert "## Exercises" in cells[-1].source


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
    Lab("smoke", "foundations").measure("first", lambda: 1)
    assert main(["reproduce", "--profile", "smoke", "--paper", "foundations"]) == 0


def test_a_failure_names_the_notebook_and_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path)
    notebook = nbformat.read(ALL[0], 4)
    notebook.cells[2:] = [nbformat.v4.new_code_cell("raise MemoryError('too wide')")]
    nbformat.write(notebook, tmp_path / "1_broken.ipynb")
    with pytest.raises(CaptionlabError, match=re.escape("1_broken.ipynb failed: MemoryError: too wide")):
        notebooks.execute(tmp_path / "1_broken.ipynb", "smoke", {})
