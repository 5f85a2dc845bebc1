"""Cached runs, records and model folders, on a few drawn scenes."""

import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import captionlab
from captionlab import models
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.data.records import Caption, Photo
from captionlab.discovery import PAPERS as PAPERS_FOLDER
from captionlab.engine import decode, train
from captionlab.engine.captioning import Captioning
from captionlab.engine.optimiser import Optimiser
from captionlab.engine.settings import Decoding, Training
from captionlab.errors import CaptionlabError
from captionlab.experiments import runs, weights
from captionlab.experiments.features import stored_inputs
from captionlab.experiments.lab import Lab, paper_of_model
from captionlab.experiments.records import Record
from captionlab.experiments.settings import Data
from captionlab.experiments.weights import Weights

PAPERS = ["object_features", "vimeta", "attribute_bilstm", "picfcs", "geometric", "captionlab"]


def paper_run(paper):
    lab = Lab("smoke", paper_of_model(paper))
    return lab.scored(lab.full(paper), "factual")


@pytest.fixture
def run():
    return paper_run("object_features")


def forbid(monkeypatch, module, name):
    monkeypatch.setattr(module, name, lambda *_: pytest.fail(f"{name} was called"))


def test_a_second_run_trains_and_decodes_nothing(run, monkeypatch):
    first = runs.perform(run)
    forbid(monkeypatch, train, "train")
    runs.perform(replace(run, decoding=Decoding(beam=2), split="val"))  # other predictions, the same weights
    forbid(monkeypatch, runs, "caption_split")
    again = runs.perform(replace(run, system="renamed"))
    assert (again.predictions, again.scores, again.minutes) == (
        first.predictions,
        first.scores,
        first.minutes,
    )


def test_whatever_decides_the_weights_changes_their_key(run):
    changes = [
        {},
        {"seed": 1},
        {"training": replace(run.training, rate=0.1)},
        {"model": replace(run.model, options={})},
        {"data": replace(run.data, photos=41)},
        {"data": replace(run.data, min_count=2)},
        {"start_from": run},
    ]
    assert len({Weights.of(replace(run, **change)).folder for change in changes}) == len(changes)


def test_a_models_key_follows_its_code_and_its_layers_but_not_its_comments(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(tmp_path)])
    (tmp_path / "toy_layer.py").write_text("WIDTH = 1\n")
    code = "from captionlab.models.toy_layer import WIDTH\n\ndef f():\n    return WIDTH\n"

    def key_of(name, text):
        (tmp_path / name).write_text(text)
        models._WHEN_IMPORTED.pop(tmp_path / name, None)  # as in a new process
        return models.fingerprint("captionlab.models.toy")

    first = key_of("toy.py", code)
    assert key_of("toy.py", '"""Why."""\n' + code.replace("():", '():\n    """How."""  # and what')) == first
    assert key_of("toy.py", code.replace("return", "return 2 *")) != first
    assert key_of("toy.py", code) == first != key_of("toy_layer.py", "WIDTH = 2\n")
    monkeypatch.setitem(models._WHEN_IMPORTED, tmp_path / "toy_layer.py", 0)
    with pytest.raises(CaptionlabError, match="Restart the kernel"):
        models.fingerprint("captionlab.models.toy")
    del sys.modules["captionlab.models.toy"], sys.modules["captionlab.models.toy_layer"]


@pytest.mark.parametrize("paper", PAPERS)
def test_test_captions_change_no_prediction(paper, tmp_path, monkeypatch):
    run = paper_run(paper)
    honest = runs.perform(run)

    def altered(*arguments):
        data = load_dataset(*arguments)
        return replace(data, test=tuple(Photo(photo.path, (Caption("zebra قطار"),)) for photo in data.test))

    monkeypatch.setenv("CAPTIONLAB_CACHE", str(tmp_path))  # so that everything is fitted and trained again
    for module in (runs, weights):
        monkeypatch.setattr(module, "load_dataset", altered)
    again = runs.perform(run)
    assert again.predictions == honest.predictions
    assert again.curve[0]["validation loss"] == honest.curve[0]["validation loss"]
    assert again.scores["BLEU-1"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("paper", PAPERS)
def test_a_moved_folder_captions_photos_as_the_run_did(paper, tmp_path, monkeypatch):
    run = paper_run(paper)
    record, photos = runs.perform(run), [photo.path for photo in runs.scored_dataset(run).test]
    shutil.copytree(Weights.of(run).folder, tmp_path / "moved here")
    monkeypatch.setenv("CAPTIONLAB_CACHE", str(tmp_path / "empty"))
    assert captionlab.load(tmp_path / "moved here").caption(photos) == list(record.predictions.values())


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("weights.safetensors", "half a file", "missing, damaged"),
        ("model.json", "{", "missing, damaged"),
        ("model.json", '{"format": 1}', "is damaged"),
        ("model.json", '{"format": 99}', "Upgrade captionlab"),
    ],
)
def test_a_bad_model_folder_names_the_cause(run, tmp_path, file, content, message):
    runs.trained(run).save(tmp_path)
    (tmp_path / file).write_text(content)
    with pytest.raises(CaptionlabError, match=message):
        captionlab.load(tmp_path)


def test_a_model_folder_cannot_name_a_file_to_download(run, tmp_path):
    runs.trained(run).save(tmp_path)
    stored = json.loads((tmp_path / "model.json").read_text())
    stored["features"]["detector"], stored["extractors"]["detector"] = "yolo", {"weights": "other.pt", "sha256": None}
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(CaptionlabError, match="names other weights"):
        captionlab.load(tmp_path)


def test_a_record_survives_the_disk_and_has_the_public_fields(run, tmp_path):
    record = runs.perform(run)
    record.write(tmp_path)
    read = Record.read(tmp_path)
    assert (read.predictions, read.scores) == (record.predictions, record.scores)
    assert np.mean(read.statistics["CIDEr-D"]) == pytest.approx(record.scores["CIDEr-D"], rel=1e-5)
    public = {"system", "dataset", "split", "seed", "scores", "minutes", "settings", "commit", "hardware"}
    assert public <= json.loads((tmp_path / "run.json").read_text()).keys()
    assert json.loads((tmp_path / "predictions.json").read_text())[0].keys() == {"image_id", "caption"}


def test_no_run_is_scored_on_photos_that_it_was_validated_on(miniature_root, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_DATA", str(miniature_root))
    run = replace(paper_run("object_features"), data=Data("flickr8k", min_count=1), scored_on="flickrstyle_romantic")
    with pytest.raises(CaptionlabError, match="test split of flickrstyle_romantic, and in another of flickr8k"):
        runs.perform(run)


def test_a_model_has_the_voices_that_it_was_trained_in():
    lab = Lab("smoke", "picfcs")
    first, photo = lab.full("picfcs"), lab.showcase()[0]
    with pytest.raises(CaptionlabError, match="writes factual en; not romantic"):
        lab.trained(first).caption([photo], style="romantic")
    before, after = lab.trained(first), lab.trained(lab.stage(first, "styled", "factors"))
    assert after.voices == ("factual", "romantic", "humorous")
    assert before.explain(photo) == after.explain(photo)  # only the style factors were trained
    assert after.explain(photo) != after.speaking(style="romantic").explain(photo)


def test_seeds_count_from_the_runs_own_in_every_stage(run):
    lab = Lab("smoke", "object_features")
    first, second = lab.run(run, seeds=2)
    [again] = lab.run(replace(run, seed=1), seeds=1)
    assert (again.seed, again.curve) == (1, second.curve) != (1, first.curve)
    later = lab.run(lab.stage(run, "tuned", "self_critical"), seeds=2)
    assert [record.settings["start_from"]["seed"] for record in later] == [0, 1]


def test_an_ensemble_of_seeds_is_scored_and_captions_photos(run):
    lab, together = Lab("smoke", "object_features"), replace(run, system="together", ensemble=2)
    [record], members = lab.run(together, seeds=1), lab.run(run, seeds=2)
    assert record.parameters == sum(member.parameters for member in members)
    by_hand = lab.trained(run).ensemble(lab.trained(replace(run, seed=1)))
    assert by_hand.caption([photo.path for photo in lab.dataset().test]) == list(record.predictions.values())
    with pytest.raises(CaptionlabError, match="must share"):
        lab.trained(run).ensemble(lab.trained(lab.system("nic", "nic")))


@pytest.mark.parametrize("paper", ["vimeta", "attribute_bilstm"])
def test_whatever_is_short_missing_or_altered_in_the_cache_is_made_again(paper, empty_cache):
    run = paper_run(paper)
    expected = runs.perform(run)

    def alter(file):
        file.write_bytes(file.read_bytes()[:-4] + b"7777")

    for damage in (lambda file: os.truncate(file, file.stat().st_size // 2), alter, Path.unlink):
        for file in empty_cache.rglob("*"):
            if file.suffix in (".json", ".safetensors", ".sqlite") and file.name != "seal.json":
                damage(file)
        again = runs.perform(run)
        assert (again.predictions, again.scores) == (expected.predictions, expected.scores)


def test_an_edit_to_the_ssd_in_a_live_kernel_is_noticed(monkeypatch):
    run = paper_run("attribute_bilstm")
    runs.perform(run)
    monkeypatch.setitem(models._WHEN_IMPORTED, PAPERS_FOLDER / "attribute_bilstm" / "detector.py", 0)
    with pytest.raises(CaptionlabError, match=r"detector\.py has changed.*Restart the kernel"):
        runs.perform(run)


def test_a_model_of_published_data_writes_no_struck_word(miniature_root, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_DATA", str(miniature_root))
    lab = Lab("smoke", "object_features", "flickrstyle_romantic")
    run = lab.system("nic", "nic")
    assert "kiss" in captionlab.load(Weights.of(run).folder).vocabulary.words
    assert "kiss" not in lab.trained(run).vocabulary.words


def test_mistakes_in_a_run_name_the_nearest_choice():
    lab = Lab("smoke", "object_features")
    with pytest.raises(CaptionlabError, match="Did you mean 'width'"):
        lab.run(lab.system("typo", "nic", widht=3))
    with pytest.raises(CaptionlabError, match="must name a detector"):
        lab.run(lab.system("no_detector", "object_features"))


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(models.NAMES) - {"lstm_a"}))  # which only `geometric` can feed
def test_self_critical_training_raises_the_reward_of_any_model(name):
    uses = ["concepts"] if name == "vimeta" else ["detector"]
    run = Lab("smoke", "vimeta" if name == "vimeta" else "object_features").system(name, name, uses, width=48)
    run = replace(run, data=replace(run.data, photos=100), training=Training(6, 8, rate=5e-3))
    model, data, how = runs.trained(run), runs.scored_dataset(run), Training(rate=2e-3, samples=8)
    inputs = stored_inputs(model, data.train)
    task = Captioning(model.network, data, model.vocabulary, {"train": inputs}, how, model.parts)

    def expected_score():
        """Of many sampled captions, by the public scorer and not by the reward."""
        found = decode.candidates(model.network, inputs[:], Decoding(beam=1, temperature=1), copies=20)[-1]
        references = {row: data.train[row // 20].references for row in range(len(found))}
        return captionlab.score(dict(enumerate(map(model.text, found))), references, data.language)["CIDEr-D"]

    before, optimiser = expected_score(), Optimiser(model.network, how)
    for _ in range(40):
        examples = torch.randperm(task.size)[:16].tolist()
        train.step(model.network, task.batches(examples, task.read(examples)), optimiser)
    after = expected_score()
    assert after > 1.1 * before
