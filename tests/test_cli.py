import csv
import io
import json
import os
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


def test_a_picture_that_cannot_be_read_is_named(lab, model, tmp_path, capsys):
    (tmp_path / "photos").mkdir()
    shutil.copy(lab.showcase()[0], tmp_path / "photos/a.jpe")
    (tmp_path / "photos/b.CR3").touch()
    capsys.readouterr()
    assert main(["caption", str(tmp_path / "photos"), "--model", model]) == 1
    out, err = capsys.readouterr()
    assert "a.jpe\t" in out and "b.CR3: it is a camera's RAW file" in err


@pytest.fixture
def caption_to_windows(tmp_path, monkeypatch):
    """Runs `caption` on empty files with these names, and gives the bytes that reach an output set to cp1252."""

    class Model:
        def speaking(self, language, style):
            return self

        def caption_each(self, photos):
            return ["كلب يجري على الرمل" for _ in photos]

    def run(names, *flags):
        for name in names:
            (tmp_path / name).touch()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
            assert main(["caption", ".", *flags]) == 0
        output.flush()
        return output.buffer.getvalue()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pretrained, "load", lambda name: Model())
    return run


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_output_is_utf8_whatever_the_locale_and_the_file_names(caption_to_windows):
    names = [os.fsdecode(b"caf\xe9.jpg"), "z.jpg"]
    assert caption_to_windows(names).decode() == "caf\\udce9.jpg\tكلب يجري على الرمل\nz.jpg\tكلب يجري على الرمل\n"
    rows = json.loads(caption_to_windows(names, "--json").decode())
    assert rows == [{"image": name, "caption": "كلب يجري على الرمل"} for name in names]


AWKWARD = ['"quoted" dog.jpg', "'tis.jpg", "-1.jpg", "=1+1.jpg", "@home.jpg", "a\tb.jpg", "line\nbreak.jpg"]


def test_file_names_stay_text_in_a_spreadsheet(caption_to_windows):
    cells = [row[0] for row in csv.reader(io.StringIO(caption_to_windows(AWKWARD).decode()), delimiter="\t")]
    assert cells == [AWKWARD[0], "''tis.jpg", "'-1.jpg", "'=1+1.jpg", "'@home.jpg", *AWKWARD[-2:]]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_score_reads_back_what_caption_prints(caption_to_windows, tmp_path, capsys, flags):
    predictions = tmp_path / ("predictions.json" if flags else "predictions.tsv")
    predictions.write_bytes(caption_to_windows(AWKWARD, *flags))
    (tmp_path / "references.json").write_text(json.dumps({name: ["كلب يجري على الرمل"] for name in AWKWARD}))
    assert main(["score", predictions.name, "references.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["BLEU-4"] == pytest.approx(100)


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


def test_a_command_that_loaded_pytorchs_compiler_ends_in_silence():
    pytest.importorskip("triton")
    code = "import triton, captionlab.cli; captionlab.cli.main(['caption', '.', '--model', 'none'])"
    done = subprocess.run([sys.executable, "-c", code], cwd=pretrained.FOLDER, capture_output=True, text=True)
    assert len(done.stderr.splitlines()) == 1
