"""`reproduce --dry-run` lists the runs that the notebooks then make."""

import re
import shutil
from dataclasses import replace

import nbformat
import pandas as pd
import pytest

from captionlab.cli import main
from captionlab.cli.new_paper import TEMPLATES
from captionlab.experiments import notebooks
from captionlab.experiments.lab import Lab
from captionlab.experiments.records import Record
from captionlab.model_folder import Features
from captionlab.report import front_page
from captionlab.vision.detectors import DETECTORS
from captionlab.vision.encoders import ENCODERS, HistogramEncoder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder of notebooks, which run in this process."""

    def execute(notebook, profile, parameters):
        variables = {}
        for cell in nbformat.read(notebook, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", []):
                variables |= {"profile": profile, **parameters}

    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path / "reports"))
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(notebooks, "execute", execute)
    monkeypatch.setattr(front_page, "write_front_page", lambda report: None)
    monkeypatch.setitem(ENCODERS, "coarse", HistogramEncoder("coarse histograms", "", 64, side=2))
    return tmp_path / "notebooks"


def planned_and_made(report, capsys, *settings):
    """Each is a set of (system, data set, seed, encoder)."""
    command = ["reproduce", "--profile", "smoke", *(word for one in settings for word in ("--set", one))]
    assert main([*command, "--dry-run"]) == 0 and not report.exists()
    planned = re.findall(r"(?m)^run +\w+  (\S+) on (\w+), seed(\d+)(?: with (\S+))?", capsys.readouterr().out)
    assert main(command) == 0
    runs = pd.read_csv(report / "runs.csv")
    assert len(planned) == runs["weights"].nunique()
    records = [Record.read(report / "runs" / name) for name in runs["run"]]
    made = [
        (one.system, one.settings["data"]["name"], str(one.seed), one.settings["features"].get("encoder", ""))
        for one in records
    ]
    return set(planned), set(made)


def test_an_added_paper(folder, tmp_path, capsys):
    (folder / "7_added").mkdir(parents=True)
    text = (TEMPLATES / "notebook/1_results.ipynb").read_text(encoding="utf-8")
    text = text.replace("my_paper", "nic").replace("again=False", "width=8").replace(r"\"nic\").step", r"\"nic\")")
    (folder / "7_added/1_results.ipynb").write_text(text, encoding="utf-8")
    settings = "seeds=2", "encoder=coarse", "dataset=scenes_arabic"
    planned, made = planned_and_made(tmp_path / "reports/smoke", capsys, *settings)
    expected = {(system, "scenes_arabic", seed, "coarse") for system in ("nic", "nic_once") for seed in "01"}
    assert planned == made == expected


@pytest.mark.slow
def test_reposition_beside_the_photos(folder, tmp_path, capsys):
    (folder / "5_geometric").mkdir(parents=True)
    shutil.copy(TEMPLATES.parents[1] / "notebooks/5_geometric/3_results.ipynb", folder / "5_geometric")
    planned, made = planned_and_made(tmp_path / "reports/smoke", capsys, "seeds=2", "encoder=coarse")
    assert planned == made
    assert {("geometric", "reposition_scenes", "1", "histograms"), ("geometric", "scenes", "1", "coarse")} <= made


def test_a_setting_names_the_backbones_of_the_runs_alone(folder):
    lab = Lab("smoke", "added")
    run = lab.system("mine", "nic")
    assert "with colour and edge histograms:" in lab.setting
    lab.run(replace(run, features=Features("coarse")))
    assert "with coarse histograms:" in lab.setting
    lab.run(lab.system("boxes", "object_features", ["detector"]))
    assert f"with coarse histograms, colour and edge histograms and {DETECTORS['blobs'].title}:" in lab.setting
