import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

from captionlab.data.scenes import draw, scene
from captionlab.vision.blobs import LABELS, find_blobs


def test_finds_every_object_of_the_scenes_to_within_a_pixel():
    for truth in map(scene, range(200)):
        boxes, labels, confidences = find_blobs(np.asarray(draw(truth)))
        expected = {shape.kind: shape.box for shape in truth.objects}
        assert sorted(LABELS[label] for label in labels) == sorted(expected)
        np.testing.assert_allclose(boxes, [expected[LABELS[label]] for label in labels], atol=1 / 128)
        assert confidences.min() > 0.75


def test_shapes_drawn_by_other_code_come_in_scan_order_and_specks_are_ignored():
    picture = Image.new("RGB", (128, 128), "black")
    pen = ImageDraw.Draw(picture)
    pen.ellipse((8, 64, 39, 95), fill="cyan")
    pen.rectangle((80, 16, 111, 31), fill="white")
    pen.rectangle((60, 60, 62, 62), fill="white")
    boxes, labels, confidences = find_blobs(np.asarray(picture))
    assert [LABELS[label] for label in labels] == ["square", "circle"]
    assert (boxes * 128).tolist() == [[80, 16, 112, 32], [8, 64, 40, 96]]
    assert confidences[0] == 1


@pytest.mark.parametrize("grey", [0, 255])
def test_a_blank_picture_has_no_blobs(grey):
    boxes, labels, confidences = find_blobs(np.full((128, 128, 3), grey, np.uint8))
    assert (boxes.shape, labels.shape, confidences.shape) == ((0, 4), (0,), (0,))
    assert labels.dtype.kind == "i"


@pytest.mark.parametrize("content", ["photo", "noise", "lines"])
def test_other_pictures_give_well_formed_answers(content):
    lines = np.zeros((128, 128, 3), np.uint8)
    lines[5, 10:100] = lines[20:100, 7] = 255
    noise = np.random.default_rng(0).integers(256, size=(128, 128, 3), dtype=np.uint8)
    pixels = {"photo": data.astronaut()[::4, ::4], "noise": noise, "lines": lines}[content]
    boxes, labels, confidences = find_blobs(pixels)
    assert len(boxes) == len(labels) == len(confidences) > 0
    assert (boxes >= 0).all() and (boxes <= 1).all() and (boxes[:, :2] < boxes[:, 2:]).all()
    assert (confidences >= 0).all() and (confidences <= 1).all()
