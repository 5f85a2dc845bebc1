import json
from pathlib import Path

import pytest

from captionlab.data.custom.instances import read_objects
from captionlab.data.text.tokens import tokenize
from captionlab.errors import CaptionlabError
from captionlab.metrics import ScoreWarning, compare, evaluate
from captionlab.metrics.chair import kind_named, mentions

PREDICTIONS = {1: "A man and two puppies on a bench.", 2: "A cat, a cat and a pizza", 3: "The sky."}
REFERENCES = {1: ["A woman rests."], 2: ["Dinner is served."], 3: ["Clouds."]}
OBJECTS = {1: ["dog"], 2: ["pizza", "cat"], 3: []}


@pytest.mark.parametrize(
    ("caption", "kinds"),
    [
        ("Two hot dogs and a hot-dog for the dog's owner.", ["hot dog", "hot dog", "dog"]),
        ("teddy bears beside a bear", ["teddy bear", "bear"]),
        ("women, children and people", ["person"] * 3),
        ("knives, mice, buses, wine glasses, skis, ponies", ["knife", "mouse", "bus", "wine glass", "skis", "horse"]),
        ("a baby elephant, a baby and passenger jets", ["elephant", "person", "airplane"]),
        ("a motor bike and a bike on the train tracks", ["motorcycle", "bicycle"]),
        ("a scar, a category and a carpet", []),
        ("", []),
    ],
)
def test_the_objects_that_a_caption_names(caption, kinds):
    assert [kind for _, kind in mentions(tokenize(caption))] == kinds


def test_each_of_cocos_kinds_goes_by_its_own_name(real_data):
    categories = json.loads((real_data / "coco/annotations/instances_val2017.json").read_text())["categories"]
    assert [kind_named(category["name"]) for category in categories] == [category["name"] for category in categories]


def test_scores_worked_out_by_hand():
    """Of six mentions, only the bench is neither annotated nor in a reference."""
    evaluation = evaluate(PREDICTIONS, REFERENCES, metrics=["chair"], objects=OBJECTS)
    assert evaluation.scores == pytest.approx({"CHAIRs": 100 / 3, "CHAIRi": 100 / 6})
    assert evaluation.invented == {1: ["bench"], 2: [], 3: []}
    other = evaluate(PREDICTIONS | {3: "a kite"}, REFERENCES, metrics=["chair"], objects=OBJECTS)
    assert compare([other.statistics], [evaluation.statistics], "CHAIRi").difference == pytest.approx(200 / 7 - 100 / 6)


@pytest.mark.parametrize(
    ("changes", "chair_s", "reason"),
    [
        ({"predictions": dict.fromkeys(PREDICTIONS, "the sky")}, 0, "No caption names"),
        ({"language": "fr"}, None, "English only"),
        ({"objects": {1: [18], 2: ["tumour"], 3: []}}, None, "none of COCO's 80"),
    ],
)
def test_a_score_that_would_mean_nothing_is_a_dash(changes, chair_s, reason):
    arguments = {"predictions": PREDICTIONS, "references": REFERENCES, "objects": OBJECTS, "metrics": ["chair"]}
    evaluation = evaluate(**arguments | changes)
    assert evaluation.scores == {"CHAIRs": chair_s, "CHAIRi": None}
    assert reason in evaluation.reasons["CHAIRi"]


def test_labels_outside_coco_are_pointed_out():
    with pytest.warns(ScoreWarning, match="leaves out 1 such as 'cloud'"):
        evaluate(PREDICTIONS, REFERENCES, metrics=["chair"], objects=OBJECTS | {3: ["cloud"]})


@pytest.fixture
def instances(tmp_path):
    images = {1: "b.jpg", 2: "a.jpg", 42: "COCO_val2014_000000000042.jpg"}
    content = {
        "images": [{"id": image, "file_name": file} for image, file in images.items()],
        "categories": [{"id": 7, "name": "dog"}, {"id": 8, "name": "cat"}],
        "annotations": [{"image_id": 1, "category_id": 7}, {"image_id": 42, "category_id": 8}],
    }
    (tmp_path / "instances.json").write_text(json.dumps(content))
    return tmp_path / "instances.json"


@pytest.mark.parametrize(
    ("image", "others", "labels"),
    [("1", [], {"dog"}), ("1", ["photos/a.jpg"], set()), ("val2017/000000000042.jpg", ["1"], {"cat"})],
)
def test_a_file_name_decides_before_an_id(instances, image, others, labels):
    assert read_objects(instances, {image: others}) == {image: labels}


@pytest.mark.parametrize("aliases", [{"3": []}, {"1": ["c.jpg"]}])
def test_an_image_without_annotations_is_not_taken_for_an_empty_one(instances, aliases):
    with pytest.raises(CaptionlabError, match="objects are unknown"):
        read_objects(instances, aliases)


def test_on_the_command_line(instances, command, monkeypatch):
    monkeypatch.chdir(instances.parent)
    Path("references.csv").write_text("image,caption\na.jpg,A bus.\nb.jpg,A lawn.\n")
    Path("wild.csv").write_text("image,caption\na.jpg,a bus and two kittens\nb.jpg,a dog\n")
    words = ["score", "wild.csv", "references.csv", "--metrics", "chair", "--objects", instances]
    assert json.loads(command(*words, "--json", "--per-image", "each.csv")[1]) == pytest.approx(
        {"CHAIRs": 50, "CHAIRi": 100 / 3}
    )
    assert Path("each.csv").read_text().splitlines()[1] == "a.jpg,a bus and two kittens,100.0,50.0,kittens"
