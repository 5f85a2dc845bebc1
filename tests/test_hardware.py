"""Devices that are not here, through stand-ins that behave as PyTorch documents."""

import pytest
import torch

import captionlab
from captionlab import hardware
from captionlab.engine.prefetch import prefetch
from captionlab.errors import CaptionlabError


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "xla"])
def test_a_device_that_cannot_be_used_is_named_and_the_weights_are_not_blamed(name, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_DEVICE", name)
    with pytest.raises(CaptionlabError, match=rf"^CAPTIONLAB_DEVICE is '{name}'[^\n]*$"):
        captionlab.load()


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS out of memory")])
def test_a_gpu_that_is_out_of_memory_is_named(error, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr(torch.nn.Module, "to", fail)
    with pytest.raises(CaptionlabError, match=r"^The device cpu ran out of memory"):
        captionlab.load()


def test_an_apple_gpus_memory_stays_bounded(monkeypatch):
    held = []
    monkeypatch.setattr(hardware, "device", lambda: torch.device("mps"))
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 20)
    monkeypatch.setattr(torch.mps, "driver_allocated_memory", lambda: len(held))
    monkeypatch.setattr(torch.mps, "empty_cache", held.clear)
    for shape in range(100):
        with hardware.minding_memory():
            held.append(shape)
        assert len(held) <= 10


def test_batches_are_prefetched_in_order():
    assert list(prefetch(sum, [[1, 2], [3], [4, 5]])) == [3, 3, 9]
