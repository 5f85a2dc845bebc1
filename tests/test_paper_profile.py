"""Every notebook under the `paper` profile: official layouts, random weights in real formats, one step a run."""

import pandas as pd
import pytest
import random_backbones

from captionlab.cli import main
from captionlab.experiments import notebooks
from captionlab.paths import reports_root
from captionlab.storage import read_json

USED = {
    "object_features": {"coco", "xception", "yolov4"},
    "vimeta": {"flickr8k_arabic", "clip"},
    "attribute_bilstm": {"coco", "resnet50"},
    "picfcs": {"coco", "flickrstyle_romantic", "resnet101", "faster_rcnn"},
    "geometric": {"coco", "reposition_spatialsense", "resnet101", "faster_rcnn"},
}


@pytest.mark.slow
@pytest.mark.parametrize("paper", notebooks.papers_of(notebooks.find_notebooks("paper")))
def test_every_notebook_runs_on_miniature_data(paper, miniature_root, tmp_path_factory, monkeypatch):
    random_backbones.install(monkeypatch, tmp_path_factory.getbasetemp() / "shared by the papers")
    monkeypatch.setenv("CAPTIONLAB_DATA", str(miniature_root))
    assert main(["reproduce", "--profile", "paper_smoke", "--paper", paper]) == 0

    report = reports_root() / "paper_smoke"
    assert len(list(report.glob(f"notebooks/?_{paper}/*.ipynb"))) == len(notebooks.find_notebooks("paper", paper))
    if paper in USED:
        names = pd.read_csv(report / "runs.csv").query("paper == @paper")["run"]
        runs = [read_json(report / "runs" / name / "run.json") for name in names]
        backbones = {name for run in runs for name in run["settings"]["features"].values()}
        assert backbones | {run["dataset"].removesuffix("_20") for run in runs} >= USED[paper]
        assert {len(run["curve"]) for run in runs} == {1}
