"""`captionlab train`, then `caption` and `score`, on a user's folder and spreadsheet."""

import csv
import json
import re
import shutil
from functools import partial

import pytest

import captionlab
from captionlab.cli import main
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.scenes import KINDS, scene
from captionlab.experiments import own, profiles
from captionlab.pretrained import NAMES

CHINESE = dict(zip(KINDS, ["圆形", "方块", "三角", "星星", "爱心"], strict=True))


@pytest.fixture(autouse=True)
def _no_download(monkeypatch):
    """The `own` profile, with the backbones that need no weights."""
    papers = {paper: {"encoder": "histograms"} for paper in [*NAMES, "synthesis"]}
    for paper in ("object_features", "picfcs", "geometric", "synthesis"):
        papers[paper]["detector"] = "blobs"
    ssd = {"backbone": "none", "width": 8, "detector": "blobs", "training": {"epochs": 1}}
    papers["attribute_bilstm"]["parts"] = {"attributes": ssd}
    tables = profiles._everything() | dict(profiles._flat({"light": {"like": "own", "papers": papers}}))
    monkeypatch.setattr(profiles, "_everything", lambda: tables)
    monkeypatch.setattr(own, "train_into", partial(own.train_into, profile="light"))


@pytest.fixture
def data(tmp_path):
    (tmp_path / "my photos").mkdir()
    with (tmp_path / "captions.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerow(["Caption", "Image"])
        for photo in load_dataset("scenes", 40).photos:
            shutil.copy(photo.path, tmp_path / "my photos")
            shapes = scene(int(photo.path.stem[-5:])).objects
            rows.writerow(["图中有" + "和".join(CHINESE[one.kind] for one in shapes) + "。", photo.name])
    return ["--captions", str(tmp_path / "captions.csv"), "--images", str(tmp_path / "my photos")]


@pytest.mark.parametrize("model", NAMES)
def test_train_then_caption_then_score(model, data, tmp_path, capsys):
    out = tmp_path / "model"
    assert main(["train", *data, "--model", model, "--out", str(out), "--epochs", "3"]) == 0
    assert "Language: zh, in characters" in capsys.readouterr().err
    tested = [
        row["image"] for row in csv.DictReader((out / "split.csv").open(encoding="utf-8-sig")) if row["split"] == "test"
    ]

    assert (
        main(["caption", *(str(tmp_path / "my photos" / name) for name in tested), "--model", str(out), "--json"]) == 0
    )
    (tmp_path / "captions.json").write_text(written := capsys.readouterr().out, encoding="utf-8")
    assert all(re.fullmatch("[\u4e00-\u9fff]+", row["caption"]) for row in json.loads(written))
    assert main(["score", str(tmp_path / "captions.json"), data[1], "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == pytest.approx(json.loads((out / "run.json").read_text())["scores"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sentence", "written"),
    [
        ("一个孩子和一个妈妈在看星星", "一个孩子和一个妈妈在看星星"),
        ("Ein großer Hund schaut das Mädchen an.", "ein großer hund schaut das mädchen an"),
        ("A very very red bikini and a red bikini to put on.", "a very very red bikini and a red bikini to put on"),
    ],
)
def test_thirty_photos_teach_a_sentence_as_it_is(sentence, written, data, tmp_path):
    photos = sorted((tmp_path / "my photos").iterdir())[:30]
    (tmp_path / "same.json").write_text(json.dumps({photo.name: sentence for photo in photos}))
    assert main(["train", "--captions", str(tmp_path / "same.json"), *data[2:], "--out", str(tmp_path / "model")]) == 0
    assert set(captionlab.load(tmp_path / "model").caption(photos)) == {written}


def test_a_folder_that_holds_other_work_is_never_overwritten(data, tmp_path, capsys):
    command, out = ["train", *data, "--epochs", "1", "--out"], tmp_path / "model"
    assert main([*command, str(out)]) == main([*command, str(out)]) == 0
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    capsys.readouterr()
    for words in ([str(out), "--epochs", "2"], [str(tmp_path / "my photos")], [data[1]]):
        assert main([*command, *words]) == 1
        assert "already holds other work" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_an_overlong_caption_is_refused_before_training(data, tmp_path, capsys):
    with (tmp_path / "captions.csv").open("a", encoding="utf-8") as file:
        file.writelines(f"{'圆' * 301};scene_{number:05d}.png\n" for number in range(10))
    assert main(["train", *data, "--out", str(tmp_path / "model")]) == 1
    assert "has 301 tokens, and training takes 300" in capsys.readouterr().err


def test_a_missing_photo_is_named_before_anything_is_written(data, tmp_path, capsys):
    (tmp_path / "my photos" / "scene_00003.png").unlink()
    assert main(["train", *data, "--out", str(tmp_path / "model")]) == 1
    line = capsys.readouterr().err.splitlines()[-1]
    assert "scene_00003.png" in line and not (tmp_path / "model").exists()
