"""What is committed: the records, and the version of Python."""

import re

import pytest

from captionlab import score
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.experiments.lab import RECORDED
from captionlab.experiments.records import Record
from captionlab.paths import PROJECT
from captionlab.pretrained import FOLDER, NAMES
from captionlab.report.summary import headline


@pytest.mark.usefixtures("real_data")
def test_every_recorded_score_recomputes_from_its_predictions():
    folders = sorted(RECORDED.glob("runs/*"))
    assert folders
    for record in map(Record.read, folders):
        data = load_dataset(record.dataset)
        references = {photo.name: photo.references for photo in data.splits[record.split]}
        assert record.predictions.keys() == references.keys()
        scores = score(record.predictions, references, data.language)
        assert scores == pytest.approx({name: record.scores[name] for name in scores}), record
        assert re.fullmatch("[0-9a-f]{40}", record.commit), record


def test_the_readmes_table_is_that_of_the_records():
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    assert headline(RECORDED) in readme


def test_the_executed_notebooks_and_the_shipped_models_stay_small():
    assert sum(file.stat().st_size for file in RECORDED.rglob("*.ipynb")) < 15e6
    assert max(sum(file.stat().st_size for file in (FOLDER / name).iterdir()) for name in NAMES) < 14e6


def test_every_route_names_one_python():
    version = (PROJECT / ".python-version").read_text().strip()
    assert f"python={version}\n" in (PROJECT / "environment.yml").read_text()
    assert f'requires-python = ">={version}"' in (PROJECT / "pyproject.toml").read_text()
