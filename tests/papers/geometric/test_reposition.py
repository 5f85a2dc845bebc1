import json
from collections import Counter

import numpy as np
import pytest
from pycocotools.coco import COCO
from scipy.io import savemat

from captionlab.data.datasets import relations
from captionlab.data.datasets.catalogue import load_dataset
from captionlab.papers.geometric.predicates import recall
from captionlab.papers.geometric.reposition import build_reposition, predicate_of, save_as_coco


def annotation(predicate, label=True):
    cup, shelf = {"name": "cup", "bbox": [10, 30, 100, 150]}, {"name": "book shelf", "bbox": [30, 100, 0, 200]}
    return {"_id": "x", "predicate": predicate, "label": label, "subject": cup, "object": shelf}


def test_spatialsense_in_its_own_format(tmp_path):
    images = [
        ("https://example.org/1/a.jpg", "train", [annotation("in front of"), annotation("under", label=False)]),
        ("/images/b.png", "valid", [annotation("on")]),
        ("/images/c.png", "test", [annotation("in")]),
        ("/images/d.png", "test", []),
    ]
    for file in ("flickr/a.jpg", "nyu/b.png", "nyu/c.png"):
        (tmp_path / "spatialsense/images" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "spatialsense/images" / file).touch()
    listing = [
        {"url": url, "width": 200, "height": 100, "split": split, "annotations": own} for url, split, own in images
    ]
    (tmp_path / "spatialsense/annotations.json").write_text(json.dumps(listing))

    data = build_reposition("mine", relations.spatialsense(tmp_path))
    assert [predicate_of(one.references[0]) for one in data.photos] == ["in front of", "on", "in"]
    assert data.train[0].references == ["the cup is in front of the book shelf"]
    assert data.train[0].pair[0].boxes == ((0.5, 0.1, 0.75, 0.3),)

    save_as_coco(data, tmp_path / "out")
    coco = COCO(tmp_path / "out/captions_train.json")
    assert coco.imgs[1]["file_name"] == "a.jpg"
    assert coco.imgToAnns[1][0]["objects"][0]["bbox"] == pytest.approx([0.5, 0.1, 0.25, 0.2])


def test_vrd_in_its_own_format(tmp_path):
    def relation(predicate):
        boxes = {"subBox": np.uint8([0, 100, 0, 50]), "objBox": np.uint8([0, 100, 150, 200])}
        return {"phrase": np.array(["dog", predicate, "cat"], object), **boxes}

    images = [
        {"filename": "a.jpg", "relationship": relation("left of")},  # a lone one is not in a list
        {"filename": "b.jpg", "relationship": np.array([relation("chase"), relation("below")], object)},
        {"filename": "c.jpg"},
    ]
    (tmp_path / "vrd").mkdir()
    for part in ("train", "test"):
        savemat(tmp_path / f"vrd/annotation_{part}.mat", {f"annotation_{part}": np.array(images, object)})
    first, second, *_ = relations.vrd(tmp_path)
    assert [(one.split, one.predicate) for one in (first, second)] == [("val", "to the left of"), ("train", "under")]
    assert first.object.boxes == ((0.75, 0, 1, 0.5),)


@pytest.mark.parametrize("name", ["reposition_scenes", "reposition_vrd"])
def test_splits_are_balanced_and_share_no_photo(name, request):
    if name == "reposition_vrd":
        request.getfixturevalue("real_data")
    splits = load_dataset(name).splits.values()
    for split in splits:
        counts = Counter(predicate_of(one.references[0]) for one in split)
        assert len(counts) >= 4 and len(set(counts.values())) == 1
    photos = [{one.name.split("#")[0] for one in split} for split in splits]
    assert len(set.union(*photos)) == sum(map(len, photos))


def test_recall_by_predicate():
    assert recall(["on", "on", None, "on"], ["on", "in", "on", "on"]).to_dict() == pytest.approx(
        {"in": 0, "on": 200 / 3}
    )
