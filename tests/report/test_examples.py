"""Examples are chosen by rank, matched by name, and shown beside the truth."""

from types import SimpleNamespace

import numpy as np

from captionlab.data.datasets.catalogue import load_dataset
from captionlab.experiments.lab import Lab
from captionlab.report.examples import FAILURES, ranked_captions, ranked_gallery, showcase_gallery


def record(scores):
    predictions = {photo: f"caption of {photo}" for photo in scores}
    return SimpleNamespace(predictions=predictions, statistics={"CIDEr-D": np.array(list(scores.values()))})


def test_photos_are_ranked_by_the_systems_mean_whatever_their_order():
    records = {"one": record({"a": 90.0, "b": 60.0, "c": 10.0}), "two": record({"c": 20.0, "a": 0.0, "b": 70.0})}
    table = ranked_captions(records, {"best": 1, "median": 0.5, "worst": 0})
    assert list(table["photo"]) == ["b", "b", "a", "a", "c", "c"]
    assert list(table["CIDEr-D"]) == [60, 70, 90, 0, 10, 20]
    assert list(table["caption"]) == [f"caption of {photo}" for photo in table["photo"]]


def test_a_ranked_photo_stands_beside_its_own_references():
    test = load_dataset("scenes", 40).test
    records = {"one": record({photo.name: float(place) for place, photo in enumerate(test)})}
    worst = ranked_gallery(test[::-1], records, FAILURES).get_label().split("Picture 2.")[1]
    assert f"caption of {test[0].name} (0)" in worst
    assert test[0].references[0] in worst


def test_the_showcase_stands_beside_the_truth():
    captions = {"model": ["a caption"] * 5}
    drawn = Lab("smoke", "foundations")
    first_picture = showcase_gallery(drawn, captions).get_label().split("Picture 2.")[0]
    assert drawn.dataset().test[4].references[0] in first_picture
    assert (
        "Picture 3. Really shows: “a cat's face”"
        in showcase_gallery(Lab("recorded", "foundations"), captions).get_label()
    )
