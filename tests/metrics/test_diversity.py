import math

import pytest

from captionlab.errors import CaptionlabError
from captionlab.metrics import div_n, self_cider

REFERENCES = {1: ["one dog runs"], 2: ["one cat sits"]}


def test_div_n_divides_by_words_and_averages_over_images():
    assert div_n({1: ["a b c", "A b c!"]}, 1) == pytest.approx(100 * 3 / 6)
    assert div_n({1: ["a b c", "a b c"], 2: ["", ""]}, 2) == pytest.approx(100 * 2 / 6 / 2)


@pytest.mark.parametrize(
    ("captions", "expected"),
    [
        (["a dog runs fast"] * 5, 0),
        (["a b c d", "e f g h", "i j k l"], 100),
        (["", ""], 0),
        # Cosines 1/2 (words) and 0 (pairs): the kernel [[2, 0.5], [0.5, 2]] has eigenvalues 2.5 and 1.5.
        (["dog runs", "dog sits"], 100 * math.log2(1 + math.sqrt(1.5 / 2.5))),
        # Every image has "one", so it weighs nothing: the kernel [[2, 1], [1, 1]].
        (["one dog", "dog"], 100 * math.log2(1 + math.sqrt((3 - 5**0.5) / (3 + 5**0.5)))),
    ],
)
def test_self_cider_by_hand(captions, expected):
    assert self_cider({1: captions}, REFERENCES) == pytest.approx(expected)
    assert self_cider({1: captions[::-1]}, REFERENCES) == pytest.approx(expected)


def test_self_cider_refusals():
    with pytest.raises(CaptionlabError, match="at least two captions"):
        self_cider({1: ["a dog"]}, REFERENCES)
    with pytest.raises(CaptionlabError, match="need a corpus"):
        self_cider({1: ["a dog", "a cat"]}, {1: ["a dog"]})
