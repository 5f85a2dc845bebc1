"""Every notebook under the `paper` profile: official layouts, random weights in real formats, one step a run."""

import pandas as pd
import pytest
import random_backbones

from captionlab.cli import main
from captionlab.experiments import notebooks
from captionlab.paths import reports_root
from captionlab.storage import read_json


@pytest.mark.slow
def test_every_notebook_runs_on_miniature_data(miniature_root, tmp_path, monkeypatch):
    random_backbones.install(monkeypatch, tmp_path)
    monkeypatch.setenv("CAPTIONLAB_DATA", str(miniature_root))
    assert main(["reproduce", "--profile", "paper_smoke"]) == 0

    report = reports_root() / "paper_smoke"
    assert len(list(report.glob("notebooks/*/*.ipynb"))) == len(notebooks.find_notebooks("paper"))
    runs = [read_json(report / "runs" / name / "run.json") for name in pd.read_csv(report / "runs.csv")["run"]]
    backbones = {name for run in runs for name in run["settings"]["features"].values()}
    assert backbones >= {"xception", "yolov4", "clip", "resnet50", "resnet101", "faster_rcnn"}
    assert {run["dataset"].removesuffix("_20") for run in runs} >= {
        "coco",
        "flickr8k_arabic",
        "flickrstyle_romantic",
        "reposition_spatialsense",
    }
    assert {len(run["curve"]) for run in runs} == {1}
