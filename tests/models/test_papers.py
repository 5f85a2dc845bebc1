"""What is particular to each paper's model, against values worked out by hand."""

import math

import pytest
import torch

from captionlab.errors import CaptionlabError
from captionlab.papers.object_features.model import object_row
from captionlab.papers.vimeta.model import ConceptVector, Vimeta, concept_vector

DETECTIONS = {
    "boxes": torch.tensor([[[0.0, 0.0, 0.2, 0.2], [0.2, 0.4, 1.0, 0.9], [0.0, 0.0, 1.0, 1.0]]]),
    "labels": torch.tensor([[7.0, 79.0, 3.0]]),
    "scores": torch.tensor([[0.9, 0.5, 0.2]]),  # the last is under the threshold, though it is the largest
}
SMALL, LARGE = [0.1, 0.1, 0.2, 0.2, 7, 0.9, 0.036], [0.6, 0.65, 0.8, 0.5, 79, 0.5, 0.2]


@pytest.mark.parametrize(
    ("length", "importance", "expected"),
    [
        (23, True, LARGE + SMALL + [0] * 9),
        (13, True, LARGE + [0] * 6),  # no object is cut in half
        (14, False, SMALL[:6] + LARGE[:6] + [0] * 2),
    ],
)
def test_object_row(length, importance, expected):
    assert object_row(**DETECTIONS, length=length, importance=importance)[0].tolist() == pytest.approx(expected)


def test_no_detections_give_a_row_of_zeros():
    assert not object_row(**{**DETECTIONS, "scores": torch.zeros(1, 3)}, length=30, importance=True).any()


def test_concept_vector_is_a_softmax_of_cosines():
    c = concept_vector(torch.tensor([[3.0, 4.0]]), torch.tensor([[10.0, 0.0], [0.0, 1.0]]), 0.1)
    assert c[0].tolist() == pytest.approx([1 / (1 + math.e**2), 1 / (1 + math.e**-2)], abs=1e-6)


def test_shuffled_concepts_keep_their_values_and_lose_their_meaning():
    centres = torch.eye(4, 16)
    photos = centres[0] + 0.01 * torch.randn(400, 16)  # all of one concept
    real, shuffled = (ConceptVector(centres, 0.1, 8, shuffled).vector(photos) for shuffled in (False, True))
    torch.testing.assert_close(real.sort().values, shuffled.sort().values)
    assert (real.argmax(1) == 0).all()
    assert shuffled.argmax(1).bincount().min() > 60


def test_concepts_without_centres_are_refused():
    with pytest.raises(CaptionlabError, match="names `concepts`"):
        Vimeta(10, 8)
