import pickle
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from captionlab.errors import CaptionlabError
from captionlab.experiments.records import Record
from captionlab.metrics import compare, evaluate, interval

REFERENCES = {"a": ["a dog runs on the sand"], "b": ["two boats by a pier"], "c": ["a red bus"], "d": ["a cat naps"]}
CAPTIONS = {"a": "a dog runs on the sand", "b": "two birds", "c": "a bus", "d": "one cow"}


def statistics(images):
    return evaluate({image: CAPTIONS[image] for image in images}, {one: REFERENCES[one] for one in images}).statistics


@pytest.mark.parametrize("metric", ["BLEU-1", "CIDEr-D"])
@pytest.mark.parametrize(
    "passed_on",
    [lambda run: run, lambda run: run.copy(), lambda run: run | {}, lambda run: pickle.loads(pickle.dumps(run))],
)
def test_the_same_captions_in_another_order_do_not_differ(metric, passed_on):
    gain = compare([statistics("abcd")], [passed_on(statistics("dcab"))], metric)
    assert (gain.difference, gain.low, gain.high) == pytest.approx((0, 0, 0), abs=1e-9)


def test_seeds_of_one_system_are_paired_too():
    one = statistics("abcd")
    assert interval([one, statistics("dcab")], "CIDEr-D") == pytest.approx(interval([one], "CIDEr-D"))


@pytest.mark.parametrize(("other", "example"), [("abd", "'c'"), ("abcd", "'d'"), ("ab", "'c'")])
def test_other_images_are_refused(other, example):
    with pytest.raises(CaptionlabError, match=f"same images.*such as {example}"):
        compare([statistics("abc")], [statistics(other)], "CIDEr-D")


def test_a_plain_dictionary_is_paired_by_position_unless_the_order_is_in_doubt():
    one = statistics("abcd")
    assert compare([one], [dict(one)], "CIDEr-D").high == 0
    with pytest.raises(CaptionlabError, match="plain dictionary"):
        compare([one, statistics("dcab")], [dict(one)], "CIDEr-D")


def test_an_evaluation_is_still_plain_data():
    assert list(asdict(evaluate(CAPTIONS, REFERENCES, metrics=["rouge"]))["statistics"]) == ["ROUGE-L"]


def test_records_are_paired_by_image(tmp_path):
    record = Record.read(Path(__file__).parents[1] / "promises" / "format_1" / "record")
    backwards = {name: column[::-1] for name, column in record.statistics.items()}
    replace(record, predictions=dict(reversed(record.predictions.items())), statistics=backwards).write(tmp_path)
    gain = compare([record.statistics], [Record.read(tmp_path).statistics], "CIDEr-D")
    assert (gain.low, gain.high) == pytest.approx((0, 0), abs=1e-9)
