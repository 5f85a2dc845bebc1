import json
import shutil
import subprocess
import sys

import pytest

import captionlab
from captionlab import pretrained
from captionlab.cli import main
from captionlab.data.samples import open_photos
from captionlab.experiments.lab import Lab


@pytest.fixture
def lab():
    return Lab("smoke", "object_features")


@pytest.fixture
def model(lab, tmp_path):
    lab.trained(lab.system("nic", "nic")).save(tmp_path / "model")
    return str(tmp_path / "model")


def test_a_bad_photo_is_named_and_the_rest_are_captioned(lab, model, tmp_path, capsys):
    folder = tmp_path / "my photos"
    folder.mkdir()
    good = [shutil.copy(photo, folder / name) for photo, name in zip(lab.showcase(), ["a.PNG", "c.png"], strict=False)]
    for name in ("b.jpg", "._a.PNG", "Thumbs.db"):
        (folder / name).touch()
    capsys.readouterr()
    assert main(["caption", str(folder), "--model", model, "--json"]) == 1
    out, err = capsys.readouterr()
    expected = zip(good, captionlab.load(model).caption(good), strict=True)
    assert json.loads(out) == [{"image": str(photo), "caption": caption} for photo, caption in expected]
    assert len(err.splitlines()) == 1 and "b.jpg" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--language", "ar"], "writes factual en; not ar"),
        (["--style", "romantic"], "writes factual en; not romantic"),
        (["--model", "object_feature"], "Did you mean 'object_features'"),
        (["--model", "."], "no model.json"),
    ],
)
def test_caption_refuses_what_it_cannot_do(lab, model, words, message, capsys):
    assert main(["caption", str(lab.showcase()[0]), "--model", model, *words]) == 1
    assert message in capsys.readouterr().err


def test_score_prints_json_and_never_imports_torch(tmp_path):
    (tmp_path / "p.json").write_text('[{"image": "a", "caption": "A dog runs far."}, {"image": "b", "caption": "x"}]')
    (tmp_path / "r.json").write_text('{"a": ["a dog runs far"], "b": ["y"]}')
    command = ["score", "p.json", "r.json", "--json"]
    code = f"import sys, captionlab.cli; captionlab.cli.main({command}); assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    scores = json.loads(done.stdout)
    assert list(scores) == ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "CIDEr-D"]
    assert [scores[name] for name in ("BLEU-1", "ROUGE-L", "CIDEr-D")] == pytest.approx([80, 50, 500])


@pytest.mark.slow
@pytest.mark.parametrize("name", pretrained.NAMES)
def test_a_shipped_model_sees_a_person(name, capsys):
    assert main(["caption", str(open_photos()[1]), "--model", name]) == 0  # a man with a camera
    assert {"man", "person", "رجل", "شخص"} & set(capsys.readouterr().out.split())
