"""Weights from the hub: they work with no network, and a failed download or a damaged file is one line."""

from dataclasses import replace

import httpx2
import huggingface_hub
import numpy as np
import pytest
import random_backbones
from huggingface_hub import errors
from PIL import Image
from safetensors.numpy import save_file

from captionlab.errors import CaptionlabError
from captionlab.vision.encoders import ENCODERS


@pytest.fixture(autouse=True)
def requests(hub):
    """The paths asked of a hub that has no model."""
    return hub.asked


@pytest.fixture
def resnet(hub):
    (folder := random_backbones.snapshot(hub.cache, "resnet50")).mkdir(parents=True)
    (folder / "config.json").write_text('{"architecture": "resnet50"}')
    save_file({"weight": np.ones(100)}, folder / "model.safetensors")
    return folder


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-5])


def test_a_whole_download_asks_no_server(resnet, requests):
    assert ENCODERS["resnet50"].from_hub() == resnet
    assert requests == []


def test_half_a_download_is_not_used(resnet, requests):
    (resnet / "model.safetensors").unlink()
    with pytest.raises(CaptionlabError, match="Cannot get the weights of ResNet-50"):
        ENCODERS["resnet50"].from_hub()
    assert requests


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_damaged_file_is_named(resnet, name):
    cut_short(resnet / name)
    with pytest.raises(CaptionlabError, match=rf"{name}, a file of ResNet-50, is damaged.*hf cache rm model/timm/"):
        ENCODERS["resnet50"].from_hub()


@pytest.mark.parametrize("encoder", ["resnet50", pytest.param("clip", marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", [httpx2.RemoteProtocolError, errors.XetDownloadError, RuntimeError, OSError])
def test_a_dropped_download_is_one_line(encoder, kind, monkeypatch):
    def drop(*_, local_files_only=False, **__):
        raise errors.LocalEntryNotFoundError("not cached") if local_files_only else kind("the peer\nhung up")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", drop)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", drop)
    with pytest.raises(CaptionlabError, match=rf"^Cannot get .*\({kind.__name__}: the peer hung up\).*run again"):
        replace(ENCODERS[encoder])([Image.new("RGB", (8, 8))])


@pytest.mark.slow
def test_clip_asks_no_server_once_cached_and_names_a_damaged_file(hub, requests):
    random_backbones.clip(folder := random_backbones.snapshot(hub.cache, "clip"))
    assert replace(ENCODERS["clip"])([Image.new("RGB", (8, 8))])["pooled"].shape == (1, 512)
    assert requests == []
    cut_short(folder / "0_CLIPModel/model.safetensors")
    with pytest.raises(CaptionlabError, match=r"model\.safetensors, a file of CLIP ViT-B/32 .*, is damaged"):
        replace(ENCODERS["clip"])([Image.new("RGB", (8, 8))])
