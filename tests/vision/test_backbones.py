"""Our preprocessing and folded networks against each library's own, on real weights where there are any."""

from dataclasses import replace

import numpy as np
import pytest
import random_backbones
import torch
from PIL import Image
from torchvision.transforms import CenterCrop, Compose, InterpolationMode, Normalize, Resize, ToTensor

from captionlab.data.images import load_image
from captionlab.data.samples import open_photos
from captionlab.errors import CaptionlabError
from captionlab.experiments.lab import Lab
from captionlab.vision.detectors import DETECTORS
from captionlab.vision.encoders import ENCODERS

pytestmark = pytest.mark.slow
CAT = next(photo for photo in open_photos() if photo.stem == "chelsea")
CLIP_COLOURS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def close(ours, theirs, tolerance=0.01):
    return np.linalg.norm(ours - np.asarray(theirs)) < tolerance * np.linalg.norm(theirs)


@torch.no_grad()
def test_resnet_is_timms():
    import timm

    encoder = replace(ENCODERS["resnet50"])
    network = timm.create_model(f"hf-hub:{encoder.weights}", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**{**timm.data.resolve_model_data_config(network), "crop_pct": 1})
    pixels, ours = prepare(load_image(CAT, 224))[None], encoder([CAT])
    assert close(ours["pooled"], network(pixels))
    assert close(ours["grid"][0, 2 * 7 + 5], network.forward_features(pixels)[0, :, 2, 5])


@torch.no_grad()
def test_dinov2_is_transformers():
    from transformers import AutoImageProcessor, AutoModel

    encoder = replace(ENCODERS["dinov2"])
    pixels = AutoImageProcessor.from_pretrained(encoder.weights)(
        load_image(CAT, 224), do_resize=False, return_tensors="pt"
    )
    theirs, ours = AutoModel.from_pretrained(encoder.weights)(**pixels), encoder([CAT])
    assert close(ours["pooled"], theirs.pooler_output)
    assert close(ours["grid"][0, 1], theirs.last_hidden_state[0, [3, 4, 19, 20]].mean(0))


@torch.no_grad()
def test_detr_is_transformers_and_sees_the_cat():
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    detector = replace(DETECTORS["detr"])
    processor = AutoImageProcessor.from_pretrained(detector.weights)
    pixels = processor(load_image(CAT, 320), do_resize=False, return_tensors="pt")
    outputs = AutoModelForObjectDetection.from_pretrained(detector.weights)(**pixels)
    [theirs], ours = processor.post_process_object_detection(outputs, 0.5, [(1, 1)]), detector([CAT])
    assert detector.label(int(ours["labels"][0, 0])) == "cat"
    assert close(ours["boxes"][0, 0], theirs["boxes"][theirs["scores"].argmax()].clamp(0, 1))


def test_clip_is_sentence_transformers_on_random_weights_in_its_format(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    random_backbones.clip(tmp_path / "clip")
    encoder = replace(ENCODERS["clip"], weights=str(tmp_path / "clip"))
    ours = encoder([CAT])
    assert ours["grid"].shape == (1, 49, 512)
    assert close(ours["pooled"], SentenceTransformer(encoder.weights).encode([Image.open(CAT)]), 0.02)

    # OpenAI's own steps: a bicubic resize of the shorter side, a central crop, and these statistics
    prepare = Compose([Resize(224, InterpolationMode.BICUBIC), CenterCrop(224), ToTensor(), Normalize(*CLIP_COLOURS)])
    network = encoder.loaded[0]
    theirs = network.visual_projection(network.vision_model(prepare(Image.open(CAT))[None]).pooler_output)
    assert close(ours["pooled"], theirs, 0.02)

    monkeypatch.setitem(ENCODERS, "clip", encoder)  # and ViMETA runs on it, with concepts named by the text side
    lab = Lab("smoke", "vimeta", encoder="clip")
    run = lab.system("vimeta", "vimeta", ["concepts"])
    model = lab.trained(run)
    concepts = lab.part("concepts").find(lab.dataset(), encoder)
    assert {word for name in concepts.names for word in name} <= set(model.vocabulary.words)
    assert set(model.caption([CAT])[0].split()) <= set(model.vocabulary.words)


def test_clips_text_side_names_an_embedding_in_arabic():
    from sentence_transformers import SentenceTransformer

    encoder = ENCODERS["clip"]
    embeddings = SentenceTransformer(encoder.text_weights).encode(["a dog", "the sea"])  # the images' own space
    assert encoder.nearest_words(embeddings, ["سيارة", "بحر", "كلب", "كتاب"], 1) == [["كلب"], ["بحر"]]


def test_missing_weights_say_how_to_get_them(tmp_path):
    with pytest.raises(CaptionlabError, match="hf download"):
        replace(ENCODERS["dinov2"], weights=str(tmp_path / "nothing" / "here"))([CAT])
    with pytest.raises(CaptionlabError, match=r"hf download \S*words"):
        replace(ENCODERS["clip"], text_weights=str(tmp_path / "no" / "words")).nearest_words(np.ones((1, 512)), ["a"])
