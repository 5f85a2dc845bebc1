"""The programs of the user docs at 9b4267e still run. `programs/` holds them word for word: never edit them."""

import json
import math
import os
import shutil
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import captionlab
from captionlab.cli import main
from captionlab.data.scenes import draw, scene
from captionlab.engine.settings import Decoding, Training
from captionlab.paths import PACKAGE

HERE = Path(__file__).parent


def program(name):
    """Its text, on the smallest profile."""
    return (HERE / "programs" / f"{name}.txt").read_text(encoding="utf-8").replace('"demo"', '"smoke"')


def run(name):
    exec(program(name), variables := {})
    return variables


def test_scoring():
    names = run("scoring")
    scores = names["score"](names["predictions"], names["references"])
    assert scores["BLEU-1"] == pytest.approx(100 * 8 / 9 * math.exp(1 - 11 / 9))
    assert scores["CIDEr-D"] == pytest.approx(421.0126, abs=1e-4)


def test_running_a_system(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    names = run("running")
    assert (names["record"].system, names["record"].split) == ("mine", "val")
    [caption] = captionlab.load(tmp_path / "smoke" / "my_model").caption([draw(scene(0))])
    assert 1 <= len(caption.split()) <= 20


@pytest.mark.slow
def test_captioning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw(scene(0)).save("photo.jpg")
    graph = run("captioning")["graph"]
    assert len(captionlab.load("picfcs").describe("photo.jpg", graph, style="romantic").split()) > 2


def test_a_model_file_dropped_into_models_and_its_notebook(tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(PACKAGE, checkout / "lib" / "captionlab", ignore=shutil.ignore_patterns("*.safetensors"))
    (checkout / "lib" / "captionlab" / "models" / "glance.py").write_text(program("glance"))
    environment = os.environ | {"PYTHONPATH": str(checkout / "lib"), "CAPTIONLAB_REPORTS": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program("glance_notebook")], env=environment, check=True)
    assert pd.read_csv(tmp_path / "smoke" / "tables" / "glance_table_1.csv")["CIDEr-D"].nunique() == 2


def test_caption_then_score_on_the_command_line(tmp_path, capsys):
    photos = [tmp_path / "a.png", tmp_path / "b.png"]
    for number, photo in zip((1000, 1001), photos, strict=True):
        draw(scene(number)).save(photo)
    (tmp_path / "references.csv").write_text(
        "image,caption\na.png,There is a yellow star.\nb.png,A small blue square.\n"
    )
    for flags in ([], ["--json"]):
        assert main(["caption", *map(str, photos), "--model", str(HERE / "format_1" / "object_features"), *flags]) == 0
        (tmp_path / "predictions").write_text(capsys.readouterr().out, encoding="utf-8")
        assert main(["score", str(tmp_path / "predictions"), str(tmp_path / "references.csv"), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["BLEU-4"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        (
            Training,
            "epochs batch optimiser rate warmup schedule weight_decay clip smoothing samples voices rewarded only "
            "average keep",
        ),
        (Decoding, "beam max_words length_penalty temperature choice evidence guidance tidy small_words graph"),
    ],
)
def test_settings_keep_their_fields_in_order(settings, names):
    assert [field.name for field in fields(settings)][: len(names.split())] == names.split()


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("metrics", "CiderReward ScoreWarning compare compare_with_figure div_n interval self_cider simulate"),
        ("metrics.diversity", "div_n_by_image self_cider_by_image"),
        ("metrics.fluency", "fault_rates"),
        ("metrics.meteor", "stop_meteor"),
        ("metrics.style", "StyleJudge"),
        ("models.captioner", "Captioner"),
        ("models.layers.two_way", "TwoWay"),
        ("report.tables", "quoted"),
        ("vision.detectors", "DETECTORS"),
        ("vision.encoders", "ENCODERS"),
    ],
)
def test_names_in_the_docs_prose(module, names):
    assert set(names.split()) <= set(dir(import_module(f"captionlab.{module}")))
