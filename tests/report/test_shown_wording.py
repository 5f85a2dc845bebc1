from dataclasses import replace

import numpy as np

from captionlab.experiments.lab import RECORDED
from captionlab.experiments.records import Record
from captionlab.report.wording import without_struck_words


def test_a_caption_with_a_struck_word_is_left_out_with_its_score():
    predictions = {"a": "a dog runs", "b": "a dog meets his lover", "c": "a glove"}
    record = Record.read(min((RECORDED / "runs").iterdir()))
    shown = without_struck_words(replace(record, predictions=predictions, statistics={"CIDEr-D": np.array([1, 2, 3])}))
    assert shown.predictions == {"a": "a dog runs", "c": "a glove"}
    assert shown.statistics["CIDEr-D"].tolist() == [1, 3]
