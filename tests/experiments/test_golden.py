"""If one of these fails, the same settings now give other results. Raise the VERSION of the part that changed
(vision/extractor.py, engine/train.py or engine/decode.py), and then put the new values here."""

from dataclasses import replace

import pytest

from captionlab.engine import decode, train
from captionlab.engine.settings import Decoding, Training
from captionlab.experiments.lab import Lab
from captionlab.experiments.settings import Data
from captionlab.vision import extractor


def first_caption(lab, run, voice="factual"):
    model = lab.trained(run).in_voice(voice)
    [best] = decode.decode(model.network, model.inputs([lab.dataset().test[0].path]), model.search)
    return model.text(best), pytest.approx(best.log_probability, abs=0.05)


def last_loss(lab, run):
    return pytest.approx(lab.run(run)[0].curve[-1]["validation loss"], abs=2e-3)


def test_the_versions_that_these_values_belong_to():
    assert (extractor.VERSION, train.VERSION, decode.VERSION) == (2, 2, 2)


def test_cross_entropy_then_self_critical_training():
    lab = Lab("smoke", "object_features")
    run = replace(lab.full("object_features"), data=Data("scenes", 60, 1), training=Training(3, 8, rate=0.01))
    tuned = replace(run, start_from=run, training=Training(1, 16, rate=1e-3, samples=4))
    assert (last_loss(lab, run), first_caption(lab, run)) == (1.9884, ("a purple star", -3.858))
    assert (last_loss(lab, tuned), first_caption(lab, tuned)) == (1.9927, ("a purple star", -3.639))


def test_tidy_and_guided_search():
    lab = Lab("smoke", "synthesis")
    run = lab.system("golden", "captionlab", objects=0, dropout=0.0, cell_dropout=0.0, word_dropout=0.0)
    run = replace(run, training=Training(25, 8, "muon", 0.01, smoothing=0.1, keep="last"))
    searches = {
        "plain": Decoding(length_penalty=2),
        "tidy": Decoding(length_penalty=2, tidy=True),
        "guided": Decoding(length_penalty=2, evidence=8, guidance=1),
    }
    found = {name: first_caption(lab, replace(run, decoding=search), "humorous") for name, search in searches.items()}
    assert last_loss(lab, lab.scored(run, "factual")) == 1.915
    assert found == {
        "plain": ("a red star to the the homework", -7.636),
        "tidy": ("a red star and a large yellow heart and a yellow star", -15.825),
        "guided": ("a red star" + " to" * 9 + " the" + " homework" * 7, -126.682),
    }
