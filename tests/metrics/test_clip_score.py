import json
import os
import shutil
import string
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image, ImageDraw

from captionlab.errors import CaptionlabError
from captionlab.metrics import evaluate

pytestmark = pytest.mark.slow  # importing transformers takes seconds


@pytest.fixture(scope="module")
def small_clip(tmp_path_factory):
    """A folder with CLIP's architecture, tokeniser and preprocessing, and random weights."""
    from transformers import CLIPConfig, CLIPImageProcessor, CLIPModel, CLIPProcessor, CLIPTokenizer

    letters = string.ascii_lowercase
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = CLIPTokenizer(vocab={token: number for number, token in enumerate(tokens)}, merges=[])
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = CLIPConfig(
        text_config={**sizes, "vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53},
        vision_config={**sizes, "image_size": 32, "patch_size": 16},
        projection_dim=4,
    )
    folder = tmp_path_factory.mktemp("small_clip")
    torch.manual_seed(1)
    CLIPModel(config).save_pretrained(folder)
    CLIPProcessor(CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32), tokenizer).save_pretrained(folder)
    return folder


def test_scores_follow_the_papers_equations(files, small_clip):
    from transformers import CLIPModel, CLIPProcessor

    photos = {image: f"photos/{image}" for image in files["good"]}
    predictions = files["good"] | {"1.jpg": " ", "2.jpg": "dog " * 500}
    evaluation = evaluate(predictions, files["references"], metrics=["clip"], photos=photos, clip_model=small_clip)
    model, processor = CLIPModel.from_pretrained(small_clip), CLIPProcessor.from_pretrained(small_clip)
    expected = []
    for image, caption in predictions.items():
        texts = [f"A photo depicts {text}" for text in (caption, *files["references"][image])]
        options = {"padding": True, "truncation": True, "max_length": 77, "return_tensors": "pt"}
        output = model(**processor(text=texts, images=Image.open(photos[image]), **options))
        clip = 2.5 * max((output.text_embeds[0] @ output.image_embeds[0]).item(), 0) * (image != "1.jpg")
        nearest = max((output.text_embeds[1:] @ output.text_embeds[0]).max().item(), 0)
        expected.append((100 * clip, 200 * clip * nearest / (clip + nearest) if clip else 0))
    clip_scores, ref_clip_scores = zip(*expected, strict=True)
    assert sum(score > 0 for score in clip_scores) > 5
    assert evaluation.statistics["CLIPScore"] == pytest.approx(clip_scores, abs=1e-3)
    assert evaluation.statistics["RefCLIPScore"] == pytest.approx(ref_clip_scores, abs=1e-3)


def test_no_references_are_needed_and_the_model_is_always_named(files, small_clip, command):
    options = ["--metrics", "clip", "--images", "photos", "--clip-model", small_clip]
    scores = json.loads(command("score", "good.json", *options, "--json", "--per-image", "each.csv")[1])
    assert list(scores) == ["CLIPScore", "clip_model"]
    assert json.loads(command("score", "good.json", "references.json", *options, "--json")[1]).items() > scores.items()
    assert str(small_clip) in Path("each.csv").read_text()
    assert str(small_clip) in command("score", "good.json", *options)[1]
    for form in ([], ["--json"]):
        assert str(small_clip) in command("compare", "good.json", "poor.json", *options, *form)[1]


@pytest.mark.parametrize(
    "config", [{"model_type": "bert"}, {"model_type": "mine", "auto_map": {"AutoConfig": "mine.C"}}]
)
def test_another_kind_of_model_is_refused_and_its_code_never_runs(files, command, config):
    Path("model").mkdir()
    Path("model/config.json").write_text(json.dumps(config))
    Path("model/mine.py").write_text("open('ran', 'w')")
    status, _, errors = command("score", "good.json", "--images", "photos", "--clip-model", "model")
    assert (status, errors.count("\n"), Path("ran").exists()) == (1, 1, False)
    assert "model is not a CLIP-like model" in errors


@pytest.mark.parametrize(
    ("fault", "message"),
    [("one tower", "no weights for text_model"), ("cut short", "damaged"), ("no tokeniser", "tokeniser")],
)
def test_a_model_that_is_not_whole_is_refused(files, small_clip, fault, message):
    from safetensors.torch import load_file, save_file

    weights = shutil.copytree(small_clip, Path("model")) / "model.safetensors"
    if fault == "cut short":
        weights.write_bytes(weights.read_bytes()[:9000])
    elif fault == "no tokeniser":
        Path("model/tokenizer.json").unlink()
    else:
        tensors = load_file(small_clip / weights.name)
        save_file({name: tensor for name, tensor in tensors.items() if not name.startswith("text_model")}, weights)
    with pytest.raises(CaptionlabError, match=message):
        evaluate({1: "a dog"}, None, metrics=["clip"], photos={1: "photos/0.jpg"}, clip_model="model")


def test_without_a_network(files, tmp_path):
    program = "import sys; from captionlab.cli import main; sys.exit(main())"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    words = [sys.executable, "-c", program, "score", "good.json", "--images", "photos"]
    done = subprocess.run(words, env=offline, capture_output=True, text=True)
    _, message = done.stderr.splitlines()  # the first line says what was read
    assert (done.returncode, "Cannot get the model openai/clip-vit-base-patch32" in message) == (1, True)


def test_the_published_model_is_not_given_arabic():
    with pytest.raises(CaptionlabError, match="reads English only"):
        evaluate({1: "كلب يركض"}, None, metrics=["clip"], photos={1: "dog.jpg"})


def test_siglip_2_prefers_the_right_caption(tmp_path):
    picture = Image.new("RGB", (300, 200), "white")
    ImageDraw.Draw(picture).circle((150, 100), 70, "red")
    picture.save(tmp_path / "circle.png")
    captions = dict(enumerate(["A Red Circle", "a blue square", "a dog on a beach"]))
    photos, model = dict.fromkeys(captions, tmp_path / "circle.png"), "google/siglip2-base-patch16-224"
    right, *wrong = evaluate(captions, None, metrics=["clip"], photos=photos, clip_model=model).statistics["CLIPScore"]
    assert right > max(wrong) + 5
