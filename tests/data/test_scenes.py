import re
from collections import Counter
from colorsys import rgb_to_hsv
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from captionlab.data.scenes import VARIANTS, draw, drawing, layout, load_scenes, scene, scene_captions
from captionlab.errors import CaptionlabError

SCENES = [scene(index) for index in range(200)]
HUES = {"red": 0, "orange": 30, "yellow": 55, "green": 130, "blue": 220, "purple": 280}
ARABIC_KINDS = {"دائرة": "circle", "مربع": "square", "مثلث": "triangle", "نجمة": "star", "قلب": "heart"}


def holds(words, a, b):
    """Whether every direction in `words` is true of the whole box `a`, seen from the whole box `b`."""
    truths = {
        "left|يسار": a[2] <= b[0],
        "right|يمين": a[0] >= b[2],
        "above|over|فوق": a[3] <= b[1],
        "below|under|تحت": a[1] >= b[3],
    }
    return all(true for pattern, true in truths.items() if re.search(rf"\b({pattern})\b", words))


def test_a_scene_and_its_captions_depend_on_the_seed_alone():
    assert [scene(index) for index in reversed(range(200))] == SCENES[::-1]
    assert len(set(SCENES)) == len(SCENES)
    assert all(scene_captions(7, variant) == scene_captions(7, variant) for variant in VARIANTS)


def test_objects_never_overlap_and_relations_hold_for_their_boxes():
    assert {len(each.objects) for each in SCENES} == {1, 2, 3}
    for each in SCENES:
        for a, b in combinations((shape.box for shape in each.objects), 2):
            assert any(holds(side, a, b) for side in ("left", "right", "above", "below"))
        assert len(each.relations) >= 2 * (len(each.objects) - 1)
        assert all(holds(predicate, a.box, b.box) for a, predicate, b in each.relations)
    counts = Counter(relation.predicate for each in SCENES for relation in each.relations)
    assert len(counts) == 4 and min(counts.values()) > 0.2 * counts.total()


def test_boxes_hold_the_named_colour_and_size_and_nothing_lies_outside_them():
    for each in SCENES:
        pixels = np.array(draw(each))
        assert pixels.shape == (128, 128, 3)
        for shape in each.objects:
            left, top, right, bottom = (round(128 * edge) for edge in shape.box)
            hue = 360 * rgb_to_hsv(*pixels[(top + bottom) // 2, (left + right) // 2] / 255)[0]
            assert abs((hue - HUES[shape.colour] + 180) % 360 - 180) < 12
            assert (right - left > 32) == (shape.size == "large")
            pixels[top:bottom, left:right] = each.background
        assert (pixels == each.background).all()


@pytest.mark.parametrize(("variant", "count"), [("factual", 5), ("romantic", 1), ("humorous", 1)])
def test_english_captions_are_true_and_their_phrases_point_at_the_right_boxes(variant, count):
    for index, each in enumerate(SCENES):
        captions = scene_captions(index, variant)
        assert len({caption.text for caption in captions}) == count
        shapes = {shape.box: shape for shape in each.objects}
        for caption in captions:
            assert len(caption.text.split()) <= 16
            assert not re.search(r"\ba [aeiou]|\ban [^aeiou]", caption.text)
            assert sorted(phrase.boxes[0] for phrase in caption.phrases) == sorted(shapes)
            for phrase in caption.phrases:
                shape = shapes[phrase.boxes[0]]
                _, *adjectives, noun = phrase.text.replace("little", "small").replace("big", "large").split()
                assert noun == shape.kind and set(adjectives) <= {shape.colour, shape.size}
            for a, b in pairwise(caption.phrases):
                between = re.search(f"{a.text}(.*){b.text}", caption.text)[1]
                assert holds(between, a.boxes[0], b.boxes[0])


def test_arabic_captions_name_every_object_and_state_true_relations():
    for index, each in enumerate(SCENES):
        boxes = {shape.kind: shape.box for shape in each.objects}
        captions = scene_captions(index, "arabic")
        assert len({caption.text for caption in captions}) == 3
        for caption in captions:
            parts = re.split(f"({'|'.join(ARABIC_KINDS)})", caption.text)
            kinds = [ARABIC_KINDS[noun] for noun in parts[1::2]]
            assert set(kinds) == set(boxes)
            for (a, b), between in zip(pairwise(kinds), parts[2:-1:2], strict=True):
                assert holds(between, boxes[a], boxes[b])


def test_arabic_adjectives_and_verbs_agree_with_their_noun():
    text = " ".join(caption.text for index in range(200) for caption in scene_captions(index, "arabic"))
    nouns = "|".join(ARABIC_KINDS)
    for article, noun, adjective in re.findall(rf"(ال)?({nouns}) (?!على|فوق|تحت)(\w+)", text):
        assert adjective.endswith(("ة", "اء")) == noun.endswith("ة")
        assert adjective.startswith("ال") == bool(article)
    for prefix, noun in re.findall(r"(\w)(?:قع|ظهر) (\w+)", text):
        assert (prefix == "ت") == noun.endswith("ة")
    assert " وال" in text and " و " not in text


def test_variants_share_photos_and_splits_and_a_larger_set_keeps_them(tmp_path):
    def paths(dataset):
        return [[photo.path for photo in photos] for photos in dataset.splits.values()]

    datasets = [load_scenes(tmp_path, 20, variant) for variant in VARIANTS]
    assert [(dataset.name, dataset.language) for dataset in datasets] == [
        ("scenes", "en"),
        ("scenes_arabic", "ar"),
        ("scenes_romantic", "en"),
        ("scenes_humorous", "en"),
    ]
    assert all(paths(dataset) == paths(datasets[0]) for dataset in datasets)
    larger = paths(load_scenes(tmp_path, 40))
    assert [len(split) for split in larger] == [28, 6, 6]
    assert [split[: len(split) // 2] for split in larger] == paths(datasets[0])


def test_only_missing_pictures_are_drawn(tmp_path):
    lost, kept, _ = (photo.path for photo in load_scenes(tmp_path, 3).photos)
    lost.unlink()
    written = kept.stat().st_mtime_ns
    load_scenes(tmp_path, 3)
    assert kept.stat().st_mtime_ns == written
    assert len(list(lost.parent.iterdir())) == 3
    with Image.open(lost) as picture:
        assert np.array_equal(picture, draw(scene(0)))


@pytest.mark.parametrize("module", [layout, drawing])
def test_edited_code_never_meets_old_pictures(module, tmp_path, monkeypatch):
    before = load_scenes(tmp_path, 3).train[0].path
    edited = tmp_path / "edited.py"
    edited.write_bytes(Path(module.__file__).read_bytes() + b"CANVAS = 64\n")
    monkeypatch.setattr(module, "__file__", str(edited))
    assert load_scenes(tmp_path, 3).train[0].path != before


@pytest.mark.parametrize(
    ("photos", "variant", "advice"), [(2, "factual", "at least 3"), (9, "humourous", "mean 'humorous'")]
)
def test_a_bad_request_is_refused_before_anything_is_written(photos, variant, advice, tmp_path):
    with pytest.raises(CaptionlabError, match=advice):
        load_scenes(tmp_path, photos, variant)
    assert not list(tmp_path.iterdir())
