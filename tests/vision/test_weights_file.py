"""The backbones that come as one file, on random weights in that file's format, against other implementations."""

import json
import os
import pickle
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.util import find_spec

import numpy as np
import pytest
import random_backbones
import torch
from PIL import Image

from captionlab.data.samples import open_photos
from captionlab.errors import CaptionlabError
from captionlab.vision import weights_file
from captionlab.vision.darknet import read_weights, yolov4_configuration
from captionlab.vision.detectors import DETECTORS, FasterRcnn
from captionlab.vision.encoders import ENCODERS

CAT = next(photo for photo in open_photos() if photo.stem == "chelsea")
FROM_FILES = {name: (ENCODERS | DETECTORS)[name] for name in random_backbones.FILES}


def needs(extra):
    missing = pytest.mark.skipif(not find_spec(extra), reason=f"needs the extra {extra}")
    return lambda test: pytest.mark.slow(missing(test))


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """Writes one backbone's random weights, and deletes them afterwards, since they are large."""
    yield lambda name: random_backbones.install(monkeypatch, tmp_path, [name])[name]
    for name in random_backbones.FILES.values():
        (tmp_path / "cache" / "backbones" / name).unlink(missing_ok=True)


@pytest.fixture
def photos(tmp_path):
    """A wide photo and a tall one, small enough that `load` leaves them as they are."""
    wide = Image.open(CAT).resize((240, 150))
    wide.save(tmp_path / "wide.png")
    wide.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "tall.png")
    return [tmp_path / "wide.png", tmp_path / "tall.png"]


def elsewhere(script, *arguments, **environment):
    """The `result` of a script, run apart so that its libraries stay out of this process."""
    command = [sys.executable, "-c", f"import sys, json\n{script}\nprint('\\n', json.dumps(result))", *arguments]
    finished = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return json.loads(finished.stdout.splitlines()[-1])


def agreement(ours, photo, theirs):
    """The share of our objects that are among theirs, and of theirs that are among ours.

    `theirs` has a row for each object, in any order: left, top, right, bottom, label and score.
    """
    rows = np.column_stack([ours[name][photo] for name in ("boxes", "labels", "scores")]).astype(float)
    assert (np.diff(rows[:, 5]) <= 0).all()
    rows, theirs = rows[rows[:, 5] > 0], np.array(theirs)
    theirs[:, :4] = theirs[:, :4].clip(0, 1)
    theirs = theirs[(theirs[:, :2] < theirs[:, 2:4]).all(1)]
    assert len(theirs) >= 4
    same = np.abs(rows[:, None] - theirs).max(-1) < 1e-3  # float16's precision
    return same.any(1).mean(), same.any(0).mean()


@needs("tensorflow")
def test_xception_is_keras_after_the_papers_preprocessing(weights):
    script = """
import numpy, tensorflow as tf  # in this order under conda, whose C++ library must be loaded before the system's
pixels = tf.image.resize(tf.io.decode_png(tf.io.read_file(sys.argv[2]), channels=3), (299, 299))
network = tf.keras.applications.Xception(include_top=False, weights=sys.argv[1])
result = network(tf.keras.applications.xception.preprocess_input(pixels)[None]).numpy().tolist()
"""
    theirs = np.array(elsewhere(script, weights("xception"), CAT)).reshape(100, 2048)
    encoder = replace(ENCODERS["xception"])
    ours = encoder([CAT, encoder.load(CAT), Image.open(CAT).transpose(Image.Transpose.FLIP_LEFT_RIGHT)])
    same, again, mirrored = np.linalg.norm(ours["grid"] - theirs, axis=(1, 2)) / np.linalg.norm(theirs)
    assert same == again < 0.005 < mirrored / 10
    np.testing.assert_allclose(ours["pooled"][0], theirs.mean(0), atol=0.005)
    assert "tensorflow" not in sys.modules


def suppress(low, high, scores):
    """Darknet's DIoU suppression: the scores [boxes, classes], less those that a stronger neighbour hides."""
    centre, extent, scores = (low + high) / 2, high - low, scores.copy()
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(-1)
    diagonal = np.square(np.maximum(high[:, None], high) - np.minimum(low[:, None], low)).sum(-1)
    overlap = shared / (extent.prod(1)[:, None] + extent.prod(1) - shared)
    overlap -= (np.square(centre[:, None] - centre).sum(-1) / diagonal) ** 0.6
    np.fill_diagonal(overlap, 0)
    for column in scores.T:
        for box in np.argsort(-column):
            if column[box]:
                column[overlap[box] > 0.6] = 0
    return scores


@needs("tensorflow")
def test_yolov4_is_opencvs(weights, photos, tmp_path):
    import cv2

    file = weights("yolov4")
    assert file.stat().st_size == 257_717_640  # as the published file, so the layers have the published shapes
    detector = replace(DETECTORS["yolov4"], size=128, threshold=0.05, slots=1100)
    ours = detector(photos)

    (tmp_path / "yolov4.cfg").write_text(yolov4_configuration(128).replace("[yolo]", "[yolo]\nthresh=0.05"))
    network = cv2.dnn.readNetFromDarknet(str(tmp_path / "yolov4.cfg"), str(file))
    steps = cv2.dnn.Image2BlobParams(scalefactor=(1 / 255,) * 3, size=(128, 128), swapRB=True)
    steps.paddingmode, steps.borderValue = cv2.dnn.DNN_PMODE_LETTERBOX, (255, 255, 255)
    for index, photo in enumerate(photos):
        pixels = cv2.imread(str(photo))
        network.setInput(cv2.dnn.blobFromImageWithParams(pixels, steps))
        heads = network.forward(network.getUnconnectedOutLayersNames())
        assert all(head[:, 5:].any() for head in heads)
        centre, extent, _, scores = np.hsplit(np.vstack(heads), [2, 4, 5])
        low, high = centre - extent / 2, centre + extent / 2
        stretch = np.tile(max(pixels.shape) / np.array(pixels.shape[1::-1]), 2)  # from the padded square to the photo
        boxes = (np.hstack([low, high]) - 0.5) * stretch + 0.5
        kept = suppress(low, high, scores)
        theirs = np.column_stack([boxes, kept.argmax(1), kept.max(1)])[kept.any(1)]
        assert min(agreement(ours, index, theirs)) > 0.995  # among hundreds, one may sit right on a threshold


@needs("ultralytics")
def test_yolo_is_ultralytics_own_prediction(weights, photos, tmp_path):
    script = """
from ultralytics import YOLO
found = [YOLO(sys.argv[1])(photo, conf=0.05, max_det=100)[0].boxes for photo in sys.argv[2:]]
result = [[[*box.xyxyn[0].tolist(), box.cls.item(), box.conf.item()] for box in boxes] for boxes in found]
"""
    quiet = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "False", "YOLO_CONFIG_DIR": str(tmp_path)}
    theirs = elsewhere(script, weights("yolo"), *photos, **quiet)
    detector = replace(DETECTORS["yolo"])
    ours = detector(photos)
    for index, objects in enumerate(theirs):
        assert agreement(ours, index, objects) == (1, 1)
    assert "ultralytics" not in sys.modules
    assert pickle.loads(pickle.dumps(detector)) == detector  # a running child is not part of what is sent


@pytest.mark.slow
@torch.no_grad()
def test_faster_rcnn_is_torchvisions_own_prediction(weights, photos, tmp_path, monkeypatch):
    from torchvision.models import detection

    file, published = weights("faster_rcnn"), detection.FasterRCNN_ResNet50_FPN_V2_Weights.COCO_V1
    detector = replace(DETECTORS["faster_rcnn"], size=120)
    assert f"{detector.origin}/{detector.weights}" == published.url
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub" / "checkpoints").symlink_to(file.parent)  # where torchvision keeps what it has downloaded
    network = detection.fasterrcnn_resnet50_fpn_v2(weights=published, min_size=120, max_size=200).eval()
    ours = detector(photos)
    for index, picture in enumerate(map(Image.open, photos)):
        [found] = network([published.transforms()(picture)])
        boxes = found["boxes"] / torch.tensor(picture.size * 2)
        theirs = torch.column_stack([boxes, found["labels"], found["scores"]]).numpy()
        assert agreement(ours, index, theirs) == (1, 1)


@pytest.mark.slow
def test_another_process_finds_the_random_repositories(tmp_path):
    environment = {}
    random_backbones.install(environment, tmp_path, random_backbones.REPOSITORIES)
    script = """
from captionlab.vision.encoders import ENCODERS
result = [ENCODERS[name](sys.argv[1:])["grid"].shape for name in ("resnet101", "clip")]
result += ENCODERS["clip"].nearest_words(ENCODERS["clip"](sys.argv[1:])["pooled"], ["قطة"])
"""
    assert elsewhere(script, CAT, **environment) == [[1, 64, 2048], [1, 49, 512], ["قطة"]]


def test_labels_have_cocos_names():
    assert [DETECTORS["faster_rcnn"].label(index) for index in (1, 17, 90)] == ["person", "cat", "toothbrush"]
    assert [DETECTORS["yolov4"].label(index) for index in (0, 15, 79)] == ["person", "cat", "toothbrush"]


@pytest.mark.parametrize("name", FROM_FILES)
def test_a_recipe_survives_json_and_loading_twice_changes_nothing(name):
    extractor = FROM_FILES[name]
    assert replace(extractor, **json.loads(json.dumps(extractor.settings()))) == extractor
    once = extractor.load(Image.open(CAT).resize((2000, 1500)))
    assert max(once.size) <= 2 * extractor.size
    assert extractor.load(once).tobytes() == once.tobytes()


def test_darknet_weights_are_reordered_and_their_length_is_checked(tmp_path):
    file = tmp_path / "small.weights"
    file.write_bytes(bytes(20) + np.arange(17, dtype="<f4").tobytes())
    shapes = [[(1, 1, 3, 2), (2,), (2,), (2,), (2,)], [(1, 1, 2, 1), (1,)]]
    assert [[array.squeeze().tolist() for array in layer] for layer in read_weights(file, shapes)] == [
        [[[8, 11], [9, 12], [10, 13]], [2, 3], [0, 1], [4, 5], [6, 7]],
        [[15, 16], 14],
    ]
    with pytest.raises(CaptionlabError, match="has 88 bytes, and this network's weights have 76"):
        read_weights(file, shapes[:1])


@pytest.mark.parametrize("name", ["xception", "yolov4", "yolo"])
def test_a_missing_extra_is_named_before_anything_is_downloaded(name, empty_cache, monkeypatch):
    extractor = replace(FROM_FILES[name])
    monkeypatch.setitem(weights_file.MODULES, extractor.extra, ["a_module_that_nobody_has"])
    with pytest.raises(CaptionlabError, match=rf"pip install .*\[{extractor.extra}\]"):
        extractor([CAT])
    assert not empty_cache.exists()


def test_missing_and_damaged_weights_say_what_to_do(empty_cache, tmp_path, monkeypatch):
    detector = replace(DETECTORS["faster_rcnn"])
    (tmp_path / detector.weights).write_bytes(b"other bytes")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(FasterRcnn, "origin", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(CaptionlabError, match=rf"checksum.*put {detector.weights} in {empty_cache}/backbones\.$"):
            detector([CAT])
        with pytest.raises(CaptionlabError, match="does not hold the weights of Faster R-CNN"):
            replace(detector, sha256=None)([CAT])
        server.shutdown()
