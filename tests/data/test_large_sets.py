import json

import pytest

from captionlab.data.datasets import relations
from captionlab.data.datasets.coco import load_coco
from captionlab.data.datasets.entities import load_flickr8k_entities
from captionlab.data.datasets.flickr8k import expert_ratings, load_flickr8k
from captionlab.data.datasets.flickr30k import load_flickr30k
from captionlab.data.datasets.visual_genome import load_visual_genome
from captionlab.data.records import Phrase
from captionlab.data.scenes import scene
from captionlab.errors import CaptionlabError
from captionlab.papers.attribute_bilstm.boxes import labelled_boxes
from captionlab.papers.geometric.reposition import build_reposition, predicate_of

pytestmark = pytest.mark.usefixtures("loopback_only")


def write(path, value=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def entry(name, split, **more):
    sentences = [{"tokens": ["a", "fox"], "raw": raw, "imgid": 0, "sentid": 0} for raw in ("A Fox.", "A red\nfox. \n")]
    return {"sentids": [0, 1], "imgid": 0, "filename": name, "split": split, "sentences": sentences, **more}


@pytest.fixture
def root(tmp_path):
    """COCO's photos 1 to 4 are test, restval, val and train."""
    images = []
    for number, split in enumerate(["test", "restval", "val", "train"], 1):
        part = "train2014" if split == "train" else "val2014"
        write(tmp_path / f"coco/{part}/{number}.jpg")
        images.append(entry(f"{number}.jpg", split, filepath=part, cocoid=number))
    write(tmp_path / "karpathy/dataset_coco.json", {"images": images, "dataset": "coco"})
    return tmp_path


def names(data):
    return [[photo.name for photo in split] for split in data.splits.values()]


def test_coco_trains_on_restval_too(root):
    data = load_coco(root)
    assert names(data) == [["2.jpg", "4.jpg"], ["3.jpg"], ["1.jpg"]]
    assert data.train[0].path == root / "coco/val2014/2.jpg"
    assert data.test[0].references == ["A Fox.", "A red fox."]


@pytest.mark.parametrize("text", ['{"images": [', '{"images": [{"id": 1, "file_name": "1.jpg"}]}', "3"])
def test_a_damaged_listing_is_named(root, text):
    (root / "karpathy/dataset_coco.json").write_text(text)
    with pytest.raises(CaptionlabError, match=r"dataset_coco\.json is damaged"):
        load_coco(root)


def test_flickr30k(tmp_path):
    with pytest.raises(CaptionlabError, match=r"on request.*https://.*--from"):
        load_flickr30k(tmp_path)
    images = [entry(f"{split}.jpg", split) for split in ("val", "train", "test")]
    write(tmp_path / "karpathy/dataset_flickr30k.json", {"images": images, "dataset": "flickr30k"})
    for image in images:
        write(tmp_path / "flickr30k/flickr30k-images" / image["filename"])
    assert names(load_flickr30k(tmp_path)) == [["train.jpg"], ["val.jpg"], ["test.jpg"]]


def thing(names, x=20, y=10, w=80, h=40):
    return {"synsets": [], "object_id": 1, "merged_object_ids": [], "names": names, "x": x, "y": y, "w": w, "h": h}


def genome(root, photos):
    """`photos` maps an id to COCO's id and the objects."""
    images = []
    for number, (coco_id, _) in photos.items():
        file = f"{'VG_100K_2' if number % 2 else 'VG_100K'}/{number}.jpg"
        write(root / "visual_genome" / file)
        url = f"https://example.org/people/{file}"
        images.append({"image_id": number, "url": url, "width": 200, "height": 100, "coco_id": coco_id})
    write(root / "visual_genome/image_data.json", images)
    write(root / "visual_genome/objects.json", [{"image_id": n, "objects": own} for n, (_, own) in photos.items()])
    return load_visual_genome(root)


def test_visual_genome_boxes(root):
    objects = [
        thing(["red Fox", "animal"]),
        thing(["sky"], -5, 0, 300, 25),
        thing(["red Fox"], 100, 50, 50, 50),
        thing([]),
        thing(["line"], w=0),
        thing(["beyond"], x=200),
    ]
    [photo] = genome(root, {1: (None, objects), 2: (None, []), 1592: (None, objects)}).photos
    foxes, sky = ((0.1, 0.1, 0.5, 0.5), (0.5, 0.5, 0.75, 1)), (0, 0, 1, 0.25)
    assert photo.path == root / "visual_genome/VG_100K_2/1.jpg"
    assert photo.captions[0].phrases == (Phrase("red Fox", foxes), Phrase("sky", (sky,)))
    assert labelled_boxes(photo) == {foxes[0]: "fox", foxes[1]: "fox", sky: "sky"}


def test_visual_genome_leaves_out_what_coco_is_scored_on(root):
    data = genome(root, {10 + number: (number, [thing(["fox"])]) for number in (1, 2, 3, 4)})
    assert {photo.name for photo in data.photos} == {"12.jpg", "14.jpg"}


def test_visual_genomes_split_is_fixed_and_keeps_copies_together(root):
    photos = {number: (100 + number // 2, [thing(["fox"])]) for number in range(80)}
    splits = names(genome(root, photos))
    assert [len(split) for split in splits] == [72, 4, 4]
    assert [len({int(name[:-4]) // 2 for name in split}) for split in splits] == [36, 2, 2]
    assert names(genome(root, dict(reversed(photos.items())))) == splits


@pytest.mark.parametrize("load", [load_flickr8k, load_flickr8k_entities, load_flickr30k, load_coco])
def test_miniature_captions(miniature_root, load):
    data = load(miniature_root)
    assert [len(split) for split in data.splits.values()] == [28, 6, 6]
    assert {len(photo.captions) for photo in data.photos} == {5}


def test_miniature_boxes_are_the_scenes_own(miniature_root):
    def truth(index):
        return {shape.box: shape.kind for shape in scene(index).objects}

    for photo in load_flickr8k_entities(miniature_root).photos:
        assert labelled_boxes(photo) == truth(int(photo.name.split("_")[0]))
    found = {int(photo.path.stem): labelled_boxes(photo) for photo in load_visual_genome(miniature_root).photos}
    assert sorted(found) == list(range(1, 45))
    assert all(found[number] == truth(399 + number) for number in range(1, 41))


def test_miniature_ratings_vary(miniature_root):
    ratings = [rating for *_, rating in expert_ratings(miniature_root)]
    assert len(ratings) == 30 and len(set(ratings)) > 1


@pytest.mark.parametrize("read", [relations.spatialsense, relations.vrd])
def test_miniature_relations_have_every_predicate_in_every_split(miniature_root, read):
    for split in build_reposition("small", read(miniature_root)).splits.values():
        assert sorted({predicate_of(one.references[0]) for one in split}) == relations.PREDICATES
