"""Any image model by its id: each family against its own library, and each refusal."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import random_hub
import timm
import torch
import transformers as T
from huggingface_hub import constants
from PIL import Image
from random_hub import COLOURS, SQUARE, TEXT, VISION

import captionlab
from captionlab.cli import main
from captionlab.data.images import load_image
from captionlab.data.samples import open_photos
from captionlab.data.scenes import draw, scene
from captionlab.errors import CaptionlabError
from captionlab.experiments import notebooks
from captionlab.experiments.lab import Lab
from captionlab.model_folder import Features
from captionlab.report.summary import leaderboard
from captionlab.vision.encoders import ENCODERS, encoder_named
from captionlab.vision.hub_encoders import hub_encoder


def noise(size):
    return Image.fromarray(np.random.default_rng(0).integers(256, size=(size, size, 3), dtype=np.uint8))


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs.detach(), rtol=2e-3, atol=2e-3 * float(theirs.detach().abs().max()))


def cells(maps):
    return maps.flatten(2).transpose(1, 2)


VIT = {"img_size": 32, "patch_size": 8, "embed_dim": 12, "depth": 1, "num_heads": 2}
SWIN = {"img_size": 32, "embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1], "window_size": 4}


@pytest.mark.parametrize(
    ("architecture", "size", "options"),
    [
        ("test_resnet", 96, {}),
        ("test_convnext", 64, {}),
        ("resnetv2_18", 64, {"layers": [1, 1, 1, 1], "channels": [8, 8, 8, 8]}),
        ("vit_tiny_patch16_224", 32, VIT),
        ("vit_tiny_patch16_224", 32, {**VIT, "reg_tokens": 8}),  # with the class token, 25 tokens: a square
        ("vit_base_patch16_siglip_224", 32, VIT),
        ("swin_tiny_patch4_window7_224", 32, SWIN),
    ],
)
def test_a_timm_model_is_timms(hub, architecture, size, options):
    network = random_hub.save_timm(hub.cache, "someone/model", architecture, size, **options)
    encoder = encoder_named("someone/model")
    prepare = timm.data.create_transform(**{**timm.data.resolve_model_data_config(network), "crop_pct": 1})
    pixels, ours = prepare(noise(size))[None], encoder([noise(size)])
    features, [maps] = network.forward_intermediates(pixels, indices=1, norm=True, output_fmt="NCHW")
    network.reset_classifier(0)
    assert encoder.size == size and hub.asked == []
    assert ("image-text" in encoder.title) == ("siglip" in architecture)
    same(ours["grid"], cells(maps if features.ndim == 3 or "swin" in architecture else features))
    same(ours["pooled"], network(pixels))


def test_a_large_map_is_pooled_and_a_wider_head_gives_way_to_its_mean(hub):
    network = random_hub.save_timm(hub.cache, "someone/wide", "mobilenetv3_small_050", 448)
    ours = encoder_named("someone/wide")([noise(448)])
    pixels = timm.data.create_transform(**{**timm.data.resolve_model_data_config(network), "crop_pct": 1})(noise(448))
    maps = network.forward_features(pixels[None])  # 14 x 14
    assert ours["grid"].shape == (1, 49, maps.shape[1])
    np.testing.assert_allclose(ours["grid"][0, 7 + 2], maps[0, :, 2:4, 4:6].mean((1, 2)).detach(), 2e-3, 1e-6)
    np.testing.assert_allclose(ours["pooled"], maps.mean((2, 3)).detach(), 2e-3, 1e-6)


def vit():
    model, processor = random_hub.vit()
    tokens = model.vit(**processor(noise(32), return_tensors="pt")).last_hidden_state
    return model, processor, tokens[:, 1:], tokens[:, 0]


def registers():
    model = T.Dinov2WithRegistersModel(T.Dinov2WithRegistersConfig(num_register_tokens=8, **VISION)).eval()
    processor = T.BitImageProcessor(size={"shortest_edge": 40}, crop_size=SQUARE, **COLOURS)
    outputs = model(**processor(noise(32), do_resize=False, return_tensors="pt"))
    return model, processor, outputs.last_hidden_state[:, 9:], outputs.pooler_output


def mae():
    model, processor = T.ViTMAEModel(T.ViTMAEConfig(**VISION)).eval(), random_hub.square()
    model.config.mask_ratio = 0.0
    outputs = model(**processor(noise(32), return_tensors="pt"))
    model.config.mask_ratio = 0.75
    return model, processor, outputs.last_hidden_state[:, 1 + outputs.ids_restore[0]], outputs.last_hidden_state[:, 0]


def siglip():
    model, processor = random_hub.siglip()
    outputs = model.get_image_features(**processor(noise(32), return_tensors="pt"))
    return model, processor, outputs.last_hidden_state, outputs.pooler_output


def naflex():
    vision = {**random_hub.TOWER, "num_patches": 16, "patch_size": 8}
    model = T.Siglip2Model(T.Siglip2Config(text_config=TEXT, vision_config=vision)).eval()
    processor = T.Siglip2ImageProcessor(patch_size=8, max_num_patches=16)
    outputs = model.get_image_features(**processor(noise(32), return_tensors="pt"))
    return model, processor, outputs.last_hidden_state, outputs.pooler_output


def clip():
    model = T.CLIPModel(T.CLIPConfig(text_config=TEXT, vision_config=VISION, projection_dim=6)).eval()
    processor = T.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=SQUARE)
    outputs = model.get_image_features(**processor(noise(32), return_tensors="pt"))
    patches = model.visual_projection(model.vision_model.post_layernorm(outputs.last_hidden_state[:, 1:]))
    return model, processor, patches, outputs.pooler_output


def blip():
    model, processor = random_hub.blip()
    outputs = model.eval().vision_model(**processor(noise(32), return_tensors="pt"))
    return model, processor, outputs.last_hidden_state[:, 1:], outputs.pooler_output


def resnet():
    model = T.ResNetForImageClassification(T.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])).eval()
    processor = T.ConvNextImageProcessor(size={"shortest_edge": 32}, crop_pct=1.0, **COLOURS)
    outputs = model.resnet(**processor(noise(32), return_tensors="pt"))
    return model, processor, cells(outputs.last_hidden_state), outputs.pooler_output.flatten(1)


def swin():
    config = T.SwinConfig(image_size=32, embed_dim=8, depths=[1, 1], num_heads=[1, 1], window_size=4)
    model, processor = T.SwinForImageClassification(config).eval(), random_hub.square()
    outputs = model.swin(**processor(noise(32), return_tensors="pt"))
    return model, processor, outputs.last_hidden_state, outputs.pooler_output


@pytest.mark.parametrize("family", [vit, registers, mae, siglip, naflex, clip, blip, resnet, swin])
def test_a_transformers_model_is_transformers(hub, family):
    model, processor, grid, pooled = family()
    random_hub.save(hub.cache, "someone/model", model, processor)
    encoder = encoder_named("someone/model")
    ours = encoder([noise(32), noise(50)])
    assert encoder.size == 32 and hub.asked == []
    assert ("image-text" in encoder.title) == (family in (siglip, naflex, clip, blip))
    same(ours["grid"][:1], grid)
    same(ours["pooled"][:1], pooled)


@pytest.mark.slow
@torch.no_grad()
def test_the_real_siglip2_is_transformers():
    encoder, photo = replace(ENCODERS["siglip2"]), open_photos()[0]
    ours = encoder([photo])
    pixels = T.AutoImageProcessor.from_pretrained(encoder.weights)(load_image(photo, 224), return_tensors="pt")
    theirs = T.AutoModel.from_pretrained(encoder.weights).get_image_features(**pixels)
    assert ours["grid"].shape == (1, 49, 768) and "image-text" in encoder.title
    same(ours["pooled"], theirs.pooler_output)
    same(ours["grid"][0, 1], theirs.last_hidden_state[0, [2, 3, 16, 17]].mean(0))
    assert replace(hub_encoder(encoder.weights), title=encoder.title) == encoder


def test_naming_fetches_no_weights_and_only_safe_files_ever_come(hub):
    model, processor, _, pooled = vit()
    model.save_pretrained(folder := hub.remote / "someone/model", max_shard_size="10KB")
    processor.save_pretrained(folder)
    for name in ("modeling.py", "pytorch_model.bin"):
        (folder / name).write_text("raise SystemExit")
    encoder = Features("someone/model").extractors()["encoder"]
    assert not list(hub.cache.rglob("*.safetensors"))
    same(encoder([noise(32)])["pooled"], pooled)
    assert {file.suffix for file in hub.cache.glob("*/snapshots/*/*")} == {".json", ".safetensors"}
    hub.asked.clear()
    hub_encoder.cache_clear()
    same(encoder_named("someone/model")([noise(32)])["pooled"], pooled)
    assert hub.asked == []


def test_the_id_of_a_named_encoder_shares_its_features(hub):
    assert encoder_named("facebook/dinov2-small") is ENCODERS["dinov2"]


def test_a_model_trained_on_an_id_is_named_travels_and_is_ranked_without_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path / "reports"))
    random_hub.save(hub.cache, "someone/pairs", *random_hub.siglip())
    lab = Lab("smoke", "mine", encoder="someone/pairs")
    run = lab.system("mine", "soft_attention")
    [record] = lab.run(run)
    assert "with someone/pairs (trained on image-text pairs):" in lab.setting
    lab.trained(run).save(tmp_path / "model")
    hub_encoder.cache_clear()
    photo = lab.dataset().test[0]
    assert captionlab.load(tmp_path / "model").caption([photo.path]) == [record.predictions[photo.name]]

    hub_encoder.cache_clear()
    shutil.rmtree(hub.cache)
    assert list(leaderboard(lab.folder)["features"]) == ["someone/pairs (trained on image-text pairs)"]
    assert hub.asked == []


def test_train_takes_an_id_and_refuses_a_wrong_one_first(hub, tmp_path, capsys):
    random_hub.save(hub.cache, "someone/vit", *random_hub.vit())
    for number in range(30):
        draw(scene(number)).save(tmp_path / f"{number}.png")
    rows = "".join(f"{number}.png,There is a shape on the page.\n" for number in range(30))
    (tmp_path / "captions.csv").write_text(f"image,caption\n{rows}")
    command = ["train", "--captions", str(tmp_path / "captions.csv"), "--images", str(tmp_path), "--model", "nic"]
    command += ["--epochs", "1", "--out", str(tmp_path / "model")]
    for flags in ([], ["--dry-run"]):
        assert main([*command, *flags, "--encoder", "someone/else"]) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert "has no model someone/else" in line and not (tmp_path / "model").exists()
    assert main([*command, "--encoder", "someone/vit", "--dry-run"]) == 0
    assert "with someone/vit" in capsys.readouterr().out
    assert main([*command, "--encoder", "someone/vit"]) == 0
    model = captionlab.load(tmp_path / "model")
    assert model.channels == 16 and model.caption([tmp_path / "0.png"])[0]


IMAGES = {"preprocessor_config.json": {"size": 224}}
VIT_FILES = {"config.json": {"model_type": "vit"}, **IMAGES}
WEIGHTS = {"model.safetensors": ""}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (None, "has no model someone/model"),
        ({"README.md": ""}, "no config.json"),
        ({"config.json": {"model_type": "bert"}, **WEIGHTS}, "not an image encoder: it is a bert"),
        ({"config.json": {"model_type": "detr"}, **IMAGES, **WEIGHTS}, "not an image encoder: it is a detr"),
        ({"config.json": {"model_type": "mine", "auto_map": {"AutoModel": "code.Mine"}}}, "needs its own code"),
        ({"config.json": {"architecture": "resnet9000"}, **WEIGHTS}, "timm does not know"),
        ({**VIT_FILES, "pytorch_model.bin": ""}, "only pickled weights"),
        ({**VIT_FILES, "model.safetensors.index.json": {"weight_map": {"w": "w.bin"}}, "w.bin": ""}, "only pickled"),
        ({"config.json": {"architecture": "resnet18"}, "model.pth": ""}, "only pickled weights"),
        ({"config.json": {"model_type": "vit"}, **WEIGHTS}, "no preprocessor_config.json"),
        ({**VIT_FILES, "preprocessor_config.json": {"size": {"height": 64, "width": 32}}}, "must read a square"),
    ],
)
def test_a_wrong_id_stops_reproduce_before_any_kernel(hub, files, message, capsys, monkeypatch):
    hub.publish("someone/model", files or {})
    monkeypatch.setattr(notebooks, "execute", lambda *_: pytest.fail("a kernel was started"))
    assert main(["reproduce", "--paper", "vimeta", "--set", "encoder=someone/model"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_no_network_is_one_line(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(CaptionlabError, match=r"^Cannot get .* someone/model .*Connect to huggingface.co"):
        encoder_named("someone/model")


@pytest.mark.parametrize("name", ["siglip", "../model", "/tmp/model", "a/b/c", "hf:a/b"])
def test_what_is_no_id_is_a_mistyped_name(hub, name):
    with pytest.raises(CaptionlabError, match="Did you mean 'siglip2'" if name == "siglip" else "as ORG/NAME"):
        encoder_named(name)
    assert hub.asked == []


def test_weights_that_the_files_lack_are_not_made_up(hub):
    config = random_hub.save(hub.cache, "someone/model", *random_hub.vit()) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 2}))
    with pytest.raises(CaptionlabError, match="would be random"):
        encoder_named("someone/model")([noise(32)])
