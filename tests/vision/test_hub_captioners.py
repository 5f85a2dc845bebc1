"""Hugging Face captioners: on the command line, from Python and as a row of a report."""

import json

import nbformat
import pytest
import random_hub
import torch
from PIL import Image

import captionlab
from captionlab.cli import main
from captionlab.data.samples import open_photos
from captionlab.data.scenes import draw, scene
from captionlab.errors import CaptionlabError
from captionlab.experiments.lab import Lab
from captionlab.experiments.plan import Plan
from captionlab.metrics.intervals import compare
from captionlab.pretrained.hub_captioner import HubCaptioner
from captionlab.report.summary import leaderboard
from captionlab.report.tables import measured


@pytest.mark.parametrize("family", [random_hub.blip, random_hub.git, random_hub.vit_gpt2])
def test_a_caption_is_the_one_that_transformers_writes(hub, family):
    model, *preparing = family()
    model.generation_config.update(min_new_tokens=3, suppress_tokens=[0, 1, 2, 4])
    random_hub.save(hub.cache, "someone/model", model, *preparing)
    photos = [draw(scene(0)), Image.new("RGB", (40, 30), "navy")]
    pixels = preparing[0](images=photos, return_tensors="pt").pixel_values
    with torch.no_grad():
        tokens = model.eval().generate(pixel_values=pixels, max_new_tokens=60)
    theirs = preparing[-1].batch_decode(tokens, skip_special_tokens=True)
    assert captionlab.load("hf:someone/model").caption(photos) == theirs
    assert all(theirs) and hub.asked == []


def test_the_command_names_an_unreadable_photo_and_goes_on(hub, tmp_path, capsys):
    for piece in random_hub.vit_gpt2():
        piece.save_pretrained(hub.remote / "someone/model")
    (tmp_path / "a.jpg").touch()
    draw(scene(0)).save(tmp_path / "b.png")
    photos = [str(tmp_path / name) for name in ("a.jpg", "b.png")]
    assert main(["caption", *photos, "--model", "hf:someone/model", "--json"]) == 1
    out, errors = capsys.readouterr()
    [caption] = captionlab.load("hf:someone/model").caption(photos[1:])
    assert json.loads(out) == [{"image": photos[1], "caption": caption}]
    assert "a.jpg is empty" in errors
    assert main(["caption", photos[1], "--model", "hf:someone/model", "--style", "romantic"]) == 1
    assert "not romantic" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("hf:model", {}, "reads ORG/NAME"),
        ("hf:someone/model", {}, "has no model someone/model"),
        ("hf:someone/model", {"config.json": {"model_type": "vit"}}, "not a captioner: it is a vit"),
        ("hf:someone/model", {"config.json": {"model_type": "mine", "auto_map": {}}}, "needs its own code"),
        ("hf:someone/model", {"config.json": {"model_type": "blip"}, "pytorch_model.bin": ""}, "only pickled"),
    ],
)
def test_a_wrong_id_is_one_line(hub, name, files, message, capsys):
    hub.publish("someone/model", files)
    assert main(["caption", str(open_photos()[0]), "--model", name]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_baseline_resumes_and_stands_beside_our_runs(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path / "reports"))
    model, *preparing = random_hub.vit_gpt2()
    random_hub.save(hub.cache, "someone/baseline", model, *preparing)
    lab, written, write = Lab("smoke", "mine"), [], HubCaptioner._write

    def stopped_once(self, picture):
        written.append(picture)
        if len(written) == 3:
            raise KeyboardInterrupt
        return write(self, picture)

    monkeypatch.setattr(HubCaptioner, "_write", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        lab.baseline("hf:someone/baseline")
    [theirs] = lab.baseline("hf:someone/baseline")
    assert len(written) == len(lab.dataset().test) + 1
    assert "histograms" not in lab.setting and "hf:someone/baseline has its own backbone" in lab.setting

    references = {photo.name: photo.references for photo in lab.dataset().test}
    assert theirs.scores["BLEU-1"] == pytest.approx(captionlab.score(theirs.predictions, references)["BLEU-1"])
    assert theirs.parameters == model.num_parameters()
    [ours] = lab.run(lab.system("nic", "nic"))
    assert len(measured({"theirs": [theirs], "ours": [ours]})) == 2
    gain = compare([ours.statistics], [theirs.statistics], "CIDEr-D")
    assert gain.difference == pytest.approx(ours.scores["CIDEr-D"] - theirs.scores["CIDEr-D"], abs=0.01)
    assert dict(leaderboard(lab.folder)[["system", "features"]].to_numpy()) == {
        "nic": "colour and edge histograms",
        "hf:someone/baseline": "its own (trained on image-text pairs)",
    }
    with pytest.raises(CaptionlabError, match="asked for English"):
        Lab("smoke", "mine", "scenes_arabic").baseline("hf:someone/baseline")


def test_a_plan_lists_a_baseline_and_refuses_a_wrong_id(hub, tmp_path):
    def plan(name):
        code = f"from captionlab.experiments.lab import Lab\nrecords = Lab('smoke', 'mine').baseline('{name}')"
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "1.ipynb")
        return "\n".join(Plan.of([tmp_path / "1.ipynb"], {}).describe())

    files = {"config.json": {"model_type": "blip"}, "preprocessor_config.json": {"size": 8}, "model.safetensors": ""}
    hub.publish("someone/model", files)
    assert "baseline  mine  hf:someone/model on scenes" in plan("hf:someone/model")
    assert not list(hub.cache.rglob("*.safetensors"))
    with pytest.raises(CaptionlabError, match="has no model someone/else"):
        plan("hf:someone/else")


@pytest.mark.slow
def test_smolvlm_sees_the_cat():
    cat = next(photo for photo in open_photos() if photo.stem == "chelsea")
    [caption] = captionlab.load("hf:HuggingFaceTB/SmolVLM-256M-Instruct").caption([cat])
    assert "cat" in caption.lower() and "Describe" not in caption and "Assistant" not in caption
