"""Downloaded weights work with no network."""

import huggingface_hub
import pytest
from huggingface_hub import constants

from captionlab.errors import CaptionlabError
from captionlab.vision.encoders import ENCODERS


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    repository, commit = tmp_path / "models--timm--resnet50.a1_in1k", "a" * 40
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(commit)
    (folder := repository / "snapshots" / commit).mkdir(parents=True)
    (folder / "config.json").touch()
    return folder


def test_a_whole_download_asks_no_server(snapshot):
    (snapshot / "model.safetensors").touch()
    assert ENCODERS["resnet50"].from_hub() == snapshot


def test_half_a_download_is_not_used(snapshot):
    with pytest.raises(CaptionlabError, match="Cannot get the weights of ResNet-50"):
        ENCODERS["resnet50"].from_hub()
